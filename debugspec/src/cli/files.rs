//! The files that a command reads, for [`text::refuse_clashes`] to keep its outputs away from.
//!
//! [`text::refuse_clashes`]: debugspec_harness::text::refuse_clashes

use std::path::{Path, PathBuf};

use debugspec_handshakes::client::{Client, Driver, Home};
use debugspec_handshakes::needs::Needs;
use debugspec_harness::server::{Launch, Reach, ServerFile};

/// The server file, all that it names, and the files in the server's commands.
pub fn of_server(server: &ServerFile) -> Vec<PathBuf> {
    let command = if let Reach::Launch(launch) = &server.target.reach { Some(launch) } else { None };
    let helpers = server.target.setup.iter().flat_map(|setup| setup.build.iter().chain(&setup.host));
    let named = server.sources.iter().chain(&server.manifest).chain(&server.known_failures).cloned();
    named
        .chain(of_recordings(&server.recordings))
        .chain(command.into_iter().chain(helpers).flat_map(of_command))
        .collect()
}

/// The client file, and the files in the client's command.
pub fn of_client(client: &Client) -> Vec<PathBuf> {
    let file = match &client.home {
        Home::Bundled(_) => return Vec::new(),
        Home::File(file) => file.clone(),
        Home::Nowhere => PathBuf::new(),
    };
    let words = if let Some(Driver::Command(command)) = &client.driver { &command.words[..] } else { &[] };
    let named = words.iter().map(|word| file.with_file_name("").join(word.trim_start_matches("{folder}/")));
    named.chain([file.clone()]).filter(|file| file.is_file()).collect()
}

/// The recordings in these files and folders, and the needs that are beside them.
pub fn of_recordings(paths: &[PathBuf]) -> Vec<PathBuf> {
    let recordings = paths.iter().flat_map(|path| at(path, "jsonl"));
    recordings.flat_map(|file| [Needs::beside(&file), file]).collect()
}

/// The JSON of a protocol, if `name` is a file or a folder.
pub fn of_revision(name: impl AsRef<Path>) -> Vec<PathBuf> {
    let places = [name.as_ref().to_owned(), name.as_ref().join("json")];
    places.iter().filter(|place| place.exists()).flat_map(|place| at(place, "json")).collect()
}

/// A file, or those files of a folder that have the extension.
pub fn at(path: &Path, extension: &str) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else { return vec![path.to_owned()] };
    entries.flatten().map(|entry| entry.path()).filter(|file| file.extension() == Some(extension.as_ref())).collect()
}

fn of_command(launch: &Launch) -> Vec<PathBuf> {
    let values = launch.arguments.iter().filter_map(|word| Some(word.split_once('=')?.1));
    let words = launch.arguments.iter().chain(launch.env.values()).map(String::as_str).chain(values);
    let files = words.map(|word| launch.folder.join(word)).filter(|file| file.is_file());
    files.chain(launch.locate(str::to_owned).ok()).collect()
}
