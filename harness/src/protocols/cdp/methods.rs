//! What is known of each CDP method beyond its schema: how far it reaches, and what it sets off.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::Protocol;

/// How much of a server a command can read or change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Nothing but its own connection, on whichever session it is sent.
    Connection,
    /// The target of its session, for as long as the session lasts. A program that is being debugged can bear it.
    Session,
    /// The target of its session, in a way that someone who uses that target would notice.
    Target,
    /// The cookies, storage, caches or settings of the browser context that its page is in.
    Profile,
    /// The browser context in its `browserContextId`, or else the default one.
    NamedContext,
    /// The target in its `targetId`.
    NamedTarget,
    /// The window in its `windowId`.
    NamedWindow,
    /// The whole browser, or it is not known.
    Browser,
    /// It ends, crashes or hangs a server, reaches outside it, or hides other commands. It is never sent.
    Forbidden,
}

/// What a command sets off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It changes a setting or reads something, as clients do to set a session up.
    Setting,
    /// It reads what a page or a program holds.
    Inspects,
    /// It makes a target, a session or a world.
    Creates,
    Navigates,
    RunsScript,
    Input,
    /// It stops the program at its next statement.
    Pauses,
    /// It lets a target go on that stands at a pause, a dialog or an intercepted request.
    Releases,
    EndsSession,
    /// It keeps the server busy or stops its script, so that later commands may go unanswered.
    Stalls,
}

/// A method of a domain that has no row, or one that is not in the pinned protocol, may reach anything.
pub fn scope(method: &str) -> Scope {
    let of_domain = row(domain(method)).filter(|_| Protocol::Cdp.model().commands.contains_key(method));
    match (row(method).filter(|_| method.contains('.')), of_domain) {
        (Some((reach, _)), _) => reach,
        // It undoes only what its own session has enabled.
        (None, Some(_)) if method.ends_with(".disable") => Scope::Connection,
        (None, Some((reach, _))) => reach,
        (None, None) => Scope::Browser,
    }
}

pub fn effect(method: &str) -> Effect {
    row(method).or_else(|| row(domain(method))).map_or(Effect::Setting, |row| row.1)
}

pub fn domain(method: &str) -> &str {
    method.split_once('.').map_or(method, |(domain, _)| domain)
}

pub fn is_forbidden(method: &str) -> bool {
    row(method).is_some_and(|row| row.0 == Scope::Forbidden)
}

pub fn navigates(method: &str) -> bool {
    effect(method) == Effect::Navigates
}

pub fn runs_script(method: &str) -> bool {
    effect(method) == Effect::RunsScript
}

pub fn is_input(method: &str) -> bool {
    effect(method) == Effect::Input
}

pub fn releases(method: &str) -> bool {
    effect(method) == Effect::Releases
}

pub fn ends_session(method: &str) -> bool {
    effect(method) == Effect::EndsSession
}

/// Whether its reply may wait for the client in turn, as that of a script which hits a breakpoint does.
pub fn blocks(method: &str) -> bool {
    matches!(effect(method), Effect::Navigates | Effect::RunsScript | Effect::Input)
}

/// Whether it brings documents, contexts or targets into being.
pub fn has_effects(method: &str) -> bool {
    blocks(method) || matches!(effect(method), Effect::Creates | Effect::Releases)
}

/// Whether it does more than set a session up.
pub fn is_work(method: &str) -> bool {
    blocks(method) || effect(method) == Effect::Inspects
}

/// Whether its result is a part of what a page holds or shows.
pub fn reads_page(method: &str) -> bool {
    let gives_something = || Protocol::Cdp.model().commands.get(method).is_some_and(|it| !it.returns.is_empty());
    let is_of_the_tree = matches!(domain(method), "Accessibility" | "DOM" | "DOMSnapshot") && gives_something();
    is_of_the_tree || matches!(method, "Network.getResponseBody" | "Page.captureScreenshot" | "Page.printToPDF")
}

/// Whether the server fetches what its parameter `url` names.
pub fn loads_url(method: &str) -> bool {
    matches!(method, "Page.navigate" | "Target.createTarget" | "Network.loadNetworkResource" | "Fetch.continueRequest")
}

/// Whether a script reads what the method sets, as far as its words tell.
pub fn is_read_by(method: &str, script: &str) -> bool {
    let action = method.rsplit('.').next().unwrap_or_default();
    SHOWN_BY.iter().any(|(setter, words)| *setter == action && words.iter().any(|word| script.contains(word)))
}

