//! The DevTools frontend as a client: a browser of our own, which serves its own copy on its debugging port.

use std::time::Duration;

use chromiumoxide::Browser;
use chromiumoxide::cdp::browser_protocol::target::{CreateBrowserContextParams, CreateTargetParams};
use chromiumoxide::handler::HandlerConfig;
use chromiumoxide::handler::viewport::Viewport;
use debugspec_handshakes::Software;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::{Error, Result};
use debugspec_recorder::capture::{Capture, Remark};
use debugspec_recorder::driver::Driver;
use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use tokio::task::JoinSet;

use super::chrome;
use super::frontend::{BROWSER_DEADLINE, Frontend, lost};
use super::walk::{self, WALK};
use crate::built_in::Step;

/// The report shows this step even if it passes: the frontend is paused, with its panes full.
const PICTURED_STEP: &str = "console_on_frame";

pub fn steps(scenario: &str) -> Option<Vec<Step>> {
    let listed = |step: &walk::Step| Step { name: step.name.into(), requirement: Some(step.requirement) };
    match scenario {
        "walk" => Some(WALK.iter().map(listed).collect()),
        "startup" => Some(["connect", "console"].map(Step::named).into()),
        _ => Some(walk::excerpt(scenario)?.into_iter().map(listed).collect()),
    }
}

pub struct Devtools {
    /// Which browser it is, and how that was found.
    browser_origin: String,
    browser: Browser,
    _handler: JoinSet<()>,
    host: Server,
}

impl Devtools {
    /// The harness starts the browser, and chromiumoxide only connects, so that the browser cannot outlive the tool.
    pub async fn start() -> Result<Self> {
        let (host, browser_origin) = chrome::start(BROWSER_DEADLINE).await?;
        let failed = |cause| Error::new(format!("cannot show the frontend in {browser_origin}: {cause}"));

        let url = format!("ws://{}{}", host.address, host.surface.main().1);
        // Tall enough for the whole program, since the editor draws only the lines in view.
        let viewport = Some(Viewport { width: 1400, height: 1200, ..Viewport::default() });
        let config = HandlerConfig { viewport, request_timeout: BROWSER_DEADLINE, ..HandlerConfig::default() };
        let (browser, handler) =
            Browser::connect_with_config(url, config).await.map_err(|it| failed(Error::new(it)))?;
        let mut tasks = JoinSet::new();
        tasks.spawn(handler.for_each(async |_| {}));
        Ok(Self { browser_origin, browser, _handler: tasks, host })
    }

    /// Runs `action` on a frontend that has no settings from any earlier one, and that is connecting to the capture.
    async fn with_frontend<T>(
        &self,
        capture: &Capture,
        panel: &str,
        patience: Duration,
        action: impl AsyncFnOnce(&Frontend) -> T,
    ) -> Outcome<T> {
        let context = self.browser.create_browser_context(CreateBrowserContextParams::default()).await.map_err(lost)?;
        let blank =
            CreateTargetParams { browser_context_id: Some(context.clone()), ..CreateTargetParams::new("about:blank") };
        let frontend = Frontend::new(
            self.browser.new_page(blank).await.map_err(lost)?,
            panel,
            capture.endpoint.program.clone(),
            patience,
        )
        .await?;
        let application =
            if capture.endpoint.kind == Some(Kind::Page) { "inspector.html?" } else { "js_app.html?v8only=true&" };
        let socket = capture.endpoint.url.trim_start_matches("ws://").replace('%', "%25").replace('&', "%26");
        capture.step("connect").await;
        frontend.open(&format!("http://{}/devtools/{application}ws={socket}", self.host.address)).await?;
        let value = action(&frontend).await;
        self.browser.dispose_browser_context(context).await.map_err(lost)?;
        Ok(value)
    }

    async fn walk(&self, capture: &Capture, patience: Duration) -> Outcome {
        let steps = async |frontend: &Frontend| {
            for step in WALK {
                capture.step(step.name).await;
                let outcome = (step.run)(frontend).await;
                if matches!(outcome, Err(Stop::Failed(_))) || step.name == PICTURED_STEP {
                    frontend.screenshot().await.into_iter().for_each(|png| capture.remark(Remark::Screenshot(png)));
                }
                match outcome {
                    Err(stop) if step.optional => capture.remark(Remark::Failed(stop)),
                    outcome => outcome?,
                }
            }
            Ok(())
        };
        self.with_frontend(capture, "sources", patience, steps).await?
    }

    async fn excerpt(&self, scenario: &str, capture: &Capture, patience: Duration) -> Outcome {
        let steps = async |frontend: &Frontend| {
            for step in walk::excerpt(scenario).unwrap_or_default() {
                capture.step(step.name).await;
                if let Err(stop) = (step.run)(frontend).await {
                    frontend.screenshot().await.into_iter().for_each(|png| capture.remark(Remark::Screenshot(png)));
                    return Err(stop);
                }
            }
            Ok(())
        };
        self.with_frontend(capture, "sources", patience, steps).await?
    }

    async fn startup(&self, capture: &Capture, patience: Duration) -> Outcome {
        let steps = async |frontend: &Frontend| {
            walk::elements(frontend).await?;
            capture.step("console").await;
            walk::page_console(frontend).await
        };
        self.with_frontend(capture, "elements", patience, steps).await?
    }
}

impl Driver for Devtools {
    fn client(&self) -> Software {
        Software { name: "devtools".into(), ..Software::from_product(self.host.surface.product.as_deref()) }
    }

    fn whence(&self) -> Option<String> {
        Some(self.browser_origin.clone())
    }

    fn origin(&self) -> Option<String> {
        Some(format!("http://{}", self.host.address))
    }

    fn run<'a>(&'a self, scenario: &'a str, capture: &'a Capture, patience: Duration) -> LocalBoxFuture<'a, Outcome> {
        match scenario {
            "startup" => Box::pin(self.startup(capture, patience)),
            "walk" => Box::pin(self.walk(capture, patience)),
            _ => Box::pin(self.excerpt(scenario, capture, patience)),
        }
    }
}
