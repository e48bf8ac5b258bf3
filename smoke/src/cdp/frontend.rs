//! One DevTools window: real mouse and key input in, the text of its DOM out.

use std::cell::OnceCell;
use std::fmt::Display;
use std::time::{Duration, Instant};

use chromiumoxide::Page;
use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams,
    MouseButton,
};
use chromiumoxide::cdp::browser_protocol::page::CaptureScreenshotParams;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::{platform, text};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// For what the browser does by itself, such as starting and loading the frontend.
pub const BROWSER_DEADLINE: Duration = Duration::from_secs(90);

/// A `path` here is one or more CSS selectors joined by ` >> `, each of which may cross shadow roots.
#[derive(Clone)]
pub struct Frontend {
    /// How the URL of the program to debug ends.
    pub program: String,
    page: Page,
    patience: Duration,
}

#[derive(Clone, Copy)]
pub enum Key {
    Enter,
    Escape,
    ControlP,
}

#[derive(Clone, Copy)]
pub enum Modifier {
    None = 0,
    /// Command on macOS, as the frontend expects there.
    Control = if platform::HAS_COMMAND_KEY { 4 } else { 2 },
}

impl Frontend {
    /// `patience` is how long the frontend may take to show any one thing.
    pub async fn new(page: Page, panel: &str, program: String, patience: Duration) -> Outcome<Self> {
        // Not by the URL, where `panel=sources` also has the frontend pause a page.
        let settings = format!("{SETTINGS} localStorage.setItem('panel-selected-tab', '\"{panel}\"');");
        page.evaluate_on_new_document(settings).await.map_err(lost)?;
        Ok(Self { program, page, patience })
    }

    pub async fn open(&self, url: &str) -> Outcome {
        self.page.goto(url).await.map_err(lost)?;
        self.loaded().await
    }

    pub async fn reload(&self) -> Outcome {
        self.page.reload().await.map_err(lost)?;
        self.loaded().await
    }

    /// Waits until an element at `path` reads exactly `wanted`.
    pub async fn shows(&self, place: &str, path: &str, wanted: &str) -> Outcome {
        self.until(format!("{place} should show `{wanted}`"), path, |texts| texts.iter().any(|text| text == wanted))
            .await
    }

    /// Like [`Self::shows`], for a text that is drawn once: the first at `path` that begins with `start` decides, so a
    /// wrong one fails without a wait for the deadline.
    pub async fn draws(&self, place: &str, path: &str, start: &str, rest: &str) -> Outcome {
        let (wanted, drawn) = (format!("{start}{rest}"), OnceCell::new());
        let expectation = format!("{place} should show `{wanted}`");
        let is_drawn = |text: &String| text.len() > start.len() && text.starts_with(start);
        let keep = |text: &String| drawn.set(text.clone()).is_ok();
        self.until(&expectation, path, |texts| texts.iter().find(|text| is_drawn(text)).is_some_and(keep)).await?;
        match drawn.get().filter(|text| **text != wanted) {
            Some(text) => Err(Stop::failed(format!("{expectation}, but there is `{}`", text::clip(text, 600)))),
            None => Ok(()),
        }
    }

    /// Waits until the texts of the visible elements at `path` satisfy `holds`.
    pub async fn until(&self, expectation: impl Display, path: &str, holds: impl Fn(&[String]) -> bool) -> Outcome {
        let end = Instant::now() + self.patience;
        loop {
            let texts = self.texts(path).await?;
            if holds(&texts) {
                return Ok(());
            }
            if let Some(reason) = self.texts(DISCONNECTED).await?.first() {
                return Err(Stop::failed(format!("{expectation}, but the frontend lost its connection: {reason}")));
            }
            if Instant::now() > end {
                let shown = if texts.is_empty() { "nothing".into() } else { format!("`{}`", texts.join("`, `")) };
                return Err(Stop::failed(format!("{expectation}, but there is {}", text::clip(&shown, 600))));
            }
            tokio::time::sleep(POLL).await;
        }
    }

    pub async fn appears(&self, what: &str, path: &str) -> Outcome {
        self.until(format!("{what} should appear"), path, |texts| !texts.is_empty()).await
    }

    pub async fn click(&self, what: &str, path: &str) -> Outcome {
        self.appears(what, path).await?;
        self.click_at(path, None, Modifier::None).await
    }

