//! How the replay comes by the pages that the client did not create by a command, and keeps their downloads.

use debugspec_handshakes::Http;
use debugspec_harness::json::items;
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::methods;
use debugspec_harness::schema::Step;
use serde_json::{Value, json};

use super::Compiler;
use crate::cdp::ids::TARGET;
use crate::cdp::lists::Lists;
use crate::cdp::path::Path;
use crate::cdp::plan::{Connection, Item, Listed, Request, Source};

const DOWNLOAD_BEHAVIOR: &str = "Browser.setDownloadBehavior";
const NEW_PAGE: &str = "/json/new";

impl Compiler<'_> {
    /// The recorded page that the live server's own first page stands for.
    pub(super) fn first_page(&self) -> Option<&str> {
        self.survey.old_pages.first().copied().filter(|_| self.bounds.lends_first_page)
    }

    /// The variable of a target in a list or an announcement, if the live server's may be taken for it.
    pub(super) fn listed(&mut self, target: &str) -> Option<usize> {
        let is_first = self.first_page() == Some(target);
        if !self.survey.may_be_listed(target) || (self.survey.old_pages.contains(&target) && !is_first) {
            return None;
        }
        let variable = self.state.variables.current(TARGET, (0, None), &json!(target));
        match self.survey.type_of(target) {
            "node" => self.state.variables.mark(variable, Listed::Engine),
            "tab" => self.state.variables.mark(variable, Listed::Tab),
            _ if is_first => self.state.variables.mark(variable, Listed::FirstPage),
            _ => {}
        }
        Some(variable)
    }

    pub(super) fn request(&mut self, http: &Http) {
        let (path, mut lists) = (http.path.split('?').next().unwrap_or_default(), Lists::new(&http.body));
        let mut binds = Vec::new();
        match path.trim_end_matches('/') {
            _ if http.status != 200 => return,
            "/json/version" | "/json/protocol" => {}
            "/json" | "/json/list" => {
                for (index, target) in items(&http.body).iter().enumerate() {
                    let variable = self.listed(target["id"].as_str().unwrap_or_default());
                    binds
                        .extend(variable.map(|it| (Path::new(&mut lists, &[Step::Index(index), Step::Key("id")]), it)));
                }
            }
            NEW_PAGE => {
                let Some(id) = http.body["id"].as_str() else { return };
                self.state.opened_at.extend(http.body["url"].as_str().map(|url| (id.into(), url.into())));
                // It would open in the owner's browser context.
                if !self.bounds.launched {
                    return;
                }
                binds.push((
                    Path::new(&mut lists, &[Step::Key("id")]),
                    self.state.variables.current(TARGET, (0, None), &json!(id)),
                ));
            }
            _ => return,
        }
        binds.iter().for_each(|(_, variable)| self.state.variables.add_source(*variable, Source::Request));
        let (plan, method) = (&mut self.state.plan, if http.method == "PUT" { "PUT" } else { "GET" });
        plan.items.push(Item::Request(plan.requests.len()));
        plan.requests.push(Request { method: method.into(), path: path.into(), binds });
    }

    /// The index of a recorded connection. A recording that starts in the middle of one has no entry that opens it.
    pub(super) fn open(&mut self, number: u32, path: &str) -> usize {
        if let Some(index) = self.state.connections.get(&number) {
            return *index;
        }
        let index = self.state.plan.connections.len();
        let kind = self.survey.connections.get(&number).copied().unwrap_or(Kind::Browser);
        let page = path.strip_prefix("/devtools/page/");
        let target = page.map(|id| self.state.variables.current(TARGET, (index, None), &json!(id)));
        let url = page.and_then(|id| {
            self.state.opened_at.get(id).map(String::as_str).or(self.survey.first_urls.get(id).copied())
        });
        let url = url.filter(|url| self.bounds.is_fixture(url)).map(Into::into);
        self.state.plan.connections.push(Connection { kind, target, url, offer: None });
        self.state.plan.items.push(Item::Open(index));
        self.state.connections.insert(number, index);
        self.state.sockets.extend(page.map(|page| (index, page.into())));
        if kind == Kind::Browser {
            self.open_stand_ins(index);
        }
        index
    }

    /// Without this, what a page of the replay downloads would land in the user's own folder.
    pub(super) fn divert_downloads(&mut self, connection: usize, method: &str, params: &Value) {
        let context = &params["browserContextId"];
        let has_page = self.state.plan.connections[connection].kind == Kind::Page || self.first_page().is_some();
        let may_download = method == "Target.createTarget" || (has_page && methods::has_effects(method));
        if method == DOWNLOAD_BEHAVIOR {
            self.state.diverted.insert(context.clone());
        } else if may_download && self.survey.may_download && self.state.diverted.insert(context.clone()) {
            let mut params = json!({"behavior": "allow", "downloadPath": self.bounds.scratch});
            if !context.is_null() {
                params["browserContextId"] = context.clone();
            }
            if let Some(added) = self.add_command((connection, None), DOWNLOAD_BEHAVIOR, params, json!({})) {
                added.may_fail = true;
            }
        }
    }

    /// They are opened before the client's first command, so that the server takes them for pages that were there.
    fn open_stand_ins(&mut self, connection: usize) {
        for page in self.survey.old_pages.iter().skip(usize::from(self.bounds.lends_first_page)) {
            let target = self.state.variables.current(TARGET, (connection, None), &json!(page));
            let has_socket = self.state.plan.connections.iter().any(|other| other.target == Some(target));
            if !self.state.variables.has_source(target) && !has_socket {
                self.divert_downloads(connection, "Target.createTarget", &Value::Null);
                self.add_command(
                    (connection, None),
                    "Target.createTarget",
                    json!({"url": "about:blank"}),
                    json!({"targetId": page}),
                );
            }
        }
    }
}
