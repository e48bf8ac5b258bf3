//! Files other than the debuggee, and the lists of what a program has loaded.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::super::fixtures::{Paused, Ready};
use super::stack::has_unique_ids;
use crate::case::Source::{self, Client, Schema};
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::{Link, Peer, Response};
use crate::server::Mark;
use crate::{Error, json};

const AT_ONCE: Source = Client("VS Code, which sends the breakpoints of all files, and of all kinds, at once");

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "breakpoints_of_other_sources",
            Schema("SetBreakpointsRequest"),
            "Breakpoints in a file that the program never loads, set or refused, neither stop it nor touch those of another file.",
            async |Ready(peer): &mut Ready| {
                let other = unloaded(peer, false)?;
                leaves_debuggee_alone(peer, &other).await
            },
        ),
        required(
            "breakpoints_of_a_namesake",
            Schema("SetBreakpointsRequest"),
            "The same holds for a file that has the debuggee's name, in another folder.",
            async |Ready(peer): &mut Ready| {
                let namesake = unloaded(peer, true)?;
                leaves_debuggee_alone(peer, &namesake).await
            },
        ),
        required(
            "overlapping_breakpoint_requests",
            AT_ONCE,
            "Requests for breakpoints that are under way at once are all answered, and the last for a source holds.",
            async |Paused(peer): &mut Paused| {
                set_at_once(peer, &[Mark::Inside, Mark::Next]).await?;
                peer.step_to("continue", Mark::Next).await.map(drop)
            },
        ),
        required(
            "overlapping_breakpoint_requests_while_running",
            AT_ONCE,
            "The same holds while the program runs.",
            async |link: &mut Link| {
                link.marker(Mark::Tick)?;
                let mut peer = link.spinning().await?;
                set_at_once(&mut peer, &[Mark::Tick]).await?;
                peer.stop_at(Mark::Tick).await.map(drop)
            },
        ),
        advisory(
            "other_sources_are_not_refused",
            Client("VS Code, which sends the breakpoints of every file in the workspace, whatever the program loads"),
            "Breakpoints in a file that the program never loads, or that is gone, are answered one for one.",
            async |Paused(peer): &mut Paused| {
                let other = unloaded(peer, false)?;
                for path in
                    [other.clone(), other.with_file_name("gone").with_extension(other.extension().unwrap_or_default())]
                {
                    let response = set_in(peer, &path, &[Mark::Inside]).await?;
                    ensure(response.success, format!("setBreakpoints was refused: {}", response.reason()))?;
                }
                Ok(())
            },
        ),
        required(
            "loaded_sources",
            Schema("LoadedSourcesRequest"),
            "The loaded sources have the program among them.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsLoadedSourcesRequest")?;
                let (sources, path) =
                    (peer.list("loadedSources", json!({}), "sources").await?, &peer.stage.place.script);
                ensure(
                    sources.iter().any(|source| source["path"] == *path),
                    format!("none of {} sources is {path}", sources.len()),
                )
            },
        ),
        required(
            "source_references",
            Schema("Source.sourceReference"),
            "Each source in the stack that has a reference above 0 gives its text.",
            async |Paused(peer): &mut Paused| {
                let sources = peer.frames().await?.into_iter().map(|mut frame| frame["source"].take());
                let referred: Vec<_> = sources.filter(|it| it["sourceReference"].as_i64() > Some(0)).take(5).collect();
                for source in &referred {
                    peer.call("source", json!({"source": source, "sourceReference": source["sourceReference"]}))
                        .await?;
                }
                if referred.is_empty() {
                    Err(Stop::unsupported("no source in the stack has a reference"))
                } else {
                    Ok(())
                }
            },
        ),
        required(
            "modules",
            Schema("ModulesRequest"),
            "Each module has an id of its own.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsModulesRequest")?;
                ensure(has_unique_ids(&peer.list("modules", json!({}), "modules").await?), "two modules have one id")
            },
        ),
        advisory(
            "module_paging",
            Schema("ModulesArguments"),
            "startModule and moduleCount give that part of the modules.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsModulesRequest")?;
                let all = peer.list("modules", json!({}), "modules").await?;
                let second = all.get(1).ok_or_else(|| Stop::unsupported("the program has one module"))?;
                let page = peer.list("modules", json!({"startModule": 1, "moduleCount": 1}), "modules").await?;
                let ids: Value = page.iter().map(|module| module["id"].clone()).collect();
                expect("the ids of one module from the second", &ids, json!([second["id"]]))
            },
        ),
    ]
}

/// A copy of the debuggee that nothing runs.
fn unloaded(peer: &Peer, has_same_name: bool) -> Outcome<PathBuf> {
    let (script, folder) = (Path::new(&peer.stage.place.script), Path::new(&peer.stage.place.folder).join("elsewhere"));
    let name = script.file_name().unwrap_or_default().to_string_lossy();
    let path = folder.join(if has_same_name { name.into() } else { format!("other_{name}") });
    std::fs::create_dir(&folder).and_then(|()| std::fs::copy(script, &path)).map_err(Error::new)?;
    Ok(path)
}

async fn set_in(peer: &mut Peer, path: &Path, marks: &[Mark]) -> Outcome<Response> {
    let source = json!({"name": path.file_name().map(|name| name.to_string_lossy()), "path": path});
    let response =
        peer.try_call("setBreakpoints", json!({"source": source, "breakpoints": peer.breakpoints_at(marks)?})).await?;
    let (count, wanted) = (json::items(&response.json["body"]["breakpoints"]).len(), marks.len());
    ensure(!response.success || count == wanted, format!("the response has {count} breakpoints for {wanted}"))?;
    Ok(response)
}

/// In one write: an empty list for another file and for functions, and then one request for each of `marks`.
async fn set_at_once(peer: &mut Peer, marks: &[Mark]) -> Outcome {
    let mut all = vec![("setBreakpoints", json!({"source": {"path": unloaded(peer, false)?}, "breakpoints": []}))];
    all.extend(
        peer.claims("supportsFunctionBreakpoints").then(|| ("setFunctionBreakpoints", json!({"breakpoints": []}))),
    );
    for mark in marks {
        all.push(("setBreakpoints", json!({"source": peer.source(), "breakpoints": peer.breakpoints_at(&[*mark])?})));
    }
    let requests: Vec<_> = all.into_iter().map(|(command, arguments)| peer.request(command, arguments)).collect();
    let bytes: Vec<u8> = requests.iter().flat_map(|request| peer.announce(request)).collect();
    peer.write(&bytes).await?;
    for request in &requests {
        peer.response(request).await?;
    }
    Ok(())
}

/// Sets and clears breakpoints in another file, before the program starts and while it is stopped.
async fn leaves_debuggee_alone(peer: &mut Peer, other: &Path) -> Outcome {
    let begun = peer.begin().await?;
    peer.set_breakpoints(peer.breakpoints_at(&[Mark::Stop, Mark::Next])?).await?;
    set_in(peer, other, &[Mark::Inside]).await?;
    peer.finish_configuration(&begun, json!([])).await?;
    peer.stop_at(Mark::Stop).await?;
    set_in(peer, other, &[Mark::Inside, Mark::Loop]).await?;
    peer.step_to("continue", Mark::Next).await?;
    peer.set_breakpoints(peer.breakpoints_at(&[Mark::Print])?).await?;
    set_in(peer, other, &[]).await?;
    peer.step_to("continue", Mark::Print).await.map(drop)
}
