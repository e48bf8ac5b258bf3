//! The list of targets, and every session that any connection has with them.

use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};

use uuid::Uuid;

use super::envelope::Channel;
use super::protocol::target::{
    AttachedToTarget, DetachedFromTarget, FilterEntry, TargetCreated, TargetDestroyed, TargetInfo, TargetInfoChanged,
};
use super::session::Session;
use crate::controller::{ClientId, Mailbox};
use crate::outbox::Outbox;
use crate::{Error, Target, lock};

/// What clients are told that a script target is. DevTools and editors treat this type as JavaScript without a page.
pub const TARGET_TYPE: &str = "node";
/// Generous, so that `Runtime.terminateExecution` is read behind any number of evaluations that wait.
const MAX_BACKLOG: usize = 128 << 20;

/// The targets that CDP clients can find. Clones share one list.
#[derive(Clone)]
pub struct Inspector(pub(super) Arc<Shared>);

pub(super) struct Shared {
    /// The id of the browser target, and of its one context.
    pub id: String,
    hub: Mutex<Hub>,
}

#[derive(Default)]
pub(super) struct Hub {
    /// The most recently activated first.
    pub targets: Vec<Target>,
    pub sessions: Vec<Attached>,
    context: String,
}

pub(super) struct Attached {
    pub channel: Channel,
    /// The session that made it; `None` for the root of a connection.
    pub parent: Option<Channel>,
    pub role: Role,
}

pub(super) enum Role {
    Engine { target: Target, client: ClientId, origin: Origin },
    Browser { discovers: bool, attaches: bool },
}

/// How a session with an engine came about.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Requested,
    Automatic,
    /// A browser session sent an engine's command. The two share a channel.
    Borrowed,
}

impl Inspector {
    /// An empty list.
    pub fn new() -> Self {
        let id = Uuid::new_v4().to_string();
        Self(Arc::new(Shared { hub: Mutex::new(Hub { context: id.clone(), ..Hub::default() }), id }))
    }

    /// Lists a target until it is closed.
    pub fn add(&self, target: &Target) {
        let mut hub = self.hub();
        if hub.target(target.id()).is_some() {
            return;
        }
        hub.targets.push(target.clone());
        hub.discoverers().for_each(|channel| channel.emit(TargetCreated { target_info: hub.info(target) }));
        let attachers =
            hub.sessions.iter().filter(|session| matches!(session.role, Role::Browser { attaches: true, .. }));
        attachers
            .map(|session| session.channel.clone())
            .collect::<Vec<_>>()
            .iter()
            .for_each(|parent| _ = hub.attach_child(parent, target, Origin::Automatic));
        drop(hub);
        let (shared, id) = (Arc::downgrade(&self.0), target.id().to_owned());
        target.on_close(move || shared.upgrade().into_iter().for_each(|shared| lock(&shared.hub).remove(&id)));
    }

    /// The root session of a new connection: on a listed target, or else on the browser.
    pub(super) fn open(&self, target: Option<&str>) -> Result<Channel, Error> {
        let (mut hub, channel) = (self.hub(), Channel::new(Outbox::new(MAX_BACKLOG), None));
        match target {
            Some(id) => {
                let target = hub.target(id).ok_or(Error::Closed)?;
                hub.attach(channel.clone(), None, &target, Origin::Requested);
            }
            None => hub.attach_browser(channel.clone(), None),
        }
        Ok(channel)
    }

    pub(super) fn hub(&self) -> MutexGuard<'_, Hub> {
        lock(&self.0.hub)
    }
}

impl Default for Inspector {
    fn default() -> Self {
        Self::new()
    }
}

impl Hub {
    pub fn target(&self, id: &str) -> Option<Target> {
        self.targets.iter().find(|target| target.id() == id).cloned()
    }

    pub fn info(&self, target: &Target) -> TargetInfo {
        TargetInfo {
            target_id: target.id().into(),
            r#type: TARGET_TYPE.into(),
            title: target.shared.title.clone(),
            url: target.shared.url.clone(),
            attached: self.sessions.iter().any(|session| session.target_id() == Some(target.id())),
            browser_context_id: Some(self.context.clone()),
            ..TargetInfo::default()
        }
    }

    /// Says whether there is such a target.
    pub fn activate(&mut self, id: &str) -> bool {
        let at = self.targets.iter().position(|target| target.id() == id);
        at.map(|at| self.targets[..=at].rotate_right(1)).is_some()
    }

    /// Returns the new session's id.
    pub fn attach_child(&mut self, parent: &Channel, target: &Target, origin: Origin) -> String {
        let (session_id, channel) = child_of(parent);
        self.attach(channel, Some(parent.clone()), target, origin);
        let (target_info, waiting_for_debugger) = (self.info(target), target.is_held());
        parent.emit(AttachedToTarget { session_id: session_id.clone(), target_info, waiting_for_debugger });
        session_id
    }

