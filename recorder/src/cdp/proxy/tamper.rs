//! The proxy's hook for changing a conversation, with which a client's needs are measured.

use std::sync::Arc;
use std::time::Duration;

/// How long the server may be silent before messages that are held back are let go.
pub const HOLD_LIMIT: Duration = Duration::from_millis(500);

/// Makes the [`Tamper`] of each new connection.
pub type Tampering = Arc<dyn Fn() -> Box<dyn Tamper> + Send + Sync>;

/// The recording shows the conversation as the client saw it.
pub trait Tamper: Send {
    /// Sees a command, and may answer it in the server's stead.
    fn answer(&mut self, command: &str) -> Option<String>;

    /// Sees a message of the server's, and gives what the client gets at this point.
    fn pass(&mut self, message: &str) -> Vec<String>;

    fn is_holding(&self) -> bool;

    /// Gives up what is held back.
    fn release(&mut self) -> Vec<String>;
}
