//! A small program that a case brings, under a name and a URL that no other has.

use super::steps::{Value, json, unique_name, unique_url};

#[derive(Clone, Debug)]
pub(super) struct Snippet {
    /// That of the global through which `main` is called.
    pub name: String,
    pub url: String,
    pub text: String,
    /// Null until the script is announced.
    pub id: Value,
}

impl Snippet {
    /// Makes `body` that of a function `main(input)`, which starts on line 0. The body starts with a line break.
    pub fn new(body: &str) -> Self {
        let (name, url) = (unique_name(), unique_url());
        let text = format!("globalThis.{name} = function main(input) {{{body}\n}};\n//# sourceURL={url}");
        Self { name, url, text, id: Value::Null }
    }

    /// Where `fragment` first occurs, in UTF-16 units from the start of the script.
    pub fn offset(&self, fragment: &str) -> usize {
        self.before(fragment).encode_utf16().count()
    }

    pub fn line(&self, fragment: &str) -> usize {
        self.before(fragment).matches('\n').count()
    }

    pub fn column(&self, fragment: &str) -> usize {
        self.before(fragment).rsplit('\n').next().unwrap_or_default().encode_utf16().count()
    }

    /// A `Debugger.Location` with the line of `fragment` and no column.
    pub fn location(&self, fragment: &str) -> Value {
        json!({"scriptId": self.id, "lineNumber": self.line(fragment)})
    }

    fn before(&self, fragment: &str) -> &str {
        self.text.split_once(fragment).expect("a case names only text of its own program").0
    }
}
