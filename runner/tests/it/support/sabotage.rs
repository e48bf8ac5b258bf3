//! Makes the test clients behave as if the runner lacked one thing, so that `claims` can see whether a test notices.

use std::sync::{LazyLock, Once};
use std::time::Duration;

/// Names a command that gets an empty success unsent, an event that is dropped, or an argument that is left out.
pub const LACKING: &str = "DEBUGSPEC_PRETEND_TO_LACK";
/// With this variable set, tests reach their engine through the browser session.
pub const THROUGH_BROWSER: &str = "DEBUGSPEC_THROUGH_THE_BROWSER";
/// Printed when the test first meets what is lacking.
pub const MET: &str = "the test has met what is lacking";

/// A test may notice by waiting for what never comes. This spares it the whole deadline.
const PATIENCE: Duration = Duration::from_secs(8);

pub fn lacks(name: &str) -> bool {
    static CHOSEN: LazyLock<Option<String>> = LazyLock::new(|| std::env::var(LACKING).ok());
    static FIRST: Once = Once::new();
    let is_lacking = CHOSEN.as_deref() == Some(name);
    if is_lacking {
        FIRST.call_once(|| {
            eprintln!("{MET}");
            std::thread::spawn(|| {
                std::thread::sleep(PATIENCE);
                std::process::exit(1);
            });
        });
    }
    is_lacking
}
