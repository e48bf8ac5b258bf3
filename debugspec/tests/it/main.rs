//! The binaries, as their users run them.

mod action;
mod bad_input;
mod causes;
mod check;
mod client_files;
mod clients;
mod command_line;
mod covered;
mod dap;
mod deaths;
mod editors;
mod explore;
mod features;
mod following;
mod import;
mod imports;
mod invariants;
mod known;
mod outputs;
mod protocol;
mod reaching;
mod recorder;
mod released;
mod replay;
mod report;
mod repro;
mod runner;
mod secrets;
mod smoke;
mod somebodys_browser;
mod support;
mod surroundings;
mod wire;

fn main() -> std::process::ExitCode {
    if let Ok(url) = std::env::var(replay::AS_USER) {
        return replay::as_user(&url);
    }
    if let Some(file) = std::env::var_os(known::AS_SUITE) {
        return debugspec::Suite::server(file).main();
    }
    if let Ok(target) = std::env::var(reaching::AS_SUITE) {
        return reaching::as_suite(&target);
    }
    let trials = [
        action::trials(),
        bad_input::trials(),
        features::trials(),
        causes::trials(),
        check::trials(),
        client_files::trials(),
        clients::trials(),
        command_line::trials(),
        covered::trials(),
        dap::trials(),
        deaths::trials(),
        editors::trials(),
        explore::trials(),
        following::trials(),
        import::trials(),
        invariants::trials(),
        known::trials(),
        outputs::trials(),
        protocol::trials(),
        reaching::trials(),
        recorder::trials(),
        released::trials(),
        replay::trials(),
        report::trials(),
        repro::trials(),
        runner::trials(),
        secrets::trials(),
        smoke::trials(),
        somebodys_browser::trials(),
        surroundings::trials(),
        wire::trials(),
    ];
    let conclusion = libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect());
    debugspec_harness::platform::clean_up();
    conclusion.exit_code()
}
