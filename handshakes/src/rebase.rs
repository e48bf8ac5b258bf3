//! Moving a recording from the fixtures that it was made with to others.

use debugspec_harness::json;
use serde_json::Value;

use crate::Fixtures;

/// Replaces an origin and a folder wherever they stand in a message, as they are or escaped for a regular expression.
#[derive(Clone, Debug, Default)]
pub struct Rebase {
    /// Anywhere in a string.
    parts: Vec<(String, String)>,
    /// The site's host, as the whole of a string: the domain of a cookie.
    host: Option<(String, String)>,
}

impl Rebase {
    pub fn new(from: &Fixtures, to: &Fixtures) -> Self {
        let both =
            |from: &Option<String>, to: &Option<String>| from.clone().filter(|from| from.len() > 1).zip(to.clone());
        let authority = |origin: String| origin.trim_start_matches("http://").to_owned();
        let site = both(&from.origin, &to.origin).map(|(from, to)| (authority(from), authority(to)));
        let without_port = |authority: &str| authority.rsplit_once(':').map_or(authority, |(host, _)| host).to_owned();
        let host = site.as_ref().map(|(from, to)| (without_port(from), without_port(to)));
        let plain: Vec<_> = site.into_iter().chain(both(&from.folder, &to.folder)).collect();
        // Clients differ in what they escape. The escaped forms come first, because the plain one can be a part of them.
        let escaped = ["./-", "./", "."]
            .into_iter()
            .flat_map(|special| plain.iter().map(|(from, to)| (escape(from, special), escape(to, special))));
        let mut parts: Vec<(String, String)> = Vec::new();
        for (from, to) in escaped.filter(|(from, _)| from.contains('\\')).chain(plain.iter().cloned()) {
            if parts.iter().all(|(earlier, _)| *earlier != from) {
                parts.push((from, to));
            }
        }
        Self { parts, host }
    }

    pub fn value(&self, value: &mut Value) {
        json::for_each_string(value, &mut |text| self.text(text));
    }

    fn text(&self, text: &mut String) {
        if let Some((_, to)) = self.host.as_ref().filter(|(from, _)| from == text) {
            text.clone_from(to);
        }
        for (from, to) in &self.parts {
            if text.contains(from) {
                *text = text.replace(from, to);
            }
        }
    }
}

fn escape(text: &str, special: &str) -> String {
    text.chars().flat_map(|letter| special.contains(letter).then_some('\\').into_iter().chain([letter])).collect()
}
