//! Cookies. Their names start with `debugspec`, which the fixture site alone echoes.

use crate::suites::cdp::profile::Profile;
use crate::suites::cdp::requests::*;

pub fn cases() -> Vec<Case> {
    vec![
        setting("cookie_is_set", "Network.setCookie", |cookie| cookie),
        setting("cookies_are_set", "Network.setCookies", |cookie| json!({"cookies": [cookie]})),
        setting("cookies_of_context_are_set", "Storage.setCookies", |cookie| json!({"cookies": [cookie]})),
        listing("cookies_of_page_are_listed", "Network.getCookies"),
        listing("all_cookies_are_listed", "Network.getAllCookies"),
        listing("cookies_of_context_are_listed", "Storage.getCookies"),
        clearing("cookies_are_cleared", "Network.clearBrowserCookies"),
        clearing("cookies_of_context_are_cleared", "Storage.clearCookies"),
        required("cookie_is_deleted", Schema("Network.deleteCookies"),
            "A cookie is deleted by its name and a URL, or by its name, domain and path. Others stay.",
            async |tab: &mut Profile| {
                let host = url::Url::parse(&tab.url("/")).ok().and_then(|url| Some(url.host_str()?.to_owned()));
                for place in [json!({"url": tab.url("/")}), json!({"domain": host, "path": "/"})] {
                    receive_cookies(tab).await?;
                    tab.act("Network.deleteCookies", merged(json!({"name": "debugspec_open"}), place)).await?;
                    expect_sent(tab, "Network.deleteCookies", json!("debugspec_hidden=2")).await?;
                }
                Ok(())
            },
        ),
        required("cookie_keeps_its_attributes", Client("Playwright saves a context's cookies and sets them again as its storage state"),
            "A cookie is listed with the path, expiry, httpOnly and sameSite that it was set with, and they have their effect.",
            async |tab: &mut Profile| {
                const METHOD: &str = "Storage.setCookies";
                tab.goto("/second.html").await?;
                let (host, expires) = (tab.value_of("location.hostname").await?, tab.value_of("Math.floor(Date.now() / 1000) + 600").await?);
                let cookie = json!({
                    "name": "debugspec_kept", "value": "1", "domain": host, "path": "/cases", "expires": expires,
                    "httpOnly": true, "secure": false, "sameSite": "Strict",
                });
                send(tab, METHOD, json!({"cookies": [cookie]})).await?;
                expect_sent(tab, METHOD, json!("debugspec_kept=1")).await?;
                tab.expect_effect(METHOD, "document.cookie.includes('debugspec_kept')", json!(false)).await?;
                let listed = own_cookies(send(tab, "Storage.getCookies", json!({})).await?);
                let kept = find("the list", &listed, json!({"name": "debugspec_kept"})).blaming("Storage.getCookies")?;
                expect("the cookie", kept, merged(cookie, json!({"session": false})))
            },
        ).about("Storage.setCookies"),
        required("cookies_are_listed_by_url", Schema("Network.getCookies"),
            "With URLs, the list has the cookies that would be sent to them, and no others.",
            async |tab: &mut Profile| {
                tab.goto("/second.html").await?;
                tab.remote("document.cookie = 'debugspec_deep=1; Path=/cases'").await?;
                for (path, expected) in [("/cases/echo", json!([{"name": "debugspec_deep"}])), ("/index.html", json!([]))] {
                    let urls = json!({"urls": [tab.url(path)]});
                    expect(format!("the cookies of {path}"), &own_cookies(tab.call("Network.getCookies", urls).await?), expected)?;
                }
                Ok(())
            },
        ),
    ]
}

fn setting(name: &str, method: &'static str, params: fn(Value) -> Value) -> Case {
    let requirement =
        "A cookie that is set for a URL is sent there and seen by scripts, and a second of its name replaces it.";
    required(name, Schema(method), requirement, async move |tab: &mut Profile| {
        tab.goto("/second.html").await?;
        for value in ["old", "new"] {
            let cookie = json!({"name": "debugspec_set", "value": value, "url": tab.url("/")});
            send(tab, method, params(cookie)).await?;
        }
        expect_sent(tab, method, json!("debugspec_set=new")).await?;
        tab.expect_effect(method, "document.cookie.includes('debugspec_set=new')", json!(true)).await
    })
}

fn listing(name: &str, method: &'static str) -> Case {
    let requirement = "The cookies that the site and a script have set are listed, those hidden from scripts too.";
    let case = required(name, Schema(method), requirement, async move |tab: &mut Profile| {
        receive_cookies(tab).await?;
        let host = tab.value_of("document.cookie = 'debugspec_script=3; Path=/'; location.hostname").await?;
        // A request makes sure that the script's cookie has reached the store.
        tab.echo().await?;
        let listed = own_cookies(send(tab, method, json!({})).await?);
        for (name, value, is_hidden) in
            [("debugspec_open", "1", false), ("debugspec_hidden", "2", true), ("debugspec_script", "3", false)]
        {
            let expected = json!({"value": value, "domain": host, "path": "/", "httpOnly": is_hidden, "session": true});
            expect(name, find("the list", &listed, json!({"name": name}))?, expected)?;
        }
        Ok(())
    });
    case.owning(method)
}

fn clearing(name: &str, method: &'static str) -> Case {
    required(name, Schema(method), "No cookie is sent after they are cleared.", async move |tab: &mut Profile| {
        receive_cookies(tab).await?;
        send(tab, method, json!({})).await?;
        expect_sent(tab, method, Value::Null).await
    })
}

/// Clients send the commands of Storage to the browser, and those of Network to a page.
async fn send(tab: &mut Profile, method: &str, params: Value) -> Outcome<Value> {
    if method.starts_with("Storage.") {
        tab.call_for_context(method, params).await
    } else {
        tab.call(method, params).await
    }
}

async fn receive_cookies(tab: &mut Tab) -> Outcome {
    tab.goto("/second.html").await?;
    tab.fetch("/cases/set-cookie", json!({})).await?;
    match tab.echo().await?["headers"]["cookie"].is_null() {
        true => Err(Stop::unsupported("the server keeps no cookies")),
        false => Ok(()),
    }
}

async fn expect_sent(tab: &mut Tab, method: &str, expected: Value) -> Outcome {
    expect_effect(method, "the cookies that the site got", &tab.echo().await?["headers"]["cookie"], expected)
}

fn own_cookies(result: Value) -> Value {
    let is_own = |cookie: &&Value| cookie["name"].as_str().is_some_and(|name| name.starts_with("debugspec"));
    items(&result["cookies"]).iter().filter(is_own).cloned().collect()
}
