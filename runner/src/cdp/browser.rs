//! The `Browser` and `Target` domains. They touch no engine, so they are answered on the caller's thread.

use super::envelope::{Answer, Channel, Refusal, Reply};
use super::inspector::{Attached, Hub, Inspector, Origin, Role, admits_scripts, child_of};
use super::protocol::browser::{GetVersionReturns, SetDownloadBehaviorParams};
use super::protocol::target::*;
use crate::Target;
use crate::controller::{Job, JobKind};
use crate::engine::VERSION;

pub const PRODUCT: &str = concat!("debugspec-runner/", env!("CARGO_PKG_VERSION"));
pub const PROTOCOL_VERSION: &str = "1.3";

/// A browser session, for the length of one command.
pub struct Agent<'a> {
    pub inspector: &'a Inspector,
    pub channel: Channel,
}

impl Agent<'_> {
    pub fn browser_get_version(&self) -> Answer<GetVersionReturns> {
        Ok(GetVersionReturns {
            protocol_version: PROTOCOL_VERSION.into(),
            product: PRODUCT.into(),
            revision: env!("CARGO_PKG_VERSION").into(),
            user_agent: PRODUCT.into(),
            js_version: VERSION.into(),
        })
    }

    /// A script cannot download anything, so every policy holds.
    pub fn browser_set_download_behavior(&self, params: SetDownloadBehaviorParams) -> Answer {
        self.check_context(params.browser_context_id.as_deref())
    }

    pub fn browser_close(&self, reply: Reply<()>) {
        reply.send(Ok(()));
        let targets = self.inspector.hub().targets.clone();
        targets.iter().for_each(Target::close);
        self.channel.outbox().close();
    }

    pub fn target_get_browser_contexts(&self) -> Answer<GetBrowserContextsReturns> {
        Ok(GetBrowserContextsReturns {
            browser_context_ids: Vec::new(),
            default_browser_context_id: Some(self.inspector.0.id.clone()),
        })
    }

    pub fn target_get_targets(&self, params: GetTargetsParams) -> Answer<GetTargetsReturns> {
        let hub = self.inspector.hub();
        let targets = hub.targets.iter().filter(|_| admits_scripts(params.filter.as_deref()));
        Ok(GetTargetsReturns { target_infos: targets.map(|target| hub.info(target)).collect() })
    }

    pub fn target_get_target_info(&self, params: GetTargetInfoParams) -> Answer<GetTargetInfoReturns> {
        let hub = self.inspector.hub();
        let target_info = match params.target_id.filter(|id| *id != self.inspector.0.id) {
            Some(id) => hub.info(&find(&hub, &id)?),
            None => self.browser_info(),
        };
        Ok(GetTargetInfoReturns { target_info })
    }

    pub fn target_activate_target(&self, params: ActivateTargetParams) -> Answer {
        self.inspector.hub().activate(&params.target_id).then_some(()).ok_or_else(no_such_target)
    }

    pub fn target_close_target(&self, params: CloseTargetParams) -> Answer<CloseTargetReturns> {
        let target = find(&self.inspector.hub(), &params.target_id)?;
        target.close();
        Ok(CloseTargetReturns { success: true })
    }

    pub fn target_set_discover_targets(&self, params: SetDiscoverTargetsParams) -> Answer {
        let mut hub = self.inspector.hub();
        let wanted = params.discover && admits_scripts(params.filter.as_deref());
        if !std::mem::replace(self.settings(&mut hub)?.0, wanted) && wanted {
            hub.targets.iter().for_each(|target| self.channel.emit(TargetCreated { target_info: hub.info(target) }));
        }
        Ok(())
    }

    pub fn target_set_auto_attach(&self, params: SetAutoAttachParams) -> Answer {
        require_flat(params.flatten == Some(true) || !params.auto_attach)?;
        let mut hub = self.inspector.hub();
        let wanted = params.auto_attach && admits_scripts(params.filter.as_deref());
        match (std::mem::replace(self.settings(&mut hub)?.1, wanted), wanted) {
            (false, true) => hub
                .targets
                .clone()
                .iter()
                .for_each(|target| _ = hub.attach_child(&self.channel, target, Origin::Automatic)),
            (true, false) => {
                let is_automatic = |it: &Attached| {
                    it.is_child_of(&self.channel) && matches!(it.role, Role::Engine { origin: Origin::Automatic, .. })
                };
                hub.detach(&is_automatic).iter().for_each(Attached::announce_end);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn target_attach_to_target(&self, params: AttachToTargetParams) -> Answer<AttachToTargetReturns> {
        let mut hub = self.inspector.hub();
        let target = find(&hub, &params.target_id)?;
        require_flat(params.flatten == Some(true))?;
        Ok(AttachToTargetReturns { session_id: hub.attach_child(&self.channel, &target, Origin::Requested) })
    }

    pub fn target_attach_to_browser_target(&self) -> Answer<AttachToBrowserTargetReturns> {
        let (session_id, channel) = child_of(&self.channel);
        self.inspector.hub().attach_browser(channel, Some(self.channel.clone()));
        self.channel.emit(AttachedToTarget {
            session_id: session_id.clone(),
            target_info: self.browser_info(),
            waiting_for_debugger: false,
        });
        Ok(AttachToBrowserTargetReturns { session_id })
    }

    pub fn target_detach_from_target(&self, params: DetachFromTargetParams, reply: Reply<()>) {
        let is_named = |session: &Attached| match (&params.session_id, &params.target_id) {
            (Some(id), _) => session.channel.session() == Some(id),
            (None, id) => id.is_some() && session.target_id() == id.as_deref(),
        };
        let ended = self.inspector.hub().detach(&|session| session.is_child_of(&self.channel) && is_named(session));
        let Some(engine) = ended.first().map(Attached::engine) else {
            return reply.send(Err(Refusal::invalid_params("No session with given id")));
        };
        let finish = move || {
            ended.iter().for_each(Attached::announce_end);
            reply.send(Ok(()));
        };
        match engine {
            // Behind the session's earlier commands, so that their replies come first.
            Some((mailbox, client)) => {
                mailbox.post(Job { client, kind: JobKind::Command, work: Box::new(|_| finish()) })
            }
            None => finish(),
        }
    }

    /// Whether this session discovers targets, and whether it attaches to them.
    fn settings<'h>(&self, hub: &'h mut Hub) -> Answer<(&'h mut bool, &'h mut bool)> {
        match hub
            .sessions
            .iter_mut()
            .find(|session| session.channel.is_same(&self.channel))
            .map(|session| &mut session.role)
        {
            Some(Role::Browser { discovers, attaches }) => Ok((discovers, attaches)),
            _ => Err(Refusal::no_such_session()),
        }
    }

    fn browser_info(&self) -> TargetInfo {
        TargetInfo {
            target_id: self.inspector.0.id.clone(),
            r#type: "browser".into(),
            attached: true,
            ..TargetInfo::default()
        }
    }

    fn check_context(&self, id: Option<&str>) -> Answer {
        let unknown = id.filter(|id| *id != self.inspector.0.id);
        unknown.map_or(Ok(()), |id| Err(Refusal::invalid_params(format!("Failed to find browser context for id {id}"))))
    }
}

pub fn require_flat(is_flat: bool) -> Answer {
    is_flat.then_some(()).ok_or_else(|| "Only flat sessions are supported: pass 'flatten: true'".into())
}

fn find(hub: &Hub, id: &str) -> Answer<Target> {
    hub.target(id).ok_or_else(no_such_target)
}

fn no_such_target() -> Refusal {
    Refusal::invalid_params("No target with given id found")
}
