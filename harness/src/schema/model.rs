//! A protocol's commands, events and types, read from JSON in the official layout.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::Error as _;
use serde_json::{Map, Value};

use crate::{Error, Protocol, Result, text};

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
    /// The revision of the Chrome DevTools Protocol that this release is pinned to.
    pub fn pinned() -> Arc<Self> {
        Protocol::Cdp.model()
    }

    pub fn parse(text: &str) -> serde_json::Result<Self> {
        let mut model = Self::default();
        model.add(text)?;
        Ok(model)
    }

    /// Reads an official JSON file, or a folder of them such as the `devtools-protocol` package.
    pub fn load(path: &Path) -> Result<Self> {
        let folder = [path.join("json"), path.to_owned()].into_iter().find_map(|folder| folder.read_dir().ok());
        let files = folder.map_or(vec![path.to_owned()], |entries| {
            entries
                .flatten()
                .map(|entry| entry.path())
                .filter(|file| file.extension() == Some("json".as_ref()))
                .collect()
        });
        let mut model = Self::default();
        for file in files {
            model.add(&text::read(&file)?).map_err(|cause| Error::at_line(&file, cause.line().max(1), cause))?;
        }
        if model.commands.is_empty() {
            return Err(Error::in_file(path, "describes no command of the protocol"));
        }
        Ok(model)
    }

    /// The type that a shape refers to, or the shape itself. A reference that the model lacks allows anything.
    pub fn resolve<'a>(&'a self, shape: &'a Shape) -> &'a Shape {
        shape.reference.as_ref().and_then(|name| self.types.get(name)).unwrap_or(shape)
    }

    fn add(&mut self, text: &str) -> serde_json::Result<()> {
        let mut file: File = serde_json::from_str(text)?;
        self.revision = file.revision.take();
        if !self.commands.is_empty() && file.domains.is_some() != (self.protocol == Protocol::Cdp) {
            return Err(serde_json::Error::custom(format!(
                "it is not of {}, as the files beside it are",
                self.protocol
            )));
        }
        let domains = match file {
            File { domains: Some(domains), .. } => domains,
            File { definitions: Some(definitions), .. } => {
                self.protocol = Protocol::Dap;
                super::definitions::add(self, &definitions);
                return Ok(());
            }
            _ => {
                return Err(serde_json::Error::custom(
                    "it has neither `domains`, as for CDP, nor `definitions`, as for DAP",
                ));
            }
        };
        for Domain { domain, types, commands, events } in domains {
            for mut shape in types {
                shape.qualify(&domain);
                self.types.insert(format!("{domain}.{}", shape.name), shape);
            }
            for (operations, table) in [(commands, &mut self.commands), (events, &mut self.events)] {
                for mut operation in operations {
                    operation
                        .parameters
                        .iter_mut()
                        .chain(&mut operation.returns)
                        .for_each(|field| field.qualify(&domain));
                    table.insert(format!("{domain}.{}", operation.name), operation);
                }
            }
        }
        Ok(())
    }
}

impl Shape {
    fn qualify(&mut self, domain: &str) {
        if let Some(name) = self.reference.as_mut().filter(|name| !name.contains('.')) {
            *name = format!("{domain}.{name}");
        }
        self.properties.iter_mut().chain(self.items.as_deref_mut()).for_each(|inner| inner.qualify(domain));
    }
}

#[derive(Deserialize)]
struct File {
    revision: Option<String>,
    domains: Option<Vec<Domain>>,
    definitions: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
struct Domain {
    domain: String,
    #[serde(default)]
    types: Vec<Shape>,
    #[serde(default)]
    commands: Vec<Operation>,
    #[serde(default)]
    events: Vec<Operation>,
}
