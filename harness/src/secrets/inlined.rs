//! Playwright's calls, which carry a user's script and its arguments as JSON within a script of Playwright's own.

use serde_json::Value;

use crate::json;

const START: &str = "utilityScript.evaluate(";
const END: &str = ", handles)";

pub struct InlinedCall {
    /// Whether the script is a function, whether its result comes by value, the script, and its arguments.
    pub parts: Vec<Value>,
    head: String,
}

impl InlinedCall {
    pub fn of(declaration: &str) -> Option<Self> {
        let (head, list) = declaration.strip_suffix(END)?.split_once(START)?;
        // `undefined` stands where Playwright has not said whether the script is a function.
        let (unsaid, list) = list.strip_prefix("undefined").map_or(("", list), |rest| ("null", rest));
        Some(Self { parts: json::parse_as(&format!("[{unsaid}{list}]")).ok()?, head: head.into() })
    }

    /// The user's script, if it is an expression and not a function.
    pub fn expression(&self) -> Option<&str> {
        self.parts.get(2)?.as_str().filter(|_| self.parts[0] == false)
    }

    pub fn render(&self) -> String {
        let part = |part: &Value| if part.is_null() { "undefined".into() } else { json::render(part) };
        format!("{}{START}{}{END}", self.head, self.parts.iter().map(part).collect::<Vec<_>>().join(", "))
    }

    /// Lets `change` work on the parts of a declaration, and says whether it is such a call.
    pub fn edit(declaration: &mut String, change: impl FnOnce(&mut [Value])) -> bool {
        let Some(mut call) = Self::of(declaration) else { return false };
        let before = call.parts.clone();
        change(&mut call.parts);
        if call.parts != before {
            *declaration = call.render();
        }
        true
    }
}

/// The parameters of a command, with an inlined call spelled as other clients would send it.
pub fn unfolded(params: &Value) -> Option<Value> {
    let mut parts = InlinedCall::of(params["functionDeclaration"].as_str()?)?.parts.into_iter().skip(2);
    Some(serde_json::json!({"functionDeclaration": parts.next(), "arguments": parts.next()}))
}
