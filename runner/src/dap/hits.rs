//! The two small languages of a breakpoint: its hit condition and its log message.

#[derive(Clone, Copy)]
pub struct HitCondition {
    compare: Comparison,
    operand: u64,
}

type Comparison = fn(u64, u64) -> bool;

/// An operator comes before any that it starts with.
const OPERATORS: [(&str, Comparison); 8] = [
    (">=", |hits, operand| hits >= operand),
    ("<=", |hits, operand| hits <= operand),
    (">", |hits, operand| hits > operand),
    ("<", |hits, operand| hits < operand),
    ("%", u64::is_multiple_of),
    ("==", |hits, operand| hits == operand),
    ("=", |hits, operand| hits == operand),
    ("", |hits, operand| hits == operand),
];

impl HitCondition {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let parsed = OPERATORS.into_iter().find_map(|(operator, compare)| {
            Some(Self { compare, operand: text.trim().strip_prefix(operator)?.trim_start().parse().ok()? })
        });
        parsed.ok_or("A hit condition is a number, alone or after one of ==, >, >=, <, <= and %")
    }

    /// The first hit is 1.
    pub fn holds(self, hits: u64) -> bool {
        (self.compare)(hits, self.operand)
    }
}

/// Replaces each `{expression}`. Braces may nest, and one that is never closed is text.
pub fn interpolate(mut message: &str, value_of: impl Fn(&str) -> String) -> String {
    let mut text = String::new();
    while let Some((before, rest)) = message.split_once('{') {
        let mut depth = 1;
        let closes = |character| {
            depth += i32::from(character == '{') - i32::from(character == '}');
            depth == 0
        };
        let Some((expression, after)) = rest.split_once(closes) else { break };
        text.extend([before, &value_of(expression)]);
        message = after;
    }
    text + message
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hit_conditions_choose_their_hits() {
        let hits = |text| (1..=4).filter(|&hit| HitCondition::parse(text).unwrap().holds(hit)).collect::<Vec<_>>();
        let expected: [&[u64]; 9] = [&[2], &[2], &[2], &[3, 4], &[2, 3, 4], &[1], &[1, 2], &[2, 4], &[]];
        assert_eq!(["2", "=2", " == 2 ", ">2", ">=2", "<2", "<=2", "% 2", "%0"].map(hits), expected);
        assert!(["x", ">", "-1", "2 3"].into_iter().all(|text| HitCondition::parse(text).is_err()));
    }

    #[test]
    fn braces_nest_and_may_stay_open() {
        assert_eq!(interpolate("a} {é} {f({x})} {b", |expression| format!("<{expression}>")), "a} <é> <f({x})> {b");
    }
}
