//! The `Log` domain. All that an engine has to say there is that a timer was slow.

use std::collections::VecDeque;
use std::time::SystemTime;

use super::envelope::Answer;
use super::logging::timestamp;
use super::protocol::log::*;
use super::session::Agent;
use crate::controller::Task;

const MAX_LOG_ENTRIES: usize = 1000;

#[derive(Default)]
pub struct LogState {
    is_enabled: bool,
    thresholds: Vec<ViolationSetting>,
    entries: VecDeque<LogEntry>,
}

impl Agent<'_> {
    pub fn log_enable(&self) -> Answer {
        let mut log = self.session.log.borrow_mut();
        if !std::mem::replace(&mut log.is_enabled, true) {
            log.entries.iter().for_each(|entry| self.emit(EntryAdded { entry: entry.clone() }));
        }
        Ok(())
    }

    pub fn log_disable(&self) -> Answer {
        self.session.log.borrow_mut().is_enabled = false;
        self.log_stop_violations_report()
    }

    pub fn log_clear(&self) -> Answer {
        self.session.log.borrow_mut().entries.clear();
        Ok(())
    }

    pub fn log_start_violations_report(&self, params: StartViolationsReportParams) -> Answer {
        let mut log = self.session.log.borrow_mut();
        if !log.is_enabled {
            return Err("Log is not enabled".into());
        }
        log.thresholds = params.config;
        Ok(())
    }

    pub fn log_stop_violations_report(&self) -> Answer {
        self.session.log.borrow_mut().thresholds.clear();
        Ok(())
    }

    pub fn report_violation(&self, task: &Task) {
        let (mut log, millis) = (self.session.log.borrow_mut(), task.duration.as_secs_f64() * 1e3);
        let handler = if task.repeats { ViolationSettingName::RecurringHandler } else { ViolationSettingName::Handler };
        let applies = |setting: &ViolationSetting| [handler, ViolationSettingName::LongTask].contains(&setting.name);
        // As in Chromium, a threshold that is not positive is off.
        if log
            .thresholds
            .iter()
            .any(|setting| applies(setting) && setting.threshold.0 > 0.0 && millis > setting.threshold.0)
        {
            let entry = LogEntry {
                source: LogEntrySource::Violation,
                level: LogEntryLevel::Verbose,
                text: format!("'{}' handler took {millis:.0}ms", task.scheduler),
                timestamp: timestamp(SystemTime::now()),
                url: task.location.as_ref().map(|location| location.script.url.clone()),
                line_number: task.location.as_ref().map(|location| location.position().line.into()),
                ..LogEntry::default()
            };
            if log.entries.len() == MAX_LOG_ENTRIES {
                log.entries.pop_front();
            }
            log.entries.push_back(entry.clone());
            self.emit(EntryAdded { entry });
        }
    }
}
