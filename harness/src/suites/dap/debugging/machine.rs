//! Memory and instructions, for adapters of native code.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::super::fixtures::Ready;
use crate::case::Source::Schema;
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, required};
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
            "data_breakpoint",
            Schema("SetDataBreakpointsRequest"),
            "A verified breakpoint on a variable stops the program when that changes.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsDataBreakpoints", Mark::Loop).await?;
                let (name, _) = peer.first_value(Mark::Loop)?;
                let (variable, scope) = peer.variable(&frame, &name).await?;
                let arguments = json!({"variablesReference": scope["variablesReference"], "name": variable["name"]});
                let id = peer.call("dataBreakpointInfo", arguments).await?["dataId"].clone();
                let cannot = || Err(Stop::unsupported(format!("the adapter says that it cannot watch {name}")));
                if id.is_null() {
                    return cannot();
                }
                peer.set_breakpoints(json!([])).await?;
                let arguments = json!({"breakpoints": [{"dataId": id, "accessType": "write"}]});
                if peer
                    .list("setDataBreakpoints", arguments, "breakpoints")
                    .await?
                    .iter()
                    .any(|it| it["verified"] == false)
                {
                    return cannot();
                }
                peer.resume("continue").await?;
                peer.stop().await.map(drop)
            },
        ),
    ]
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
