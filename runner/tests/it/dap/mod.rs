//! The DAP front: in this process, over a socket, and as the command.

mod breakpoints;
mod command;
mod lifecycle;
mod limits;
mod server;
mod sources;
mod stops;
mod variables;

use debugspec_runner::Target;
use libtest_mimic::Trial;

use crate::support::editor::Editor;
use crate::support::{URL, quiet};

pub fn trials() -> Vec<Trial> {
    let modules = [
        breakpoints::trials,
        command::trials,
        lifecycle::trials,
        limits::trials,
        server::trials,
        sources::trials,
        stops::trials,
        variables::trials,
    ];
    modules.iter().flat_map(|trials| trials()).collect()
}

fn attached() -> (Editor, Target) {
    let target = quiet().spawn().unwrap();
    (Editor::of(&target).attached(), target)
}

fn run(target: &Target, source: &str) {
    let source = source.to_owned();
    target.post(move |host| _ = host.run_script(URL, &source));
}

/// A session that has run `source` up to its first stop.
fn stopped_in(source: &str) -> Editor {
    let (mut editor, target) = attached();
    run(&target, source);
    editor.event("stopped");
    editor
}