    /// The engine session on a channel. A browser session gets one with the first target.
    pub fn engine_on(&mut self, channel: &Channel) -> Option<(Arc<Mailbox>, ClientId)> {
        let find = |hub: &Self| {
            hub.sessions.iter().filter(|session| session.channel.is_same(channel)).find_map(Attached::engine)
        };
        find(self).or_else(|| {
            self.attach(channel.clone(), Some(channel.clone()), &self.targets.first()?.clone(), Origin::Borrowed);
            find(self)
        })
    }

    pub fn attach_browser(&mut self, channel: Channel, parent: Option<Channel>) {
        self.sessions.push(Attached { channel, parent, role: Role::Browser { discovers: false, attaches: false } });
    }

    /// Ends the sessions that match, and their children. It is for the caller to [`Attached::announce_end`].
    pub fn detach(&mut self, matches: &dyn Fn(&Attached) -> bool) -> Vec<Attached> {
        let ended: Vec<_> = self.sessions.extract_if(.., |session| matches(session)).collect();
        for session in &ended {
            if let Role::Engine { target, client, .. } = &session.role {
                let client = *client;
                target.shared.mailbox.notify(client, move |controller| controller.detach(client));
                self.tell_of_change(target, false);
            } else {
                self.detach(&|child| child.is_child_of(&session.channel)).iter().for_each(Attached::announce_end);
            }
        }
        ended
    }

    fn attach(&mut self, channel: Channel, parent: Option<Channel>, target: &Target, origin: Origin) {
        let (client, events, described) = (ClientId::unique(), channel.clone(), target.shared.clone());
        target.shared.mailbox.notify(client, move |controller| {
            controller.attach(client, Rc::new(Session::new(client, events, &described)));
        });
        let was_attached = self.info(target).attached;
        self.sessions.push(Attached { channel, parent, role: Role::Engine { target: target.clone(), client, origin } });
        if !was_attached {
            self.tell_of_change(target, true);
        }
    }

    fn remove(&mut self, id: &str) {
        self.targets.retain(|target| target.id() != id);
        self.detach(&|session| session.target_id() == Some(id)).iter().for_each(Attached::announce_end);
        self.discoverers().for_each(|channel| channel.emit(TargetDestroyed { target_id: id.into() }));
    }

    fn tell_of_change(&self, target: &Target, attached: bool) {
        let target_info = self.info(target);
        if target_info.attached == attached && !target.is_closed() {
            self.discoverers().for_each(|channel| channel.emit(TargetInfoChanged { target_info: target_info.clone() }));
        }
    }

    fn discoverers(&self) -> impl Iterator<Item = &Channel> {
        let sessions =
            self.sessions.iter().filter(|session| matches!(session.role, Role::Browser { discovers: true, .. }));
        sessions.map(|session| &session.channel)
    }
}

impl Attached {
    pub fn target_id(&self) -> Option<&str> {
        if let Role::Engine { target, .. } = &self.role { Some(target.id()) } else { None }
    }

    pub fn engine(&self) -> Option<(Arc<Mailbox>, ClientId)> {
        if let Role::Engine { target, client, .. } = &self.role {
            Some((target.shared.mailbox.clone(), *client))
        } else {
            None
        }
    }

    pub fn is_child_of(&self, channel: &Channel) -> bool {
        self.parent.as_ref().is_some_and(|parent| parent.is_same(channel))
    }

    pub fn announce_end(&self) {
        if matches!(self.role, Role::Engine { origin: Origin::Borrowed, .. }) {
            return;
        }
        self.channel.close();
        match (&self.parent, self.channel.session()) {
            (Some(parent), Some(id)) => {
                parent.emit(DetachedFromTarget { session_id: id.into(), target_id: self.target_id().map(Into::into) })
            }
            _ => self.channel.outbox().close(),
        }
    }
}

/// A new session on the parent's connection, and its id.
pub(super) fn child_of(parent: &Channel) -> (String, Channel) {
    let id = format!("{:X}", Uuid::new_v4().simple());
    let channel = Channel::new(parent.outbox().clone(), Some(&id));
    (id, channel)
}

/// Whether a filter lets script targets through: the first entry that matches decides.
pub(super) fn admits_scripts(filter: Option<&[FilterEntry]>) -> bool {
    let matches = |entry: &&FilterEntry| entry.r#type.as_deref().is_none_or(|kind| kind == TARGET_TYPE);
    filter.is_none_or(|filter| filter.iter().find(matches).is_some_and(|entry| entry.exclude != Some(true)))
}
