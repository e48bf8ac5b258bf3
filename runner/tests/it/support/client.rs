//! A small blocking CDP client, over a socket or in this process.

use std::collections::VecDeque;
use std::net::TcpStream;
use std::time::Duration;

use debugspec_runner::cdp::Connection;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use super::sabotage::lacks;

/// Long enough for an overloaded machine, and for valgrind.
pub const DEADLINE: Duration = Duration::from_secs(60);

pub struct Client {
    transport: Transport,
    /// What has arrived and nobody has asked for yet.
    backlog: VecDeque<Value>,
    last_id: u64,
    /// The flat session that commands go to.
    pub session: Value,
}

enum Transport {
    InProcess(Connection),
    Socket(Box<WebSocket<TcpStream>>),
}

pub fn open_socket(url: &str) -> WebSocket<TcpStream> {
    let stream = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
    stream.set_nodelay(true).unwrap();
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None).read_buffer_size(8 << 10);
    tungstenite::client::client_with_config(url, stream, Some(config)).unwrap().0
}

impl Client {
    pub fn in_process(connection: Connection) -> Self {
        Self::new(Transport::InProcess(connection))
    }

    pub fn at(url: &str) -> Self {
        Self::new(Transport::Socket(Box::new(open_socket(url))))
    }

    /// Sends a command, and returns its id.
    pub fn start(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method, "params": params });
        if !self.session.is_null() {
            command["sessionId"] = self.session.clone();
        }
        match &mut self.transport {
            _ if lacks(method) => self.backlog.push_back(json!({ "id": self.last_id, "result": {} })),
            Transport::InProcess(connection) => connection.send(&command.to_string()),
            Transport::Socket(socket) => socket.send(Message::text(command.to_string())).unwrap(),
        }
        self.last_id
    }

    #[track_caller]
    pub fn reply(&mut self, id: u64) -> Value {
        self.next(|message| message["id"] == id)
    }

    /// The result of a command that must succeed.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.start(method, params);
        let mut reply = self.reply(id);
        assert!(reply["result"].is_object(), "{method}: {reply}");
        reply["result"].take()
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str) -> Value {
        self.call(method, json!({}))
    }

    /// The code and message of a command that must fail.
    #[track_caller]
    pub fn refusal(&mut self, method: &str, params: Value) -> String {
        let id = self.start(method, params);
        let reply = self.reply(id);
        format!(
            "{} {}",
            reply["error"]["code"],
            reply["error"]["message"].as_str().unwrap_or_else(|| panic!("{method}: {reply}"))
        )
    }

    /// The value of an expression, awaited and copied.
    #[track_caller]
    pub fn value(&mut self, expression: &str) -> Value {
        let mut answer = self
            .call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true, "awaitPromise": true }));
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    /// The parameters of the next such event.
    #[track_caller]
    pub fn event(&mut self, method: &str) -> Value {
        self.next(|message| message["method"] == method)["params"].take()
    }

    /// The parameters of every such event that came before the last reply.
    pub fn events(&mut self, method: &str) -> Value {
        let (wanted, rest) =
            std::mem::take(&mut self.backlog).into_iter().partition::<VecDeque<_>, _>(|it| it["method"] == method);
        self.backlog = rest;
        wanted.into_iter().map(|mut event| event["params"].take()).collect()
    }

    #[track_caller]
    pub fn next(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(at) = self.backlog.iter().position(&is_wanted) {
            return self.backlog.remove(at).unwrap();
        }
        loop {
            let received = match &mut self.transport {
                Transport::InProcess(connection) => connection.receive(DEADLINE).map_err(|error| error.to_string()),
                Transport::Socket(socket) => {
                    socket.read().map(|message| message.to_string()).map_err(|error| error.to_string())
                }
            };
            let Ok(text) = &received else { panic!("{received:?} after {:?}", self.backlog.back()) };
            let message: Value = serde_json::from_str(text).unwrap();
            if message["method"].as_str().is_some_and(lacks) {
                continue;
            }
            if is_wanted(&message) {
                return message;
            }
            self.backlog.push_back(message);
        }
    }

    fn new(transport: Transport) -> Self {
        Self { transport, backlog: VecDeque::new(), last_id: 0, session: Value::Null }
    }
}
