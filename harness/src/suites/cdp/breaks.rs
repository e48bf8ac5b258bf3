//! The features that real clients lose when a case fails.
//!
//! Each was seen by running the client behind the case's planted fault. A case that can also fail in a way which the
//! client survives is left out, because a wrong name here is a false alarm.

use crate::case::Case;

const PAGE: &[&str] = &["puppeteer::page", "playwright::page"];
const TOUR: &[&str] = &["puppeteer::tour", "playwright::tour"];

const BREAKS: &[(&str, &[&str])] = &[
    ("cdp::target::auto_attach_attaches_once", PAGE),
    ("cdp::target::auto_attach_comes_before_create_reply", &["playwright::page"]),
    ("cdp::target::auto_attached_page_has_browser_context", &["playwright::page"]),
    ("cdp::page::context_names_its_frame", PAGE),
    ("cdp::page::click_reaches_element", PAGE),
    ("cdp::page::typing_reaches_field", TOUR),
    ("cdp::page::dialog_waits_for_client", TOUR),
    ("cdp::page::intercepted_request_is_fulfilled", TOUR),
    ("cdp::page::pdf_is_a_stream", TOUR),
    ("cdp::dom::node_resolves_in_named_world", &["puppeteer::page"]),
    ("cdp::dom::quads_agree_with_page", &["playwright::page"]),
    ("cdp::storage::cookies_of_context_are_set", TOUR),
    ("cdp::browser::downloads_are_set_up_first", &["playwright::page"]),
];

pub fn mark(case: Case) -> Case {
    let features = BREAKS.iter().find(|(name, _)| *name == case.name).map_or(&[][..], |(_, features)| features);
    features.iter().copied().fold(case, Case::breaks)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_row_marks_a_case() {
        let cases = super::super::behaviour();
        for (name, _) in super::BREAKS {
            assert!(cases.iter().any(|case| case.name == *name && !case.breaks.is_empty()), "{name}");
        }
    }
}
