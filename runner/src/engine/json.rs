//! Copies a value out as JSON the way V8's inspector does: getters run, and `toJSON` does not.

use super::value::{Kind, Subtype, Thrown, Value};

const MAX_DEPTH: usize = 1000;
/// An array's length or a shared subtree can stand for far more text than the heap holds.
const MAX_LENGTH: usize = 256 << 20;

pub enum JsonError {
    TooDeep,
    TooLong,
    /// It holds a symbol or a big integer.
    NotData,
    Thrown(Thrown),
}

/// This way round, the work is done in code that is optimised even when this crate is not.
pub fn quote(text: String) -> String {
    serde_json::Value::String(text).to_string()
}

impl Value {
    pub fn to_json(&self) -> Result<String, JsonError> {
        let mut json = String::new();
        self.write_json(&mut json, 0)?;
        Ok(json)
    }

    fn write_json(&self, json: &mut String, depth: usize) -> Result<(), JsonError> {
        if depth > MAX_DEPTH {
            return Err(JsonError::TooDeep);
        } else if json.len() > MAX_LENGTH {
            return Err(JsonError::TooLong);
        }

        match self.kind() {
            Kind::Symbol | Kind::BigInt => return Err(JsonError::NotData),
            Kind::String => *json += &quote(self.description()),
            Kind::Boolean(_) => *json += &self.description(),
            Kind::Number(number) if number.is_finite() => *json += &self.to_text().map_err(JsonError::Thrown)?,
            Kind::Undefined | Kind::Null | Kind::Number(_) => *json += "null",
            Kind::Object(Some(Subtype::Array)) if self.js.is_array() => {
                json.push('[');
                for index in 0..self.size().unwrap_or(0) {
                    json.extend((index > 0).then_some(','));
                    self.get(&index.to_string()).map_err(JsonError::Thrown)?.write_json(json, depth + 1)?;
                }
                json.push(']');
            }
            Kind::Object(_) | Kind::Function => {
                json.push('{');
                let start = json.len();
                let keys = self.js.as_object().into_iter().flat_map(|object| object.keys::<rquickjs::String>());
                for key in keys {
                    let name = self
                        .realm
                        .raw
                        .text(key.map_err(|error| JsonError::Thrown(self.realm.catch(error)))?.as_value());
                    let value = self.get(&name).map_err(JsonError::Thrown)?;
                    if value.kind() != Kind::Undefined {
                        json.extend([if json.len() > start { "," } else { "" }, &quote(name), ":"]);
                        value.write_json(json, depth + 1)?;
                    }
                }
                json.push('}');
            }
        }
        Ok(())
    }
}
