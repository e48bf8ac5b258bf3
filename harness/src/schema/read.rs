//! Reading a model from a protocol's official JSON, of whichever protocol that is.

use std::collections::HashMap;
use std::path::Path;

use serde::de::{Error as _, IgnoredAny};

use super::model::Model;
use crate::{Error, Protocol, Result, text};

impl Model {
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

    fn add(&mut self, text: &str) -> serde_json::Result<()> {
        let keys: HashMap<String, IgnoredAny> = serde_json::from_str(text)?;
        match Protocol::ALL.into_iter().find(|protocol| keys.contains_key(protocol.facts().schema_key)) {
            Some(protocol) if self.commands.is_empty() || protocol == self.protocol => {
                self.protocol = protocol;
                protocol.dialect().read_schema(self, text)
            }
            _ if !self.commands.is_empty() => {
                Err(serde_json::Error::custom(format!("it is not of {}, as the files beside it are", self.protocol)))
            }
            _ => {
                let keys =
                    Protocol::ALL.map(|protocol| format!("`{}`, as for {protocol}", protocol.facts().schema_key));
                Err(serde_json::Error::custom(format!("it has neither {}", keys.join(", nor "))))
            }
        }
    }
}
