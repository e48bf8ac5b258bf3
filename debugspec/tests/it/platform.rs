//! Keeps what depends on the operating system in one place, so that a port has one file to write.

use std::path::{Path, PathBuf};

use libtest_mimic::Trial;

const SIGNS: [&str; 8] =
    ["::unix::", "::windows::", "nix::", "libc::", "target_os", "(unix)", "(windows)", "consts::OS"];

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("platform::is_in_one_place", || {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let mut files: Vec<_> = entries(root).flat_map(|member| sources(&member.join("src"))).collect();
        files.retain(|file| {
            let code = std::fs::read_to_string(file).unwrap();
            SIGNS.iter().any(|sign| code.contains(sign))
        });
        files.sort();
        // The runner shares no code with the harness, and has one socket option to choose.
        assert_eq!(files, ["harness/src/platform.rs", "runner/src/listener.rs"].map(|file| root.join(file)));
        Ok(())
    })]
}

fn sources(path: &Path) -> Vec<PathBuf> {
    if path.extension() == Some("rs".as_ref()) {
        return vec![path.into()];
    }
    entries(path).flat_map(|entry| sources(&entry)).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path())
}
