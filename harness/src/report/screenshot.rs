//! A picture that travels inside a report, so that showing a stored report opens no file that it names.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

/// A PNG image in base64.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Screenshot(String);

impl Screenshot {
    pub fn new(png: &[u8]) -> Self {
        Self(BASE64_STANDARD.encode(png))
    }
}

impl TryFrom<String> for Screenshot {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_png = BASE64_STANDARD.decode(&text).is_ok_and(|bytes| bytes.starts_with(b"\x89PNG"));
        is_png.then_some(Self(text)).ok_or("a screenshot is not a PNG image in base64")
    }
}
