//! From a client's file to its driver. This is the one place where this crate tells the protocols apart.

use std::time::Duration;

use debugspec_handshakes::client::{self, Client, ONLY_STEP, Scenario};
use debugspec_harness::{Error, Protocol, Result};
use debugspec_recorder::driver::{CommandDriver, Driver};

use crate::built_in::{BuiltIn, Step};
use crate::cdp;

/// Installs, builds or starts what a client needs. `patience` is the usual time for a step.
pub async fn prepare(client: &Client, patience: Duration) -> Result<Box<dyn Driver>> {
    match &client.driver {
        Some(client::Driver::Command(command)) => {
            Ok(Box::new(CommandDriver::prepare(client, command, patience).await?))
        }
        Some(client::Driver::BuiltIn(name)) => (built_in(client, name)?.start)().await,
        None => Err(Error::new(format!("{} comes with recordings, and has no driver", client.name))),
    }
}

/// A scenario whose steps cannot be known beforehand counts as one.
pub fn steps(client: &Client, scenario: &Scenario) -> Result<Vec<Step>> {
    if let Some(client::Driver::BuiltIn(name)) = &client.driver {
        let unknown = || Error::new(format!("the driver `{name}` has no scenario `{}`", scenario.name));
        return (built_in(client, name)?.steps)(&scenario.name).ok_or_else(unknown);
    }
    Ok(client.steps(scenario)?.unwrap_or(vec![ONLY_STEP.into()]).into_iter().map(Step::named).collect())
}

fn built_in(client: &Client, name: &str) -> Result<&'static BuiltIn> {
    let all = match client.protocol {
        Protocol::Cdp => cdp::BUILT_IN,
        Protocol::Dap => &[],
    };
    all.iter().find(|it| it.name == name).ok_or_else(|| {
        Error::new(format!("{} names the built-in driver {name:?}, and {} has none such", client.name, client.protocol))
    })
}
