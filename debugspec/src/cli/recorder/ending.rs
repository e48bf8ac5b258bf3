//! How a capture comes to its end.

use std::process::{Command, Stdio};

use debugspec_handshakes::Writer;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::{Result, platform};
use debugspec_recorder::capture::Capture;
use debugspec_recorder::child;
use debugspec_recorder::driver::fill;

pub struct Captured {
    pub ending: Ending,
    /// None if what is at the output is to stay.
    pub file: Option<Writer>,
}

pub enum Ending {
    Client(Outcome),
    /// With the exit status for the signal.
    Interrupted(u8),
}

/// `is_listening` says that a signal is how it is meant to end.
pub async fn until_the_end(
    capture: Capture,
    is_listening: bool,
    client: impl AsyncFnOnce(&Capture) -> Outcome,
) -> Result<Captured> {
    let ending = tokio::select! {
        // The signals are taken over before the client is told where to connect.
        biased;
        status = platform::interrupted() => match is_listening {
            true => Ending::Client(capture.explain(Ok(())).await),
            false => Ending::Interrupted(status),
        },
        outcome = client(&capture) => Ending::Client(outcome),
        () = capture.failure() => Ending::Client(Ok(())),
    };
    let went_well = matches!(ending, Ending::Client(Ok(())));
    Ok(Captured { ending, file: capture.into_file().await?.filter(|file| went_well || file.is_worth_keeping()) })
}

/// Each of `values` stands for a placeholder, and is in a variable too.
pub async fn run_command(words: &[String], values: &[(&str, String)]) -> Outcome {
    let mut command = Command::new(fill(&words[0], values));
    command.args(words[1..].iter().map(|word| fill(word, values)));
    command.envs(values.iter().map(|(name, value)| (format!("DEBUGSPEC_{}", name.to_uppercase()), value)));
    // In a process group of its own, a child that read from the terminal would be stopped.
    match child::wait(&mut child::spawn(command.stdin(Stdio::null()))?).await {
        status if status.success() => Ok(()),
        status => Err(Stop::failed(format!("the client `{}` failed ({status})", words[0]))),
    }
}
