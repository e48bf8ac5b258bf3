//! Putting a finished recording in its place, so that the file there is always a whole one.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Debug)]
pub(crate) enum Destination {
    /// Where the links that were named lead.
    File(PathBuf),
    /// A pipe or a device, which cannot take back what it was given.
    Stream(File),
}

impl Destination {
    /// Fails if nothing can be written there, and changes no file.
    pub fn of(path: &Path) -> io::Result<Self> {
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| path.starts_with(it));
        if is_descriptor || path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return File::options().append(true).open(path).map(Self::Stream);
        }
        // A rename alone would also replace a file that is protected against writing.
        match File::options().append(true).open(path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
            _ => {}
        }
        let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        let links = std::iter::successors(Some(std::path::absolute(path)?), follow);
        let file = links.take(MAX_LINKS).last().expect("it starts with one");
        beside(&file).map(|_| Self::File(file))
    }

    /// A file with no name, on the disk that the recording goes to.
    pub fn scratch(&self) -> io::Result<File> {
        match self {
            Self::File(file) => tempfile::tempfile_in(folder(file)),
            Self::Stream(_) => tempfile::tempfile(),
        }
    }

    pub fn is_taken(&self) -> bool {
        matches!(self, Self::File(file) if file.exists())
    }

    /// Gives the new file, to which more can be added.
    pub fn replace(&self, mut contents: File) -> io::Result<File> {
        contents.rewind()?;
        match self {
            Self::Stream(stream) => io::copy(&mut contents, &mut &*stream).and_then(|_| stream.try_clone()),
            Self::File(file) => {
                let mut new = beside(file)?;
                if let Ok(old) = file.metadata() {
                    new.as_file().set_permissions(old.permissions())?;
                }
                io::copy(&mut contents, new.as_file_mut())?;
                new.persist(file).map_err(|failure| failure.error)
            }
        }
    }
}

fn beside(file: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder(file))?;
    tempfile::Builder::new().prefix(".recording-").make_in(folder(file), |path| File::create_new(path))
}

fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
