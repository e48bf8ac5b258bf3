//! The HTTP side: the `/json` endpoints, and the upgrade to a WebSocket.

use std::net::SocketAddr;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HOST, X_CONTENT_TYPE_OPTIONS};
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, Response, StatusCode, http};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tokio::sync::mpsc::Sender;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use super::access;
use crate::Target;
use crate::cdp::browser::{PRODUCT, PROTOCOL_VERSION};
use crate::cdp::inspector::TARGET_TYPE;
use crate::cdp::{Connection, Inspector};

pub type Factory = Arc<dyn Fn(&str) -> Result<Target, Box<dyn std::error::Error + Send + Sync>> + Send + Sync>;

type Answer = http::Result<Response<String>>;

#[derive(Clone)]
pub struct Site {
    pub inspector: Inspector,
    pub address: SocketAddr,
    pub factory: Option<Factory>,
}

impl Site {
    /// An accepted WebSocket is passed to `upgrades`.
    pub fn respond(&self, request: Request<Incoming>, upgrades: &Sender<(OnUpgrade, Connection)>) -> Answer {
        if let Some(objection) = access::objection(request.headers()) {
            return text(StatusCode::FORBIDDEN, objection);
        }
        // Behind a forwarded port, only the address that the client used leads back here.
        let host = request.headers().get(HOST).and_then(|host| host.to_str().ok());
        let host = host.filter(|host| host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok()));
        let host = host.map_or_else(|| self.address.to_string(), Into::into);
        let path = request.uri().path().trim_matches('/').to_owned();
        match path.split('/').collect::<Vec<_>>()[..] {
            ["json"] | ["json", "list"] => {
                document(self.inspector.hub().targets.iter().map(|target| entry(target, &host)).collect::<Value>())
            }
            ["json", "version"] => document(json!({
                "Browser": PRODUCT,
                "Protocol-Version": PROTOCOL_VERSION,
                "User-Agent": PRODUCT,
                "webSocketDebuggerUrl": format!("ws://{host}/devtools/browser/{}", self.inspector.0.id),
            })),
            ["json", "protocol"] => document(include_str!("../protocol/protocol.json")),
            ["json", "new"] if let Some(factory) = &self.factory => self.create(factory, &request, &host),
            ["json", command @ ("activate" | "close"), id] if self.factory.is_some() => self.manage(command, id),
            ["devtools", "browser", id] if id == self.inspector.0.id => self.upgrade(request, None, upgrades),
            [id] | ["devtools", "page", id] if self.inspector.hub().target(id).is_some() => {
                self.upgrade(request, Some(id), upgrades)
            }
            _ => text(StatusCode::NOT_FOUND, "Not found"),
        }
    }

    fn create(&self, factory: &Factory, request: &Request<Incoming>, host: &str) -> Answer {
        // A web page can make a browser send a GET that has no Origin.
        if request.method() != Method::PUT {
            return text(StatusCode::METHOD_NOT_ALLOWED, "Use PUT to create a target");
        }
        match factory(&percent_decode_str(request.uri().query().unwrap_or("about:blank")).decode_utf8_lossy()) {
            Ok(target) => {
                self.inspector.add(&target);
                document(entry(&target, host))
            }
            Err(problem) => text(StatusCode::INTERNAL_SERVER_ERROR, &problem.to_string()),
        }
    }

    fn manage(&self, command: &str, id: &str) -> Answer {
        let target = self.inspector.hub().target(id);
        match (command, target) {
            (_, None) => text(StatusCode::NOT_FOUND, "No such target id"),
            ("activate", Some(_)) => {
                self.inspector.hub().activate(id);
                text(StatusCode::OK, "Target activated")
            }
            (_, Some(target)) => {
                target.close();
                text(StatusCode::OK, "Target is closing")
            }
        }
    }

    fn upgrade(
        &self,
        request: Request<Incoming>,
        target: Option<&str>,
        upgrades: &Sender<(OnUpgrade, Connection)>,
    ) -> Answer {
        let response = match create_response_with_body(&request, String::new) {
            Ok(response) => response,
            Err(problem) => return text(StatusCode::BAD_REQUEST, &problem.to_string()),
        };
        let connection = Connection::open(&self.inspector, target).ok();
        match connection.and_then(|connection| upgrades.try_send((hyper::upgrade::on(request), connection)).ok()) {
            Some(()) => Ok(response),
            None => text(StatusCode::NOT_FOUND, "Not found"),
        }
    }
}

fn entry(target: &Target, host: &str) -> Value {
    let socket = format!("{host}/{}", target.id());
    json!({
        "description": "QuickJS instance",
        "devtoolsFrontendUrl": format!("devtools://devtools/bundled/js_app.html?v8only=true&ws={socket}"),
        "id": target.id(),
        "title": target.shared.title,
        "type": TARGET_TYPE,
        "url": target.shared.url,
        "webSocketDebuggerUrl": format!("ws://{socket}"),
    })
}

fn document(json: impl ToString) -> Answer {
    Response::builder().header(CONTENT_TYPE, "application/json; charset=UTF-8").body(json.to_string())
}

fn text(status: StatusCode, message: &str) -> Answer {
    let response = Response::builder().status(status).header(X_CONTENT_TYPE_OPTIONS, "nosniff");
    response.header(CONTENT_TYPE, "text/plain; charset=UTF-8").body(message.into())
}
