//! Finding the browser that shows the frontend.
//!
//! The walk reads the frontend's DOM, which changes between releases, so a pinned one is preferred to any on `PATH`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use debugspec_harness::server::{Reach, ServerFile, Target};
use debugspec_harness::{Error, Result, installed, platform};
use debugspec_recorder::cache;

/// How to start the browser, and the words that tell the user which one it is.
pub async fn find() -> Result<(Target, String)> {
    let mut target = ServerFile::named("chromium")?.target;
    let Reach::Launch(launch) = &mut target.reach else { unreachable!("the preset has a command") };
    let whence = if std::env::var_os("CHROME").is_some_and(|program| !program.is_empty()) {
        "named by CHROME".into()
    } else if installed::peers_folder().is_some_and(|peers| peers.join("bin/chromium").exists()) {
        "from DEBUGSPEC_PEERS".into()
    } else {
        match tokio::task::spawn_blocking(fetch).await.map_err(Error::new)? {
            Ok(program) => {
                launch.programs = vec![program.to_string_lossy().into_owned()];
                "Chrome for Testing".into()
            }
            Err(cause) => format!("from PATH, because Chrome for Testing could not be fetched: {cause}"),
        }
    };
    let program =
        launch.locate(str::to_owned).map_err(|cause| Error::new(format!("looked for a browser {whence}; {cause}")))?;
    Ok((target, format!("{}, {whence}", program.display())))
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
