//! `cdp::varied`: cases of the other suites, run again as another client would do the same thing.

use std::collections::BTreeSet;

use super::steps::*;
use crate::case::context::Cx;
use crate::protocols::cdp::CaseState;

struct Row {
    variation: Variation,
    name: &'static str,
    /// Worded to begin a sentence.
    words: &'static str,
    /// The cases that it is applied to, without `cdp::`. Each costs a run, so they are chosen to differ.
    cases: &'static [&'static str],
}

const ROWS: &[Row] = &[
    Row {
        variation: Variation::EnabledTwice,
        name: "enabled_twice",
        words: "With each domain enabled twice",
        cases: &[
            "runtime::console_arguments",
            "debugger::breakpoint_by_url",
            "page::load_events",
            "page::request_events_come_in_order",
            "fetch::fulfilled_response_reaches_script",
            "dom::changes_are_reported",
        ],
    },
    Row {
        variation: Variation::Reenabled,
        name: "reenabled",
        words: "With each domain enabled, disabled and enabled again",
        cases: &[
            "runtime::console_arguments",
            "debugger::breakpoint_by_url",
            "profiler::profile_is_a_tree",
            "page::context_names_its_frame",
            "network::text_body",
            "fetch::fulfilled_response_reaches_script",
            "dom::changes_are_reported",
        ],
    },
    Row {
        variation: Variation::NoParams,
        name: "no_params",
        words: "With `params` left out where it would be empty",
        cases: &[
            "runtime::disable_stops_events",
            "debugger::step_over",
            "profiler::profile_is_a_tree",
            "page::reload_makes_a_new_document",
            "page::history_goes_back",
            "page::layout_metrics_agree",
            "dom::query_finds_first_match",
            "accessibility::roles_and_names",
            "storage::cookies_of_page_are_listed",
            "storage::cookies_are_cleared",
            "fetch::disable_ends_interception",
            "browser::version_names_the_browser",
        ],
    },
    Row {
        variation: Variation::ClientOptions,
        name: "client_options",
        words: "With the optional parameters that real clients add",
        cases: &[
            "runtime::call_on_object",
            "runtime::own_properties",
            "debugger::step_over",
            "debugger::step_into",
            "debugger::evaluate_on_each_frame",
            "debugger::possible_breakpoints",
            "debugger::ignored_script_is_stepped_through",
            "page::isolated_world_returns_with_each_document",
            "page::reload_makes_a_new_document",
            "page::click_reaches_element",
            "page::typing_reaches_field",
            "page::screenshot_is_a_png",
            "page::pdf_is_a_document",
            "page::node_handle_round_trip",
            "fetch::fulfilled_response_reaches_script",
            "network::post_data_is_reported",
        ],
    },
    Row {
        variation: Variation::ByScript,
        name: "by_script",
        words: "When a script starts each navigation",
        cases: NAVIGATIONS,
    },
    Row {
        variation: Variation::ByInput,
        name: "by_input",
        words: "When a click on a link starts each navigation",
        cases: NAVIGATIONS,
    },
    Row {
        variation: Variation::InChildFrame,
        name: "in_child_frame",
        words: "In a child frame",
        cases: &[
            "page::init_comes_before_load",
            "page::document_request_is_the_navigation",
            "page::history_push_is_reported",
            "page::isolated_world_returns_with_each_document",
            "page::script_on_new_document",
            "page::binding_survives_navigation",
            "page::node_handle_round_trip",
            "page::typing_reaches_field",
            "network::request_names_its_frame",
            "fetch::fulfilled_response_reaches_script",
        ],
    },
    Row {
        variation: Variation::AfterAWhile,
        name: "after_a_while",
        words: "After other documents, many commands and an idle second",
        cases: &[
            "runtime::console_arguments",
            "runtime::evaluate_awaits_promise",
            "debugger::breakpoint_by_url",
            "page::isolated_world_returns_with_each_document",
            "page::binding_survives_navigation",
            "page::extra_headers_are_sent",
            "network::text_body",
        ],
    },
    Row {
        variation: Variation::OnSecondSession,
        name: "on_second_session",
        words: "On a second session beside the client's own",
        cases: &["page::load_events", "page::binding_survives_navigation", "fetch::fulfilled_response_reaches_script"],
    },
    Row {
        variation: Variation::OnBrowserSession,
        name: "on_browser_session",
        words: "On a session that is attached to the browser",
        cases: &[
            "browser::denied_download_is_cancelled",
            "browser::permission_is_granted_and_reset",
            "storage::cookies_of_context_are_set",
        ],
    },
    Row {
        variation: Variation::AsNextClient,
        name: "as_next_client",
        words: "After another client has done the same and left",
        cases: &[
            "runtime::console_arguments",
            "runtime::binding_is_called",
            "debugger::step_over",
            "profiler::profile_is_a_tree",
            "fetch::fulfilled_response_reaches_script",
            "page::isolated_world_returns_with_each_document",
        ],
    },
];

