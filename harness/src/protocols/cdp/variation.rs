//! Other ways for a client to do the same thing, and what is kept while a case runs in one of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::message::Event;
use super::methods;
use crate::json::merged;

/// None of these changes what a case requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variation {
    EnabledTwice,
    Reenabled,
    NoParams,
    ClientOptions,
    ByScript,
    ByInput,
    InChildFrame,
    AfterAWhile,
    OnSecondSession,
    OnBrowserSession,
    AsNextClient,
}

/// The variation of one case, shared by its connections.
#[derive(Debug, Default)]
pub struct Varied(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    variation: Option<Variation>,
    has_aged: bool,
    /// How often each event came, by its method and then by its session and content. Unset, nothing is counted.
    counts: Option<BTreeMap<String, HashMap<u64, usize>>>,
}

/// Two reports of one happening may differ in these.
const INCIDENTAL_FIELDS: [&str; 4] = ["timestamp", "wallTime", "objectId", "timing"];

impl Varied {
    /// Sets the variation, or none for a run to compare with, and starts to count events.
    pub fn begin(&self, variation: Option<Variation>) {
        *self.state() = State { variation, has_aged: false, counts: Some(BTreeMap::new()) };
    }

    pub fn is(&self, variation: Variation) -> bool {
        self.state().variation == Some(variation)
    }

    /// True once, if the case is to let time pass.
    pub fn is_due_to_age(&self) -> bool {
        self.is(Variation::AfterAWhile) && !std::mem::replace(&mut self.state().has_aged, true)
    }

    /// The parameters of a command as this variation sends them.
    pub fn shape(&self, method: &str, params: Value) -> Value {
        match (self.state().variation, params.as_object()) {
            (Some(Variation::NoParams), Some(fields)) if fields.is_empty() => Value::Null,
            (Some(Variation::ClientOptions), Some(_)) => merged(client_options(method), params),
            _ => params,
        }
    }

    pub fn count(&self, event: &Event) {
        if let Some(counts) = &mut self.state().counts {
            let mut hasher = DefaultHasher::new();
            event.session.hash(&mut hasher);
            hash_content(&event.params, &mut hasher);
            *counts.entry(event.method.clone()).or_default().entry(hasher.finish()).or_default() += 1;
        }
    }

    /// Enabling a domain again may announce again what there is.
    pub fn forget(&self, domain: &str) {
        self.state().counts.iter_mut().for_each(|counts| counts.retain(|method, _| methods::domain(method) != domain));
    }

    /// The methods of which every event came more than once.
    pub fn doubled(&self) -> BTreeSet<String> {
        let state = self.state();
        let doubled = state.counts.iter().flatten().filter(|(_, counts)| counts.values().all(|count| *count > 1));
        doubled.map(|(method, _)| method.clone()).collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn hash_content(value: &Value, hasher: &mut DefaultHasher) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| hash_content(item, hasher)),
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| !INCIDENTAL_FIELDS.contains(&key.as_str()))
            .for_each(|(_, field)| hash_content(field, hasher)),
        scalar => scalar.hash(hasher),
    }
}

/// Optional parameters that real clients send, with values that change nothing which a case looks at.
pub fn client_options(method: &str) -> Value {
    match method {
        "Debugger.enable" => json!({"maxScriptsCacheSize": 100_000_000}),
        "Debugger.evaluateOnCallFrame" => {
            json!({"objectGroup": "console", "includeCommandLineAPI": true, "silent": false, "generatePreview": true})
        }
        "Debugger.getPossibleBreakpoints" => json!({"restrictToFunction": false}),
        "Debugger.resume" => json!({"terminateOnResume": false}),
        "Debugger.setBlackboxPatterns" => json!({"skipAnonymous": false}),
        "Debugger.setBreakpointByUrl" => json!({"columnNumber": 0, "condition": ""}),
        "Debugger.stepInto" => json!({"breakOnAsyncCall": false, "skipList": []}),
        "Debugger.stepOver" => json!({"skipList": []}),
        "DOM.enable" => json!({"includeWhitespace": "none"}),
        "DOM.resolveNode" => json!({"objectGroup": "nodes"}),
        "Fetch.enable" => json!({"handleAuthRequests": true}),
        "Input.dispatchKeyEvent" => {
            json!({"modifiers": 0, "autoRepeat": false, "isKeypad": false, "location": 0, "commands": []})
        }
        "Input.dispatchMouseEvent" => json!({"modifiers": 0, "force": 0.5, "pointerType": "mouse"}),
        "Network.enable" => json!({
            "maxPostDataSize": 65_536, "maxTotalBufferSize": 100_000_000, "maxResourceBufferSize": 10_000_000,
            "reportDirectSocketTraffic": true, "enableDurableMessages": false,
        }),
        "Page.addScriptToEvaluateOnNewDocument" => json!({"includeCommandLineAPI": false, "runImmediately": false}),
        "Page.captureScreenshot" => {
            json!({"fromSurface": true, "captureBeyondViewport": false, "optimizeForSpeed": false})
        }
        "Page.createIsolatedWorld" => json!({"grantUniveralAccess": true}),
        "Page.enable" => json!({"enableFileChooserOpenedEvent": false}),
        "Page.navigate" => json!({"referrerPolicy": "unsafeUrl", "transitionType": "typed"}),
        "Page.printToPDF" => json!({
            "landscape": false, "displayHeaderFooter": false, "headerTemplate": "", "footerTemplate": "",
            "printBackground": false, "scale": 1, "paperWidth": 8.5, "paperHeight": 11, "marginTop": 0,
            "marginBottom": 0, "marginLeft": 0, "marginRight": 0, "pageRanges": "", "preferCSSPageSize": false,
            "generateTaggedPDF": true, "generateDocumentOutline": false,
        }),
        "Page.reload" => json!({"ignoreCache": false}),
        "Runtime.callFunctionOn" => json!({"userGesture": true, "silent": false}),
        "Runtime.evaluate" => json!({
            "userGesture": true, "silent": false, "includeCommandLineAPI": false, "replMode": false,
            "allowUnsafeEvalBlockedByCSP": true,
        }),
        "Runtime.getProperties" => json!({"accessorPropertiesOnly": false, "nonIndexedPropertiesOnly": false}),
        "Target.createTarget" => json!({"background": false}),
        _ => json!({}),
    }
}
