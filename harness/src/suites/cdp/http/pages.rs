//! Listing, opening and closing pages over HTTP.

use serde_json::json;

use super::discovery::{Discovery, SOCKET, new_listed_page, socket_path, strings};
use super::sources::{ENDPOINTS, LISTS};
use crate::case::outcome::{Stop, ensure, expect};
use crate::case::{Case, Source, advisory, required};
use crate::manifest::Kind;
use crate::protocols::cdp::{Browser, Page};
use crate::wire::channel::SETTLE;

const MANAGES: Source = Source::Client("chrome-remote-interface, which opens, attaches to and closes pages this way");

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "list_has_new_page",
            LISTS,
            "A new page is listed under its target id, with a socket that leads to it.",
            async |browser: &mut Browser| {
                let (target, path) = new_listed_page(browser).await?;
                let info =
                    browser.link.connect(&path, Kind::Page).await?.call("Target.getTargetInfo", json!({})).await?;
                expect("the target behind the socket", &info, json!({"targetInfo": {"targetId": target}}))
            },
        ),
        required(
            "page_socket_ends_with_page",
            Source::Client("the DevTools frontend and chrome-remote-interface, which would wait for ever"),
            "When a page is closed, so is its own socket.",
            async |browser: &mut Browser| {
                let (target, path) =
                    new_listed_page(browser).await.map_err(|stop| Stop::unsupported(stop.message()))?;
                let mut page = browser.link.connect(&path, Kind::Page).await?;
                page.fence().await?;
                browser.call("Target.closeTarget", json!({"targetId": target})).await?;
                page.ending().await.map(drop)
            },
        ),
        required(
            "non_ascii_title",
            Source::Other("RFC 9110, section 8.6: Content-Length counts bytes"),
            "The list is whole, and valid JSON, whatever a page's title is.",
            async |page: &mut Page| {
                let site = Discovery::of(&page.link)?;
                if page.session.is_none() && !site.launched {
                    return Err(Stop::unsupported("the server's only page is not ours to change"));
                }
                page.find_context().await?;
                page.call("Runtime.evaluate", json!({"expression": r#"document.title = 'debugspec "é€😀\\'"#})).await?;
                // No event says when the list has the title, and some servers never list one.
                for _ in 0..40 {
                    if site
                        .list("/json/list")
                        .await?
                        .iter()
                        .any(|target| target["title"].as_str().is_some_and(|title| title.contains('😀')))
                    {
                        break;
                    }
                    tokio::time::sleep(SETTLE).await;
                }
                Ok(())
            },
        ),
        required(
            "new_activate_close",
            MANAGES,
            "PUT /json/new opens a page, /json/activate finds it and /json/close closes it.",
            async |browser: &mut Browser| {
                let site = Discovery::of(&browser.link)?;
                let target =
                    site.open_page("PUT").await?.ok_or(Stop::unsupported("the server does not offer /json/new"))?;
                strings("the answer to /json/new", &target, &["id", SOCKET])?;
                let id = target["id"].as_str().unwrap_or_default();
                let mut page = site.connect(&socket_path(&target)?, Kind::Page).await?;
                page.fence().await?;
                site.get(&format!("/json/activate/{id}"), &[]).await?;
                site.get(&format!("/json/close/{id}"), &[]).await?;
                page.ending().await.map(drop)
            },
        ),
        advisory(
            "new_refuses_get",
            ENDPOINTS,
            "GET /json/new, which any web page can send, opens nothing.",
            async |browser: &mut Browser| {
                ensure(Discovery::of(&browser.link)?.open_page("GET").await?.is_none(), "a page was opened")
            },
        ),
        advisory(
            "close_unknown_target",
            ENDPOINTS,
            "/json/close of a target that does not exist gets an error status.",
            async |site: &mut Discovery| site.refuses("/json/close/no-such-target", &[]).await,
        ),
    ]
}
