//! Running many cases in one process: a thread and a server for each job, and more while jobs only wait.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{Scope, ScopedJoinHandle};
use std::time::Duration;

use crate::case::context::Cx;
use crate::case::outcome::Stop;
use crate::case::verdict::CaseResult;
use crate::case::{Case, Source};
use crate::run::Run;
use crate::run::inquest::{Batch, History};
use crate::run::judge::judge;
use crate::run::seats::{Meter, STRIDE, Seats};
use crate::{Error, Result};

pub use super::runtime::runtime;
pub use super::seats::Jobs;

/// Enough for the deepest JSON that is accepted, in an unoptimised build.
pub const STACK_BYTES: usize = 16 << 20;

/// How often it is seen whether there is room for a job more.
const TICK: Duration = Duration::from_millis(100);

/// Runs one case. No server is started if the case can do with results that others have shared.
pub fn run_case(run: &Arc<Run>, case: &Case) -> CaseResult {
    with_context(run, async |cx| judge(run, cx, case).await)
}

/// Does some work in a context of its own, whose server ends with it.
pub fn with_context<T: Send>(run: &Arc<Run>, work: impl AsyncFnOnce(&Cx) -> T + Send) -> T {
    let work = || runtime().block_on(work(&run.context()));
    std::thread::scope(|scope| finish(spawn(scope, work)))
}

/// Runs `cases` and gives their results in the same order, calling `progress` as each ends.
///
/// A server that cannot be started is one error, not one for each case.
pub fn run_cases(
    run: &Arc<Run>,
    cases: &[&Case],
    jobs: impl Into<Jobs>,
    mut progress: impl FnMut(&CaseResult),
) -> Result<Vec<CaseResult>> {
    let numbered: Vec<_> = cases.iter().copied().enumerate().collect();
    let mut batches: Vec<_> =
        numbered.chunk_by(|(_, one), (_, other)| one.group.is_some() && one.group == other.group).collect();
    let Jobs { usual, spare } = if run.settings.target.is_launched() { jobs.into() } else { 1.into() };
    if usual > 1 {
        sort_for_overlap(&mut batches);
    }
    let usual = usual.min(batches.len()).max(1);
    let seats = Seats::new(Jobs { usual, spare });
    let queue = Mutex::new(batches.into_iter());
    let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let (sender, receiver) = mpsc::channel();
    let work = |sender: mpsc::Sender<_>| {
        runtime().block_on(async {
            let (mut seat, cx) = (seats.take().await, run.context());
            if let Err(Stop::Error(cause)) = cx.warm_up().await {
                return Err(Error::new(cause));
            }
            let mut history = History::default();
            for batch in std::iter::from_fn(|| queue().next()) {
                history.run(run, &cx, batch, |number, result| drop(sender.send((number, result)))).await;
                seat.renew().await;
            }
            Ok(())
        })
    };
    std::thread::scope(|scope| {
        let hire = || {
            let sender = sender.clone();
            spawn(scope, move || work(sender))
        };
        let (mut workers, mut results): (Vec<_>, _) = ((0..usual).map(|_| hire()).collect(), BTreeMap::new());
        let (mut has_ended, mut meter) = (false, Meter::start());
        while !has_ended {
            // Asked first, so that what the last of them sent is still read.
            has_ended = workers.iter().all(ScopedJoinHandle::is_finished);
            let wait = if has_ended || results.len() == cases.len() { TICK / 50 } else { TICK };
            for (number, result) in receiver.recv_timeout(wait).into_iter().chain(receiver.try_iter()) {
                if !results.contains_key(&number) {
                    progress(&result);
                }
                results.insert(number, result);
            }
            if !has_ended && meter.elapsed() >= TICK {
                let wanted = seats.adjust(run.silences.count_stalls(), meter.read());
                let lacking = wanted.saturating_sub(workers.len()).min(queue().len()).min(STRIDE);
                workers.extend(std::iter::repeat_with(hire).take(lacking));
            }
        }
        if results.len() < cases.len() {
            workers.into_iter().try_for_each(finish)?;
        }
        Ok(results.into_values().collect())
    })
}

/// The case of a feature makes a replay that may be slow, so it starts early. Those that only read such replays come
/// last, or every job would wait for the same one.
fn sort_for_overlap(batches: &mut [Batch]) {
    let mut first_of_group = HashMap::new();
    for (number, case) in batches.iter().map(|batch| batch[0]) {
        first_of_group.entry(&case.group).or_insert(number);
    }
    batches.sort_by_key(|batch| {
        let (number, case) = batch[0];
        let opens_group = case.group.is_some() && first_of_group[&case.group] == number;
        match (&case.feature, &case.source) {
            (Some(_), _) if opens_group => 0,
            (_, Source::Recording(_)) if !opens_group => 2,
            _ => 1,
        }
    });
}

fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> ScopedJoinHandle<'scope, T> {
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn_scoped(scope, work)
        .expect("the system has room for a thread")
}

fn finish<T>(worker: ScopedJoinHandle<T>) -> T {
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
