//! Showing text that came from elsewhere.

/// Spells out the characters that would steer a terminal or that XML cannot hold. Line feeds and tabs stay.
///
/// All that is shown passes here, so this is also where the secrets that are registered go at the latest.
pub fn printable(text: &str) -> String {
    let swept = crate::secrets::sweep(text);
    let text = swept.as_deref().unwrap_or(text);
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
    clip_start(text, limit, 0)
}

/// Like [`clip`], for the start of a text of which `lost` bytes are gone already.
pub(crate) fn clip_start(text: &str, limit: usize, lost: usize) -> String {
    let end = text.floor_char_boundary(limit);
    match text.len() - end + lost {
        0 => text.to_owned(),
        more => format!("{}… ({more} more bytes)", &text[..end]),
    }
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
