//! Memory and instructions, for adapters of native code.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::super::fixtures::Ready;
use crate::case::Source::Schema;
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, advisory, required};
use crate::json;
use crate::protocols::dap::Peer;
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "read_memory",
            Schema("ReadMemoryRequest"),
            "readMemory gives the bytes at a reference and an offset.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsReadMemoryRequest", Mark::Stop).await?;
                let reference = variable_in_memory(peer, &frame).await?;
                let (all, later) = (read(peer, &reference, 0, 4).await?, read(peer, &reference, 1, 3).await?);
                ensure(all[1..] == later, format!("the bytes are {all:?}, and from offset 1 they are {later:?}"))
            },
        ),
        required(
            "write_memory",
            Schema("WriteMemoryRequest"),
            "What writeMemory writes is read back.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsWriteMemoryRequest", Mark::Stop).await?;
                peer.need("supportsReadMemoryRequest")?;
                let reference = variable_in_memory(peer, &frame).await?;
                let changed = [!read(peer, &reference, 0, 1).await?[0]];
                peer.call(
                    "writeMemory",
                    json!({"memoryReference": reference, "data": BASE64_STANDARD.encode(changed)}),
                )
                .await?;
                ensure(read(peer, &reference, 0, 1).await? == changed, "the byte that was written is not there")
            },
        ),
        required(
            "disassemble",
            Schema("DisassembleArguments.instructionCount"),
            "disassemble gives exactly as many instructions as were asked for.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsDisassembleRequest", Mark::Stop).await?;
                let arguments = json!({"memoryReference": pointer(&frame)?, "instructionCount": 5});
                let count = peer.list("disassemble", arguments, "instructions").await?.len();
                ensure(count == 5, format!("5 instructions were asked for, and {count} came"))
            },
        ),
        required(
            "instruction_breakpoint",
            Schema("SetInstructionBreakpointsRequest"),
            "A breakpoint on an instruction stops the program there.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsInstructionBreakpoints", Mark::Loop).await?;
                let pointer = pointer(&frame)?;
                peer.set_breakpoints(json!([])).await?;
                peer.call("setInstructionBreakpoints", json!({"breakpoints": [{"instructionReference": pointer}]}))
                    .await?;
                peer.step_to("continue", Mark::Loop).await?;
                expect("the top frame", &peer.top_frame().await?, json!({"instructionPointerReference": pointer}))
            },
        ),
        required(
            "disassemble_around",
            Schema("DisassembleArguments.instructionOffset"),
            "With an offset of -2, the third instruction is the one at the reference.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsDisassembleRequest", Mark::Stop).await?;
                let mut addresses = async |offset: i64| {
                    let arguments = json!({"memoryReference": pointer(&frame)?, "instructionOffset": offset, "instructionCount": 5});
                    let instructions = peer.list("disassemble", arguments, "instructions").await?;
                    Ok::<Vec<_>, Stop>(instructions.iter().map(|it| it["address"].clone()).collect())
                };
                let (from, around) = (addresses(0).await?, addresses(-2).await?);
                ensure(around.len() == 5, format!("5 instructions were asked for, and {} came", around.len()))?;
                expect("the address of the third instruction", &around[2], from.first().cloned().unwrap_or_default())
            },
        ),
        required(
            "step_by_instruction",
            Schema("SteppingGranularity"),
            "next with the granularity `instruction` runs less than a line with a call.",
            async |Ready(peer): &mut Ready| {
                peer.need("supportsDisassembleRequest")?;
                let before = peer.frame_for("supportsSteppingGranularity", Mark::Stop).await?;
                peer.call("next", json!({"threadId": peer.thread, "granularity": "instruction"})).await?;
                peer.stop_at(Mark::Stop).await?;
                ensure(pointer(&before)? != pointer(&peer.top_frame().await?)?, "the instruction pointer has not moved")
            },
        ),
        advisory(
            "unreadable_memory",
            Schema("ReadMemoryResponse"),
            "Memory that cannot be read is refused or has no data, and a count of 0 reads nothing.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsReadMemoryRequest", Mark::Stop).await?;
                let reference = variable_in_memory(peer, &frame).await?;
                for (reference, count) in [(json!("0x8"), 4), (reference, 0)] {
                    let read =
                        peer.try_call("readMemory", json!({"memoryReference": reference, "count": count})).await?;
                    let data = &read.json["body"]["data"];
                    let message = format!("{count} bytes at {reference} are {data}");
                    ensure(!read.success || data.as_str().is_none_or(str::is_empty), message)?;
                }
                peer.frames().await.map(drop)
            },
        )
        .may_crash(),
        required(
            "data_breakpoint",
            Schema("SetDataBreakpointsRequest"),
            "A verified breakpoint on a variable stops the program when that is accessed.",
            async |Ready(peer): &mut Ready| {
                watch_counter(peer).await?;
                peer.resume("continue").await?;
                peer.stop().await.map(drop)
            },
        ),
        required(
            "data_breakpoints_are_cleared",
            Schema("SetDataBreakpointsRequest"),
            "An empty list clears the breakpoints on variables.",
            async |Ready(peer): &mut Ready| {
                watch_counter(peer).await?;
                peer.call("setDataBreakpoints", json!({"breakpoints": []})).await?;
                peer.run_to_end().await
            },
        ),
        required(
            "data_breakpoint_on_bytes",
            Schema("DataBreakpointInfoArguments.asAddress"),
            "A verified breakpoint on a range of memory stops the program when that is accessed.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsDataBreakpointBytes", Mark::Loop).await?;
                let counter = peer.variable(&frame, &peer.first_value(Mark::Loop)?.0).await?.0;
                let address = counter.get("memoryReference").ok_or_else(|| Stop::unsupported("it has no address"))?;
                watch(peer, json!({"name": address, "asAddress": true, "bytes": 4})).await?;
                peer.resume("continue").await?;
                peer.stop().await.map(drop)
            },
        ),
    ]
}

