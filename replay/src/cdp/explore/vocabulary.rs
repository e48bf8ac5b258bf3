//! The themes, moves and values of `vocabulary.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use debugspec_harness::protocols::cdp::methods::{self, Effect, Scope};
use debugspec_harness::text;
use serde::Deserialize;
use serde_json::Value;
use wildmatch::WildMatch;

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    text::parse_toml("vocabulary.toml".as_ref(), include_str!("vocabulary.toml"), 1).expect("the vocabulary is valid")
});

pub type Steps = Vec<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Vocabulary {
    left_out: Vec<Pattern>,
    pub themes: Vec<Theme>,
    pub moves: BTreeMap<String, Vec<Steps>>,
    pub givers: Table<Vec<Steps>>,
    pub subjects: Table<Vec<String>>,
    pub bases: Table<Vec<Value>>,
    pub values: Table<Vec<Value>>,
    pub before: Table<Steps>,
    pub after: Table<Steps>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Theme {
    /// Whether it is about a generated program, and so needs no page.
    #[serde(default)]
    pub program: bool,
    #[serde(default)]
    only_on_engines: bool,
    methods: Vec<Pattern>,
    #[serde(default)]
    pub first: Steps,
    pub between: Steps,
}

#[derive(Deserialize)]
#[serde(from = "String")]
struct Pattern(WildMatch);

/// Its keys are patterns.
#[derive(Deserialize)]
#[serde(from = "BTreeMap<String, T>")]
pub struct Table<T> {
    pub entries: BTreeMap<String, T>,
    /// The keys that have a `*`, the longest first.
    patterns: Vec<(Pattern, String)>,
}

impl<T> Table<T> {
    /// The entry with the longest key that fits.
    pub fn get(&self, name: &str) -> Option<&T> {
        let fitting = || self.patterns.iter().find(|(pattern, _)| pattern.0.matches(name));
        self.entries.get(name).or_else(|| self.entries.get(&fitting()?.1))
    }
}

impl<T> From<BTreeMap<String, T>> for Table<T> {
    fn from(entries: BTreeMap<String, T>) -> Self {
        let mut keys: Vec<_> = entries.keys().filter(|key| key.contains('*')).cloned().collect();
        keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
        Self { entries, patterns: keys.into_iter().map(|key| (key.clone().into(), key)).collect() }
    }
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self(WildMatch::new(&text))
    }
}

impl Vocabulary {
    /// Whether a conversation may be dealt this method.
    pub fn deals(&self, method: &str) -> bool {
        let stays_inside = !matches!(methods::scope(method), Scope::Browser | Scope::Forbidden);
        let ends_all = match methods::effect(method) {
            Effect::EndsSession => !matches!(method, "Target.closeTarget" | "Target.detachFromTarget"),
            effect => effect == Effect::Stalls,
        };
        stays_inside
            && !ends_all
            && self.themes.iter().any(|theme| theme.has(method))
            && !self.left_out.iter().any(|pattern| pattern.0.matches(method))
    }
}

impl Theme {
    pub fn has(&self, method: &str) -> bool {
        self.methods.iter().any(|pattern| pattern.0.matches(method))
    }

    pub fn suits(&self, has_pages: bool) -> bool {
        if has_pages { !self.only_on_engines } else { self.program }
    }
}

/// Whether a method is sent to the browser's own session.
pub fn is_for_the_browser(method: &str) -> bool {
    let is_named = methods::scope(method) == Scope::NamedContext;
    (is_named || matches!(methods::domain(method), "Browser" | "Target")) && method != "Target.setAutoAttach"
}

#[cfg(test)]
mod tests {
    use debugspec_harness::{Protocol, json};

    use super::*;

    /// A slip in a name would only make a step go missing, and nothing else would show it.
    #[test]
    fn every_name_stands_for_something() {
        let (Vocabulary { themes, moves, givers, bases, before, after, subjects, .. }, model) =
            (&*VOCABULARY, Protocol::Cdp.model());
        let lists = moves
            .values()
            .chain(givers.entries.values())
            .flatten()
            .chain(before.entries.values())
            .chain(after.entries.values());
        for step in lists.chain(themes.iter().flat_map(|theme| [&theme.first, &theme.between])).flatten() {
            let (head, rest) = step.split_once(' ').unwrap_or((step, "{}"));
            let is_known = match head.split_at(1) {
                ("@", name) => moves.contains_key(name),
                ("$" | "^", place) => place
                    .split_once('/')
                    .is_some_and(|(name, _)| model.commands.contains_key(name) || model.events.contains_key(name)),
                _ => head == "js" || (model.commands.contains_key(head) && json::parse(rest).is_ok()),
            };
            assert!(is_known, "{step}");
        }
        for pattern in
            bases.entries.keys().chain(before.entries.keys()).chain(after.entries.keys()).chain(subjects.entries.keys())
        {
            assert!(model.commands.keys().any(|method| WildMatch::new(pattern).matches(method)), "{pattern}");
        }
    }
}
