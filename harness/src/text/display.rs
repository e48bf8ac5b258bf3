//! Showing text that came from elsewhere.

/// Spells out the characters that would steer a terminal or that XML cannot hold. Line feeds and tabs stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let steers = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
        if steers || (character.is_control() && !matches!(character, '\n' | '\t')) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// At most about `limit` bytes of `text`, saying how much was left out.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(limit);
    format!("{}… ({} more bytes)", &text[..end], text.len() - end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_controls_are_spelled_out() {
        assert_eq!(printable("é\u{1b}[2J\r\u{202e}\n"), "é\\u{1b}[2J\\r\\u{202e}\n");
    }

    #[test]
    fn clipping_keeps_whole_characters() {
        assert_eq!(clip("aéé", 2), "a… (4 more bytes)");
    }
}
