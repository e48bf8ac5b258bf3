//! Choosing cases by name.

use std::collections::HashSet;

use wildmatch::WildMatch;

use crate::case::Case;
use crate::{Error, Result};

/// The cases that any of the filters matches, or all of them if there is no filter.
///
/// `*` stands for any text and `?` for one character. A filter also matches all below it: `cdp::ws` is `cdp::ws::*`.
pub fn select<'a>(cases: &'a [Case], filters: &[String]) -> Result<Vec<&'a Case>> {
    let globs: Vec<_> =
        filters.iter().map(|filter| [filter, &format!("{filter}::*")].map(|glob| WildMatch::new(glob))).collect();
    let matches = |globs: &[WildMatch; 2], case: &Case| globs.iter().any(|glob| glob.matches(&case.name));
    if let Some(idle) = globs.iter().position(|globs| !cases.iter().any(|case| matches(globs, case))) {
        return Err(Error::new(format!(
            "the filter {:?} selects no case; `debugspec list` names them all",
            filters[idle]
        )));
    }
    Ok(cases.iter().filter(|case| globs.is_empty() || globs.iter().any(|globs| matches(globs, case))).collect())
}

/// The selected cases, and those that run whatever the filter.
pub fn select_with_gates<'a>(cases: &'a [Case], filters: &[String]) -> Result<Vec<&'a Case>> {
    let selected: HashSet<_> = select(cases, filters)?.into_iter().map(|case| &case.name).collect();
    Ok(cases.iter().filter(|case| case.is_gate || selected.contains(&case.name)).collect())
}
