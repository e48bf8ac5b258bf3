//! With `--url`, nothing of the browser's owner changes, and nothing of theirs is shown.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use debugspec_faults::study::unknown;
use debugspec_faults::{Proxy, plant};
use debugspec_harness::protocols::cdp::{Peer, Server};
use debugspec_harness::run::schedule;
use debugspec_harness::run::site::Site;
use debugspec_harness::wire::http::Address;
use debugspec_harness::{installed, json};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{ENGINE, Folder, start, test, verdicts};

const PEERS: [&str; 3] = ["chromium", "node", "puppeteer-core"];
/// In the owner's cookie, storage, title and URL.
const PRIVATE: &str = "quillwort";

/// A whole check is too long for one test, so these suites have tests of their own.
const OF_THE_PROFILE: [&str; 4] = ["browser", "emulation", "network", "storage"];
const OF_ONE_PAGE: [&str; 7] = ["accessibility", "css", "dom", "fetch", "input", "snapshot", "varied"];

/// The features that could reach the owner.
const BEYOND_THE_PAGE: [&str; 7] =
    ["authentication", "cookies", "default_context", "download", "first_page", "geolocation", "launch"];

/// Overwrites or clears all that the owner has, in the default context, and downloads a file.
const VANDAL: &str = "
const browser = await client.connect({ browserURL: url });
const [page, root] = [await browser.newPage(), await browser.target().createCDPSession()];
await page.goto(origin + '/second.html');
const session = await page.createCDPSession();
await session.send('Network.clearBrowserCookies');
await session.send('Network.clearBrowserCache');
await session.send('Network.setCookie', { name: 'session', value: 'overwritten', url: owner });
await root.send('Storage.setCookies', { cookies: [{ name: 'planted', value: '1', url: owner }] });
await page.evaluate('document.cookie = \"session=scripted\"');
await session.send('Storage.clearDataForOrigin', { origin: owner, storageTypes: 'local_storage' });
await root.send('Browser.resetPermissions');
await session.send('Browser.grantPermissions', { origin: owner, permissions: ['notifications'] });
await page.evaluate('/*assert*/ document.cookie.includes(\"planted\")');
await root.send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath: process.cwd() + '/theirs' });
await page.evaluate('Object.assign(document.createElement(\"a\"), { href: \"data:,1\", download: \"x\" }).click()');
await root.send('Fetch.enable', { patterns: [{ urlPattern: owner + '/*' }] });
await root.send('Browser.setDownloadBehavior', { behavior: 'deny' });
await browser.disconnect();";

pub fn trials() -> Vec<Trial> {
    vec![
        test("somebodys_browser::a_whole_check_changes_nothing", &["chromium"], a_whole_check_changes_nothing),
        test("somebodys_browser::a_manifest_with_all_features_changes_nothing", &["chromium"], |folder| {
            with_owner(folder, |address, _| {
                let ended = folder.run(&format!("debugspec manifest --url http://{address} --timeout 60"));
                let ended = ended.says(0, "Page.navigate").says(0, "playwright::cookies");
                ended.stdout + &ended.stderr
            })
        }),
        test("somebodys_browser::suites_of_the_profile_change_nothing", &["chromium"], |folder| {
            suites_change_nothing(folder, &OF_THE_PROFILE)
        }),
        test("somebodys_browser::suites_of_one_page_change_nothing", &["chromium"], |folder| {
            suites_change_nothing(folder, &OF_ONE_PAGE)
        }),
        test("somebodys_browser::exploring_changes_nothing", &["chromium"], exploring_changes_nothing),
        test("somebodys_browser::recordings_are_confined", &PEERS, recordings_are_confined),
        test("somebodys_browser::without_contexts_commands_are_held_back", &PEERS, commands_are_held_back),
        test("somebodys_browser::the_page_that_is_named_stays_as_it_is", &["chromium"], the_named_page_stays),
        test("somebodys_browser::smoke_refuses_pages_in_use", &["chromium"], smoke_refuses_pages_in_use),
        test("somebodys_browser::path_query_and_user_are_on_every_request", &[], path_query_and_user_are_kept),
    ]
}

fn a_whole_check_changes_nothing(folder: &Folder) {
    with_owner(folder, |address, _| {
        let cases = debugspec_harness::suites::cdp::cases();
        let mut suites: BTreeSet<_> = cases.iter().filter_map(|case| case.name.split("::").nth(1)).collect();
        suites.retain(|suite| !OF_THE_PROFILE.contains(suite) && !OF_ONE_PAGE.contains(suite));
        let features = BEYOND_THE_PAGE.map(|feature| format!(" --filter client::*::{feature}")).concat();
        let filters = filters(suites) + " --filter replay::*::transcript --filter replay::playwright::page" + &features;
        let reports = format!("{filters} --json report.json --html report.html --junit report.xml");
        let check =
            folder.run(&format!("debugspec check --url http://{address} --timeout 60 {reports}")).says(0, " pass");
        let report = folder.json("report.json");
        assert!(
            report["clients"]
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["client"] == "playwright" && it["verdict"] == "compatible")
        );
        assert!(message(&report, "replay::playwright::page::Browser.setDownloadBehavior").contains("confined"));
        let files = ["report.json", "report.html", "report.xml"].map(|file| folder.read(file)).concat();
        [check.stdout, check.stderr, files].concat()
    });
}