/// Stops in the loop, and leaves one breakpoint, on its counter.
async fn watch_counter(peer: &mut Peer) -> Outcome {
    let frame = peer.frame_for("supportsDataBreakpoints", Mark::Loop).await?;
    let (variable, scope) = peer.variable(&frame, &peer.first_value(Mark::Loop)?.0).await?;
    watch(peer, json!({"variablesReference": scope["variablesReference"], "name": variable["name"]})).await
}

async fn watch(peer: &mut Peer, data: Value) -> Outcome {
    let info = peer.call("dataBreakpointInfo", data).await?;
    let cannot = || Err(Stop::unsupported("the adapter says that it cannot watch the loop's counter"));
    if info["dataId"].is_null() {
        return cannot();
    }
    peer.set_breakpoints(json!([])).await?;
    let mut breakpoint = json!({"dataId": info["dataId"]});
    let offered = json::items(&info["accessTypes"]);
    if let Some(access) = offered.iter().find(|access| *access == "write").or(offered.first()) {
        breakpoint["accessType"] = access.clone();
    }
    let set = peer.list("setDataBreakpoints", json!({"breakpoints": [breakpoint]}), "breakpoints").await?;
    if set.iter().any(|it| it["verified"] == false) { cannot() } else { Ok(()) }
}

fn pointer(frame: &Value) -> Outcome<&Value> {
    frame.get("instructionPointerReference").ok_or_else(|| Stop::unsupported("the frame has no instruction pointer"))
}

async fn variable_in_memory(peer: &mut Peer, frame: &Value) -> Outcome<Value> {
    for (path, _) in peer.marker(Mark::Stop)?.values {
        if let Some(reference) = peer.variable(frame, &path).await?.0.get("memoryReference") {
            return Ok(reference.clone());
        }
    }
    Err(Stop::unsupported("none of the marker's variables has a memoryReference"))
}

async fn read(peer: &mut Peer, reference: &Value, offset: usize, count: usize) -> Outcome<Vec<u8>> {
    let body = peer.call("readMemory", json!({"memoryReference": reference, "offset": offset, "count": count})).await?;
    let bytes =
        BASE64_STANDARD.decode(body["data"].as_str().unwrap_or_default()).ok().filter(|bytes| bytes.len() == count);
    bytes.ok_or_else(|| Stop::failed(format!("the data is {}, which is not {count} bytes in base64", body["data"])))
}
