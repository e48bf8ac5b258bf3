//! The runner's tests, layer by layer. They are trials so that those which need a peer can be skipped at list time.

/// The given functions as trials, named after their module.
macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$(libtest_mimic::Trial::test(crate::support::name(module_path!(), stringify!($test)), || {
            $test();
            Ok(())
        })),*]
    };
}

mod breakpoints;
mod claims;
mod controller;
mod corpus;
mod dap;
mod differential;
mod envelopes;
mod evaluation;
mod frames;
mod hosting;
mod inputs;
mod limits;
mod logging;
mod memory;
mod modules;
mod objects;
mod profiler;
mod server;
mod shapes;
mod stepping;
mod support;
mod targets;

use std::process::ExitCode;

fn main() -> ExitCode {
    if std::env::var_os(support::process::AS_RUNNER).is_some() {
        return debugspec_runner::cli::main(std::env::args_os());
    }
    let modules = [
        breakpoints::trials,
        claims::trials,
        controller::trials,
        corpus::trials,
        dap::trials,
        differential::trials,
        envelopes::trials,
        evaluation::trials,
        frames::trials,
        hosting::trials,
        inputs::trials,
        limits::trials,
        logging::trials,
        memory::trials,
        modules::trials,
        objects::trials,
        profiler::trials,
        server::trials,
        shapes::trials,
        stepping::trials,
        targets::trials,
    ];
    let mut trials: Vec<_> = modules.iter().flat_map(|trials| trials()).collect();
    if std::env::var_os(memory::UNDER_VALGRIND).is_some() {
        trials.retain(memory::is_for_valgrind);
    }
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
