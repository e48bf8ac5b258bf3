//! All that depends on the operating system: above all, child processes and scratch folders that never outlive the tool.
//!
//! Each child leads its own process group, so that a wrapper script's children end with it. That also hides it from
//! Ctrl-C and from a test runner's kill, so a watchdog shell holds the other end of a pipe and cleans up when the pipe
//! closes, however this process ends.

#[cfg(not(unix))]
compile_error!("debugspec needs a Unix, such as Linux. On Windows, use WSL.");

use std::collections::BTreeSet;
use std::fs::{File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::fd::AsFd;
pub use std::os::unix::fs::symlink;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::TempDir;
use tokio::signal::unix::{SignalKind, signal};

/// A child process and everything that it starts. Dropping it kills them all.
#[derive(Debug)]
pub struct Group {
    pub leader: Child,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        with_watchdog(|watchdog| {
            let leader = command.process_group(0).spawn()?;
            watchdog.groups.insert(leader.id());
            watchdog.report_groups()?;
            Ok(Self { leader })
        })
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.leader.try_wait().ok().flatten()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Each of these fails only if the group is gone already.
        let _ = killpg(Pid::from_raw(self.leader.id().cast_signed()), Signal::SIGKILL);
        let _ = self.leader.wait();
        if let Some(watchdog) = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner).as_mut() {
            watchdog.groups.remove(&self.leader.id());
            let _ = watchdog.report_groups();
        }
    }
}

/// A new empty folder, with a short and plain path.
pub fn scratch() -> io::Result<TempDir> {
    with_watchdog(|watchdog| tempfile::Builder::new().prefix("").rand_bytes(4).tempdir_in(&watchdog.root))
}

/// A command that runs a program with its standard input as descriptor 3 and its standard output as 4.
pub fn with_streams_on_3_and_4(program: &str, arguments: &[String]) -> Vec<String> {
    let shell = ["/bin/sh", "-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#, program];
    shell.into_iter().map(String::from).chain(arguments.iter().cloned()).collect()
}

/// Writes a script that only this user can run.
pub fn write_script(path: &Path, script: &str) -> io::Result<()> {
    std::fs::write(path, script)?;
    std::fs::set_permissions(path, Permissions::from_mode(0o700))
}

/// Whether this process was started with descriptors 3 and 4 open. Those that it opens itself reach no child.
pub fn has_inherited_3_and_4() -> bool {
    let probe = Command::new("/bin/sh").args(["-c", ": <&3 >&4"]).stderr(Stdio::null()).status();
    probe.is_ok_and(|status| status.success())
}

/// Ends all children and removes all scratch folders now, rather than a moment after this process has gone.
pub fn clean_up() {
    WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner).take().into_iter().for_each(Watchdog::finish);
}

/// Cleans up and exits while other threads still work. They cannot start anything meanwhile.
pub fn exit_now(status: u8) -> ! {
    let mut slot = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    slot.take().into_iter().for_each(Watchdog::finish);
    std::process::exit(status.into())
}

/// Waits for Ctrl-C or a request to terminate, and gives the exit status that a shell would report for it.
pub async fn interrupted() -> u8 {
    let listen = |kind| signal(kind).expect("these signals may be handled");
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt()), listen(SignalKind::terminate()));
    tokio::select! {
        _ = interrupt.recv() => 130,
        _ = terminate.recv() => 143,
    }
}

/// Whether the process has yet to end. Where there is no `/proc`, one that awaits its parent counts too.
pub fn is_running(id: i32) -> bool {
    let is_zombie = std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    id > 0 && !is_zombie && nix::sys::signal::kill(Pid::from_raw(id), None).is_ok()
}

/// The processor time that the whole machine has used since it started. Only Linux tells.
pub fn busy_time() -> Option<Duration> {
    const IDLE_COLUMNS: [usize; 2] = [3, 4];
    let table = std::fs::read_to_string("/proc/stat").ok()?;
    // The later columns are parts of these. The unit is a hundredth of a second.
    let columns = table.lines().next()?.split_whitespace().skip(1).take(8).enumerate();
    let busy = columns.filter(|(place, _)| !IDLE_COLUMNS.contains(place)).map(|(_, ticks)| ticks.parse::<u64>().ok());
    // Some sandboxes have the file, and count nothing in it.
    busy.sum::<Option<u64>>().filter(|ticks| *ticks > 0).map(|ticks| Duration::from_millis(ticks * 10))
}

/// How many bytes of memory the machine, and the container if it is one, can still give. Only Linux tells.
pub fn available_memory() -> Option<u64> {
    let table = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kib = table.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?.strip_suffix("kB")?;
    let of_machine = kib.trim().parse::<u64>().ok()? << 10;
    let bytes = |file| std::fs::read_to_string(Path::new("/sys/fs/cgroup").join(file)).ok()?.trim().parse::<u64>().ok();
    let of_container = bytes("memory.max").zip(bytes("memory.current")).map(|(max, used)| max.saturating_sub(used));
    Some(of_machine.min(of_container.unwrap_or(u64::MAX)))
}

