//! What kind of server a CDP server is, and where its sockets are.

use super::confinement::Contexts;
use crate::manifest::Kind;

/// At least one of `browser` and `direct` is set.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    /// The path of the browser endpoint.
    pub browser: Option<String>,
    /// A target's own socket, where that is the way to a page or an engine.
    pub direct: Option<(Kind, String)>,
    /// Whether the engine has no socket of its own, so that `direct` is the endpoint and the engine is attached to there.
    pub attaches_to_engine: bool,
    /// Whether the server answers HTTP discovery at all.
    pub has_discovery: bool,
    /// As the server names itself, such as `Chrome/156.0.8078.73`.
    pub product: Option<String>,
    /// Tried out only on a server that was running already.
    pub contexts: Contexts,
}

impl Surface {
    /// The socket that a client would open first.
    pub fn main(&self) -> (Kind, &str) {
        let direct =
            self.direct.as_ref().filter(|_| !self.attaches_to_engine).map(|(kind, path)| (*kind, path.as_str()));
        direct.or(self.browser.as_deref().map(|path| (Kind::Browser, path))).unwrap_or((Kind::Browser, "/"))
    }

    /// The kind of session that runs JavaScript here.
    pub fn script_kind(&self) -> Kind {
        self.direct.as_ref().map_or(Kind::Page, |(kind, _)| *kind)
    }

    pub fn offers(&self, kind: Kind) -> bool {
        if kind == Kind::Browser { self.browser.is_some() } else { kind == self.script_kind() }
    }

    /// Whether a method asks for a page where there can be none, so that any refusal of it is proper.
    pub fn has_no_use_for(&self, method: &str) -> bool {
        !self.offers(Kind::Page) && matches!(method, "Target.createTarget" | "Target.createBrowserContext")
    }
}
