//! The string literals of Node's `util.inspect`, in which Puppeteer up to 24 logs its messages.

/// The text of what stands between a literal's quotes.
pub fn unescape(body: &str) -> String {
    let mut text = String::with_capacity(body.len());
    let mut rest = body;
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let mut after = escape.chars();
        let letter = after.next();
        rest = after.as_str();
        match letter {
            Some('b') => text.push('\u{8}'),
            Some('f') => text.push('\u{c}'),
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some('t') => text.push('\t'),
            // Only a lone surrogate is written so, and JSON spells it the same.
            Some('u') => text.push_str("\\u"),
            Some('x') => {
                let code = rest.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
                text.extend(code.map(char::from));
                rest = if code.is_some() { &rest[2..] } else { rest };
            }
            itself => text.extend(itself),
        }
    }
    text + rest
}
