//! A quick estimate of how deep a source nests, since the parser recurses without a limit.

const IS_PUNCTUATION: [bool; 256] = {
    let (mut table, mut rest) = ([false; 256], b"()[]{},;".as_slice());
    while let [byte, others @ ..] = rest {
        (table[*byte as usize], rest) = (true, others);
    }
    table
};

/// Roughly how many bytes lead from the top level to the most deeply nested place. Every level takes at least one.
///
/// Each open bracket counts what has come since its last complete statement or item. Strings and comments are not
/// told from code, so this can be misled, though not by code that merely nests deeply.
pub fn estimate(source: &str) -> usize {
    let bytes = source.as_bytes();
    // The depth after each open bracket, and the depth at the offset `since`.
    let (mut outer, mut depth, mut since, mut deepest) = (vec![0], 0, 0, 0);
    for (at, &byte) in bytes.iter().enumerate().filter(|&(_, &byte)| IS_PUNCTUATION[usize::from(byte)]) {
        depth += at + 1 - std::mem::replace(&mut since, at + 1);
        deepest = deepest.max(depth);
        let next = || bytes[at + 1..].trim_ascii_start();
        match byte {
            b'(' | b'[' | b'{' => outer.push(depth),
            b')' | b']' | b'}' if outer.len() > 1 => depth = outer.pop().unwrap_or(0),
            _ => {}
        }
        let ends_statement = byte == b';' || byte == b'}' && next().first().is_some_and(u8::is_ascii_alphabetic);
        if byte == b',' || ends_statement && !next().starts_with(b"else") {
            depth = outer[outer.len() - 1];
        }
    }
    deepest.max(depth + bytes.len() - since)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn length_is_not_depth() {
        for flat in ["f(a, [b]);\n", "function f() { if (a) b; else { c } }\n", "1,"] {
            assert!(estimate(&flat.repeat(1000)) < 50, "{flat}");
        }
        for deep in ["(", "[1,", "{a;", "!", "a=>", "if (a) b; else ", "if (a) {} else ", "a?{}:", "a+"] {
            assert!(estimate(&deep.repeat(1000)) >= 1000, "{deep}");
        }
    }
}
