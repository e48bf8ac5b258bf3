//! The requests that begin and end a session.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::breakpoints::{CAUGHT, UNCAUGHT};
use super::envelope::{Answer, Request};
use super::session::Agent;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Phase {
    #[default]
    Connected,
    Initialized,
    /// After `attach` or `launch`.
    Attached,
}

/// What a client says about itself in `initialize`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialect {
    lines_start_at1: Option<bool>,
    columns_start_at1: Option<bool>,
    path_format: Option<PathFormat>,
    supports_variable_type: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum PathFormat {
    Uri,
    #[serde(other)]
    Path,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    program: Option<PathBuf>,
    cwd: Option<PathBuf>,
    stop_on_entry: Option<bool>,
    no_debug: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attach {
    stop_on_entry: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Disconnect {
    terminate_debuggee: Option<bool>,
}

#[derive(Deserialize)]
pub struct Restart {
    arguments: Option<Launch>,
}

impl Dialect {
    pub fn first_line(self) -> u32 {
        (self.lines_start_at1 != Some(false)).into()
    }

    pub fn first_column(self) -> u32 {
        (self.columns_start_at1 != Some(false)).into()
    }

    pub fn wants_uris(self) -> bool {
        self.path_format == Some(PathFormat::Uri)
    }

    pub fn wants_types(self) -> bool {
        self.supports_variable_type == Some(true)
    }
}

impl Agent<'_> {
    pub fn initialize(&self, dialect: Dialect) -> Answer {
        if self.session.phase.get() != Phase::Connected {
            return Err("The session is initialized already".into());
        }
        self.session.phase.set(Phase::Initialized);
        self.session.dialect.set(dialect);
        // Breakpoints can be set from now on, and stop nothing until the client attaches.
        self.client.skipping().all_stops = true;
        self.controller.start_debugging(&self.client);
        Ok(json!({
            "supportsConfigurationDoneRequest": true,
            "supportsConditionalBreakpoints": true,
            "supportsHitConditionalBreakpoints": true,
            "supportsLogPoints": true,
            "supportsExceptionInfoRequest": true,
            "supportsDelayedStackTraceLoading": true,
            "supportsEvaluateForHovers": true,
            "supportsClipboardContext": true,
            "supportsSetVariable": true,
            "supportsSetExpression": true,
            "supportsCompletionsRequest": true,
            "supportsFunctionBreakpoints": true,
            "supportsBreakpointLocationsRequest": true,
            "supportsLoadedSourcesRequest": true,
            // Without it, an editor that has attached restarts by attaching again.
            "supportsRestartRequest": self.session.launcher.is_some(),
            "supportsTerminateRequest": true,
            "supportTerminateDebuggee": true,
            "exceptionBreakpointFilters": [
                { "filter": CAUGHT, "label": "Caught exceptions", "default": false },
                { "filter": UNCAUGHT, "label": "Uncaught exceptions", "default": true },
            ],
        }))
    }

    pub fn launch(&self, arguments: Launch) -> Answer {
        self.require_unattached()?;
        self.load(&arguments, 0)?;
        if arguments.no_debug == Some(true) {
            self.controller.stop_debugging(&self.client);
        }
        self.begin(arguments.stop_on_entry)
    }

    /// The file is read again. If that fails, the program goes on as it is.
    pub fn restart(&self, Restart { arguments }: Restart) -> Answer {
        let launched = self.session.launched.borrow().clone();
        let (earlier, restarts) = launched.ok_or("Only a launched program can be restarted")?;
        if !self.session.is_configured.get() || self.session.channel.has_terminated() {
            return Err("The program is not running".into());
        }
        let arguments = arguments.filter(|arguments| arguments.program.is_some()).unwrap_or(earlier);
        self.load(&arguments, restarts + 1)?;
        self.session.breakpoints.borrow_mut().reset_hits();
        self.controller.stop_on_entry(arguments.stop_on_entry == Some(true));
        self.controller.restart(&self.client, restarts + 1);
        Ok(Json::Null)
    }

    pub fn attach(&self, arguments: Attach) -> Answer {
        self.require_unattached()?;
        if self.session.launcher.is_some() {
            return Err("This server was started without a program to attach to: use launch".into());
        }
        self.begin(arguments.stop_on_entry)
    }

    pub fn configuration_done(&self) -> Answer {
        self.session.is_configured.set(true);
        self.start_if_ready();
        Ok(Json::Null)
    }

    /// It takes effect after the response.
    pub fn disconnect(&self, _: Disconnect) -> Answer {
        Ok(Json::Null)
    }

    /// Does what must wait until a request's response is on its way.
    pub fn follow_up(&self, request: &Request) {
        let channel = &self.session.channel;
        match request.command.as_str() {
            "initialize" => channel.emit("initialized", Json::Null),
            "launch" => self.announce_thread(),
            "attach" => match self.controller.exit_status() {
                None => {
                    self.announce_thread();
                    self.controller.tell_of_stop(&self.client);
                }
                status => channel.terminate(status),
            },
            "terminate" => self.end_program(),
            "disconnect" => {
                let asked = request.arguments().is_ok_and(|it: Disconnect| it.terminate_debuggee == Some(true));
                // A launched program lives in its connection's engine, and cannot outlast it.
                if self.session.phase.get() == Phase::Attached && (asked || self.session.launcher.is_some()) {
                    self.end_program();
                }
                channel.outbox.close();
                self.controller.detach(self.client.id);
            }
            _ => {}
        }
    }

    pub fn require_phase(&self, earliest: Phase) -> Answer<()> {
        match self.session.phase.get() {
            phase if phase >= earliest => Ok(()),
            Phase::Connected => Err("The first request must be initialize".into()),
            _ => Err("Not allowed before launch or attach".into()),
        }
    }

    fn load(&self, arguments: &Launch, run: u32) -> Answer<()> {
        let launcher = self.session.launcher.ok_or("This server has its program already: use attach")?;
        let program = arguments.program.clone().ok_or("launch needs \"program\", the path of a JavaScript file")?;
        let file = arguments.cwd.clone().unwrap_or_default().join(super::sources::path_of(program));
        launcher(&self.session.target, &file, run)?;
        self.session.spellings.borrow_mut().learn(&file);
        self.session.launched.replace(Some((arguments.clone(), run)));
        Ok(())
    }

    fn require_unattached(&self) -> Answer<()> {
        if self.session.phase.get() == Phase::Attached { Err("The session has begun already".into()) } else { Ok(()) }
    }

    fn begin(&self, stop_on_entry: Option<bool>) -> Answer {
        self.session.phase.set(Phase::Attached);
        self.client.skipping().all_stops = false;
        if stop_on_entry == Some(true) {
            self.controller.stop_on_entry(true);
        }
        self.start_if_ready();
        Ok(Json::Null)
    }

    fn start_if_ready(&self) {
        if self.session.is_configured.get() && self.session.phase.get() == Phase::Attached {
            self.controller.release();
        }
    }

    /// The command's exit status is 0 when a client has ended its program.
    fn end_program(&self) {
        self.session.channel.terminate(self.session.launcher.map(|_| 0));
        self.session.target.close();
    }
}
