//! How the server answers the commands of each domain, as far as the recorded clients send them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::group;
use super::merge::Merged;
use crate::case::verdict::Verdict;

#[derive(Serialize)]
pub struct Domain<'a> {
    pub name: &'a str,
    /// How many commands the pinned protocol gives it.
    pub declared: usize,
    pub commands: Vec<Command<'a>>,
}

#[derive(Serialize)]
pub struct Command<'a> {
    pub name: &'a str,
    pub verdict: Verdict,
    /// The case that gave the verdict.
    pub case: &'a str,
}

/// The domains of which some command was replayed.
pub fn domains<'a>(merged: &Merged<'a>) -> Vec<Domain<'a>> {
    let model = merged.server.protocol.model();
    let mut commands: BTreeMap<&str, Command> = BTreeMap::new();
    for result in merged.cases.iter().map(|case| case.result).filter(|result| result.name.starts_with("replay::")) {
        let name = result.name.rsplit("::").next().unwrap_or_default();
        let outweighs = |other: &Command| weight(result.verdict) > weight(other.verdict);
        if model.commands.contains_key(name) && commands.get(name).is_none_or(outweighs) {
            commands.insert(name, Command { name, verdict: result.verdict, case: &result.name });
        }
    }
    let domain = |commands: Vec<Command<'a>>| {
        let name = domain_of(commands[0].name);
        Domain { name, declared: model.commands.keys().filter(|command| domain_of(command) == name).count(), commands }
    };
    group(commands.into_values(), |command| domain_of(command.name)).into_iter().map(domain).collect()
}

/// DAP has no domains.
fn domain_of(command: &str) -> &str {
    command.split_once('.').map_or("Requests", |(domain, _)| domain)
}

/// A command that works on a page is not missing because an engine lacks it, but one wrong answer makes it wrong.
fn weight(verdict: Verdict) -> (bool, Verdict) {
    (!matches!(verdict, Verdict::Unsupported | Verdict::Error), verdict)
}
