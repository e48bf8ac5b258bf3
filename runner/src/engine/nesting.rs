//! A quick estimate of how deep a source nests, since the parser recurses without a limit.

/// Roughly how many bytes lead from the top level to the most deeply nested place. Every level takes at least one.
///
/// Each open bracket counts what has come since its last complete statement or item. Strings and comments are not
/// told from code, so this can be misled, though not by code that merely nests deeply.
pub fn estimate(source: &str) -> usize {
    let bytes = source.as_bytes();
    let (mut outer, mut depth, mut deepest) = (vec![0], 0, 0);
    for (at, &byte) in bytes.iter().enumerate() {
        let ends_item = match byte {
            b' ' | b'\t' | b'\r' | b'\n' => continue,
            b'(' | b'[' | b'{' => {
                outer.push(depth + 1);
                false
            }
            b')' | b']' | b'}' => {
                deepest = deepest.max(depth);
                depth = if outer.len() > 1 { outer.pop().unwrap_or(0) } else { depth };
                let starts_word = |rest: &[u8]| rest.first().is_some_and(u8::is_ascii_alphabetic);
                byte == b'}' && starts_word(bytes[at + 1..].trim_ascii_start())
            }
            b',' | b';' => true,
            _ => false,
        };
        depth += 1;
        if ends_item && !bytes[at + 1..].trim_ascii_start().starts_with(b"else") {
            deepest = deepest.max(depth);
            depth = outer[outer.len() - 1];
        }
    }
    deepest.max(depth)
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
