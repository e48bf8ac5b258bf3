//! Each command and parameter that a bundled client sends is in a behaviour case, or on a list with its reason.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use debugspec_handshakes::{Transcript, bundled, bundled_features};
use debugspec_harness::Protocol;
use libtest_mimic::Trial;
use wildmatch::WildMatch;

/// Patterns of commands, and of parameters as `COMMAND(PARAMETER)`. The replay of the client that sends one still needs its reply.
const LEFT_OUT: &[(&str, &[&str])] = &[
    (
        "It draws for a person in DevTools, and no client can read that back.",
        &["Overlay.*", "Emulation.setEmulatedVisionDeficiency"],
    ),
    (
        "It turns on a panel or a report that clients only ask for, and whose events no bundled feature waits for.",
        &[
            "Animation.enable",
            "Audits.enable",
            "Autofill.*",
            "Inspector.enable",
            "ServiceWorker.enable",
            "WebMCP.enable",
            "CSS.getEnvironmentVariables",
            "CSS.trackComputedStyleUpdates*",
            "CSS.takeComputedStyleUpdates",
            "Log.startViolationsReport",
            "Network.getSecurityIsolationStatus",
        ],
    ),
    (
        "Clients send it only with the value that changes nothing, or its effect is inside Chromium.",
        &[
            "DOMDebugger.setBreakOnCSPViolation",
            "Debugger.setBlackboxExecutionContexts",
            "Network.setAttachDebugStack",
            "Page.setAdBlockingEnabled",
            "Profiler.setSamplingInterval",
            "Target.createTarget(newWindow)",
            "Target.getDevToolsTarget",
        ],
    ),
    (
        "A client sends it to tidy up after a feature, and goes on whatever its effect.",
        &["Browser.cancelDownload", "CSS.disable", "DOM.disable", "Profiler.disable", "Profiler.stopPreciseCoverage"],
    ),
    (
        "Its effect takes a site with a bad certificate, and the fixtures have none.",
        &["Security.setIgnoreCertificateErrors"],
    ),
    ("It reaches beyond the server, or ends it, so it is never sent.", &["Target.setRemoteLocations", "Browser.close"]),
];

/// The files that say what the behaviour cases send.
const SOURCES: [&str; 3] = ["suites/cdp", "protocols/cdp/variation.rs", "protocols/cdp/sessions.rs"];
/// The suites of the wire, whose commands are only a vehicle.
const NOT_BEHAVIOUR: [&str; 7] = ["ws", "compression", "http", "envelope", "concurrency", "upgrade", "pipe"];

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("covered::what_clients_send_is_in_a_case", || {
        let mut files = Vec::new();
        SOURCES.iter().for_each(|path| {
            read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../harness/src").join(path), &mut files)
        });
        let (code, sent) = (files.concat(), sent_by_clients()?);
        assert!(sent.len() > 100, "only {} commands were found in the recordings", sent.len());
        let mut missing = Vec::new();
        for (method, parameters) in sent.iter().filter(|(method, _)| !is_left_out(method)) {
            let enabling = method.strip_suffix(".enable").map(|domain| format!("enable(\"{domain}\")"));
            if !code.contains(&format!("\"{method}\"")) && !enabling.is_some_and(|call| code.contains(&call)) {
                missing.push(method.clone());
                continue;
            }
            let unnamed = parameters.iter().filter(|name| !code.contains(&format!("\"{name}\"")));
            missing.extend(unnamed.map(|name| format!("{method}({name})")).filter(|it| !is_left_out(it)));
        }
        assert!(missing.is_empty(), "no behaviour case sends these, and LEFT_OUT gives no reason: {missing:#?}");
        Ok(())
    })]
}

/// Each command of the pinned protocol, with those of its parameters that some client sends.
fn sent_by_clients() -> debugspec_harness::Result<BTreeMap<String, BTreeSet<String>>> {
    let (mut sent, model) = (BTreeMap::<_, BTreeSet<_>>::new(), Protocol::Cdp.model());
    for recording in bundled().chain(bundled_features()) {
        for command in Transcript::new(&recording.load()?.entries).commands {
            let Some(defined) = model.commands.get(command.name) else { continue };
            let names = defined.parameters.iter().map(|parameter| parameter.name.clone());
            sent.entry(command.name.into()).or_default().extend(names.filter(|name| command.body.get(name).is_some()));
        }
    }
    Ok(sent)
}

fn is_left_out(name: &str) -> bool {
    LEFT_OUT.iter().flat_map(|(_, patterns)| *patterns).any(|pattern| WildMatch::new(pattern).matches(name))
}

fn read(path: &Path, files: &mut Vec<String>) {
    match path.read_dir() {
        _ if NOT_BEHAVIOUR.iter().any(|suite| path.file_stem() == Some(suite.as_ref())) => {}
        Ok(entries) => entries.for_each(|entry| read(&entry.unwrap().path(), files)),
        Err(_) => files.push(std::fs::read_to_string(path).unwrap()),
    }
}
