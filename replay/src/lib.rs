//! Replays recordings of real clients as debugspec cases.

pub fn cases(_recordings: &[std::path::PathBuf]) -> debugspec_harness::Result<Vec<debugspec_harness::case::Case>> {
    Ok(Vec::new())
}
