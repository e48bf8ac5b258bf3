//! The last look for secrets in a report, once the whole run has shown which values are secrets.

use super::Report;
use crate::secrets;

impl Report {
    pub(super) fn redacted(mut self) -> Self {
        for case in &mut self.cases {
            let diff = case.diff.iter_mut().flat_map(|diff| [&mut diff.expected, &mut diff.actual]);
            let summary = case.cause.iter_mut().map(|cause| &mut cause.summary);
            let said = [&mut case.message].into_iter().chain(summary).chain(diff).chain(&mut case.stderr);
            said.for_each(|text| *text = secrets::redact(text));
        }
        for client in &mut self.clients {
            let blockers = client.blockers.iter_mut().map(|blocker| &mut blocker.summary);
            blockers.chain(&mut client.because).for_each(|text| *text = secrets::redact(text));
        }
        let cases = self.cases.iter_mut().flat_map(|case| {
            let traffic = case.traffic.iter_mut().map(|line| &mut line.text);
            let said = [&mut case.message, &mut case.requirement].into_iter().chain(&mut case.stderr);
            said.chain(case.cause.iter_mut().map(|cause| &mut cause.summary))
                .chain(traffic)
                .chain(&mut case.reason)
                .chain(&mut case.rerun)
        });
        for text in cases.chain([&mut self.server.version]) {
            if let Some(swept) = secrets::sweep(text) {
                *text = swept;
            }
        }
        self
    }

    /// A stored report may come from a release that redacted none of it.
    pub(super) fn redacted_anew(mut self) -> Self {
        for case in &mut self.cases {
            let traffic = case.traffic.iter_mut().map(|line| &mut line.text);
            traffic.chain(&mut case.rerun).for_each(|text| *text = secrets::redact_values(text));
        }
        self.redacted()
    }
}
