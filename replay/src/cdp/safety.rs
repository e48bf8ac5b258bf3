//! Keeping a recording, which is untrusted, to the fixture site and a scratch folder.

use debugspec_harness::protocols::cdp::methods::loads_url;
use serde_json::{Value, json};

/// What a replay may reach.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    /// That of the fixture site.
    pub origin: String,
    /// A scratch folder, in place of any path of the machine that was recorded on.
    pub scratch: String,
    pub allow_navigation: bool,
    /// Whether the server is one that debugspec started.
    pub launched: bool,
    /// Whether the client may have the page that the server starts with. If not, a new one stands in.
    pub lends_first_page: bool,
}

impl Bounds {
    /// The URL outside the fixtures that a command would have the server load.
    pub fn foreign_url<'a>(&self, method: &str, params: &'a Value) -> Option<&'a str> {
        let url = params["url"].as_str().filter(|_| loads_url(method) && !self.allow_navigation)?;
        let is_local =
            self.is_fixture(url) || url.is_empty() || url.starts_with("data:") || url.starts_with("about:blank");
        (!is_local).then_some(url)
    }

    pub fn is_fixture(&self, url: &str) -> bool {
        url.strip_prefix(&self.origin).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']))
    }

    /// Keeps a command's files and proxies away from anything but the scratch folder.
    pub fn confine(&self, method: &str, params: &mut Value) {
        // A browser's default is the user's own folder of downloads.
        if method.ends_with(".setDownloadBehavior") && params["behavior"] == "default" {
            (params["behavior"], params["downloadPath"]) = (json!("allow"), json!(""));
        }
        let Some(params) = params.as_object_mut() else { return };
        if let Some(folder) = params.get_mut("downloadPath") {
            *folder = json!(self.scratch);
        }
        let dragged = params.get_mut("data").and_then(|data| data.get_mut("files"));
        dragged.into_iter().for_each(|files| *files = json!([]));
        for file in params.get_mut("files").and_then(Value::as_array_mut).into_iter().flatten() {
            *file = json!(format!("{}/{UPLOAD}", self.scratch));
        }
        if !self.allow_navigation {
            params.shift_remove("proxyServer");
        }
    }
}

/// The file in the scratch folder that stands for any that a client uploaded.
pub const UPLOAD: &str = "upload.txt";