    /// Clicks the element at `path` that reads `label`.
    pub async fn click_on(&self, place: &str, path: &str, label: &str, modifier: Modifier) -> Outcome {
        self.shows(place, path, label).await?;
        self.click_at(path, Some(label), modifier).await
    }

    pub async fn press(&self, key: Key) -> Outcome {
        let (name, code, modifier) = match key {
            Key::Enter => ("Enter", 13, Modifier::None),
            Key::Escape => ("Escape", 27, Modifier::None),
            Key::ControlP => ("p", 80, Modifier::Control),
        };
        for kind in [DispatchKeyEventType::RawKeyDown, DispatchKeyEventType::KeyUp] {
            let event = DispatchKeyEventParams {
                key: Some(name.into()),
                windows_virtual_key_code: Some(code),
                modifiers: Some(modifier as i64),
                ..DispatchKeyEventParams::new(kind)
            };
            self.page.execute(event).await.map_err(lost)?;
        }
        Ok(())
    }

    /// Types into the field at `path` once that has the focus.
    pub async fn fill(&self, what: &str, path: &str, text: &str) -> Outcome {
        let focused = format!("{path}:focus");
        self.appears(what, &focused).await?;
        self.page.execute(InsertTextParams::new(text)).await.map_err(lost)?;
        self.until(format!("{what} should take `{text}`"), &focused, |texts| texts.concat().contains(text)).await
    }

    /// A PNG image of the window.
    pub async fn screenshot(&self) -> Outcome<Vec<u8>> {
        self.page.screenshot(CaptureScreenshotParams::default()).await.map_err(lost)
    }

    /// The frontend goes on loading its modules long after the page's load event.
    async fn loaded(&self) -> Outcome {
        let unhurried = Self { patience: BROWSER_DEADLINE, ..self.clone() };
        let shown = unhurried.appears("a panel", &format!(".panel, {DISCONNECTED}")).await;
        shown.map_err(|stop| lost(stop.message()))
    }

    async fn click_at(&self, path: &str, label: Option<&str>, modifier: Modifier) -> Outcome {
        let (x, y) = self.steady_centre(path, label).await?;
        for kind in [DispatchMouseEventType::MousePressed, DispatchMouseEventType::MouseReleased] {
            let event = DispatchMouseEventParams {
                button: Some(MouseButton::Left),
                click_count: Some(1),
                modifiers: Some(modifier as i64),
                ..DispatchMouseEventParams::new(kind, x, y)
            };
            self.page.execute(event).await.map_err(lost)?;
        }
        Ok(())
    }

    /// Panes move while they fill, and a click that misses would be taken for the server's fault a step later.
    async fn steady_centre(&self, path: &str, label: Option<&str>) -> Outcome<(f64, f64)> {
        let (end, mut before) = (Instant::now() + self.patience, Vec::new());
        loop {
            let centre: Vec<f64> = self.call("centre", json!([path, label])).await?;
            match centre[..] {
                [x, y] if centre == before => return Ok((x, y)),
                _ if Instant::now() > end => return Err(Stop::failed(format!("`{path}` cannot be clicked"))),
                _ => before = centre,
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn texts(&self, path: &str) -> Outcome<Vec<String>> {
        self.call("texts", json!([path])).await
    }

    async fn call<T: DeserializeOwned>(&self, function: &str, arguments: Value) -> Outcome<T> {
        let expression = format!("{}.{function}(...{arguments})", DOM.trim_end().trim_end_matches(';'));
        self.page.evaluate_expression(expression).await.map_err(lost)?.into_value().map_err(lost)
    }
}

const DOM: &str = include_str!("dom.js");
const DISCONNECTED: &str = ".reason";
const POLL: Duration = Duration::from_millis(100);

/// Previews and completions are asked for on a timer while one types, which would make every recording different.
/// A screencast would leave the panels no room.
const SETTINGS: &str = "
    localStorage.setItem('console-eager-eval', 'false');
    localStorage.setItem('text-editor-autocompletion', 'false');
    localStorage.setItem('console-history-autocomplete', 'false');
    localStorage.setItem('screencast-enabled', 'false');
    localStorage.setItem('disable-self-xss-warning', 'true');
";

/// The browser that shows the frontend is the tool's own, so its failure says nothing about the server.
pub(crate) fn lost(cause: impl Display) -> Stop {
    Stop::Error(format!("the browser that shows the frontend failed: {cause}"))
}
