//! What a name says about its value, and what a value's own shape says.

/// Where a name stands. The protocols have a `sessionId`, a `key` and a `code` of their own, which are no secrets.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Protocol,
    /// A body, a variable, a script's argument, a flag.
    Data,
    Header,
    /// A query or a form.
    Parameter,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hint {
    Secret,
    /// Left out here, though it may be as common as `dark`: the value of a cookie or of an environment variable.
    Private,
    /// A secret if it [looks like one](looks_secret).
    Suspect,
    /// Pairs of names and values, as in a `Cookie` or `Set-Cookie` header.
    Cookies,
}

const ANYWHERE: &[&str] = &["password", "passwd", "passphrase", "passcode", "secret", "token", "apikey", "credential"];
const ENDINGS: &[&str] = &[
    "accesskey",
    "accountkey",
    "assertion",
    "authcode",
    "authentication",
    "authkey",
    "authorization",
    "authorizationcode",
    "clientkey",
    "codeverifier",
    "devicecode",
    "encryptionkey",
    "licensekey",
    "masterkey",
    "privatekey",
    "recoverycode",
    "samlresponse",
    "secretkey",
    "sessionkey",
    "signature",
    "signingkey",
    "verificationcode",
];
const LAST_WORDS: &str = "auth bearer csrf cvc cvv hmac jwt otp pass pin pw pwd sig totp xsrf";
const SUSPECT_LAST_WORDS: &str = "code key nonce state ticket";
/// After these, a name is about a secret and does not hold one, as in `token_type`.
const DESCRIBING_WORDS: &str = "algorithm at class count dir enabled endpoint error expires expiry field file format \
    in index input kind label length list method mode name path policy reason required scope selector status store \
    type types uri url version";
/// Found so often that hiding them wherever they stand would wreck a recording and protect nobody.
const COMMON_WORDS: &str = "admin boolean click data default document example form function hidden html index input \
    localhost login main name number object page pass password return root secret string submit test text token type \
    user username value window";
const EMPTY_WORDS: &str = "REDACTED None false include nil none null omit same-origin true undefined";

pub fn hint(name: &str, place: Place) -> Option<Hint> {
    if name.len() > 80 {
        return None;
    }
    let squashed: String = name.chars().filter(char::is_ascii_alphabetic).map(|it| it.to_ascii_lowercase()).collect();
    let ends = |endings: &[&str]| endings.iter().any(|ending| squashed.ends_with(ending));
    if ends(&["cookie", "cookies", "cookieline"]) {
        return Some(Hint::Cookies);
    }
    if ends(ANYWHERE) || ends(ENDINGS) {
        return Some(Hint::Secret);
    }
    if place == Place::Protocol {
        return None;
    }
    let last = last_word(name);
    let has = |words: &[&str]| words.iter().any(|word| squashed.contains(word));
    match place {
        _ if is_among(DESCRIBING_WORDS, &last) => None,
        _ if is_among(LAST_WORDS, &last) || has(ANYWHERE) => Some(Hint::Secret),
        Place::Header if has(&["session", "xauth", "signature"]) || last == "key" => Some(Hint::Secret),
        _ if ends(&["session", "sessionid", "sessid"]) || last == "sid" => Some(Hint::Private),
        Place::Parameter if squashed == "code" => Some(Hint::Private),
        _ => is_among(SUSPECT_LAST_WORDS, &last).then_some(Hint::Suspect),
    }
}

/// For a word of a command line such as `--password`, whose value is the next word.
pub fn hint_of_flag(word: &str) -> Option<Hint> {
    let name = word.strip_prefix('-')?.trim_start_matches('-');
    let is_switch = ["no-", "allow-", "disable-", "enable-", "skip-", "use-"].iter().any(|it| name.starts_with(it));
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    hint(name, Place::Data).filter(|_| is_name && !is_switch)
}

/// Whether a value could be a token or a password, as opposed to a word, a number, a path or an address.
pub fn looks_secret(value: &str) -> bool {
    let is_place = value.starts_with(['/', '.', '~', '{', '[']) || value.contains("://");
    if value.len() < 8 || is_place || value.contains(char::is_whitespace) {
        return false;
    }
    match (value.contains(char::is_alphabetic), value.contains(|it: char| it.is_ascii_digit())) {
        (true, true) => true,
        (true, false) if value.contains(['/', '.']) => false,
        (true, false) => value.len() >= 12 || value.contains(|it: char| !it.is_alphabetic() && !"-_:,".contains(it)),
        (false, _) => value.len() >= 12 && value.bytes().all(|byte| byte.is_ascii_digit()),
    }
}

/// Whether a value says only that there is none, or that something is switched on.
pub fn is_empty(value: &str) -> bool {
    value.is_empty() || is_among(EMPTY_WORDS, value)
}

pub fn is_common(value: &str) -> bool {
    is_empty(value) || is_among(COMMON_WORDS, &value.to_ascii_lowercase())
}

pub fn is_among(words: &str, word: &str) -> bool {
    words.contains(word) && words.split(' ').any(|other| other == word)
}

/// In lower case: `key` of `X-Api-Key`, `apiKey` and `API_KEY_2`.
fn last_word(name: &str) -> String {
    let letters = name.rsplit(|it: char| !it.is_ascii_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
    let hump = letters.as_bytes().windows(2).rposition(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
    letters[hump.map_or(0, |at| at + 1)..].to_ascii_lowercase()
}