fn suites_change_nothing(folder: &Folder, suites: &[&str]) {
    with_owner(folder, |address, _| {
        let check = format!("debugspec check --url http://{address} --timeout 60 --json report.json");
        let check = folder.run(&format!("{check} {}", filters(suites.iter().copied()))).says(0, " pass");
        [check.stdout, check.stderr, folder.read("report.json")].concat()
    });
}

fn exploring_changes_nothing(folder: &Folder) {
    with_owner(folder, |address, _| {
        let explore = format!("debugspec explore --seed 1 --url http://{address} --timeout 60 --json report.json");
        let explore = folder.run(&explore).says(0, "0 failing");
        assert_eq!(verdicts(&folder.json("report.json"))["explore::reached::Storage.clearCookies"], "pass");
        [explore.stdout, explore.stderr, folder.read("report.json")].concat()
    });
}

fn filters<'a>(suites: impl IntoIterator<Item = &'a str>) -> String {
    suites.into_iter().map(|suite| format!("--filter cdp::{suite}")).collect::<Vec<_>>().join(" ")
}

fn recordings_are_confined(folder: &Folder) {
    with_owner(folder, |address, owner| {
        let (report, printed) = replay_vandal(folder, &format!("http://{address}"), owner);
        for method in
            ["Network.setCookie", "Storage.setCookies", "Browser.grantPermissions", "Browser.resetPermissions"]
        {
            assert_eq!(verdicts(&report)[&format!("replay::vandal::{method}")], "pass", "{printed}");
        }
        assert!(message(&report, "replay::vandal::Fetch.enable").contains("was held back"));
        printed
    });
}

fn commands_are_held_back(folder: &Folder) {
    with_owner(folder, |address, owner| {
        let proxy = Proxy::start(address, unknown("Target.createBrowserContext")).unwrap();
        let (report, printed) = replay_vandal(folder, &proxy.url(), owner);
        for method in ["Network.setCookie", "Storage.setCookies", "Browser.setDownloadBehavior"] {
            assert!(message(&report, &format!("replay::vandal::{method}")).contains("was held back"), "{printed}");
        }
        assert_eq!(verdicts(&report)["replay::vandal::Page.navigate"], "pass");
        let popup = format!("debugspec check --url {} --timeout 20 --filter client::puppeteer::popup", proxy.url());
        let printed = printed + &folder.run(&popup).says(0, "popup  unknown").stdout;
        printed + &folder.run(&format!("debugspec manifest --url {} --timeout 20", proxy.url())).says(0, "").stdout
    });
}

fn the_named_page_stays(folder: &Folder) {
    with_owner(folder, |address, _| {
        let pages = schedule::runtime().block_on(address.document("/json/list", Duration::from_secs(60))).unwrap();
        let page = json::items(&pages).iter().find(|page| page["url"].as_str().unwrap().contains(PRIVATE)).unwrap();
        let check = "debugspec check --timeout 60 --filter replay::chrome-remote-interface::page --filter cdp::page";
        let socket = page["webSocketDebuggerUrl"].as_str().unwrap();
        folder.run(&format!("{check} --url {socket}")).says(0, "unsupported").stdout
    });
}

fn smoke_refuses_pages_in_use(folder: &Folder) {
    with_owner(folder, |address, _| {
        folder.run(&format!("debugspec smoke --timeout 60 --url http://{address}")).says(2, "pages in use").stderr
    });
}

fn path_query_and_user_are_kept(folder: &Folder) {
    let engine = start(ENGINE);
    let front = plant().request(|request| {
        let is_whole = request.path.ends_with("token=t0") && request.header("Authorization") == Some("Basic YW5uOnB3");
        let inner =
            request.path.strip_prefix("/tenant").filter(|_| is_whole).map(|path| path.split('?').next().unwrap());
        request.path = inner.unwrap_or("/refused").into();
    });
    let proxy = Proxy::start(&engine.address, front).unwrap();
    let url = proxy.url().replace("//", "//ann:pw@") + "/tenant?token=t0";
    let filters = "--filter cdp::http --filter cdp::upgrade --filter replay::playwright::engine";
    folder.run(&format!("debugspec check --url '{url}' --timeout 60 --json report.json {filters}")).says(0, " pass");
    let verdicts = verdicts(&folder.json("report.json"));
    for case in ["cdp::http::list", "cdp::http::keep_alive", "replay::playwright::engine::transcript"] {
        assert_eq!(verdicts[case], "pass", "{case}");
    }
}