/// By the part after the dot, since several domains have some of these.
const SHOWN_BY: &[(&str, &[&str])] = &[
    ("emulateNetworkConditions", &["onLine"]),
    ("grantPermissions", &["permissions", "Notification"]),
    ("overrideNetworkState", &["onLine"]),
    ("setCookie", &["cookie"]),
    ("setCookies", &["cookie"]),
    ("setDeviceMetricsOverride", &["innerWidth", "innerHeight", "devicePixelRatio", "screen."]),
    ("setEmulatedMedia", &["matchMedia"]),
    ("setFocusEmulationEnabled", &["hasFocus"]),
    ("setGeolocationOverride", &["geolocation"]),
    ("setHardwareConcurrencyOverride", &["hardwareConcurrency"]),
    ("setLocaleOverride", &["toLocale", "Intl."]),
    ("setTimezoneOverride", &["Date"]),
    ("setTouchEmulationEnabled", &["maxTouchPoints", "ontouchstart"]),
    ("setUserAgentOverride", &["userAgent", "navigator.language", "navigator.platform"]),
];

fn row(name: &str) -> Option<(Scope, Effect)> {
    static ROWS: LazyLock<HashMap<&str, (Scope, Effect)>> = LazyLock::new(|| {
        let rows = TABLE.iter().flat_map(|(reach, effect, names)| names.iter().map(|name| (*name, (*reach, *effect))));
        rows.collect()
    });
    ROWS.get(name).copied()
}

