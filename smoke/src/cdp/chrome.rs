//! Finding the browser that shows the frontend.
//!
//! The walk reads the frontend's DOM, which changes between releases, so a pinned one is preferred to any on `PATH`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::server::{Launch, Reach, ServerFile, Target};
use debugspec_harness::{Error, Result, installed, platform};
use debugspec_recorder::cache;

/// The first browser that starts, and the words that tell the user which one it is.
///
/// Some systems let only their own browser use its sandbox, so one that was fetched may not start.
pub async fn start(deadline: Duration) -> Result<(Server, String)> {
    first_that_starts(deadline).await.map(|(server, _, words)| (server, words))
}

/// How to start that browser.
pub async fn find() -> Result<Target> {
    first_that_starts(Target::DEFAULT_TIMEOUT).await.map(|(_, target, _)| target)
}

async fn first_that_starts(deadline: Duration) -> Result<(Server, Target, String)> {
    let mut target = ServerFile::named("chromium")?.target;
    target.timeout = deadline;
    let Reach::Launch(preset) = target.reach.clone() else { unreachable!("the preset has a command") };
    let (mut candidates, mut failures) = (Vec::new(), Vec::new());
    let of_preset = |whence: &str| {
        let alone = |program: &String| Launch { programs: vec![program.clone()], ..preset.clone() };
        preset.programs.iter().map(|program| (alone(program), whence.to_owned())).collect::<Vec<_>>()
    };
    if std::env::var_os("CHROME").is_some_and(|program| !program.is_empty()) {
        candidates.push((preset.clone(), "named by CHROME".to_owned()));
    } else if installed::peers_folder().is_some_and(|peers| peers.join("bin/chromium").exists()) {
        candidates.push((preset.clone(), "from DEBUGSPEC_PEERS".into()));
    } else {
        match tokio::task::spawn_blocking(fetch).await.map_err(Error::new)? {
            Ok(program) => {
                let fetched = Launch { programs: vec![program.to_string_lossy().into_owned()], ..preset.clone() };
                candidates.push((fetched, "Chrome for Testing".into()));
                candidates.extend(of_preset("from PATH, because Chrome for Testing did not start"));
            }
            Err(cause) => {
                candidates = of_preset(&format!("from PATH, because Chrome for Testing could not be fetched: {cause}"))
            }
        }
    }
    let nowhere = candidates.last().map(|(_, whence)| whence.clone()).unwrap_or_default();
    for (launch, whence) in candidates {
        let Ok(program) = launch.locate(str::to_owned) else { continue };
        let target = Target { reach: Reach::Launch(launch), ..target.clone() };
        match Server::start_held(&target).await {
            Ok(server) => return Ok((server, target, format!("{}, {whence}", program.display()))),
            Err(cause) => {
                failures.push(format!("cannot show the frontend in {}, {whence}: {cause}", program.display()))
            }
        }
    }
    let missing = || preset.locate(str::to_owned).err().map(|cause| format!("looked for a browser {nowhere}; {cause}"));
    Err(Error::new(if failures.is_empty() { missing().unwrap_or_default() } else { failures.join("\n") }))
}

const PINNED: &str = "156.0.8078.47";
const SITE: &str = "https://storage.googleapis.com/chrome-for-testing-public";
const MAX_ARCHIVE_BYTES: u64 = 1 << 30;

fn fetch() -> Result<PathBuf> {
    let (platform, program) = platform::chrome_for_testing()?;
    let folder = cache::folder()?.join(format!("chrome@{PINNED}"));
    let program = Path::new(&format!("chrome-{platform}")).join(program);
    if !folder.exists() {
        let site = std::env::var("DEBUGSPEC_CHROME_SITE").unwrap_or(SITE.into());
        let url = format!("{}/{PINNED}/{platform}/chrome-{platform}.zip", site.trim_end_matches('/'));
        debugspec_harness::text::say(format!("Fetching {url}"));
        let staging = cache::staging()?;
        unpack(&url, staging.path()).map_err(|cause| Error::new(format!("{url}: {cause}")))?;
        if !staging.path().join(&program).is_file() {
            return Err(Error::new(format!("{url} does not hold {}", program.display())));
        }
        cache::keep(staging, &folder)?;
    }
    Ok(folder.join(program))
}

fn unpack(url: &str, folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let agent = ureq::config::Config::builder()
        .timeout_connect(Some(Duration::from_secs(10)))
        .timeout_global(Some(Duration::from_secs(900)))
        .build()
        .new_agent();
    let mut download = agent.get(url).call()?.into_body().into_with_config().limit(MAX_ARCHIVE_BYTES).reader();
    let mut archive: File = tempfile::tempfile_in(folder)?;
    std::io::copy(&mut download, &mut archive)?;
    Ok(zip::ZipArchive::new(archive)?.extract(folder)?)
}
