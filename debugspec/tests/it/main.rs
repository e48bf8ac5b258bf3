//! The binaries, as their users run them.

mod bad_input;
mod check;
mod clients;
mod command_line;
mod dap;
mod editors;
mod import;
mod invariants;
mod protocol;
mod recorder;
mod replay;
mod report;
mod repro;
mod runner;
mod secrets;
mod smoke;
mod support;
mod wire;

fn main() -> std::process::ExitCode {
    if let Ok(url) = std::env::var(replay::AS_USER) {
        return replay::as_user(&url);
    }
    let trials = [
        bad_input::trials(),
        check::trials(),
        clients::trials(),
        command_line::trials(),
        dap::trials(),
        editors::trials(),
        import::trials(),
        invariants::trials(),
        protocol::trials(),
        recorder::trials(),
        replay::trials(),
        report::trials(),
        repro::trials(),
        runner::trials(),
        secrets::trials(),
        smoke::trials(),
        wire::trials(),
    ];
    let conclusion = libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect());
    debugspec_harness::platform::clean_up();
    conclusion.exit_code()
}
