//! A protocol's commands, events and types.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::Protocol;

/// Everything is keyed by its full name, such as `Runtime.evaluate` or `stackTrace`.
#[derive(Debug, Default)]
pub struct Model {
    pub protocol: Protocol,
    /// The version of the npm package that it was made from. The official files do not say.
    pub revision: Option<String>,
    pub commands: BTreeMap<String, Operation>,
    pub events: BTreeMap<String, Operation>,
    pub types: BTreeMap<String, Shape>,
}

/// A command or an event.
#[derive(Debug, Default, Deserialize)]
pub struct Operation {
    pub name: String,
    #[serde(default)]
    pub deprecated: bool,
    #[serde(default)]
    pub experimental: bool,
    #[serde(default)]
    pub parameters: Vec<Shape>,
    #[serde(default)]
    pub returns: Vec<Shape>,
}

/// A named type, a field, or the items of an array.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Shape {
    #[serde(alias = "id")]
    pub name: String,
    pub optional: bool,
    pub deprecated: bool,
    pub experimental: bool,
    #[serde(rename = "type")]
    pub base: Base,
    /// The full name of the type that this one stands for.
    #[serde(rename = "$ref")]
    pub reference: Option<String>,
    #[serde(rename = "enum")]
    pub choices: Vec<String>,
    pub items: Option<Box<Shape>>,
    pub properties: Vec<Shape>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Base {
    /// Releases of 2018 give each reference the type `$ref`.
    #[default]
    #[serde(alias = "$ref")]
    Any,
    Array,
    Boolean,
    Integer,
    Number,
    Object,
    #[serde(alias = "binary")]
    String,
}

impl Model {
    /// The type that a shape refers to, or the shape itself. A reference that the model lacks allows anything.
    pub fn resolve<'a>(&'a self, shape: &'a Shape) -> &'a Shape {
        shape.reference.as_ref().and_then(|name| self.types.get(name)).unwrap_or(shape)
    }
}
