//! Reading CDP's official JSON, which has a list of domains.

use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use crate::Protocol;
use crate::schema::{Model, Operation, Shape};

/// The revision that this release is pinned to.
pub fn pinned() -> Arc<Model> {
    static PINNED: LazyLock<Arc<Model>> = LazyLock::new(|| {
        let mut model = Model { protocol: Protocol::Cdp, ..Model::default() };
        add(&mut model, include_str!("../../../protocol/cdp.json")).expect("the pinned model is valid");
        Arc::new(model)
    });
    Arc::clone(&PINNED)
}

pub fn add(model: &mut Model, text: &str) -> serde_json::Result<()> {
    let File { revision, domains } = serde_json::from_str(text)?;
    model.revision = revision;
    for Domain { domain, types, commands, events } in domains {
        for mut shape in types {
            shape.qualify(&domain);
            model.types.insert(format!("{domain}.{}", shape.name), shape);
        }
        for (operations, table) in [(commands, &mut model.commands), (events, &mut model.events)] {
            for mut operation in operations {
                operation.parameters.iter_mut().chain(&mut operation.returns).for_each(|field| field.qualify(&domain));
                table.insert(format!("{domain}.{}", operation.name), operation);
            }
        }
    }
    Ok(())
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
    domains: Vec<Domain>,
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
