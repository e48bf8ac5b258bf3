//! The Lua tables of Neovim's `vim.inspect`, in which nvim-dap logs its messages.

use std::sync::LazyLock;

use debugspec_harness::json;
use regex::Regex;

const STRING: &str = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#;

/// The same as JSON. What is cut short or cannot be read ends the text there.
pub fn to_json(mut table: &str) -> String {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"^\s*(?:(?<name>\w+)|\[(?<quoted>{STRING})\]) = ")).expect("valid"));
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let plain = r"true|false|-?\d[\d.e+-]*|,";
        // A table that is there twice has a number, and is written out only the first time.
        let others = r"(?<open>(?:<\d+>)?\{)|(?<close>\})|(?<empty>vim\.empty_dict\(\))|vim\.NIL|<\w+ \d+>";
        Regex::new(&format!(r"^\s*(?:(?<string>{STRING})|(?<plain>{plain})|{others})")).expect("valid")
    });
    let (mut text, mut closers) = (String::new(), Vec::new());
    loop {
        if let Some(key) = KEY.captures(table) {
            let name = key.name("name").map_or_else(|| unquote(&key["quoted"]), |name| name.as_str().into());
            text += &(json::to_string(&name) + ":");
            table = &table[key[0].len()..];
        }
        let Some(token) = TOKEN.captures(table) else { return text };
        table = &table[token[0].len()..];
        if let Some(string) = token.name("string") {
            text += &json::to_string(&unquote(string.as_str()));
        } else if token.name("open").is_some() {
            let (opener, closer) = if KEY.is_match(table) { ('{', '}') } else { ('[', ']') };
            text.push(opener);
            closers.push(closer);
        } else if token.name("close").is_some() {
            text.extend(closers.pop());
        } else {
            text +=
                token.name("plain").map_or(if token.name("empty").is_some() { "{}" } else { "null" }, |it| it.as_str());
        }
    }
}

fn unquote(literal: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\(\d{1,3}|.)").expect("valid"));
    let unescape = |escape: &regex::Captures| match (&escape[1], escape[1].parse::<u8>()) {
        (_, Ok(code)) => char::from(code).into(),
        (letter, _) => "abtnvfr".find(letter).map_or(letter.to_owned(), |place| char::from(7 + place as u8).into()),
    };
    ESCAPE.replace_all(&literal[1..literal.len() - 1], unescape).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_become_objects_or_lists() {
        let table = "{\n  a = { { b = 1 }, <1>{ -2.5 } },\n  [\"c-d\"] = 'say \"}\"\\n\\27',\n  e = {},\n  f = vim.empty_dict(),\n  g = vim.NIL\n}";
        assert_eq!(to_json(table), r#"{"a":[{"b":1},[-2.5]],"c-d":"say \"}\"\n\u001b","e":[],"f":{},"g":null}"#);
        assert_eq!(to_json("{\n  seq = 1,\n  type = \"requ"), r#"{"seq":1,"type":"#);
    }
}
