//! What the generated protocol types are made of.

pub use serde::{Deserialize, Serialize};
use serde::{Deserializer, Serializer};
use serde_json::value::RawValue;

/// Any JSON, kept as text, so that it may nest deeper than the parser would recurse.
pub type Json = Box<RawValue>;

/// A whole number is written without a fraction, as JavaScript writes it.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Number(pub f64);

/// The parameters of a command that has none.
#[derive(Deserialize)]
pub struct Empty {}

pub trait Event: Serialize {
    const METHOD: &str;
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as i64;
        if whole as f64 == self.0 { serializer.serialize_i64(whole) } else { serializer.serialize_f64(self.0) }
    }
}

/// Tells `null` from a field that is absent.
pub fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(deserializer).map(Some)
}

pub fn to_json(value: &impl Serialize) -> Json {
    serde_json::value::to_raw_value(value).expect("protocol types have only string keys")
}
