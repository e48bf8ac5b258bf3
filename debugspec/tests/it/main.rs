//! The binaries, as their users run them.

mod recorder;
mod smoke;
mod support;

fn main() -> std::process::ExitCode {
    let trials = [recorder::trials(), smoke::trials()];
    let conclusion = libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect());
    debugspec_harness::platform::clean_up();
    conclusion.exit_code()
}
