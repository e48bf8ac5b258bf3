//! Which tabs a client worked in. Of the others, a browser's owner would not want a word passed on.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::{names, patterns};

/// How far a frame or a worker may be from its tab.
const MAX_NESTING: usize = 32;
/// The fields that say where a page is or what it holds.
const TELLING_KEYS: &str = "baseURL bytes cookieLine data defaultPrompt description documentURL domain \
    domainAndRegistry faviconUrl functionName headersText message origin path payload payloadData postData \
    requestHeadersText sanList securityOrigin storageKey subjectName suggestedFilename text title topLevelSite url \
    urlFragment value";

#[derive(Debug, Default)]
pub struct Tabs {
    /// The target behind each session, and behind each socket that leads straight to a page.
    sessions: HashMap<String, String>,
    sockets: HashMap<u32, String>,
    types: HashMap<String, String>,
    /// The tab of a page, and the page of a frame or a worker.
    parents: HashMap<String, String>,
    /// Targets and browser contexts that the client made or worked in.
    own: HashSet<String>,
}

impl Tabs {
    pub fn opened(&mut self, connection: u32, path: &str) {
        if let Some((_, target)) = path.split_once("/devtools/page/") {
            self.sockets.insert(connection, target.split('?').next().unwrap_or(target).into());
        }
    }

    /// This and the next two say whether a tab has become the client's own.
    pub fn sent(&mut self, connection: u32, command: &Value) -> bool {
        let target = self.target_of(connection, command).filter(|_| is_work(command["method"].as_str().unwrap_or("")));
        target.map(String::from).is_some_and(|target| self.adopt(&target))
    }

    pub fn answered(&mut self, method: &str, params: &Value, result: &Value) -> bool {
        if let (Some(session), Some(target)) = (result["sessionId"].as_str(), params["targetId"].as_str()) {
            self.sessions.insert(session.into(), target.into());
        }
        match method {
            "Target.createTarget" => result["targetId"].as_str().is_some_and(|target| self.adopt(target)),
            "Target.createBrowserContext" => result["browserContextId"].as_str().is_some_and(|it| self.adopt(it)),
            _ => false,
        }
    }

    pub fn announced(&mut self, connection: u32, event: &Value) -> bool {
        let (params, info) = (&event["params"], &event["params"]["targetInfo"]);
        let (Some(target), Some(kind)) = (info["targetId"].as_str(), info["type"].as_str()) else { return false };
        self.types.insert(target.into(), kind.into());
        if let Some(session) = params["sessionId"].as_str() {
            self.sessions.insert(session.into(), target.into());
            let holds = |parent: &&str| match self.types.get(*parent).map(String::as_str) {
                Some("tab") => true,
                Some("browser") => false,
                _ => matches!(kind, "iframe" | "worker"),
            };
            if let Some(parent) = self.target_of(connection, event).filter(holds).map(String::from) {
                self.parents.insert(target.into(), parent);
            }
        }
        let is_own = ["targetId", "openerId", "browserContextId"].map(|key| info[key].as_str());
        is_own.into_iter().flatten().any(|id| self.own.contains(id)) && self.adopt(target)
    }

    pub fn adopt(&mut self, target: &str) -> bool {
        let before = self.own.len();
        let family: Vec<_> = self.lineage(target).map(String::from).collect();
        self.own.extend(family);
        self.own.len() > before
    }

    /// Blanks what a message from the server tells of other people's tabs.
    pub fn hide(&self, connection: u32, message: &mut Value) {
        let is_foreign = |target: &str| self.types.get(target).is_none_or(|it| is_tab(it)) && !self.is_own(target);
        let frame = message["params"]["frameId"].as_str().filter(|frame| self.types.contains_key(*frame));
        if self.target_of(connection, message).or(frame).is_some_and(is_foreign) {
            for part in ["params", "result"] {
                message.get_mut(part).into_iter().for_each(|part| self.blank(part, false));
            }
        }
        self.hide_listed(message);
    }

