//! Where a recording does not fit a revision of its protocol.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use debugspec_handshakes::{Recording, Transcript};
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
    let mut misfits = BTreeSet::new();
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
    let transcript = Transcript::new(&recording.entries);
    // Clients do try commands that a server may lack.
    for command in transcript.commands.iter().chain(&transcript.server_commands) {
        let Some((_, reply)) = command.reply.filter(|_| command.succeeded()) else { continue };
        let operation = model.commands.get(command.name);
        check("the command", command.name, operation.map(|it| &it.parameters), command.json, command.body);
        check("the result of", command.name, operation.map(|it| &it.returns), reply, command.result());
    }
    for event in &transcript.events {
        check("the event", event.name, model.events.get(event.name).map(|it| &it.parameters), event.json, event.body);
    }
    misfits
}
