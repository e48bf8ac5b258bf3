//! The proxy between a plain WebSocket client and a server that echoes.

use debugspec_handshakes::Content;
use debugspec_harness::json;
use debugspec_harness::protocols::cdp::{Link, Surface};
use debugspec_harness::wire::stream::Io;
use debugspec_harness::wire::traffic::Side;
use futures_util::{SinkExt, StreamExt};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};

use super::*;
use crate::journal::Scribe;
use crate::port::listen;

const DEADLINE: Duration = Duration::from_secs(60);
const FRONTEND: &str = "http://127.0.0.1:1";

struct Bench {
    proxy: Proxy,
    scribe: Scribe,
}

impl Bench {
    async fn start() -> Self {
        let Port { listener, address } = listen(0).await.unwrap();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream));
            }
        });
        let scribe = Scribe::start(None).unwrap();
        let settings = Settings {
            server: Link::new(address, Surface::default(), DEADLINE),
            path: "/echo".into(),
            origins: vec![FRONTEND.into()],
            keeps_server_up: true,
            passes_offer: false,
            tampering: None,
        };
        Self { proxy: Proxy::start(listen(0).await.unwrap(), settings, scribe.journal().clone()), scribe }
    }

    async fn connect(&self, path: &str, headers: &[(&'static str, &str)]) -> Result<WebSocketStream<Io>, u16> {
        let mut request = format!("ws://{}{path}", self.proxy.shared.address).into_client_request().unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        let stream = self.proxy.shared.address.connect(DEADLINE).await.unwrap().into_io();
        match tokio_tungstenite::client_async_with_config(request, stream, Some(unlimited())).await {
            Ok((socket, _)) => Ok(socket),
            Err(tungstenite::Error::Http(refusal)) => Err(refusal.status().as_u16()),
            Err(cause) => panic!("{cause}"),
        }
    }

    fn recorded(self) -> Vec<Content> {
        self.scribe.finish().unwrap().entries.into_iter().map(|entry| entry.content).collect()
    }
}

/// Echoes on /echo, until it is told `leave`. Everything else is a discovery document, or is not found.
async fn serve(mut stream: TcpStream) {
    let mut start = [0; 9];
    stream.peek(&mut start).await.unwrap();
    if &start != b"GET /echo" {
        let body = r#"{"webSocketDebuggerUrl":"ws://0.0.0.0:0/echo"}"#;
        let status = if &start == b"GET /json" { "200 OK" } else { "404 Not Found" };
        let answer = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(answer.as_bytes()).await.unwrap();
        let _ = stream.read_to_end(&mut Vec::new()).await;
        return;
    }
    let mut socket = tokio_tungstenite::accept_async_with_config(stream, Some(unlimited())).await.unwrap();
    while let Some(Ok(message)) = socket.next().await {
        match message {
            Message::Text(text) if text == "leave" => socket.close(None).await.unwrap(),
            Message::Text(_) => socket.send(message).await.unwrap(),
            _ => {}
        }
    }
}

fn unlimited() -> WebSocketConfig {
    WebSocketConfig::default().max_frame_size(None).max_message_size(None)
}

async fn next(socket: &mut WebSocketStream<Io>) -> Message {
    tokio::time::timeout(DEADLINE, socket.next()).await.unwrap().unwrap().unwrap()
}

#[tokio::test]
async fn discovery_leads_to_the_proxy_and_is_recorded_as_the_server_gave_it() {
    let bench = Bench::start().await;
    let answer = bench.proxy.shared.address.get("/json/version", DEADLINE).await.unwrap();
    let advertised = json::parse(str::from_utf8(answer.body()).unwrap()).unwrap();
    assert_eq!(advertised["webSocketDebuggerUrl"], format!("ws://{}/echo", bench.proxy.shared.address));
    let [Content::Http(http)] = &bench.recorded()[..] else { panic!("one request should be recorded") };
    assert_eq!((http.status, &http.body), (200, &json!({"webSocketDebuggerUrl": "ws://0.0.0.0:0/echo"})));
}

#[tokio::test]
async fn only_our_own_frontend_gets_in_with_an_origin() {
    let bench = Bench::start().await;
    for foreign in
        [("origin", "https://example.invalid"), ("origin", "http://127.0.0.1:2"), ("host", "example.invalid")]
    {
        assert_eq!(bench.connect("/echo", &[foreign]).await.err(), Some(403), "{foreign:?}");
        let answer = bench.proxy.shared.address.request("GET", "/json", &[foreign], DEADLINE).await.unwrap();
        assert_eq!(answer.status(), 403, "{foreign:?}");
    }
    let _frontend = bench.connect("/echo", &[("origin", FRONTEND)]).await.unwrap();
    assert_eq!(bench.recorded(), [Content::Open { offer: None, connection: 1, path: "/echo".into() }]);
}

#[tokio::test]
async fn the_servers_refusal_reaches_the_client() {
    assert_eq!(Bench::start().await.connect("/nothing", &[]).await.err(), Some(404));
}

#[tokio::test]
async fn a_ping_gets_one_pong() {
    let bench = Bench::start().await;
    let mut socket = bench.connect("/echo", &[]).await.unwrap();
    socket.send(Message::Ping("hi".into())).await.unwrap();
    assert_eq!(next(&mut socket).await, Message::Pong("hi".into()));
    socket.send(Message::text("1")).await.unwrap();
    assert_eq!(next(&mut socket).await, Message::text("1"));
}

#[tokio::test]
async fn odd_and_large_messages_pass_unharmed() {
    let bench = Bench::start().await;
    let mut socket = bench.connect("/echo", &[]).await.unwrap();
    let past_the_default_limits = "x".repeat(65 << 20);
    for text in [r#"{ "a": "\ud800" }"#, "1],[2", &past_the_default_limits] {
        socket.send(Message::text(text)).await.unwrap();
        assert!(next(&mut socket).await == Message::text(text));
    }
    let sent = |content| if let Content::Send { message, .. } = content { Some(message) } else { None };
    let sent: Vec<_> = bench.recorded().into_iter().filter_map(sent).collect();
    assert_eq!(json::to_string(&&sent[..2]), r#"[{"a":"\ud800"},"1],[2"]"#);
    assert!(sent[2] == past_the_default_limits);
}

#[tokio::test]
async fn a_step_comes_after_all_that_the_client_has_sent() {
    let bench = Bench::start().await;
    let mut socket = bench.connect("/echo", &[]).await.unwrap();
    for number in 0..500 {
        socket.feed(Message::text(number.to_string())).await.unwrap();
    }
    tokio::spawn(async move {
        socket.flush().await.unwrap();
        socket.for_each(async |_| {}).await;
    });
    bench.proxy.catch_up().await;
    bench.scribe.journal().step("next").await;
    let before_the_step = bench.recorded().into_iter().take_while(|content| !matches!(content, Content::Step(_)));
    assert_eq!(before_the_step.filter(|content| matches!(content, Content::Send { .. })).count(), 500);
}

#[tokio::test]
async fn the_servers_close_is_passed_on_and_recorded() {
    let bench = Bench::start().await;
    let mut socket = bench.connect("/echo", &[]).await.unwrap();
    socket.send(Message::text("leave")).await.unwrap();
    assert_eq!(next(&mut socket).await, Message::Close(None));
    bench.proxy.catch_up().await;
    assert_eq!(bench.recorded().last(), Some(&Content::Close { connection: 1, by: Side::Server }));
}

#[tokio::test]
async fn the_clients_offer_is_recorded() {
    let bench = Bench::start().await;
    let offer = "permessage-deflate; client_max_window_bits";
    let _socket = bench.connect("/echo", &[("sec-websocket-extensions", offer)]).await.unwrap();
    assert_eq!(bench.recorded(), [Content::Open { offer: Some(offer.into()), connection: 1, path: "/echo".into() }]);
}

#[tokio::test]
async fn closing_the_browser_closes_only_the_connection() {
    let bench = Bench::start().await;
    let mut socket = bench.connect("/echo", &[]).await.unwrap();
    socket.send(Message::text(r#"{"id":-9999,"method":"Browser.close"}"#)).await.unwrap();
    assert_eq!(next(&mut socket).await, Message::text(r#"{"id":-9999,"result":{}}"#));
    assert_eq!(next(&mut socket).await, Message::Close(None));
}

#[tokio::test]
async fn a_key_that_is_not_valid_is_accepted() {
    assert!(Bench::start().await.connect("/echo", &[("sec-websocket-key", "nil")]).await.is_ok());
}
