//! A small blocking DAP client, over any stream or in this process. It takes messages strictly in order.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

use debugspec_runner::dap::Connection;
use debugspec_runner::{Error, Target};
use serde_json::{Value, json};

use super::DEADLINE;
use super::process::Process;
use super::sabotage::lacks;

pub struct Editor {
    transport: Transport,
    last_sent: u64,
    last_received: u64,
}

enum Transport {
    InProcess(Connection),
    Socket(BufReader<TcpStream>),
    /// A pipe has no deadline of its own, so a thread reads it.
    Pipes(Box<dyn Write>, Receiver<String>),
}

pub fn framed(message: &str) -> Vec<u8> {
    format!("Content-Length: {}\r\n\r\n{message}", message.len()).into_bytes()
}

pub fn request(seq: u64, command: &str, arguments: Value) -> String {
    json!({ "seq": seq, "type": "request", "command": command, "arguments": arguments }).to_string()
}

impl Editor {
    pub fn of(target: &Target) -> Self {
        Self::new(Transport::InProcess(Connection::open(target)))
    }

    pub fn at(address: impl ToSocketAddrs) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        Self::new(Transport::Socket(BufReader::new(stream)))
    }

    pub fn spawn(command: &mut Command) -> (Self, Process) {
        let mut process = Process::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let (mut output, (pass, messages)) = (BufReader::new(process.child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || std::iter::from_fn(|| read(&mut output)).try_for_each(|text| pass.send(text)));
        (Self::new(Transport::Pipes(Box::new(process.child.stdin.take().unwrap()), messages)), process)
    }

    pub fn socket(&self) -> &TcpStream {
        let Transport::Socket(socket) = &self.transport else { panic!("not a socket") };
        socket.get_ref()
    }

    /// A server that has dropped the client may refuse the bytes, which [`Self::next`] then shows.
    pub fn write(&mut self, bytes: &[u8]) {
        _ = match &mut self.transport {
            Transport::InProcess(_) => panic!("not a stream"),
            Transport::Socket(socket) => socket.get_mut().write_all(bytes),
            Transport::Pipes(input, _) => input.write_all(bytes),
        };
    }

    pub fn send(&mut self, message: &str) {
        match &self.transport {
            Transport::InProcess(connection) => connection.send(message),
            _ => self.write(&framed(message)),
        }
    }

    pub fn start(&mut self, command: &str, arguments: Value) {
        self.last_sent += 1;
        self.send(&request(self.last_sent, command, arguments));
    }

    /// `None` once the server has ended the connection.
    #[track_caller]
    pub fn next(&mut self) -> Option<Value> {
        let text = match &mut self.transport {
            Transport::InProcess(connection) => match connection.receive(DEADLINE) {
                Err(Error::Closed) => None,
                received => Some(received.unwrap()),
            },
            Transport::Socket(socket) => read(socket),
            Transport::Pipes(_, messages) => match messages.recv_timeout(DEADLINE) {
                Err(RecvTimeoutError::Disconnected) => None,
                received => Some(received.unwrap()),
            },
        };
        let message: Value = serde_json::from_str(&text?).unwrap();
        self.last_received += 1;
        assert_eq!(message["seq"], self.last_received);
        Some(message)
    }

    /// The body of the response, which must come next and be a success. A session begins with its thread.
    #[track_caller]
    pub fn call(&mut self, command: &str, arguments: Value) -> Value {
        let body = self.exchange(command, arguments, true)["body"].take();
        if ["launch", "attach"].contains(&command) {
            assert_eq!(self.event("thread"), json!({ "reason": "started", "threadId": 1 }));
        }
        body
    }

    /// For a request that takes only the thread, or nothing.
    #[track_caller]
    pub fn ask(&mut self, command: &str) -> Value {
        self.call(command, json!({ "threadId": 1 }))
    }

    /// The message of the response, which must come next and be a failure.
    #[track_caller]
    pub fn refusal(&mut self, command: &str, arguments: Value) -> String {
        let response = self.exchange(command, arguments, false);
        assert!(response["body"]["error"]["format"].is_string(), "{response}");
        response["message"].as_str().unwrap().into()
    }

    /// The body of the event, which must come next.
    #[track_caller]
    pub fn event(&mut self, name: &str) -> Value {
        let mut message = self.next().expect(name);
        assert_eq!(message["event"], name, "{message}");
        message["body"].take()
    }

    #[track_caller]
    pub fn initialize(&mut self, dialect: Value) {
        self.call("initialize", dialect);
        self.event("initialized");
    }

    /// Initializes, and sends `attach` or `launch`.
    #[track_caller]
    pub fn begin(mut self, command: &str, arguments: Value) -> Self {
        self.initialize(json!({ "adapterID": "test", "supportsVariableType": true }));
        self.call(command, arguments);
        self
    }

    pub fn attached(self) -> Self {
        self.begin("attach", json!({}))
    }

    #[track_caller]
    pub fn set_breakpoints(&mut self, path: impl serde::Serialize, breakpoints: Value) -> Value {
        self.call("setBreakpoints", json!({ "source": { "path": path }, "breakpoints": breakpoints }))["breakpoints"]
            .take()
    }

    /// Sends a request that leads to a stop, and gives the stop's reason and line.
    #[track_caller]
    pub fn go(&mut self, command: &str) -> String {
        self.ask(command);
        self.stop()
    }

    #[track_caller]
    pub fn stop(&mut self) -> String {
        format!("{} {}", self.event("stopped")["reason"].as_str().unwrap(), self.frame(0)["line"])
    }

    #[track_caller]
    pub fn frame(&mut self, index: usize) -> Value {
        self.ask("stackTrace")["stackFrames"][index].take()
    }

    /// In the innermost frame.
    #[track_caller]
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let frame = self.frame(0);
        self.call("evaluate", json!({ "expression": expression, "frameId": frame["id"] }))
    }

    #[track_caller]
    fn exchange(&mut self, command: &str, arguments: Value, success: bool) -> Value {
        if lacks(command) {
            return json!({ "success": true, "body": {} });
        }
        self.start(command, without_lacking(arguments));
        let response = self.next().expect(command);
        let expected =
            json!({ "type": "response", "request_seq": self.last_sent, "command": command, "success": success });
        super::assert_has(&response, expected);
        response
    }

    fn new(transport: Transport) -> Self {
        Self { transport, last_sent: 0, last_received: 0 }
    }
}

/// Leaves out the argument that is named so, or that has this value.
fn without_lacking(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_lacking).collect(),
        Value::Object(fields) => {
            let kept = fields.into_iter().filter(|(name, value)| !lacks(name) && !value.as_str().is_some_and(lacks));
            kept.map(|(name, value)| (name, without_lacking(value))).collect()
        }
        other => other,
    }
}

/// It allows no byte but those of a message.
fn read(input: &mut impl BufRead) -> Option<String> {
    let (mut header, mut body) = (String::new(), String::new());
    match input.read_line(&mut header).and_then(|_| input.read_line(&mut header)) {
        Err(error) if error.kind() == std::io::ErrorKind::ConnectionReset => return None,
        read => (read.unwrap() > 0).then_some(())?,
    }
    let length = header.strip_prefix("Content-Length: ").and_then(|rest| rest.strip_suffix("\r\n\r\n")?.parse().ok());
    let length: u64 = length.expect(&header);
    (input.take(length).read_to_string(&mut body).unwrap() as u64 == length).then_some(body)
}
