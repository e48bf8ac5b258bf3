//! A case: one requirement, where it comes from, and the traffic that tests it.

use std::fmt;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;

use super::verdict::Level;
use crate::case::context::Cx;
use crate::case::outcome::Outcome;
use crate::manifest::Kind;
use crate::server::Wire;

/// Valid traffic is mishandled, a reply breaks the schema, or a real client is known to break.
pub fn required<F: Fixture>(
    name: impl Into<String>,
    source: Source,
    requirement: impl Into<String>,
    body: impl AsyncFn(&mut F) -> Outcome + Send + Sync + 'static,
) -> Case {
    let body = Arc::new(body);
    let body: Body = Arc::new(move |cx| {
        let body = Arc::clone(&body);
        Box::pin(async move { body(&mut F::open(&cx).await?).await })
    });
    Case::new(name.into(), source, requirement.into(), F::NEEDS, body)
}

/// The specification is silent, or no real client cares.
pub fn advisory<F: Fixture>(
    name: impl Into<String>,
    source: Source,
    requirement: impl Into<String>,
    body: impl AsyncFn(&mut F) -> Outcome + Send + Sync + 'static,
) -> Case {
    Case { level: Level::Advisory, ..required(name, source, requirement, body) }
}

/// Puts `prefix::` before the name of each case.
pub fn suite(prefix: &str, cases: impl IntoIterator<Item = Case>) -> Vec<Case> {
    cases.into_iter().map(|case| Case { name: format!("{prefix}::{}", case.name), ..case }).collect()
}

/// What the body of a case starts with. The type of the body's parameter chooses it.
pub trait Fixture: Sized + 'static {
    /// A kind of session without which the case does not apply.
    const NEEDS: Option<Kind> = None;

    fn open(cx: &Cx) -> impl Future<Output = Outcome<Self>>;
}

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub level: Level,
    pub source: Source,
    pub requirement: String,
    pub needs: Option<Kind>,
    /// The wire that it is about, if it is about one.
    pub wire: Option<Wire>,
    /// Whether it can take a server down. Such cases run last, and on a server that was running already only on request.
    pub may_crash: bool,
    /// Whether it runs even if no filter selects it.
    pub is_gate: bool,
    /// Cases of one group read the same shared result, so they are run one after another.
    pub group: Option<String>,
    /// The monitor rules, methods and events whose findings this case reports in place of others that see them too.
    pub topics: Vec<String>,
    /// The features that real clients lose if it fails, as patterns of `CLIENT::FEATURE`.
    pub breaks: Vec<String>,
    /// The `CLIENT::FEATURE` whose verdict it gives.
    pub feature: Option<String>,
    /// The method or event that it is about, which is the cause of a wrong value unless the case names another.
    pub subject: Option<&'static str>,
    pub(crate) body: Body,
}

/// Who says that the requirement holds.
#[derive(Clone, Debug)]
pub enum Source {
    /// A section of the WebSocket specification.
    Rfc6455(&'static str),
    /// A command, event or type of the protocol, with its description.
    Schema(&'static str),
    /// A real client, and how it depends on this.
    Client(&'static str),
    /// Anything else, in full.
    Other(&'static str),
    /// The client and scenario of a recording.
    Recording(String),
}

type Body = Arc<dyn Fn(Cx) -> LocalBoxFuture<'static, Outcome> + Send + Sync>;

impl Case {
    pub fn may_crash(self) -> Self {
        Self { may_crash: true, ..self }
    }

    pub fn whatever_the_filter(self) -> Self {
        Self { is_gate: true, ..self }
    }

    pub fn needing(self, kind: Kind) -> Self {
        Self { needs: Some(kind), ..self }
    }

    pub fn on(self, wire: Wire) -> Self {
        Self { wire: Some(wire), ..self }
    }

    pub fn in_group(self, group: &str) -> Self {
        Self { group: Some(group.into()), ..self }
    }

    pub fn about(self, subject: &'static str) -> Self {
        Self { subject: Some(subject), ..self }
    }

    pub fn owning(mut self, topic: &str) -> Self {
        self.topics.push(topic.into());
        self
    }

    /// Names a feature, such as `puppeteer::page` or `playwright::*`, that the real client was seen to lose by this fault.
    pub fn breaks(mut self, feature: &str) -> Self {
        self.breaks.push(feature.into());
        self
    }

    pub fn judging(self, feature: String) -> Self {
        Self { feature: Some(feature), ..self }
    }

    fn new(name: String, source: Source, requirement: String, needs: Option<Kind>, body: Body) -> Self {
        let (level, (wire, may_crash, is_gate, group, topics, breaks, feature)) = (Level::Required, Default::default());
        Self {
            name,
            level,
            source,
            requirement,
            needs,
            wire,
            may_crash,
            is_gate,
            group,
            topics,
            breaks,
            feature,
            subject: None,
            body,
        }
    }
}

/// Its name.
impl AsRef<str> for Case {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

impl Fixture for Cx {
    async fn open(cx: &Cx) -> Outcome<Self> {
        Ok(cx.clone())
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Rfc6455(section) => write!(formatter, "RFC 6455, section {section}"),
            Self::Schema(name) => write!(formatter, "the protocol's definition of {name}"),
            Self::Client(text) | Self::Other(text) => formatter.write_str(text),
            Self::Recording(what) => write!(formatter, "a recording of {what}"),
        }
    }
}

/// Lets a fixture stand for the `Peer` in one of its fields, of whichever protocol is in scope.
macro_rules! acts_as_peer {
    ($($fixture:ty => $field:tt),*) => {$(
        impl std::ops::Deref for $fixture {
            type Target = Peer;

            fn deref(&self) -> &Peer {
                &self.$field
            }
        }

        impl std::ops::DerefMut for $fixture {
            fn deref_mut(&mut self) -> &mut Peer {
                &mut self.$field
            }
        }
    )*};
}
pub(crate) use acts_as_peer;
