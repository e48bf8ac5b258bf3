//! The steps that the `cdp::http` cases are made of.

use std::collections::BTreeSet;
use std::ops::Deref;

use serde_json::{Value, json};
use url::Url;

use crate::case::Fixture;
use crate::case::context::Cx;
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::protocols::cdp::{Link, Peer};
use crate::schema::Model;
use crate::wire::http;
use crate::wire::traffic::Side;
use crate::wire::ws::{Answer, End, Socket, Upgrade};
use crate::{json, text};

pub const SOCKET: &str = "webSocketDebuggerUrl";

/// Methods that change nothing for other clients, whatever the server.
const HARMLESS: [&str; 8] = [
    "Runtime.enable",
    "Runtime.disable",
    "Runtime.getIsolateId",
    "Runtime.getHeapUsage",
    "Debugger.disable",
    "Profiler.disable",
    "Page.getFrameTree",
    "Log.disable",
];

type Headers<'a> = &'a [(&'a str, &'a str)];

/// A server that has HTTP discovery.
pub struct Discovery(Link);

impl Discovery {
    pub fn of(link: &Link) -> Outcome<Self> {
        link.surface
            .has_discovery
            .then(|| Self(link.clone()))
            .ok_or(Stop::unsupported("the server has no HTTP discovery"))
    }

    /// The body of a response whose status has to be 200.
    pub async fn get(&self, path: &str, headers: Headers<'_>) -> Outcome<String> {
        let response = self.request("GET", path, headers).await?;
        ensure(response.status() == 200, format!("GET {path} has the status {}", response.status()))?;
        String::from_utf8(response.body().to_vec()).map_err(|_| Stop::failed(format!("{path} is not UTF-8")))
    }

    pub async fn document(&self, path: &str, headers: Headers<'_>) -> Outcome<Value> {
        json::parse(&self.get(path, headers).await?)
            .map_err(|cause| Stop::failed(format!("{path} is not JSON: {cause}")))
    }

    pub async fn list(&self, path: &str) -> Outcome<Vec<Value>> {
        match self.document(path, &[]).await? {
            Value::Array(targets) => Ok(targets),
            _ => Err(Stop::failed(format!("{path} is not an array"))),
        }
    }

    /// Every socket that the version and the list name.
    pub async fn advertised(&self, headers: Headers<'_>) -> Outcome<Vec<Url>> {
        let (version, list) =
            (self.document("/json/version", headers).await?, self.document("/json/list", headers).await?);
        let documents = list.as_array().into_iter().flatten().chain([&version]);
        let parse = |url| Url::parse(url).map_err(|cause| Stop::failed(format!("{SOCKET} is {url:?}: {cause}")));
        documents.filter_map(|document| document[SOCKET].as_str()).map(parse).collect()
    }

    /// The response, unless it is a refusal or the server hangs up, which is one too.
    pub async fn granted(&self, method: &str, path: &str, headers: Headers<'_>) -> Outcome<Option<http::Response>> {
        match self.request(method, path, headers).await {
            Ok(response) => Ok(Some(response).filter(|response| response.status().is_success())),
            Err(silence) if self.watch.timed_out() => Err(silence),
            Err(_) => Ok(None),
        }
    }

    pub async fn refuses(&self, path: &str, headers: Headers<'_>) -> Outcome {
        let with: String = headers.iter().map(|(name, value)| format!(" with the {name} {value}")).collect();
        ensure(self.granted("GET", path, headers).await?.is_none(), format!("GET {path}{with} succeeded"))
    }

    /// The commands in /json/protocol.
    pub async fn declared(&self) -> Outcome<BTreeSet<String>> {
        let model = Model::parse(&self.get("/json/protocol", &[]).await?);
        let model =
            model.map_err(|cause| Stop::failed(format!("/json/protocol is not a protocol description: {cause}")))?;
        Ok(model.commands.into_keys().collect())
    }

