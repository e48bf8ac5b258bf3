//! This program as a server on descriptors 3 and 4: the faulty proxy, which a case starts like any other.

use std::process::ExitCode;

use debugspec_faults::{Plant, faults, pipe, plant};
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::run::schedule;
use debugspec_harness::server::Target;
use debugspec_harness::{Result, platform};
use tokio::net::unix::pipe::OpenOptions;

use crate::bench::RUNNER;

const FLAG: &str = "--be-piped";

/// Hooks cannot be handed to another process, so the plants go by the names of their faults.
pub fn target(plants: &[&str]) -> Result<Target> {
    let this = std::env::current_exe().expect("this program has a path").display().to_string();
    let mut target = Target::command([&this, FLAG].iter().chain(plants).map(|word| word.to_string()).collect())?;
    target.use_pipe().map(|()| target)
}

/// Gives nothing unless this process was started from a [`target`].
pub fn serve() -> Option<ExitCode> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [flag, names @ ..] = &words[..] else { return None };
    if flag != FLAG {
        return None;
    }
    let named = faults().into_iter().filter(|fault| names.iter().any(|name| name == fault.name));
    let plant = named.map(|fault| fault.plant).fold(plant(), Plant::and);
    let serving = async {
        // Each has a runner of its own, since a case may close it.
        let good = Server::start(&Target::command(RUNNER.map(Into::into).into()).unwrap()).await.unwrap();
        let (socket, pipes) =
            (format!("ws://{}{}", good.address, good.surface.browser.as_deref().unwrap()), OpenOptions::new());
        pipe::serve(pipes.open_receiver("/dev/fd/3")?, pipes.open_sender("/dev/fd/4")?, &socket, &plant).await
    };
    schedule::runtime().block_on(serving).unwrap();
    platform::clean_up();
    Some(ExitCode::SUCCESS)
}
