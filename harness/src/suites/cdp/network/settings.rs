//! Settings that change what a page sends and gets.

use crate::suites::cdp::requests::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "extra_headers_replace_earlier_ones",
            Schema("Network.setExtraHTTPHeaders"),
            "Extra headers go out with a script's requests, and each call replaces those of the one before.",
            async |tab: &mut Tab| {
                const METHOD: &str = "Network.setExtraHTTPHeaders";
                tab.watch_requests().await?;
                for headers in [json!({"x-drink": "tea"}), json!({"x-food": "cake"}), json!({})] {
                    tab.act(METHOD, json!({"headers": headers})).await?;
                    let expected = merged(json!({"x-drink": null, "x-food": null}), headers);
                    expect_effect(METHOD, "the headers that the site got", &tab.echo().await?["headers"], expected)?;
                }
                Ok(())
            },
        ),
        required(
            "user_agent_is_overridden",
            Schema("Network.setUserAgentOverride"),
            "The user agent that Network sets is the one that the site and the page's scripts see.",
            async |tab: &mut Tab| {
                const METHOD: &str = "Network.setUserAgentOverride";
                tab.enable("Network").await?;
                tab.act(METHOD, json!({"userAgent": "Teapot/1.0"})).await?;
                tab.goto("/second.html").await?;
                tab.expect_effect(METHOD, "navigator.userAgent", json!("Teapot/1.0")).await?;
                expect_effect(
                    METHOD,
                    "the headers that the site got",
                    &tab.echo().await?["headers"],
                    json!({"user-agent": "Teapot/1.0"}),
                )
            },
        ),
        blocking("urls_are_blocked", "urls", json!(["*/cases/text*"])),
        blocking(
            "url_patterns_are_blocked",
            "urlPatterns",
            json!([{"urlPattern": "*://*:*/cases/text*", "block": true}]),
        ),
        required(
            "cache_is_disabled",
            Schema("Network.setCacheDisabled"),
            "With the cache disabled, a response that may be cached is fetched again.",
            async |tab: &mut Tab| {
                expect_fetched_again(tab, "Network.setCacheDisabled", json!({"cacheDisabled": true})).await
            },
        ),
        required(
            "cache_is_cleared",
            Schema("Network.clearBrowserCache"),
            "After the cache is cleared, a response that may be cached is fetched again.",
            async |tab: &mut Tab| expect_fetched_again(tab, "Network.clearBrowserCache", json!({})).await,
        ),
        offline("offline_fails_requests", "Network.emulateNetworkConditions", conditions),
        offline("offline_rule_fails_requests", "Network.emulateNetworkConditionsByRule", |offline| {
            let rule = merged(conditions(offline), json!({"urlPattern": ""}));
            json!({"offline": offline, "emulateOfflineServiceWorker": offline, "matchedNetworkConditions": [rule]})
        }),
        required(
            "offline_state_is_overridden",
            Schema("Network.overrideNetworkState"),
            "The page is told that it is offline.",
            async |tab: &mut Tab| {
                tab.watch_requests().await?;
                tab.act("Network.overrideNetworkState", merged(conditions(true), json!({"connectionType": "none"})))
                    .await?;
                tab.await_effect("Network.overrideNetworkState", "navigator.onLine", json!(false)).await
            },
        ),
    ]
}

fn blocking(name: &str, key: &'static str, patterns: Value) -> Case {
    const METHOD: &str = "Network.setBlockedURLs";
    let requirement =
        format!("A request that matches `{key}` fails, until the list is emptied. Other requests do not.");
    required(name, Schema(METHOD), requirement, async move |tab: &mut Tab| {
        tab.watch_requests().await?;
        tab.act(METHOD, json!({key: patterns})).await?;
        expect_request(tab, METHOD, "/cases/text", false).await?;
        expect_request(tab, METHOD, "/cases/gzip", true).await?;
        tab.act(METHOD, json!({key: []})).await?;
        expect_request(tab, METHOD, "/cases/text", true).await
    })
}

fn offline(name: &str, method: &'static str, params: fn(bool) -> Value) -> Case {
    required(
        name,
        Schema(method),
        "Requests fail while the page is offline, and work again afterwards.",
        async move |tab: &mut Tab| {
            tab.watch_requests().await?;
            for is_offline in [true, false] {
                tab.act(method, params(is_offline)).await?;
                expect_request(tab, method, "/cases/text", !is_offline).await?;
            }
            Ok(())
        },
    )
}

fn conditions(offline: bool) -> Value {
    json!({"offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1})
}

async fn expect_request(tab: &mut Tab, method: &str, path: &str, succeeds: bool) -> Outcome {
    let expected = if succeeds { json!({"status": 200}) } else { json!({"failed": true}) };
    expect_effect(method, &format!("the request for {path}"), &tab.fetch(path, json!({})).await?, expected)
}

async fn expect_fetched_again(tab: &mut Tab, method: &str, params: Value) -> Outcome {
    tab.watch_requests().await?;
    let path = format!("/cases/cached?{}", unique_name());
    let first = tab.fetch(&path, json!({})).await?;
    tab.act(method, params).await?;
    let is_new = tab.fetch(&path, json!({})).await?["text"] != first["text"];
    expect_effect(method, "whether the second response is a new one", &json!(is_new), json!(true))
}
