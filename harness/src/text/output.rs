//! Writing the files of a user: each whole or not at all, and never over an input.

use std::fs::{self, File};
use std::io::{self, Cursor, ErrorKind, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result, platform};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Replaces a file, which keeps its permissions and the symbolic links to it. If that fails, it is left as it was.
///
/// A pipe, a device or an open descriptor, such as `/dev/stdout`, is written to where it stands.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let written = destination(path).and_then(|destination| match destination {
        Destination::File(file) => replace(&file, &mut Cursor::new(contents.as_ref())).map(drop),
        Destination::Stream => write_to_stream(path, contents.as_ref()),
    });
    written.map_err(|cause| unwritable(path, cause))
}

/// Adds to the end of a file, all of `contents` or none.
pub fn append(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let file = File::options().append(true).create(true).open(path);
    file.and_then(|mut file| extend(&mut file, contents.as_ref())).map_err(|cause| unwritable(path, cause))
}

/// Refuses an output that is also an input or another output, by whatever names and links.
pub fn refuse_clashes(outputs: &[&Path], inputs: &[PathBuf]) -> Result<()> {
    for (index, output) in outputs.iter().enumerate() {
        let clash = |other: &Path, role| {
            Error::in_file(output, format!("is also {role} ({}): give this output a file of its own", other.display()))
        };
        if let Some(input) = inputs.iter().find(|input| is_same_file(output, input)) {
            return Err(clash(input, "an input"));
        }
        if let Some(other) = outputs[..index].iter().find(|other| is_same_file(output, other)) {
            return Err(clash(other, "another output"));
        }
    }
    Ok(())
}

/// Whether writing to `output` would replace `other`. Neither has to exist yet.
pub fn is_same_file(output: &Path, other: &Path) -> bool {
    let Ok(Destination::File(file)) = destination(output) else { return false };
    match (file.metadata(), other.metadata()) {
        (Ok(one), Ok(other)) => platform::is_same_file(&one, &other),
        _ => matches!(destination(other), Ok(Destination::File(other)) if other == file),
    }
}

/// Where a long output goes, which is replaced as [`write`] would do it but is never held in memory.
#[derive(Debug)]
pub enum Output {
    File(PathBuf),
    /// A pipe or a device, which cannot take back what it was given.
    Stream(File),
}

impl Output {
    /// Fails if nothing can be written there, and changes no file.
    pub fn open(path: &Path) -> io::Result<Self> {
        match destination(path)? {
            Destination::Stream => open_stream(path).map(Self::Stream),
            Destination::File(file) if open_old(&file)?.is_some() => Ok(Self::File(file)),
            Destination::File(file) => beside(&file).map(|_| Self::File(file)),
        }
    }

    /// A file with no name, if possible on the disk that the output goes to.
    pub fn scratch(&self) -> io::Result<File> {
        match self {
            Self::File(file) => tempfile::tempfile_in(file.with_file_name("")).or_else(|_| tempfile::tempfile()),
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
            Self::File(file) => replace(file, &mut contents),
            Self::Stream(stream) => io::copy(&mut contents, &mut &*stream).and_then(|_| stream.try_clone()),
        }
    }
}

enum Destination {
    /// With no link left in its path.
    File(PathBuf),
    Stream,
}

fn destination(path: &Path) -> io::Result<Destination> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Ok(Destination::Stream);
    }
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
        let folder = real_folder(folder);
        if platform::holds_descriptors(&folder) {
            return Ok(Destination::Stream);
        }
        match folder.join(name).read_link() {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(Destination::File(folder.join(name))),
        }
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

/// Like `canonicalize`, for a folder of which a part has yet to be made.
fn real_folder(folder: &Path) -> PathBuf {
    folder.components().fold(PathBuf::new(), |real, component| match component {
        Component::ParentDir => real.parent().unwrap_or(&real).to_owned(),
        name => real.join(name).canonicalize().unwrap_or_else(|_| real.join(name)),
    })
}

fn replace(path: &Path, contents: &mut (impl Read + Seek)) -> io::Result<File> {
    let old = open_old(path)?;
    match (rename_over(path, old.as_ref(), contents), old) {
        // The folder is read-only, or the file is mounted into a container by itself.
        (Err(cause), Some(mut old))
            if matches!(
                cause.kind(),
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy
            ) =>
        {
            let mut whole = Vec::new();
            contents.rewind().and_then(|()| contents.read_to_end(&mut whole))?;
            overwrite(&mut old, &whole).and_then(|()| old.seek(io::SeekFrom::End(0))).map(|_| old)
        }
        (renamed, _) => renamed,
    }
}

/// A rename alone would also replace a file that is protected against writing.
fn open_old(path: &Path) -> io::Result<Option<File>> {
    match File::options().write(true).open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

fn beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().expect("the path is absolute, and has a name");
    fs::create_dir_all(folder)?;
    tempfile::Builder::new().prefix(".debugspec-").make_in(folder, |path| File::create_new(path))
}

fn rename_over(path: &Path, old: Option<&File>, contents: &mut impl Read) -> io::Result<File> {
    let mut new = beside(path)?;
    if let Some(old) = old {
        platform::copy_access(&old.metadata()?, new.as_file())?;
    }
    io::copy(contents, new.as_file_mut())?;
    new.as_file().sync_data()?;
    new.persist(path).map_err(|failure| failure.error)
}

/// The part that needs new room comes first, so that a full disk leaves the old contents.
fn overwrite(file: &mut File, contents: &[u8]) -> io::Result<()> {
    let (head, tail) = contents.split_at(contents.len().min(file.metadata()?.len() as usize));
    extend(file, tail)?;
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(contents.len() as u64)
}

fn extend(file: &mut File, contents: &[u8]) -> io::Result<()> {
    let length = file.seek(io::SeekFrom::End(0))?;
    file.write_all(contents).inspect_err(|_| drop(file.set_len(length)))
}

fn open_stream(path: &Path) -> io::Result<File> {
    // Opened anew, a file that the shell has redirected to would have two positions, and one would overwrite the other.
    platform::standard_stream(&path.metadata()?).map_or_else(|| File::options().append(true).open(path), Ok)
}

fn write_to_stream(path: &Path, contents: &[u8]) -> io::Result<()> {
    match open_stream(path)?.write_all(contents) {
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::in_file(path, format!("cannot be written: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_renamed_over_may_grow_and_shrink() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        for contents in ["first", "a longer one", "short"] {
            overwrite(file.as_file_mut(), contents.as_bytes()).unwrap();
            assert_eq!(fs::read_to_string(file.path()).unwrap(), contents);
        }
    }
}