const NAVIGATIONS: &[&str] = &[
    "page::context_names_its_frame",
    "page::each_document_has_a_new_loader",
    "page::document_request_is_the_navigation",
    "page::isolated_world_returns_with_each_document",
    "page::script_on_new_document",
    "page::extra_headers_are_sent",
];

pub fn cases(plain: &[Case]) -> Vec<Case> {
    let of_row = |row: &'static Row| {
        row.cases.iter().map(move |name| {
            let case = plain.iter().find(|case| case.name.strip_prefix("cdp::") == Some(name));
            vary(case.expect("the table names only cases that exist"), row, name)
        })
    };
    suite("cdp::varied", ROWS.iter().flat_map(of_row))
}

fn vary(plain: &Case, row: &'static Row, name: &str) -> Case {
    let (original, requirement) = (plain.clone(), format!("{}, this still holds: {}", row.words, plain.requirement));
    let body = async move |cx: &mut Cx| compare(cx, &original, row).await;
    // The first client leaves with the debugger or its interception still on.
    let may_crash = plain.may_crash || row.variation == Variation::AsNextClient;
    let varied = required(format!("{}::{name}", row.name), plain.source.clone(), requirement, body);
    Case { level: plain.level, needs: plain.needs, may_crash, subject: plain.subject, ..varied }
}

/// Fails only for what the variation changes, so that one bug is not reported many times.
async fn compare(cx: &Cx, case: &Case, row: &Row) -> Outcome {
    let varied = match run(cx, case, Some(row.variation)).await {
        Ok(doubled) if doubled.is_empty() || row.variation != Variation::EnabledTwice => return Ok(()),
        Err(stop @ (Stop::Unsupported(_) | Stop::Error(_))) => return Err(stop),
        suspect => suspect,
    };
    match (varied, run(cx, case, None).await) {
        // A server may answer each `enable` with an event of its own, which no client knows.
        (Ok(doubled), Ok(usual)) => {
            match doubled.difference(&usual).find(|it| cx.run().model().events.contains_key(*it)) {
                Some(event) => Err(unwanted(event, "twice each time, after its domain was enabled twice")),
                None => Ok(()),
            }
        }
        // The plain case cannot be run on a server that has died for good.
        (Err(mut stop), Ok(_) | Err(Stop::Error(_))) => {
            if let Stop::Failed(failure) = &mut stop {
                failure.cause.detail = format!("{} {}", row.name, failure.cause.detail);
                failure.cause.summary = format!("{} ({})", failure.cause.summary, row.words.to_lowercase());
            }
            Err(stop.at(row.words.to_lowercase()))
        }
        (_, Err(Stop::Failed(_))) => Err(Stop::unsupported(format!("{} fails without this variation too", case.name))),
        (_, Err(stop)) => Err(stop),
    }
}

/// Gives the events that came doubled, or else fails as the case or the monitor does.
async fn run(cx: &Cx, case: &Case, variation: Option<Variation>) -> Outcome<BTreeSet<String>> {
    let body = async |cx: Cx| {
        let varied = &cx.watch().state::<CaseState>().varied;
        varied.begin(variation);
        if variation == Some(Variation::AsNextClient) {
            (case.body)(cx.clone()).await?;
        }
        (case.body)(cx.clone()).await.map(|()| varied.doubled())
    };
    let mut attempt = cx.attempt(&case.name, body).await;
    // A wrong shape does not depend on the variation, and has a case of its own.
    let breach = attempt
        .findings
        .drain(..)
        .find(|finding| finding.rule == rule::WRONG_SESSION || finding.rule == rule::SECOND_REPLY);
    if let (Ok(_), Some(breach)) = (&attempt.value, breach) {
        attempt.value = Err(breach.failure.into());
    }
    attempt.into_outcome()
}
