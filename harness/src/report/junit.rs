//! The report as JUnit XML, for CI systems.

use std::collections::BTreeMap;
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, terminal};
use crate::case::verdict::{CaseResult, Verdict};
use crate::text::printable;
use crate::{Error, Result};

pub fn render(report: &Report) -> Result<String> {
    let mut suites: BTreeMap<&str, Vec<TestCase>> = BTreeMap::new();
    for result in &report.cases {
        let suite = result.name.rsplit_once("::").map_or("", |(suite, _)| suite);
        let mut case = TestCase::new(printable(&result.name), status(result, report.strict));
        case.set_classname(printable(suite)).set_time(Duration::from_millis(result.millis));
        if result.verdict == Verdict::Warn && !report.strict {
            case.set_system_out(printable(&format!("warn: {}", result.message)));
        }
        suites.entry(suite).or_default().push(case);
    }
    if report.partial {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(super::PARTIAL);
        suites.entry("run").or_default().push(TestCase::new("run::is_whole", status));
    }
    let mut junit = quick_junit::Report::new(printable(&format!("debugspec: {}", report.server.name)));
    for (name, cases) in suites {
        let mut suite = TestSuite::new(printable(name));
        suite.add_test_cases(cases);
        junit.add_test_suite(suite);
    }
    junit.to_string().map_err(Error::new)
}

fn status(result: &CaseResult, strict: bool) -> TestCaseStatus {
    let mut status = match result.verdict {
        Verdict::Unsupported | Verdict::Known => TestCaseStatus::skipped(),
        Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        verdict if verdict.fails_run(strict) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ => return TestCaseStatus::success(),
    };
    status.set_type(result.verdict.to_string()).set_message(printable(&result.message));
    let rerun = result.rerun.as_deref().unwrap_or_default();
    status.set_description(anstream::adapter::strip_str(&terminal::describe(result, rerun)).to_string());
    status
}
