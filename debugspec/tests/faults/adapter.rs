//! This program as a debug adapter: the faulty proxy, which a case starts like any other.

use std::process::ExitCode;

use debugspec_faults::{Good, Plant, dap, plant};
use debugspec_harness::Result;
use debugspec_harness::run::schedule;
use debugspec_harness::server::{Launch, Reach, ServerFile, Setup, Target};

const FLAG: &str = "--be-adapter";
/// The argument by which a request is singled out.
pub const MARK: &str = "isIgnored";
const RUNNER: &str = env!("CARGO_BIN_EXE_debugspec-runner");

/// Hooks cannot be handed to another process, so the plants go by the names of their faults or variations.
pub fn target(good: Good, plants: &[&str]) -> Result<Target> {
    let (preset, behind) = match good {
        Good::Adapter(preset) => (preset, preset),
        _ => ("runner-dap", "tcp://127.0.0.1:{host-port}"),
    };
    let this = std::env::current_exe().expect("this program has a path").display().to_string();
    let words: Vec<_> = [&this, FLAG, "{port}", behind].iter().chain(plants).map(|word| word.to_string()).collect();
    let mut target = Target { reach: Reach::Launch(Launch::new(&words)?), ..ServerFile::named(preset)?.target };
    if good == Good::Host {
        let host = Launch::new(&[RUNNER, "--debug-wait", "--debug-port", "{host-port}", "{script}"].map(Into::into))?;
        let (host, arguments) = (Some(Launch { ready: Some("listening".into()), ..host }), serde_json::json!({}));
        let launching = Setup::clone(target.setup.as_ref().expect("the preset has a debuggee"));
        target.setup = Some(Setup { request: "attach", arguments, host, ..launching }.into());
    }
    Ok(target)
}

/// That of the runner behind a fault or a variation, if one has this name.
pub fn server_file(name: &str) -> Option<String> {
    let good = Good::Adapter("runner-dap");
    let is_fault = dap::faults().iter().any(|fault| fault.name == name && fault.good == good);
    let is_known = is_fault || dap::variations().iter().any(|(other, _)| *other == name);
    let Reach::Launch(launch) = target(good, &[name]).ok().filter(|_| is_known)?.reach else { return None };
    let command = serde_json::json!([launch.programs, launch.arguments].concat());
    Some(format!("protocol = 'dap'\ncommand = {command}\ndebuggee = 'javascript'\nlaunch.program = '{{script}}'\n"))
}

/// Gives nothing unless this process was started from a [`target`].
pub fn serve() -> Option<ExitCode> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [flag, port, behind, names @ ..] = &words[..] else { return None };
    if flag != FLAG {
        return None;
    }
    let good = match behind.as_str() {
        "runner-dap" => Target::command([RUNNER, "--dap-stdio"].map(Into::into).into()),
        url if url.starts_with("tcp:") => Target::url(url),
        preset => ServerFile::named(preset).map(|file| Target { setup: None, ..file.target }),
    };
    let all = dap::faults().into_iter().map(|fault| (fault.name, fault.plant)).chain(dap::variations());
    let all = all.chain(silences());
    let plant = all.filter(|(name, _)| names.iter().any(|it| it == name)).map(|(_, it)| it).fold(plant(), Plant::and);
    schedule::runtime().block_on(dap::serve(port.parse().unwrap(), &good.unwrap(), &plant)).unwrap();
    Some(ExitCode::FAILURE)
}

/// These test how a run waits, and no case.
fn silences() -> [(&'static str, Plant); 2] {
    let ignores_marked_request = plant().command("stackTrace", |request| {
        if request.json["arguments"][MARK] == true {
            request.discard();
        }
    });
    let ignores_scopes = plant().command("scopes", |request| request.discard());
    [("ignores_marked_request", ignores_marked_request), ("ignores_scopes", ignores_scopes)]
}
