//! Replaying a client's HTTP requests.

use debugspec_harness::case::failure::{CauseKind, Failure};
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::protocols::cdp::Link;
use debugspec_harness::server::{Reach, Target};
use debugspec_harness::{json, text};
use serde_json::Value;

use super::plan::Request;

/// The document that the server answers with. `wants_browser` says that the client goes to the browser's own socket.
pub async fn fetch(link: &Link, Request { method, path, .. }: &Request, wants_browser: bool) -> Outcome<Value> {
    let request = format!("{method} {path}");
    let wrong = |words: String| {
        Stop::from(Failure::new(format!("{request} {words}")).because(CauseKind::WrongValue, Some(&request)))
    };
    let response = link.request(method, path, &[]).await?;
    let document = match (response.status().as_u16(), json::parse(&String::from_utf8_lossy(response.body()))) {
        (200, Ok(document)) => document,
        (200, _) => return Err(wrong("was answered with something other than JSON".into())),
        (status, _) => return Err(wrong(format!("was answered with status {status}"))),
    };
    document["id"].as_str().filter(|_| path.starts_with("/json/new")).inspect(|page| link.close_afterwards(page));
    // The replay has its own way to the socket, but a client goes where it is told. Behind a front end, the server
    // cannot know how it is reached.
    let url = &document["webSocketDebuggerUrl"];
    if wants_browser && !link.address.has_front() && path.starts_with("/json/version") && !leads_to(link, url) {
        let url = text::clip(&json::to_string(url), 200);
        return Err(wrong(format!("gives {url} as its webSocketDebuggerUrl, and the server is at {}", link.address)));
    }
    Ok(document)
}

fn leads_to(link: &Link, url: &Value) -> bool {
    // The WebSocket library of the Node clients takes either scheme.
    let target = url.as_str().map(|url| Target::url(&url.replacen("http://", "ws://", 1)));
    matches!(target, Some(Ok(Target { reach: Reach::Url { address, path: Some(_) }, .. })) if address.port == link.address.port)
}
