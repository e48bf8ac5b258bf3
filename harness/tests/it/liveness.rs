//! A case notices that the server has died, even when it runs alone.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;

use bytes::BytesMut;
use debugspec_harness::case::verdict::Verdict;
use debugspec_harness::protocols::dap::codec;
use debugspec_harness::run::{Run, Settings, schedule};
use debugspec_harness::server::Target;
use debugspec_harness::suites::dap;
use serde_json::{Value, json};

/// The case lets an adapter end the session, so only the visit after it can tell that the whole adapter has gone.
#[test]
fn a_running_adapter_that_dies_of_invalid_json_fails() {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let target = Target::url(&format!("tcp://{}", listener.local_addr().unwrap())).unwrap();
    std::thread::spawn(move || listener.incoming().flatten().try_for_each(answer_all));

    let run = Arc::new(Run::new(Settings { allow_crash: true, ..Settings::new(target) }, dap::cases()));
    let case = run.cases.iter().find(|case| case.name == "dap::framing::invalid_json").unwrap();
    let result = schedule::run_case(&run, case);
    assert_eq!(result.verdict, Verdict::Fail, "{}", result.message);
    assert!(result.message.contains("the server died or stopped serving"), "{}", result.message);
}

/// Lets each request succeed until the client leaves.
fn answer_all(mut stream: TcpStream) -> serde_json::Result<()> {
    let (mut buffer, mut bytes) = (BytesMut::new(), [0; 4096]);
    while let Ok(read @ 1..) = stream.read(&mut bytes) {
        buffer.extend_from_slice(&bytes[..read]);
        while let Some(packet) = codec::decode(&mut buffer).unwrap() {
            let request: Value = serde_json::from_slice(&packet.body)?;
            let response = json!({
                "seq": request["seq"], "type": "response", "request_seq": request["seq"],
                "command": request["command"], "success": true, "body": {"threads": []},
            });
            stream.write_all(&codec::encode(response.to_string())).unwrap();
        }
    }
    Ok(())
}