/// A name with no dot is a domain, and stands for those of its methods that have no row of their own.
#[rustfmt::skip]
const TABLE: &[(Scope, Effect, &[&str])] = {
    use {Effect::*, Scope::*};
    &[
        (Connection, Setting, &[
            "IO", "Schema", "Browser.getVersion", "SystemInfo.getInfo", "SystemInfo.getFeatureState",
            "Target.attachToBrowserTarget", "Target.createBrowserContext", "Target.getBrowserContexts",
            "Target.getTargets", "Target.setAutoAttach", "Target.setDiscoverTargets",
        ]),
        (Connection, EndsSession, &["Target.detachFromTarget"]),

        (Session, Setting, &[
            "Console", "Debugger", "EventBreakpoints", "HeapProfiler", "Inspector", "Log", "Performance", "Profiler",
            "Runtime", "Accessibility", "Ads", "Audits", "CrashReportContext", "DOMSnapshot", "Media",
            "PerformanceTimeline", "Preload", "WebAudio",
            "Animation.enable", "CSS.enable", "DOM.enable", "DOM.describeNode", "DOM.resolveNode", "Memory.getDOMCounters",
            "Network.enable", "Network.getRequestPostData", "Network.getResponseBody", "Network.setAttachDebugStack",
            "Network.streamResourceContent", "Page.enable", "Page.getFrameTree", "Page.getLayoutMetrics",
            "Page.getResourceTree", "Page.setLifecycleEventsEnabled", "WebMCP.enable",
            // Node's own.
            "NodeRuntime.enable", "NodeRuntime.disable", "NodeWorker.enable", "NodeWorker.disable",
        ]),
        (Session, Inspects, &["Debugger.enable", "DOM.getDocument"]),
        (Session, RunsScript, &["Debugger.evaluateOnCallFrame", "Runtime.callFunctionOn", "Runtime.evaluate", "Runtime.runScript"]),
        (Session, Pauses, &["Debugger.pause"]),
        (Session, Releases, &[
            "Debugger.continueToLocation", "Debugger.resume", "Debugger.stepInto", "Debugger.stepOut", "Debugger.stepOver",
        ]),
        (Session, Stalls, &["HeapProfiler.takeHeapSnapshot"]),

        (Target, Setting, &[
            "Animation", "Autofill", "CSS", "DOM", "DOMDebugger", "DeviceOrientation", "Emulation", "Fetch", "FindInPage",
            "HeadlessExperimental", "LayerTree", "Overlay", "Page", "Security", "WebAuthn", "WebMCP",
            "Console.clearMessages", "Debugger.setScriptSource", "Log.clear", "Runtime.discardConsoleEntries",
            "Network.canClearBrowserCache", "Network.canClearBrowserCookies", "Network.canEmulateNetworkConditions",
            "Network.configureDurableMessages", "Network.emulateNetworkConditions", "Network.emulateNetworkConditionsByRule",
            "Network.getSecurityIsolationStatus", "Network.overrideNetworkState", "Network.searchInResponseBody",
            "Network.setBlockedURLs", "Network.setBypassServiceWorker", "Network.setCacheDisabled",
            "Network.setExtraHTTPHeaders", "Network.setUserAgentOverride", "Storage.getStorageKey",
            "Storage.getStorageKeyForFrame",
            // These have left the protocol, and older clients still send them.
            "Network.clearAcceptedEncodingsOverride", "Network.setAcceptedEncodings", "Network.setRequestInterception",
            "Network.continueInterceptedRequest",
        ]),
        (Target, Inspects, &["Page.captureScreenshot", "Page.printToPDF"]),
        (Target, Creates, &["Page.createIsolatedWorld"]),
        (Target, Navigates, &["Page.navigate", "Page.navigateToHistoryEntry", "Page.reload", "Page.setDocumentContent"]),
        (Target, Input, &["Input"]),
        (Target, Releases, &[
            "Fetch.continueRequest", "Fetch.continueResponse", "Fetch.continueWithAuth", "Fetch.failRequest",
            "Fetch.fulfillRequest", "Page.handleJavaScriptDialog",
        ]),
        (Target, EndsSession, &["Page.close"]),
        (Target, Stalls, &["Runtime.terminateExecution"]),

        (Profile, Setting, &[
            "BackgroundService", "CacheStorage", "DOMStorage", "FedCm", "FileSystem", "IndexedDB", "Network",
            "ServiceWorker", "Storage", "Page.deleteCookie", "Page.getSpellCheckCustomDictionary", "Page.setDownloadBehavior",
            "Page.setRPHRegistrationMode", "Page.setSPCTransactionMode",
        ]),

        (NamedContext, Setting, &[
            "Browser.cancelDownload", "Browser.grantPermissions", "Browser.resetPermissions", "Browser.setDownloadBehavior",
            "Browser.setPermission", "Storage.clearCookies", "Storage.getCookies", "Storage.setCookies",
        ]),
        (NamedContext, Creates, &["Target.createTarget"]),
        (NamedContext, EndsSession, &["Target.disposeBrowserContext"]),

        (NamedTarget, Setting, &[
            "Browser.getWindowForTarget", "Target.activateTarget", "Target.autoAttachRelated", "Target.getTargetInfo",
        ]),
        (NamedTarget, Creates, &["Target.attachToTarget"]),
        (NamedTarget, EndsSession, &["Target.closeTarget"]),

        (NamedWindow, Setting, &["Browser.getWindowBounds", "Browser.setContentsSize", "Browser.setWindowBounds"]),

        (Browser, Setting, &[
            "Emulation.addScreen", "Emulation.removeScreen", "Emulation.setPrimaryScreen", "Emulation.updateScreen",
            "Page.startScreenRecording",
        ]),
        (Browser, Stalls, &["Memory", "Tracing.start"]),

        (Forbidden, Setting, &[
            "Browser.close", "Browser.crash", "Browser.crashGpuProcess", "Browser.executeBrowserCommand",
            "Extensions.loadUnpacked", "PWA.install", "Page.crash", "Page.waitForDebugger", "Target.exposeDevToolsProtocol",
            "Target.sendMessageToTarget", "Target.setRemoteLocations", "Tethering.bind",
        ]),
    ]
};

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_name_has_two_rows() {
        let mut seen = HashSet::new();
        let twice: Vec<_> = TABLE.iter().flat_map(|row| row.2).filter(|name| !seen.insert(**name)).collect();
        assert!(twice.is_empty(), "{twice:?}");
    }

    #[test]
    fn what_is_not_known_may_reach_anything() {
        for method in ["Page.wipeEverything", "Vendor.enable", "Vendor.disable", "Extensions.uninstall", "Page", ""] {
            assert_eq!(scope(method), Scope::Browser, "{method}");
        }
    }

    /// So that a new method which can name somebody's context, target or window does not slip in under its domain.
    #[test]
    fn a_method_that_names_its_subject_is_judged_by_that() {
        for (method, command) in &Protocol::Cdp.model().commands {
            let names = |key| command.parameters.iter().any(|parameter| parameter.name == key);
            if ["browserContextId", "targetId", "windowId"].into_iter().any(names)
                && method != "Target.detachFromTarget"
            {
                let is_local =
                    matches!(scope(method), Scope::Connection | Scope::Session | Scope::Target | Scope::Profile);
                assert!(!is_local, "{method}");
            }
        }
    }
}
