//! What is shown while cases run: a bar on a terminal, and lines in a log.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use debugspec_harness::case::verdict::CaseResult;
use debugspec_harness::report::terminal;
use debugspec_harness::run::Settings;
use debugspec_harness::{secrets, text};
use indicatif::ProgressBar;

/// The report at the end has the rest.
const MOST_FAILURES: usize = 30;
/// Each line of progress comes this much later than the one before did, so that a long run has few.
const QUIET: Duration = Duration::from_secs(10);

pub struct Progress<'a> {
    bar: ProgressBar,
    settings: &'a Settings,
    /// None on a terminal, and for a run that is over at once.
    log: Option<Log>,
}

struct Log {
    causes: HashSet<String>,
    next_line: Instant,
    quiet: Duration,
}

impl<'a> Progress<'a> {
    pub fn new(settings: &'a Settings, cases: usize) -> Self {
        let log = Log { causes: HashSet::new(), next_line: Instant::now() + QUIET, quiet: QUIET };
        let is_logged = !std::io::stderr().is_terminal() && cases > MOST_FAILURES;
        Self { bar: terminal::progress_bar(cases), settings, log: is_logged.then_some(log) }
    }

    pub fn add(&mut self, result: &CaseResult) {
        self.bar.set_message(text::printable(&result.name));
        self.bar.inc(1);
        let Some(log) = &mut self.log else { return };
        let has_failed =
            result.verdict.fails_run(self.settings.strict) && !self.settings.known_failures.lists(&result.name);
        let cause = result.cause.as_ref().filter(|it| it.subject.is_some()).map(|it| format!("{:?}", it.key()));
        if has_failed && log.causes.len() < MOST_FAILURES && log.causes.insert(cause.unwrap_or(result.message.clone()))
        {
            text::say(secrets::redact(&terminal::in_brief(result)));
        }
        if Instant::now() > log.next_line {
            log.quiet += QUIET;
            log.next_line = Instant::now() + log.quiet;
            text::say(format!("{} of {} cases have run", self.bar.position(), self.bar.length().unwrap_or_default()));
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
