//! `cdp::browser`: the version, windows, permissions and downloads.

use super::profile::Profile;
use super::tab::*;
use crate::run::routes::TEXT;

const DOWNLOADS: &str = "Browser.setDownloadBehavior";

pub fn cases() -> Vec<Case> {
    let cases = [
        required(
            "version_names_the_browser",
            Client("Playwright reads the version after the slash of `product`, and the platform from `userAgent`"),
            "The version has a product as a name, a slash and a version, and a user agent.",
            async |peer: &mut Browser| {
                let version = peer.call("Browser.getVersion", json!({})).await?;
                expect_text("the product", &version["product"], "/")?;
                ensure(version["userAgent"].as_str().is_some_and(|agent| !agent.is_empty()), "the userAgent is empty")
            },
        )
        .about("Browser.getVersion"),
        advisory(
            "window_has_its_bounds",
            Schema("Browser.setWindowBounds"),
            "The window of a page has the size that was set for it.",
            async |tab: &mut Profile| {
                let window = tab.call("Browser.getWindowForTarget", json!({})).await?["windowId"].take();
                let (bounds, window) = (json!({"bounds": {"width": 700, "height": 500}}), json!({"windowId": window}));
                tab.act("Browser.setWindowBounds", merged(window.clone(), bounds.clone())).await?;
                expect_effect(
                    "Browser.setWindowBounds",
                    "the window",
                    &tab.call("Browser.getWindowBounds", window).await?,
                    bounds,
                )
            },
        )
        .needing_layout(),
        required(
            "permission_is_granted_and_reset",
            Schema("Browser.grantPermissions"),
            "A permission that is granted to an origin is granted there, until permissions are reset.",
            async |tab: &mut Profile| {
                let origin = permissions_page(tab).await?;
                tab.call_for_context(
                    "Browser.grantPermissions",
                    json!({"origin": origin, "permissions": ["geolocation"]}),
                )
                .await?;
                tab.await_effect("Browser.grantPermissions", PERMISSION, json!("granted")).await?;
                tab.call_for_context("Browser.resetPermissions", json!({})).await?;
                tab.await_effect(
                    "Browser.resetPermissions",
                    &format!("{PERMISSION}.then(it => it === 'granted')"),
                    json!(false),
                )
                .await
            },
        ),
        required(
            "permission_is_set",
            Schema("Browser.setPermission"),
            "A permission has the setting that it was given.",
            async |tab: &mut Profile| {
                let origin = permissions_page(tab).await?;
                for setting in ["granted", "denied"] {
                    let params = json!({"origin": origin, "permission": {"name": "geolocation"}, "setting": setting});
                    tab.call_for_context("Browser.setPermission", params).await?;
                    tab.await_effect("Browser.setPermission", PERMISSION, json!(setting)).await?;
                }
                Ok(())
            },
        ),
        required(
            "downloads_are_set_up_first",
            Client("Playwright sets the downloads of the default context up as it connects"),
            "setDownloadBehavior succeeds on a connection that has made no page and no context.",
            async |peer: &mut Browser| peer.act(DOWNLOADS, json!({"behavior": "default"})).await,
        )
        .about(DOWNLOADS)
        .needing(Kind::Page),
        required(
            "download_is_saved",
            Schema(DOWNLOADS),
            "A download is announced with its frame and name, completes, and is in the folder under its guid.",
            async |tab: &mut Profile| {
                tab.need_shared_files()?;
                let folder = tempfile::tempdir()
                    .map_err(|cause| Stop::Error(format!("cannot make a folder to download to: {cause}")))?;
                let guid =
                    download(tab, json!({"behavior": "allowAndName", "downloadPath": folder.path()}), "completed")
                        .await?;
                let saved = std::fs::read_dir(folder.path())
                    .into_iter()
                    .flatten()
                    .flatten()
                    .find(|file| file.file_name() == *guid);
                let saved = saved.ok_or(Stop::failed("the folder has no file with the guid as its name"))?;
                expect_bytes("the file", &std::fs::read(saved.path()).unwrap_or_default(), TEXT)
            },
        ),
        required(
            "denied_download_is_cancelled",
            Schema(DOWNLOADS),
            "A download that is denied is announced and then cancelled, and the page stays.",
            async |tab: &mut Profile| {
                download(tab, json!({"behavior": "deny"}), "canceled").await?;
                tab.expect_effect(DOWNLOADS, "document.title", json!("Second")).await
            },
        ),
    ];
    suite("cdp::browser", cases)
}

const PERMISSION: &str = "navigator.permissions.query({name: 'geolocation'}).then(it => it.state)";

/// Gives the origin.
async fn permissions_page(tab: &mut Tab) -> Outcome<Value> {
    tab.goto("/second.html").await?;
    tab.need_secure_context().await?;
    tab.need_global("navigator.permissions").await?;
    tab.value_of("location.origin").await
}

/// Clicks a link to a file, waits until the download has this state, and gives its guid.
async fn download(tab: &mut Profile, behaviour: Value, state: &str) -> Outcome<String> {
    tab.goto("/second.html").await?;
    tab.call_for_context(DOWNLOADS, merged(behaviour, json!({"eventsEnabled": true}))).await?;
    tab.remote("document.body.innerHTML = '<a href=/cases/download>Tea</a>'; document.links[0].click()").await?;
    let url = tab.url("/cases/download");
    let begun = tab.any_event("Browser.downloadWillBegin", |begun| begun.params["url"] == url).await?;
    expect(&begun.method, &begun.params, json!({"frameId": tab.frame, "suggestedFilename": "tea.txt"}))
        .blaming(&begun.method)?;
    if begun.session != tab.browser {
        return Err(unwanted(&begun.method, "on another session than the one that asked for it"));
    }
    let guid = &begun.params["guid"];
    let has_ended = |progress: &Event| {
        progress.session == begun.session
            && progress.params["guid"] == *guid
            && progress.params["state"] != "inProgress"
    };
    let ended = tab.any_event("Browser.downloadProgress", has_ended).await?;
    expect_effect(DOWNLOADS, "the state of the download", &ended.params["state"], json!(state))?;
    Ok(guid.as_str().unwrap_or_default().into())
}
