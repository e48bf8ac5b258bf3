//! `cdp::emulation`: each override that clients set has its effect, lasts, and can be taken back.

use super::profile::Profile;
use super::requests::*;

const METRICS: &str = "Emulation.setDeviceMetricsOverride";
const MEDIA: &str = "Emulation.setEmulatedMedia";

/// A setting, and how a page can tell.
struct Override {
    name: &'static str,
    requirement: &'static str,
    method: &'static str,
    params: Value,
    expression: &'static str,
    expected: Value,
    /// The command that takes it back.
    undo: Option<(&'static str, Value)>,
}

pub fn cases() -> Vec<Case> {
    let others = [
        required(
            "language_and_platform",
            Schema("Emulation.setUserAgentOverride"),
            "The language and the platform that come with a user agent reach the page, and the language reaches the site.",
            async |tab: &mut Tab| {
                const METHOD: &str = "Emulation.setUserAgentOverride";
                tab.act(METHOD, json!({"userAgent": "Teapot/1.0", "acceptLanguage": "fi-FI", "platform": "Kettle"}))
                    .await?;
                tab.goto("/second.html").await?;
                tab.expect_effect(METHOD, "[navigator.language, navigator.platform]", json!(["fi-FI", "Kettle"]))
                    .await?;
                expect_text(
                    "the Accept-Language that the site got",
                    &tab.echo().await?["headers"]["accept-language"],
                    "fi-FI",
                )
            },
        ),
        required(
            "browser_user_agent",
            Client("the device presets of Puppeteer and Playwright have the user agents of real browsers"),
            "A user agent that names another browser is taken like any other.",
            async |tab: &mut Tab| {
                const AGENT: &str =
                    "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 Chrome/120.0.0.0 Mobile Safari/537.36";
                tab.act("Emulation.setUserAgentOverride", json!({"userAgent": AGENT})).await?;
                tab.goto("/second.html").await?;
                tab.expect_effect("Emulation.setUserAgentOverride", "navigator.userAgent", json!(AGENT)).await
            },
        )
        .about("Emulation.setUserAgentOverride"),
        advisory(
            "user_agent_metadata",
            Schema("Emulation.setUserAgentOverride"),
            "The metadata that comes with a user agent is what `navigator.userAgentData` gives.",
            async |tab: &mut Tab| {
                const METHOD: &str = "Emulation.setUserAgentOverride";
                let metadata = json!({"platform": "Kettle", "platformVersion": "1", "architecture": "", "model": "", "mobile": true});
                tab.act(METHOD, json!({"userAgent": "Teapot/1.0", "userAgentMetadata": metadata})).await?;
                tab.goto("/second.html").await?;
                tab.need_global("NavigatorUAData").await?;
                tab.expect_effect(METHOD, "navigator.userAgentData.platform", json!("Kettle")).await
            },
        ),
        required(
            "scripts_are_disabled",
            Schema("Emulation.setScriptExecutionDisabled"),
            "With scripts disabled, those of a page do not run, and the client's still do.",
            async |tab: &mut Tab| {
                tab.act("Emulation.setScriptExecutionDisabled", json!({"value": true})).await?;
                tab.goto("/index.html").await?;
                tab.expect_effect("Emulation.setScriptExecutionDisabled", "typeof clicks", json!("undefined")).await
            },
        ),
        required(
            "geolocation",
            Schema("Emulation.setGeolocationOverride"),
            "A page that may ask for its position gets the one that was set.",
            async |tab: &mut Profile| {
                const METHOD: &str = "Emulation.setGeolocationOverride";
                tab.goto("/second.html").await?;
                tab.need_secure_context().await?;
                tab.need_global("navigator.geolocation").await?;
                tab.act(METHOD, json!({"latitude": 60, "longitude": 25, "accuracy": 1})).await?;
                tab.call_for_context("Browser.grantPermissions", json!({"permissions": ["geolocation"]})).await?;
                let ask = "new Promise(done => navigator.geolocation.getCurrentPosition(\
                           it => done([it.coords.latitude, it.coords.longitude]), it => done(it.message), {timeout: 1000}))";
                tab.await_effect(METHOD, ask, json!([60, 25])).await
            },
        ),
        required(
            "focus_is_emulated",
            Schema("Emulation.setFocusEmulationEnabled"),
            "A page whose focus is emulated keeps it when another page opens in front.",
            async |tab: &mut Tab| {
                const METHOD: &str = "Emulation.setFocusEmulationEnabled";
                tab.act(METHOD, json!({"enabled": true})).await?;
                tab.goto("/second.html").await?;
                tab.cover().await?;
                tab.await_effect(METHOD, "[document.hasFocus(), document.visibilityState]", json!([true, "visible"]))
                    .await
            },
        ),
    ];
    suite("cdp::emulation", overrides().into_iter().map(case_of).chain(others))
}

fn overrides() -> Vec<Override> {
    let screen = json!({"width": 400, "height": 700, "deviceScaleFactor": 0, "mobile": false});
    let device = json!({"deviceScaleFactor": 3, "screenWidth": 410, "screenHeight": 720, "screenOrientation": {"type": "portraitPrimary", "angle": 0}});
    let feature = |name, value| json!({"media": "", "features": [{"name": name, "value": value}]});
    vec![
        Override {
            name: "viewport",
            requirement: "The size of the viewport",
            method: METRICS,
            params: screen.clone(),
            expression: "[innerWidth, innerHeight, matchMedia('(max-width: 450px)').matches]",
            expected: json!([400, 700, true]),
            undo: Some(("Emulation.clearDeviceMetricsOverride", json!({}))),
        },
        Override {
            name: "device",
            requirement: "The scale factor and the size of the screen",
            method: METRICS,
            params: merged(screen, device),
            expression: "[devicePixelRatio, screen.width, screen.height]",
            expected: json!([3, 410, 720]),
            undo: None,
        },
        Override {
            name: "colour_scheme",
            requirement: "A dark colour scheme",
            method: MEDIA,
            params: feature("prefers-color-scheme", "dark"),
            expression: "matchMedia('(prefers-color-scheme: dark)').matches",
            expected: json!(true),
            undo: Some((MEDIA, feature("prefers-color-scheme", "light"))),
        },
        Override {
            name: "reduced_motion",
            requirement: "Reduced motion",
            method: MEDIA,
            params: feature("prefers-reduced-motion", "reduce"),
            expression: "matchMedia('(prefers-reduced-motion: reduce)').matches",
            expected: json!(true),
            undo: None,
        },
        Override {
            name: "print_media",
            requirement: "The media type print",
            method: MEDIA,
            params: json!({"media": "print"}),
            expression: "matchMedia('print').matches",
            expected: json!(true),
            undo: Some((MEDIA, json!({"media": ""}))),
        },
        Override {
            name: "touch",
            requirement: "A touch screen",
            method: "Emulation.setTouchEmulationEnabled",
            params: json!({"enabled": true, "maxTouchPoints": 3}),
            expression: "navigator.maxTouchPoints",
            expected: json!(3),
            undo: Some(("Emulation.setTouchEmulationEnabled", json!({"enabled": false}))),
        },
        Override {
            name: "timezone",
            requirement: "A time zone",
            method: "Emulation.setTimezoneOverride",
            params: json!({"timezoneId": "Pacific/Marquesas"}),
            expression: "new Date(1e12).getTimezoneOffset()",
            expected: json!(570),
            undo: Some(("Emulation.setTimezoneOverride", json!({"timezoneId": ""}))),
        },
        Override {
            name: "locale",
            requirement: "A locale",
            method: "Emulation.setLocaleOverride",
            params: json!({"locale": "de-CH"}),
            expression: "Intl.NumberFormat().resolvedOptions().locale",
            expected: json!("de-CH"),
            undo: Some(("Emulation.setLocaleOverride", json!({}))),
        },
    ]
}

fn case_of(Override { name, requirement, method, params, expression, expected, undo }: Override) -> Case {
    let end = if undo.is_some() { ", until it is taken back" } else { "" };
    let requirement = format!("{requirement} holds in the present document and in the next{end}.");
    required(name, Schema(method), requirement, async move |tab: &mut Tab| {
        tab.goto("/second.html").await?;
        tab.act(method, params.clone()).await?;
        tab.await_effect(method, expression, expected.clone()).await?;
        tab.goto("/index.html").await?;
        tab.await_effect(method, expression, expected.clone()).await.map_err(|stop| stop.at("in the next document"))?;
        let Some((undo, params)) = &undo else { return Ok(()) };
        tab.act(undo, params.clone()).await?;
        tab.await_effect(undo, &format!("JSON.stringify({expression}) === '{expected}'"), json!(false)).await
    })
}
