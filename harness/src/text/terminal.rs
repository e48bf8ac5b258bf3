//! What goes to a terminal besides the results of cases.

use std::fmt::Display;
use std::io::Write;

/// Prints a line to standard error. If that fails there is nowhere left to say so, and it is no reason to stop.
pub fn say(line: impl Display) {
    let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

/// The same JSON, with an escape for each character that would steer a terminal or turn the direction of text.
pub fn inert_json(json: &str) -> String {
    let mut inert = String::with_capacity(json.len());
    for character in json.chars() {
        // JSON has these only in strings, and has the controls below them escaped already.
        match character {
            '\u{7f}'..='\u{9f}'
            | '\u{61c}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {
                inert += &format!("\\u{:04x}", u32::from(character));
            }
            _ => inert.push(character),
        }
    }
    inert
}