/// How many files and sockets this process may have open.
pub fn descriptor_limit() -> u64 {
    nix::sys::resource::getrlimit(nix::sys::resource::Resource::RLIMIT_NOFILE).map_or(0, |(soft, _)| soft)
}

pub fn is_root() -> bool {
    nix::unistd::geteuid().is_root()
}

pub fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// Whether the entries of a folder, whose path has no links, stand for open descriptors.
pub fn holds_descriptors(folder: &Path) -> bool {
    folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
}

/// Standard output or standard error, if one of them is this file.
pub fn standard_stream(file: &Metadata) -> Option<File> {
    let streams = [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()];
    streams.into_iter().flatten().map(File::from).find(|it| it.metadata().is_ok_and(|it| is_same_file(&it, file)))
}

/// Gives a new file the permissions of an old one, and its group and owner as far as this user may.
pub fn copy_access(old: &Metadata, new: &File) -> io::Result<()> {
    let _ = std::os::unix::fs::fchown(new, None, Some(old.gid()));
    let _ = std::os::unix::fs::fchown(new, Some(old.uid()), None);
    new.set_permissions(old.permissions())
}

/// Whether shortcuts take the Command key in place of Control.
pub const HAS_COMMAND_KEY: bool = cfg!(target_os = "macos");

/// What Chrome for Testing calls this platform, and where its archive has the program.
pub fn chrome_for_testing() -> crate::Result<(&'static str, &'static str)> {
    const MAC_PROGRAM: &str = "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing";
    match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64") => Ok(("linux64", "chrome")),
        ("linux", "aarch64") => Ok(("linux-arm64", "chrome")),
        ("macos", "x86_64") => Ok(("mac-x64", MAC_PROGRAM)),
        ("macos", "aarch64") => Ok(("mac-arm64", MAC_PROGRAM)),
        (system, machine) => Err(crate::Error::new(format!("there is none for {system} on {machine}"))),
    }
}

static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);

struct Watchdog {
    shell: Child,
    pipe: ChildStdin,
    root: PathBuf,
    groups: BTreeSet<u32>,
}

/// A process that is being killed may still create a file, which is why the removal has a second try.
const WATCHDOG_SCRIPT: &str = r#"
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }
"#;

impl Watchdog {
    fn start() -> io::Result<Self> {
        let root = scratch_root()?.keep().canonicalize()?;
        let mut shell = Command::new("/bin/sh")
            .args([Path::new("-c"), Path::new(WATCHDOG_SCRIPT), Path::new("debugspec-watchdog"), &root])
            .env("PATH", "/usr/bin:/bin")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let pipe = shell.stdin.take().expect("standard input is piped");
        Ok(Self { shell, pipe, root, groups: BTreeSet::new() })
    }

    fn finish(mut self) {
        drop(self.pipe);
        let _ = self.shell.wait();
    }

    fn report_groups(&mut self) -> io::Result<()> {
        let line: String = self.groups.iter().map(|group| format!("{group} ")).collect();
        self.pipe.write_all(format!("{line}\n").as_bytes())
    }
}

/// A browser puts a Unix socket some 70 bytes further down, and the path of a socket has room for 103.
const MAX_TMPDIR_BYTES: usize = 32;

/// A folder in `TMPDIR`, or in `/tmp` if that path could change a verdict.
///
/// Paths in it go into sockets' addresses, URLs, regular expressions and shell commands, and servers differ in how they
/// escape them.
fn scratch_root() -> io::Result<TempDir> {
    let chosen = std::env::temp_dir();
    let unusable = |cause| io::Error::other(format!("cannot make a folder in {}: {cause}", chosen.display()));
    let real = chosen.canonicalize().map_err(unusable)?;
    let bytes = real.as_os_str().as_encoded_bytes();
    let is_plain = bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(byte));
    let mut builder = tempfile::Builder::new();
    builder.prefix("debugspec-");
    if (!is_plain || bytes.len() > MAX_TMPDIR_BYTES)
        && let Ok(root) = builder.clone().permissions(Permissions::from_mode(0o700)).tempdir_in("/tmp")
    {
        return Ok(root);
    }
    builder.tempdir_in(&real).map_err(unusable)
}

fn with_watchdog<T>(action: impl FnOnce(&mut Watchdog) -> io::Result<T>) -> io::Result<T> {
    let mut slot = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    match &mut *slot {
        Some(watchdog) => action(watchdog),
        None => action(slot.insert(Watchdog::start()?)),
    }
}
