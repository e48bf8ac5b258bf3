//! Servers that try to use up the tool's memory or its time. Each gets a verdict within the stated limit of memory.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::BytesMut;
use debugspec_harness::case::verdict::Verdict;
use debugspec_harness::run::{Run, Settings, schedule};
use debugspec_harness::server::Target;
use debugspec_harness::suites::cdp;
use debugspec_harness::wire::ws::Frame;
use nix::sys::resource::{UsageWho, getrusage};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

const MIB: usize = 1 << 20;
/// As docs/figures.md states it.
const MEMORY_LIMIT_MIB: i64 = 640;

/// For a server that is caught by a limit on size, which it must have time to reach on a busy machine.
const LONG: Duration = Duration::from_secs(120);
/// For a server that is caught by the deadline.
const SHORT: Duration = Duration::from_secs(2);

const ANY_CASE: &str = "cdp::ws::text_frames";

#[test]
fn a_flood_of_small_events() {
    let events =
        text(r#"{"method":"Vendor.noise","params":{"list":[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16]}}"#).repeat(1000);
    fails(ANY_CASE, LONG, "a flood of over 192 MiB", move |stream| for_ever(stream, &events));
}

#[test]
fn a_flood_of_events_that_are_just_within_the_limit() {
    let (head, tail) = (br#"{"method":"Vendor.noise","params":{"text":""#, br#""}}"#);
    fails(ANY_CASE, LONG, "a flood of over 192 MiB", move |stream| {
        loop {
            stream.write_all(&[&header(head.len() + 63 * MIB + tail.len()), &head[..]].concat())?;
            letters(stream, 63)?;
            stream.write_all(tail)?;
        }
    });
}

#[test]
fn a_flood_of_events_with_as_many_values_as_are_allowed() {
    let event =
        text(&format!(r#"{{"method":"Vendor.noise","params":{{"list":[{}0]}}}}"#, r#"{"":0},"#.repeat(499_000)));
    fails(ANY_CASE, LONG, "a flood of over 192 MiB", move |stream| for_ever(stream, &event));
}

#[test]
fn a_flood_of_frames_that_hold_no_message() {
    let pongs = Frame::pong("hi").unmasked().encode().repeat(1000);
    fails(ANY_CASE, SHORT, "did not come within 2s", move |stream| for_ever(stream, &pongs));
}

#[test]
fn a_server_that_never_reads() {
    let answer_three = |stream: &mut TcpStream| {
        for _ in 0..3 {
            let Frame { payload, .. } = read_frame(stream)?;
            let command: Value = serde_json::from_slice(&payload)?;
            let result = json!({"result": {"type": "number", "value": 3 * MIB}});
            stream.write_all(&text(&json!({"id": command["id"], "result": result}).to_string()))?;
        }
        loop {
            std::thread::park();
        }
    };
    fails("cdp::ws::commands_to_16_mib", SHORT, "the server stopped reading", answer_three);
}

#[test]
fn a_frame_of_1_gib() {
    fails(ANY_CASE, LONG, "a frame of 1073741824 bytes, past the limit of 64 MiB", |stream| {
        stream.write_all(&header(1024 * MIB))?;
        letters(stream, 1024)
    });
}

#[test]
fn a_message_of_1_gib_in_fragments() {
    let fragment = Frame::continuation(vec![b'x'; MIB]).more().unmasked().encode();
    fails(ANY_CASE, LONG, "a message past the limit of 64 MiB", move |stream| {
        stream.write_all(&Frame::text("").more().unmasked().encode())?;
        (0..1024).try_for_each(|_| stream.write_all(&fragment))
    });
}

#[test]
fn json_that_is_nested_a_million_deep() {
    let nested = text(&("[".repeat(1_000_000) + &"]".repeat(1_000_000)));
    fails(ANY_CASE, LONG, "deeper than the limit of 400 levels", move |stream| for_ever(stream, &nested));
}

#[test]
fn json_with_millions_of_values() {
    let wide = text(&format!("[{}0]", "0,".repeat(4_000_000)));
    fails(ANY_CASE, LONG, "more than the limit of 1000000 values", move |stream| for_ever(stream, &wide));
}

#[test]
fn a_document_of_1_gib() {
    fails("cdp::http::protocol", LONG, "too large", |stream| stream.write_all(&text("not JSON")));
}

/// Runs a case against a server that does `misbehave` on each WebSocket.
fn fails(
    case: &str,
    timeout: Duration,
    because: &str,
    misbehave: impl Fn(&mut TcpStream) -> io::Result<()> + Send + Sync + 'static,
) {
    // Under `cargo test` the tests share one process, and so one measure of memory.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let mut target = Target::url(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
    target.timeout = timeout;
    let misbehave = Arc::new(misbehave);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let misbehave = Arc::clone(&misbehave);
            std::thread::spawn(move || serve(stream, &*misbehave));
        }
    });

    let run = Arc::new(Run::new(Settings { allow_crash: true, ..Settings::new(target) }, cdp::cases()));
    let result = schedule::run_case(&run, run.cases.iter().find(|other| other.name == case).unwrap());
    assert_eq!(result.verdict, Verdict::Fail, "{}", result.message);
    assert!(result.message.contains(because), "{}", result.message);
    let units_per_mib = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    let peak = getrusage(UsageWho::RUSAGE_SELF).unwrap().max_rss() / units_per_mib;
    println!("peak memory: {peak} MiB");
    assert!(peak < MEMORY_LIMIT_MIB);
}

/// Lists one engine, and has a /json/protocol of 1 GiB.
fn serve(mut stream: TcpStream, misbehave: &dyn Fn(&mut TcpStream) -> io::Result<()>) -> io::Result<()> {
    let head: Vec<_> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    if let Some(key) = head.iter().find_map(|line| line.strip_prefix("Sec-WebSocket-Key: ")) {
        let accept = derive_accept_key(key.as_bytes());
        let headers = format!("Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: {accept}");
        write!(stream, "HTTP/1.1 101 Switching Protocols\r\n{headers}\r\n\r\n")?;
        return misbehave(&mut stream);
    }
    write!(stream, "HTTP/1.1 200 OK\r\n\r\n")?;
    if head.iter().any(|line| line.contains("/json/protocol")) {
        return letters(&mut stream, 1024);
    }
    write!(
        stream,
        "{}",
        json!([{"type": "node", "webSocketDebuggerUrl": format!("ws://{}/engine", stream.local_addr()?)}])
    )
}

fn read_frame(stream: &mut TcpStream) -> io::Result<Frame> {
    let (mut buffer, mut bytes) = (BytesMut::new(), vec![0; MIB]);
    loop {
        if let Ok(Some(frame)) = Frame::decode(&mut buffer) {
            return Ok(frame);
        }
        match stream.read(&mut bytes)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => buffer.extend_from_slice(&bytes[..read]),
        }
    }
}

fn text(message: &str) -> Vec<u8> {
    Frame::text(message).unmasked().encode()
}

fn header(length: usize) -> Vec<u8> {
    [&[0x81, 127][..], &(length as u64).to_be_bytes()].concat()
}

fn letters(stream: &mut TcpStream, mebibytes: usize) -> io::Result<()> {
    let block = vec![b'x'; MIB];
    (0..mebibytes).try_for_each(|_| stream.write_all(&block))
}

fn for_ever(stream: &mut TcpStream, bytes: &[u8]) -> io::Result<()> {
    loop {
        stream.write_all(bytes)?;
    }
}
