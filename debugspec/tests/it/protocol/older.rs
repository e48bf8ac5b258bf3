//! `check --protocol`: a server built for an older revision is not blamed for what came later.

use debugspec_faults::{Proxy, plant};
use libtest_mimic::Trial;
use serde_json::json;

use super::{pinned, release, remove};
use crate::support::{ENGINE, Folder, start, test, verdicts};

const REPLAY: &str = "replay::devtools::debug";
const BEHAVIOUR: &str = "cdp::runtime::unknown_ids_are_refused";

pub fn trials() -> Vec<Trial> {
    vec![
        test("protocol::an_older_server_is_not_blamed", &[], an_older_server_is_not_blamed),
        test("protocol::an_adapter_is_judged_by_the_given_schema", &[], an_adapter_is_judged_by_the_given_schema),
    ]
}

fn an_older_server_is_not_blamed(folder: &Folder) {
    let mut model = pinned("cdp");
    remove(&mut model, "Debugger/commands/enable/returns/debuggerId");
    remove(&mut model, "Runtime/types/ExecutionContextDescription/properties/uniqueId");
    remove(&mut model, "Runtime/commands/evaluate/parameters/uniqueContextId");
    release(folder, "0.0.9", &model);
    let older = plant()
        .reply("Debugger.enable", |reply| drop(reply.remove("/result/debuggerId")))
        .event("Runtime.executionContextCreated", |event| drop(event.remove("/params/context/uniqueId")))
        .command("Runtime.evaluate", |command| drop(command.remove("/params/uniqueContextId")));
    let failures = |flags: &str| {
        let server = start(ENGINE);
        let proxy = Proxy::start(&server.address, older.clone()).unwrap();
        let check = format!("debugspec check --timeout 60 --filter {REPLAY} --filter {BEHAVIOUR} --json report.json");
        let ended = folder.run(&format!("{check} --url {} {flags}", proxy.url()));
        let mut verdicts = verdicts(&folder.json("report.json"));
        verdicts.retain(|_, verdict| !matches!(verdict.as_str(), "pass" | "unsupported"));
        (ended.status, verdicts.into_keys().collect::<Vec<_>>())
    };
    let blamed = ["Debugger.enable", "Runtime.executionContextCreated"].map(|it| format!("{REPLAY}::{it}"));
    assert_eq!(failures(""), (1, [&[BEHAVIOUR.into()], &blamed[..]].concat()));
    assert_eq!(failures("--protocol 0.0.9"), (0, Vec::new()));
}

fn an_adapter_is_judged_by_the_given_schema(folder: &Folder) {
    let mut model = pinned("dap");
    let thread = &mut model["definitions"]["Thread"];
    // It holds itself by way of `allOf`, as a schema may.
    thread["properties"]["parent"] = json!({"allOf": [{"$ref": "#/definitions/Thread"}]});
    thread["required"] = json!(["id", "name", "parent"]);
    folder.write("dap.json", model.to_string());
    let check = "debugspec check --server runner-dap --timeout 60 --filter replay::helix::debug::threads";
    folder.run(&format!("{check} --protocol pinned")).says(0, "1 pass");
    folder.run(&format!("{check} --protocol dap.json")).says(1, "threads[0].parent is missing");
    folder.run(&format!("{check} --protocol 0.0.9")).says(2, "is for CDP, and the server speaks DAP");
}
