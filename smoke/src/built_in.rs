//! A driver that is compiled in, and that a client file names with `built-in`.

use debugspec_harness::Result;
use debugspec_recorder::driver::Driver;
use futures_util::future::LocalBoxFuture;

pub struct BuiltIn {
    pub name: &'static str,
    pub start: fn() -> LocalBoxFuture<'static, Result<Box<dyn Driver>>>,
    /// Those of a scenario. None if it has no such scenario.
    pub steps: fn(&str) -> Option<Vec<Step>>,
}

#[derive(Clone)]
pub struct Step {
    pub name: String,
    /// What has to be seen, if there is more to say than that the client gets through.
    pub requirement: Option<&'static str>,
}

impl Step {
    pub fn named(name: impl ToString) -> Self {
        Self { name: name.to_string(), requirement: None }
    }
}
