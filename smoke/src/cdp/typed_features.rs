//! What chromiumoxide does in a page that it has opened.

use chromiumoxide::Page;
use chromiumoxide::cdp::browser_protocol::page::PrintToPdfParams;
use chromiumoxide::cdp::js_protocol::runtime::EventConsoleApiCalled;
use chromiumoxide::error::CdpError;
use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;

pub struct Feature {
    pub name: &'static str,
    /// The path of its page.
    pub path: &'static str,
    /// It gives what it saw.
    pub run: fn(&Page) -> LocalBoxFuture<'_, Seen>,
    pub expected: &'static str,
}

type Seen = Result<String, CdpError>;

pub const FEATURES: &[Feature] = &[
    Feature { name: "console", path: "/", run: |page| Box::pin(console(page)), expected: "\"tea\"" },
    Feature { name: "pdf", path: "/", run: |page| Box::pin(pdf(page)), expected: "%PDF" },
    Feature { name: "reload", path: "/", run: |page| Box::pin(reload(page)), expected: "0" },
    Feature { name: "text", path: "/cases/dom.html", run: |page| Box::pin(text(page)), expected: "Grüner Tee" },
    Feature { name: "typing", path: "/form.html", run: |page| Box::pin(typing(page)), expected: "Ada" },
    Feature { name: "user_agent", path: "/", run: |page| Box::pin(user_agent(page)), expected: "Teapot" },
];

async fn console(page: &Page) -> Seen {
    let mut messages = page.event_listener::<EventConsoleApiCalled>().await?;
    asserted(page, "console.log('tea')").await?;
    let message = messages.next().await.ok_or(CdpError::NoResponse)?;
    Ok(message.args.iter().filter_map(|argument| Some(argument.value.as_ref()?.to_string())).collect())
}

async fn pdf(page: &Page) -> Seen {
    Ok(page.pdf(PrintToPdfParams::default()).await?.into_iter().take(4).map(char::from).collect())
}

async fn reload(page: &Page) -> Seen {
    asserted(page, "window.clicks = 5").await?;
    asserted(page.reload().await?, "window.clicks").await
}

async fn text(page: &Page) -> Seen {
    Ok(page.find_element("#title").await?.inner_text().await?.unwrap_or_default())
}

async fn typing(page: &Page) -> Seen {
    page.find_element("#name").await?.click().await?.type_str("Ada").await?;
    asserted(page, "document.getElementById('name').value").await
}

async fn user_agent(page: &Page) -> Seen {
    asserted(page.set_user_agent("Teapot").await?, "navigator.userAgent").await
}

async fn asserted(page: &Page, expression: &str) -> Seen {
    Ok(page.evaluate_expression(format!("/*assert*/ String({expression})")).await?.into_value()?)
}
