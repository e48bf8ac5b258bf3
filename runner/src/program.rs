//! A file that is run to its end, as the command runs it and as a DAP client launches it.

use std::io;
use std::path::Path;

use url::Url;

use crate::engine::Form;
use crate::{Error, Host, Target, TargetBuilder};

const SCRIPT_FAILED: u8 = 1;

pub struct Program {
    pub url: String,
    source: String,
    form: Form,
}

impl Program {
    pub fn load(file: &Path) -> Result<Self, String> {
        let unreadable = |error| format!("cannot read {}: {error}", file.display());
        let path = file.canonicalize().map_err(unreadable)?;
        let source = read(&path).map_err(unreadable)?;
        let url = Url::from_file_path(&path).map_err(|()| format!("{} has no file URL", path.display()))?.into();
        let form =
            if path.extension().is_some_and(|extension| extension == "mjs") { Form::Module } else { Form::Either };
        Ok(Self { url, source, form })
    }

    /// Runs it and its event loop dry, and gives the exit status. With `outlives_errors`, only an error at the top
    /// level ends it early.
    pub fn run(&self, host: &mut Host, outlives_errors: bool) -> u8 {
        if !matches!(host.run(&self.url, &self.source, self.form), Err(Error::Uncaught(_)))
            && !host.controller.is_restarting()
        {
            host.run_while(|controller, has_timers| {
                has_timers && !controller.is_restarting() && (outlives_errors || !controller.has_uncaught())
            });
        }
        host.controller.cancel_timers();
        if host.target().is_closed() || host.controller.is_restarting() {
            return 0;
        }
        let status = if host.has_uncaught_error() { SCRIPT_FAILED } else { 0 };
        host.controller.exit(status);
        status
    }
}

/// A target that imports from files.
pub fn target() -> TargetBuilder {
    Target::builder().modules(|url| {
        let path = Url::parse(url).ok().and_then(|url| url.to_file_path().ok());
        read(&path.ok_or_else(|| io::Error::other("only paths and file URLs can be imported"))?)
    })
}

fn read(path: &Path) -> io::Result<String> {
    let bytes = std::fs::read(path)?;
    Ok(String::from_utf8_lossy(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes)).into_owned())
}
