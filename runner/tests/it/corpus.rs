//! Probes must not change what a program does: each prints the same with none, with all idle, and with all armed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use debugspec_harness::installed;
use libtest_mimic::{Failed, Trial};
use serde_json::json;

use crate::support::{DEADLINE, URL, connect, file_url, files_in, in_crate, printing};

/// An npm package, and its file that `tests/corpus/npm/PACKAGE.js` exercises.
const LIBRARIES: [(&str, &str); 5] = [
    ("acorn", "dist/acorn.js"),
    ("js-yaml", "dist/js-yaml.min.js"),
    ("lodash", "lodash.js"),
    ("marked", "lib/marked.esm.js"),
    ("moment", "moment.js"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Probes {
    Absent,
    Idle,
    Armed,
}

pub fn trials() -> Vec<Trial> {
    let own = files_in("tests/corpus").into_iter().map(|program| {
        Trial::test(format!("corpus::{}", program.file_stem().unwrap().display()), move || compare(&[program]))
    });
    let libraries = LIBRARIES.into_iter().map(|(package, file)| {
        installed::live_test(&format!("corpus::npm::{package}"), &[package], move || {
            let library = installed::npm_package(package).unwrap().join(file).canonicalize()?;
            compare(&[
                library,
                in_crate("tests/corpus/npm/survey.js"),
                in_crate(&format!("tests/corpus/npm/{package}.js")),
            ])
        })
    });
    own.chain(libraries).collect()
}

fn compare(files: &[PathBuf]) -> Result<(), Failed> {
    let plain = output(files, Probes::Absent);
    assert!(plain.lines().count() > 10 && !plain.contains("Uncaught"), "{plain}");
    for probes in [Probes::Idle, Probes::Armed] {
        let probed = output(files, probes);
        if probed != plain {
            return Err(similar::TextDiff::from_lines(&plain, &probed)
                .unified_diff()
                .header("absent", &format!("{probes:?}"))
                .into());
        }
    }
    Ok(())
}

fn output(files: &[PathBuf], probes: Probes) -> String {
    let (builder, printed) = printing();
    let target = builder.debuggable(probes != Probes::Absent).spawn().unwrap();
    let mut client = connect(&target);
    client.ask("Debugger.enable");
    if probes == Probes::Armed {
        // A pause arms every probe until it finds a statement that is not ignored.
        client.call(
            "Debugger.setBlackboxPatterns",
            json!({ "patterns": [format!("^(?!{URL}$)")], "skipAnonymous": true }),
        );
        client.call("Debugger.setPauseOnExceptions", json!({ "state": "all" }));
        client.ask("Debugger.pause");
    }
    let (files, (done, finished)) = (files.to_vec(), mpsc::channel());
    target.post(move |host| {
        for file in &files {
            _ = if is_module(file) {
                host.run_module(
                    "corpus:main",
                    &format!("import * as library from {:?}; globalThis.library = library", file_url(file)),
                )
            } else {
                host.run_script(&file_url(file), &fs::read_to_string(file).unwrap())
            };
        }
        host.run_until_idle();
        done.send(()).unwrap();
    });
    finished.recv_timeout(DEADLINE).unwrap();

    // A script whose markers fail is run without them, which would prove nothing.
    client.ask("Runtime.getIsolateId");
    for script in client.events("Debugger.scriptParsed").as_array().unwrap() {
        let found = client.call(
            "Debugger.getPossibleBreakpoints",
            json!({ "start": { "scriptId": script["scriptId"], "lineNumber": 0 } }),
        );
        assert_eq!(found["locations"] == json!([]), probes == Probes::Absent, "{}", script["url"]);
    }
    if probes == Probes::Armed {
        client.run("'the pause is still pending'");
        client.event("Debugger.paused");
    }
    printed.try_iter().map(|line| line + "\n").collect()
}

fn is_module(file: &Path) -> bool {
    [".mjs", ".esm.js"].iter().any(|ending| file.to_string_lossy().ends_with(ending))
}
