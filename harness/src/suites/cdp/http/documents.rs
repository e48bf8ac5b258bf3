//! The version and the list of targets.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::discovery::{Discovery, SOCKET, strings};
use super::sources::{ENDPOINTS, LISTS};
use crate::case::outcome::{Stop, ensure, expect};
use crate::case::{Case, Source, advisory, required};
use crate::manifest::Kind;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "version",
            ENDPOINTS,
            "/json/version names the product and the version of the protocol.",
            async |site: &mut Discovery| {
                strings("/json/version", &site.document("/json/version", &[]).await?, &["Browser", "Protocol-Version"])
            },
        ),
        advisory(
            "version_has_every_field",
            Source::Client("chromiumoxide, which cannot connect by an http:// URL if one is missing"),
            "A server with pages gives User-Agent, V8-Version and WebKit-Version in /json/version.",
            async |site: &mut Discovery| {
                if !site.surface.offers(Kind::Page) {
                    return Err(Stop::lacks_kind(Kind::Page));
                }
                let version = site.document("/json/version", &[]).await?;
                strings("/json/version", &version, &["User-Agent", "V8-Version", "WebKit-Version"])
            },
        )
        .breaks("chromiumoxide::*"),
        required(
            "version_names_browser_socket",
            Source::Client("Puppeteer and Playwright, which connect to that URL"),
            "A server with pages gives its browser endpoint in /json/version.",
            async |site: &mut Discovery| {
                if !site.surface.offers(Kind::Page) {
                    return Err(Stop::lacks_kind(Kind::Page));
                }
                strings("/json/version", &site.document("/json/version", &[]).await?, &[SOCKET])
            },
        ),
        required(
            "version_with_slash",
            Source::Client("Playwright, which asks for /json/version/"),
            "A server with a browser endpoint gives it at /json/version/ too.",
            async |site: &mut Discovery| {
                site.surface.browser.as_ref().ok_or(Stop::lacks_kind(Kind::Browser))?;
                strings("/json/version/", &site.document("/json/version/", &[]).await?, &[SOCKET])
            },
        ),
        required(
            "list",
            LISTS,
            "/json/list gives each target's id, type, title and URL.",
            async |site: &mut Discovery| {
                let targets = site.list("/json/list").await?;
                targets
                    .iter()
                    .try_for_each(|target| strings("a target in /json/list", target, &["id", "type", "title", "url"]))
            },
        ),
        required(
            "list_at_json",
            Source::Client("older releases of chrome://inspect, which ask for /json"),
            "/json is the list of targets too.",
            async |site: &mut Discovery| site.list("/json").await.map(drop),
        ),
        advisory(
            "list_with_slash_or_query",
            ENDPOINTS,
            "A slash or a query after /json/list changes nothing.",
            async |site: &mut Discovery| {
                site.list("/json/list/").await?;
                site.list("/json/list?t=1").await.map(drop)
            },
        ),
        required(
            "target_ids",
            LISTS,
            "Each listed target has an id of its own, and keeps it.",
            async |site: &mut Discovery| {
                let (first, second) = (site.list("/json/list").await?, site.list("/json/list").await?);
                let ids: HashSet<_> = first.iter().map(|target| &target["id"]).collect();
                ensure(ids.len() == first.len(), "two targets have the same id")?;
                // Targets come and go, so the same socket is what shows that a target is the same.
                let twin =
                    |old: &Value| second.iter().find(|new| old[SOCKET].is_string() && new[SOCKET] == old[SOCKET]);
                first.iter().try_for_each(|old| {
                    twin(old).map_or(Ok(()), |new| expect("the target, listed again", new, json!({"id": old["id"]})))
                })
            },
        ),
        advisory(
            "content_type",
            ENDPOINTS,
            "The documents are served as application/json.",
            async |site: &mut Discovery| {
                let response = site.request("GET", "/json/version", &[]).await?;
                let kind =
                    response.headers().get("content-type").and_then(|kind| kind.to_str().ok()).unwrap_or_default();
                ensure(kind.to_lowercase().starts_with("application/json"), format!("the Content-Type is {kind:?}"))
            },
        ),
        advisory(
            "unknown_path",
            ENDPOINTS,
            "A path that the server does not know gets an error status.",
            async |site: &mut Discovery| site.refuses("/json/noSuchDocument", &[]).await,
        ),
    ]
}
