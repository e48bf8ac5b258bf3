//! Results that several cases read, worked out once in a run.
//!
//! nextest gives each case a process of its own, so there they also go through locked files beside the test binary.

use std::any::Any;
use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::{Error, Result};

/// After this long, the folder of an earlier run is surely not in use.
const STALE: Duration = Duration::from_secs(24 * 60 * 60);

type Stored = Arc<dyn Any + Send + Sync>;
type Cell = Arc<OnceCell<Stored>>;

#[derive(Default)]
pub struct Shared {
    cells: Mutex<HashMap<String, Cell>>,
    folder: Option<PathBuf>,
    /// Tells apart the servers of one nextest run.
    identity: String,
    /// Tells apart retries and the rounds of a stress run, each of which has to ask the server anew.
    round: String,
}

impl Shared {
    /// Shares with the other processes of the nextest run that this process is part of, if any.
    pub fn across_processes(identity: String) -> Result<Self> {
        let Some(run) = std::env::var_os("NEXTEST_RUN_ID") else { return Ok(Self::default()) };
        let root = std::env::current_exe().map_err(Error::new)?.with_file_name("debugspec-shared");
        let folder = root.join(run);
        if !folder.exists() {
            fs::create_dir_all(&folder).map_err(|cause| Error::in_file(&folder, cause))?;
            remove_stale(&root);
        }
        let round = format!("{:?}", ["NEXTEST_ATTEMPT", "NEXTEST_STRESS_CURRENT"].map(std::env::var_os));
        Ok(Self { folder: Some(folder), identity, round, ..Self::default() })
    }

    pub async fn get_or<T>(&self, key: &str, compute: impl Future<Output = T>) -> Result<Arc<T>>
    where
        T: Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        let cell = self.cell(key);
        let fill = async || {
            let _lock = self.lock(key)?;
            if let Some(stored) = self.read::<T>(key) {
                return Ok(Arc::new(stored) as Stored);
            }
            let value = compute.await;
            self.write(key, &value)?;
            Ok::<_, Error>(Arc::new(value) as Stored)
        };
        Ok(Arc::clone(cell.get_or_try_init(fill).await?).downcast().expect("a key has one type"))
    }

    /// What [`Self::get_or`] has stored, without waiting.
    pub fn get<T: DeserializeOwned + Send + Sync + 'static>(&self, key: &str) -> Option<Arc<T>> {
        let in_memory = self.cell(key).get().and_then(|value| Arc::clone(value).downcast().ok());
        in_memory.or_else(|| self.read(key).map(Arc::new))
    }

    /// Has this process work a value out again when it is next asked for.
    pub fn forget(&self, key: &str) {
        self.cells.lock().unwrap_or_else(PoisonError::into_inner).remove(key);
    }

    /// Keeps the other processes of the run from taking the same lock until the file is dropped.
    pub fn lock(&self, key: &str) -> Result<Option<File>> {
        let lock = |path: &Path| -> io::Result<File> {
            let file = File::create(path)?;
            file.lock().map(|()| file)
        };
        self.path(key, "lock").map(|path| lock(&path).map_err(|cause| Error::in_file(&path, cause))).transpose()
    }

    fn cell(&self, key: &str) -> Cell {
        Arc::clone(self.cells.lock().unwrap_or_else(PoisonError::into_inner).entry(key.into()).or_default())
    }

    fn read<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.file_of_value(key)?).ok()?).ok()
    }

    fn write(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.file_of_value(key)
            .map_or(Ok(()), |path| crate::text::write(&path, serde_json::to_vec(value).map_err(Error::new)?))
    }

    /// Only values are kept by round. A lock holds across them, since a retry runs beside other tests' first attempts.
    fn file_of_value(&self, key: &str) -> Option<PathBuf> {
        self.path(&format!("{} {key}", self.round), "json")
    }

    fn path(&self, key: &str, extension: &str) -> Option<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (&self.identity, key).hash(&mut hasher);
        Some(self.folder.as_ref()?.join(format!("{:016x}.{extension}", hasher.finish())))
    }
}

fn remove_stale(root: &Path) {
    for entry in root.read_dir().into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > STALE) {
            // Another process of this run may be removing it too.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