    /// Blanks the descriptions of targets, as the `Target` domain and `/json/list` give them.
    pub fn hide_listed(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_listed(item)),
            Value::Object(_) if self.describes_foreign(value) == Some(true) => {
                for key in ["title", "url", "faviconUrl", "description"] {
                    value.get_mut(key).into_iter().for_each(|field| self.blank(field, true));
                }
            }
            Value::Object(fields) => {
                let holders = ["params", "result", "targetInfo", "targetInfos"];
                let inner = fields.iter_mut().filter(|(key, _)| holders.contains(&key.as_str()));
                inner.for_each(|(_, field)| self.hide_listed(field));
            }
            _ => {}
        }
    }

    /// Gives nothing unless the value describes a target.
    fn describes_foreign(&self, value: &Value) -> Option<bool> {
        let target = value["targetId"].as_str().or(value["id"].as_str())?;
        value.get("title").or(value.get("url")).or(value.get("faviconUrl"))?;
        Some(is_tab(value["type"].as_str().unwrap_or_default()) && !self.is_own(target))
    }

    fn blank(&self, value: &mut Value, is_telling: bool) {
        match value {
            Value::String(text) if text == "about:blank" || text == "://" => {}
            Value::String(text) if is_telling || text.contains("://") => text.clear(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.blank(item, is_telling)),
            Value::Object(_) if value.get("targetId").is_some() && self.describes_foreign(value).is_some() => {}
            Value::Object(fields) => {
                for (key, field) in fields {
                    match field {
                        Value::Object(headers) if key.to_ascii_lowercase().ends_with("headers") => headers.clear(),
                        field => self.blank(field, names::is_among(TELLING_KEYS, key)),
                    }
                }
            }
            _ => {}
        }
    }

    fn target_of(&self, connection: u32, message: &Value) -> Option<&str> {
        let session = message["sessionId"].as_str();
        session.map_or_else(|| self.sockets.get(&connection), |session| self.sessions.get(session)).map(String::as_str)
    }

    fn is_own(&self, target: &str) -> bool {
        self.lineage(target).any(|target| self.own.contains(target))
    }

    fn lineage<'a>(&'a self, target: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(target), |target| self.parents.get(*target).map(String::as_str)).take(MAX_NESTING)
    }
}

/// Blanks titles and URLs in text that quotes the description of a target, whoever's it is.
pub fn hide_quoted(text: &mut String) {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        patterns::regex(r#"("(?:title|url|faviconUrl)\\?": ?")(?:[^"\\]|\\.)*|(\\"(?:title|url)\\": ?\\")[^"\\]*"#)
    });
    let signs = ["targetId\"", "targetId\\\"", "devtoolsFrontendUrl", "webSocketDebuggerUrl", "\"page\""];
    if signs.iter().any(|sign| text.contains(sign)) {
        *text = String::from_utf8_lossy(&FIELD.replace_all(text.as_bytes(), b"$1$2")).into();
    }
}

/// An engine is the server's one target, and nobody's tab.
fn is_tab(kind: &str) -> bool {
    !matches!(kind, "node" | "waitingForDebugger" | "browser")
}

/// Puppeteer and Playwright attach to every tab and set it up, so only more than that counts.
fn is_work(method: &str) -> bool {
    const WORK: &str = "Accessibility.getFullAXTree DOM.getDocument DOMSnapshot.captureSnapshot Debugger.enable \
        Fetch.fulfillRequest Network.getResponseBody Page.captureScreenshot Page.captureSnapshot Page.navigate \
        Page.navigateToHistoryEntry Page.printToPDF Page.reload Page.setDocumentContent Page.startScreencast \
        Profiler.start Runtime.callFunctionOn Runtime.compileScript Runtime.evaluate";
    method.starts_with("Input.") || names::is_among(WORK, method)
}
