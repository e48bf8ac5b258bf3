//! Console calls and uncaught errors as events of `Runtime` and `Console`.

use std::time::{SystemTime, UNIX_EPOCH};

use super::envelope::Answer;
use super::preview::preview_table;
use super::protocol::console::{ConsoleMessage, ConsoleMessageLevel, ConsoleMessageSource, MessageAdded};
use super::protocol::runtime::{ConsoleApiCalled, ConsoleApiCalledType, ExceptionDetails, ExceptionThrown};
use super::remote::Shape;
use super::session::Agent;
use super::wire::Number;
use crate::controller::{ConsoleKind, Entry};

pub const CONSOLE_GROUP: &str = "console";

impl Agent<'_> {
    pub fn console_enable(&self) -> Answer {
        if !self.session.console_enabled.replace(true) {
            self.controller.console_log().iter().for_each(|entry| self.announce_to_console(entry));
        }
        Ok(())
    }

    pub fn console_disable(&self) -> Answer {
        self.session.console_enabled.set(false);
        Ok(())
    }

    pub fn console_clear_messages(&self) -> Answer {
        self.controller.clear_console_log();
        Ok(())
    }

    pub fn announce_entry(&self, entry: &Entry) {
        if self.session.console_enabled.get() {
            self.announce_to_console(entry);
        }
        if self.session.runtime_enabled.get() {
            self.announce_to_runtime(entry);
        }
    }

    pub fn announce_to_runtime(&self, entry: &Entry) {
        let shape = Shape { with_preview: true, ..Shape::in_group(CONSOLE_GROUP) };
        match entry {
            Entry::Exception(exception) => {
                let exception_details = ExceptionDetails {
                    execution_context_id: Some(self.context_id()),
                    ..self.details(exception, &shape)
                };
                self.emit(ExceptionThrown { timestamp: timestamp(exception.time), exception_details });
            }
            Entry::Call(call) => {
                let mut args: Vec<_> = call.arguments.iter().map(|argument| self.remote(argument, &shape)).collect();
                if call.kind == ConsoleKind::Table && args[0].preview.is_some() {
                    args[0].preview = Some(preview_table(&call.arguments[0]));
                }
                self.emit(ConsoleApiCalled {
                    r#type: call_type(call.kind),
                    args,
                    execution_context_id: self.context_id(),
                    timestamp: timestamp(call.time),
                    stack_trace: self.stack_trace(&call.trace),
                    context: None,
                });
            }
        }
    }

    fn announce_to_console(&self, entry: &Entry) {
        let Entry::Call(call) = entry else { return };
        let level = match call.kind {
            ConsoleKind::Debug | ConsoleKind::Count | ConsoleKind::TimeEnd => ConsoleMessageLevel::Debug,
            ConsoleKind::Error | ConsoleKind::Assert => ConsoleMessageLevel::Error,
            ConsoleKind::Warning => ConsoleMessageLevel::Warning,
            ConsoleKind::Info => ConsoleMessageLevel::Info,
            _ => ConsoleMessageLevel::Log,
        };
        let location = call.trace.frames.first().map(|frame| &frame.location);
        let (line, column) = location
            .map(|location| location.position())
            .map(|at| (i64::from(at.line) + 1, i64::from(at.column) + 1))
            .unzip();
        let (source, text, url) =
            (ConsoleMessageSource::ConsoleApi, call.text.clone(), location.map(|location| location.script.url.clone()));
        self.emit(MessageAdded { message: ConsoleMessage { source, level, text, url, line, column } });
    }
}

fn call_type(kind: ConsoleKind) -> ConsoleApiCalledType {
    match kind {
        ConsoleKind::Log => ConsoleApiCalledType::Log,
        ConsoleKind::Debug => ConsoleApiCalledType::Debug,
        ConsoleKind::Info => ConsoleApiCalledType::Info,
        ConsoleKind::Error => ConsoleApiCalledType::Error,
        ConsoleKind::Warning => ConsoleApiCalledType::Warning,
        ConsoleKind::Dir => ConsoleApiCalledType::Dir,
        ConsoleKind::DirXml => ConsoleApiCalledType::Dirxml,
        ConsoleKind::Table => ConsoleApiCalledType::Table,
        ConsoleKind::Trace => ConsoleApiCalledType::Trace,
        ConsoleKind::Clear => ConsoleApiCalledType::Clear,
        ConsoleKind::Group => ConsoleApiCalledType::StartGroup,
        ConsoleKind::CollapsedGroup => ConsoleApiCalledType::StartGroupCollapsed,
        ConsoleKind::GroupEnd => ConsoleApiCalledType::EndGroup,
        ConsoleKind::Assert => ConsoleApiCalledType::Assert,
        ConsoleKind::Count => ConsoleApiCalledType::Count,
        ConsoleKind::TimeEnd => ConsoleApiCalledType::TimeEnd,
    }
}

/// Milliseconds since 1970.
pub fn timestamp(time: SystemTime) -> Number {
    Number(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as f64 / 1e3)
}