    /// Asks /json/new for a page, and has it closed after the case.
    pub async fn open_page(&self, method: &str) -> Outcome<Option<Value>> {
        // The whole query is the URL to open, so one that has to carry a token ends in a fragment.
        let path = if self.address.query.is_some() { "/json/new?about:blank%23" } else { "/json/new?about:blank" };
        let Some(response) = self.granted(method, path, &[]).await? else { return Ok(None) };
        let target = json::parse(&String::from_utf8_lossy(response.body())).unwrap_or_default();
        target["id"].as_str().inspect(|id| self.close_afterwards(id));
        Ok(Some(target))
    }

    /// Asks for /json/version on `socket` with the headers of Node's fetch, and reads the head of the answer.
    pub async fn fetch(&self, socket: &mut Socket) -> Result<Answer, End> {
        let (address, accept) = (&self.address, "connection: keep-alive\r\naccept: */*");
        let headers: String = address
            .headers
            .iter()
            .filter(|(name, _)| !name.eq_ignore_ascii_case("host"))
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let (path, host) = (address.document_path("/json/version"), Upgrade::new(address, "/").host());
        let request = format!("GET {path} HTTP/1.1\r\nhost: {host}\r\n{headers}{accept}\r\n\r\n");
        socket.log(Side::Client, "GET /json/version, with the names of its headers in lower case");
        socket.write(request.as_bytes(), self.deadline()).await?;
        socket.answer(self.deadline()).await
    }

    /// A connection on which one response has been read to its end.
    pub async fn kept_alive(&self) -> Outcome<Socket> {
        let mut socket = self.socket().await?;
        let answer = self.fetch(&mut socket).await.map_err(|end| self.failure("the answer", &end))?;
        let length = answer.header("Content-Length").and_then(|length| length.parse().ok());
        let length = length.ok_or(Stop::unsupported("the server gives no Content-Length"))?;
        if answer.header("Connection").is_some_and(|value| value.eq_ignore_ascii_case("close")) {
            return Err(Stop::unsupported("the server keeps no connection alive"));
        }
        socket.skip(length, self.deadline()).await.map_err(|end| self.failure("the body", &end))?;
        Ok(socket)
    }
}

impl Fixture for Discovery {
    async fn open(cx: &Cx) -> Outcome<Self> {
        Self::of(&cx.link().await?)
    }
}

impl Deref for Discovery {
    type Target = Link;

    fn deref(&self) -> &Link {
        &self.0
    }
}

/// Requires `object`, which `what` names, to have a string under each key.
pub fn strings(what: &str, object: &Value, keys: &[&str]) -> Outcome {
    keys.iter().try_for_each(|key| {
        ensure(
            object[key].is_string(),
            format!("{what} has no string {key}: {}", text::clip(&json::to_string(object), 300)),
        )
    })
}

pub fn socket_path(target: &Value) -> Outcome<String> {
    target[SOCKET].as_str().and_then(http::path_of).ok_or(Stop::failed(format!("the page has no {SOCKET}")))
}

/// The id of a new page, and the path of its own socket.
pub async fn new_listed_page(browser: &mut Peer) -> Outcome<(String, String)> {
    let (site, id) = (Discovery::of(&browser.link)?, browser.create_page().await?);
    let targets = site.list("/json/list").await?;
    let listed = targets.iter().find(|target| target["id"] == id.as_str());
    Ok((id, socket_path(listed.ok_or(Stop::failed("/json/list lacks the page that Target.createTarget opened"))?)?))
}

/// Of some harmless methods, those that /json/protocol has and those that are not -32601.
pub async fn declared_and_answered(peer: &mut Peer) -> Outcome<(BTreeSet<String>, BTreeSet<String>)> {
    // A document that is missing or broken has a case of its own.
    let mut declared = Discovery::of(&peer.link)?.declared().await.map_err(|stop| Stop::unsupported(stop.message()))?;
    declared.retain(|method| HARMLESS.contains(&method.as_str()));
    let mut answered = BTreeSet::new();
    for method in HARMLESS {
        if !peer.try_call(method, json!({})).await?.is_err_and(|refusal| refusal.is_not_found()) {
            answered.insert(method.to_owned());
        }
    }
    Ok((declared, answered))
}