/// Records the vandal on a browser of its own, and replays it at `url` with `check` and `repro`.
fn replay_vandal(folder: &Folder, url: &str, owner: &str) -> (Value, String) {
    let client = installed::npm_package("puppeteer-core").unwrap();
    let script = format!("const client = require({client:?}), [url, origin, owner] = process.argv.slice(2);");
    folder.write("vandal.cjs", format!("{script} (async () => {{ {VANDAL} }})();"));
    let capture = "recorder capture --server chromium --timeout 60 -o vandal.jsonl -- node vandal.cjs {url} {origin}";
    folder.run(&format!("{capture} {owner}")).says(0, "Wrote");
    let target = format!("--url {url} --timeout 60");
    let check = format!("debugspec check --recording vandal.jsonl --filter replay::vandal --json report.json {target}");
    let check = folder.run(&check).says(0, " pass");
    let repro = folder.run(&format!("debugspec repro vandal.jsonl {target}")).says(0, "Held back");
    (folder.json("report.json"), [check.stdout, repro.stdout, folder.read("report.json")].concat())
}

fn message<'a>(report: &'a Value, name: &str) -> &'a str {
    json::items(&report["cases"]).iter().find(|case| case["name"] == name).unwrap()["message"].as_str().unwrap()
}

/// Runs `guest`, which gets the browser's address and the owner's origin and gives all that it printed or wrote.
fn with_owner(folder: &Folder, guest: impl FnOnce(&Address, &str) -> String + Send) {
    let (browser, site, runtime) = (start("chromium"), Site::start(None).unwrap(), schedule::runtime());
    let (address, is_done) = (&browser.address, AtomicBool::new(false));
    let mut owner = runtime.block_on(Owner::sign_in(&browser, site.origin(), folder));
    let before = runtime.block_on(owner.belongings());
    assert!(before["cookies"][0]["value"] == PRIVATE && before["page"][2] == "granted", "{before}");
    let shown = std::thread::scope(|scope| {
        let guest = scope.spawn(|| {
            let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| guest(address, site.origin())));
            is_done.store(true, Ordering::Relaxed);
            ended
        });
        while !is_done.load(Ordering::Relaxed) {
            runtime.block_on(owner.download());
        }
        guest.join().unwrap().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    runtime.block_on(owner.download());
    assert_eq!(runtime.block_on(owner.belongings()), before);
    assert_eq!(folder.path("downloads").read_dir().unwrap().count(), owner.downloads);
    assert!(!shown.contains(PRIVATE), "{shown}");
}

struct Owner<'a> {
    root: Peer,
    page: Peer,
    folder: &'a Folder,
    downloads: usize,
}

impl<'a> Owner<'a> {
    async fn sign_in(browser: &Server, origin: &str, folder: &'a Folder) -> Self {
        let link = browser.link();
        let mut owner =
            Self { root: link.browser().await.unwrap(), page: link.script().await.unwrap(), folder, downloads: 0 };
        let downloads = json!({"behavior": "allow", "downloadPath": folder.path("downloads")});
        owner.root.call("Browser.setDownloadBehavior", downloads).await.unwrap();
        owner
            .root
            .call("Browser.grantPermissions", json!({"origin": origin, "permissions": ["geolocation"]}))
            .await
            .unwrap();
        owner.page.call("Page.enable", json!({})).await.unwrap();
        owner
            .page
            .call("Page.navigate", json!({"url": format!("{origin}/second.html?inbox={PRIVATE}")}))
            .await
            .unwrap();
        owner.page.event("Page.loadEventFired").await.unwrap();
        owner
            .evaluate(&format!(
                "document.cookie = 'session={PRIVATE}'; localStorage.draft = document.title = '{PRIVATE}'"
            ))
            .await;
        owner
    }

    async fn belongings(&mut self) -> Value {
        let state = |name| format!("(await navigator.permissions.query({{ name: '{name}' }})).state");
        let (granted, other) = (state("geolocation"), state("notifications"));
        let page = format!(
            "(async () => [location.href, localStorage.draft, {granted}, {other}, document.title, Object.keys(window).length])()"
        );
        let mut ask = async |method| self.root.call(method, json!({})).await.unwrap();
        let (targets, contexts) = (ask("Target.getTargets").await, ask("Target.getBrowserContexts").await);
        let pages = json::items(&targets["targetInfos"]).iter().filter(|target| target["type"] == "page").count();
        let cookies = ask("Storage.getCookies").await["cookies"].take();
        json!({"cookies": cookies, "pages": pages, "contexts": contexts, "page": self.evaluate(&page).await})
    }

    /// Downloads one more file, and waits until it is in the owner's folder.
    async fn download(&mut self) {
        self.downloads += 1;
        let name = format!("{}.txt", self.downloads);
        self.evaluate(&format!(
            "Object.assign(document.createElement('a'), {{ href: 'data:,1', download: '{name}' }}).click()"
        ))
        .await;
        let deadline = Instant::now() + Duration::from_secs(60);
        // The interval of this poll is also the owner's pace, which leaves the machine to the check.
        loop {
            tokio::time::sleep(Duration::from_millis(400)).await;
            if self.folder.path("downloads").join(&name).exists() {
                return;
            }
            assert!(Instant::now() < deadline, "the owner's download {name} went elsewhere");
        }
    }

    async fn evaluate(&mut self, expression: &str) -> Value {
        let params =
            json!({"expression": expression, "awaitPromise": true, "returnByValue": true, "userGesture": true});
        self.page.call("Runtime.evaluate", params).await.unwrap()["result"]["value"].take()
    }
}
