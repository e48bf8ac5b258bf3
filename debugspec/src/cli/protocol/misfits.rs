//! Where a recording does not fit a revision of its protocol.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use debugspec_handshakes::{Content, Part, Recording};
use debugspec_harness::schema::{Model, Shape};
use debugspec_harness::{Result, text};
use serde_json::Value;

const FORMAT: u32 = 1;

/// How the recording in `file` departs from the model, other than as `x.misfits.toml` beside it says and explains.
pub fn unexplained(model: &Model, file: &Path, recording: &Recording) -> Result<Vec<String>> {
    #[derive(serde::Deserialize)]
    struct Explained {
        known: BTreeMap<String, String>,
    }
    let (list, mut misfits) = (file.with_extension("misfits.toml"), misfits(model, recording));
    let mut stale = Vec::new();
    if list.exists() {
        let Explained { known } = text::parse_toml(&list, &text::read(&list)?, FORMAT)?;
        stale.extend(known.into_keys().filter(|known| !misfits.remove(known)));
    }
    Ok(misfits.into_iter().chain(stale.iter().map(|known| format!("listed as known, and not so: {known}"))).collect())
}

/// Each way in which the events, and the commands that succeeded, depart from the model.
fn misfits(model: &Model, recording: &Recording) -> BTreeSet<String> {
    let (mut misfits, mut outstanding) = (BTreeSet::new(), HashMap::new());
    let mut check = |content: &str, name: &str, fields: Option<&Vec<Shape>>, message: &Value, body: &Value| {
        let object = crate::cli::tooling::of(model.protocol).described(message, body);
        match fields {
            Some(fields) => {
                let breaches = model.check(name, fields, object).into_iter();
                misfits.extend(breaches.map(|breach| format!("{content} {name}: {}", breach.message)));
            }
            None => _ = misfits.insert(format!("{name} is not in the protocol")),
        }
    };
    for entry in &recording.entries {
        let (Content::Send { connection, message } | Content::Receive { connection, message }) = &entry.content else {
            continue;
        };
        let is_from_client = matches!(entry.content, Content::Send { .. });
        let key = |asker_is_client: bool, id: &Value| (connection, asker_is_client, &message["sessionId"], id.as_i64());
        match entry.content.part() {
            Part::Command { id, name, params } => {
                outstanding.insert(key(is_from_client, id), (name, message, params));
            }
            Part::Reply { id, is_error, body } => {
                // Clients do try commands that a server may lack.
                if let (Some((name, request, params)), false) =
                    (outstanding.remove(&key(!is_from_client, id)), is_error)
                {
                    let command = model.commands.get(name);
                    check("the command", name, command.map(|it| &it.parameters), request, params);
                    check("the result of", name, command.map(|it| &it.returns), message, body);
                }
            }
            Part::Event { name, body } => {
                check("the event", name, model.events.get(name).map(|it| &it.parameters), message, body);
            }
            Part::Other => {}
        }
    }
    misfits
}
