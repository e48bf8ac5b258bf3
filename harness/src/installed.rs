//! Finding the real servers and clients that live tests need, and skipping those tests where they are missing.

use std::ffi::OsString;
use std::path::PathBuf;

use libtest_mimic::{Failed, Trial};

/// Where `scripts/install-peers` puts things. This repository's Cargo configuration sets the variable.
pub fn peers_folder() -> Option<PathBuf> {
    std::env::var_os("DEBUGSPEC_PEERS").map(PathBuf::from)
}

/// `PATH`, with the pinned peers first.
pub fn search_path() -> OsString {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = peers_folder().map(|peers| peers.join("bin")).into_iter().chain(std::env::split_paths(&path));
    std::env::join_paths(folders).unwrap_or(path)
}

/// A pinned peer, such as `node`, or the program of that name on `PATH`.
pub fn program(name: &str) -> Option<PathBuf> {
    which::which_in(name, Some(search_path()), ".").ok()
}

/// The folder of a package that `scripts/peers/package.json` or a bundled client pins.
pub fn npm_package(name: &str) -> Option<PathBuf> {
    Some(peers_folder()?.join("npm/node_modules").join(name)).filter(|folder| folder.exists())
}

/// Whether the tests that need this peer or npm package are skipped. With `CI=true` they run, and fail without it.
pub fn may_skip(need: &str) -> bool {
    !is_there(need) && std::env::var_os("CI").is_none_or(|value| value != "true")
}

/// A test that needs the named peers and npm packages. A skip is decided here, or nextest would show it as a pass.
pub fn live_test(name: &str, needs: &[&str], test: impl FnOnce() -> Result<(), Failed> + Send + 'static) -> Trial {
    let Some(need) = needs.iter().find(|need| !is_there(need)) else { return Trial::test(name, test) };
    let reason = format!("{need} is not installed: run scripts/install-peers");
    Trial::test(name, move || Err(reason.into())).with_ignored_flag(may_skip(need))
}

/// Known failures hold for one version of a server, so whatever happens to be on `PATH` does not count.
fn is_there(need: &str) -> bool {
    let program = match need {
        "debugpy" => "debugpy-adapter",
        "lldb" => "lldb-dap",
        "delve" => "dlv",
        "js-debug" => "js-debug-adapter",
        "cdt-gdb" => "cdtDebugAdapter",
        same => same,
    };
    peers_folder().is_some_and(|peers| peers.join("bin").join(program).exists()) || npm_package(need).is_some()
}
