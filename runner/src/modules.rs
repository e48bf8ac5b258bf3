//! How `import` finds a module.

use std::io;
use std::sync::Arc;

use url::Url;

/// Gives the source of the module at a URL.
pub type ModuleSource = Arc<dyn Fn(&str) -> io::Result<String> + Send + Sync>;

/// As on the web, a path is relative to the importing module. Any other name is the host's to interpret.
pub fn resolve(base: &str, specifier: &str) -> Result<String, String> {
    if !["./", "../", "/"].iter().any(|prefix| specifier.starts_with(prefix)) {
        return Ok(specifier.into());
    }
    let resolved = Url::parse(base).and_then(|base| base.join(specifier));
    resolved.map(Into::into).map_err(|error| format!("Cannot resolve '{specifier}' from '{base}': {error}"))
}
