//! The secrets that the whole process knows of, and keeps out of everything that it prints or writes.

use std::sync::{Once, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use serde_json::Value;

use super::known::Known;
use super::names::{self, Hint, Place};
use super::structure::hint_of_variable;
use super::text::{Role, Scrubber};
use super::{REDACTED, tabs};

static KNOWN: RwLock<Known> = RwLock::new(Known::new());

/// Keeps a value, such as that of a header, out of every report, message and recording from now on.
pub fn register(secret: &str) {
    learn(|scrubber| scrubber.hinted(&mut secret.into(), Hint::Secret));
}

/// Registers the secrets in a server's command line and environment, that which it inherits included.
pub fn register_launch<'a>(arguments: &[String], environment: impl IntoIterator<Item = (&'a String, &'a String)>) {
    static INHERITED: Once = Once::new();
    INHERITED.call_once(|| {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        for (_, mut value) in variables.filter(|(name, _)| hint_of_variable(name) == Hint::Secret) {
            learn(|scrubber| scrubber.hinted(&mut value, Hint::Private));
        }
    });
    redact_command(arguments);
    for (name, value) in environment {
        learn(|scrubber| scrubber.hinted(&mut value.clone(), hint_of_variable(name)));
    }
}

/// Text for a person to read, without the secrets that are registered or that its structure shows.
///
/// The second kind are registered in turn.
pub fn redact(text: &str) -> String {
    let mut text = text.to_owned();
    tabs::hide_quoted(&mut text);
    redact_values(&text)
}

/// Like [`redact`], for text in which the tabs have been seen to.
pub(crate) fn redact_values(text: &str) -> String {
    let scrub = |scrubber: &mut Scrubber| {
        let mut text = text.to_owned();
        scrubber.quotes_protocol = true;
        scrubber.string(&mut text, Role::Text);
        text
    };
    learn(|scrubber| drop(scrub(scrubber)));
    scrub(&mut Scrubber::new(&[&read()]))
}

/// The text without the secrets that are registered, if it has any.
pub fn sweep(text: &str) -> Option<String> {
    let known = read();
    (!known.is_empty()).then(|| Scrubber::new(&[&known]).sweep(text)).flatten()
}

/// Like [`redact`], for what a program printed. A line of `split_at` bytes goes on in the next, and so may a secret.
pub fn redact_lines(lines: impl IntoIterator<Item = String>, split_at: usize) -> Vec<String> {
    let ended = lines.into_iter().map(|line| if line.len() < split_at { line + "\n" } else { line });
    redact(&ended.collect::<String>()).lines().map(Into::into).collect()
}

/// Like [`redact`], for the words of a command line.
pub fn redact_command(words: &[String]) -> Vec<String> {
    let mut words: Vec<Value> = words.iter().map(|word| word.as_str().into()).collect();
    learn(|scrubber| scrubber.words(&mut words));
    words.iter().filter_map(Value::as_str).map(redact).collect()
}

/// Like [`redact`], for a URL that the user gave, valid or not. Its user goes too, and a token under any name.
pub fn redact_url(url: &str) -> String {
    let (address, query) = url.split_once('?').map_or((url, None), |(address, query)| (address, Some(query)));
    let (scheme, rest) = address.split_at(address.find("://").map_or(0, |at| at + "://".len()));
    let (credentials, place) = rest.rsplit_once('@').map_or((None, rest), |(before, after)| (Some(before), after));
    let mut shown = scheme.to_owned();
    if let Some(credentials) = credentials {
        credentials.splitn(2, ':').chain([credentials]).for_each(register);
        shown += &format!("{}@", credentials.splitn(2, ':').map(|_| REDACTED).collect::<Vec<_>>().join(":"));
    }
    // The id of a target is hexadecimal, and is needed to connect again.
    let is_token = |part: &&str| {
        let has_digit = part.contains(|it: char| it.is_ascii_digit());
        part.len() >= 16 && has_digit && !part.chars().all(|it| it.is_ascii_hexdigit() || it == '-')
    };
    place.split('/').skip(1).filter(is_token).for_each(register);
    shown += place;
    for (index, pair) in query.into_iter().flat_map(|query| query.split('&')).enumerate() {
        let (name, value) = pair.split_at(pair.find('=').map_or(0, |at| at + 1));
        let (mut value, hint) = (value.to_owned(), names::hint(name, Place::Parameter));
        learn(|scrubber| scrubber.hinted(&mut value, hint.map_or(Hint::Suspect, |_| Hint::Secret)));
        shown += &format!("{}{name}{value}", if index == 0 { '?' } else { '&' });
    }
    redact(&shown)
}

pub(super) fn read() -> RwLockReadGuard<'static, Known> {
    KNOWN.read().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn write() -> RwLockWriteGuard<'static, Known> {
    KNOWN.write().unwrap_or_else(PoisonError::into_inner)
}

fn learn(action: impl FnOnce(&mut Scrubber)) {
    let mut scrubber = Scrubber::new(&[]);
    action(&mut scrubber);
    for (value, hint) in scrubber.found {
        write().add(&value, hint);
    }
}
