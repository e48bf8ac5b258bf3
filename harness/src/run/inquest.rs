//! Finding the case that killed a server which went on answering for a while, and died during a later one.
//!
//! The suspects are run again on new servers, which are then given time to die. A death that cannot be brought about
//! again stays with the case that saw it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::case::Case;
use crate::case::context::Cx;
use crate::case::verdict::CaseResult;
use crate::run::Run;
use crate::run::judge::{judge, note_breakage};
use crate::server::GRACE;

/// The longest that a server is thought to take over dying.
const SLOWEST_DEATH: Duration = Duration::from_secs(5);
const NAMED_SUSPECTS: usize = 5;

/// Cases that are run one after another, each with its place among the results.
pub type Batch<'a> = &'a [(usize, &'a Case)];

/// The batches that the server of one job has had lately, oldest first.
#[derive(Default)]
pub struct History<'a>(VecDeque<Suspect<'a>>);

struct Suspect<'a> {
    batch: Batch<'a>,
    began: Instant,
    ended: Instant,
    went_wrong: bool,
    /// The keys of the shared values that it worked out.
    computed: Vec<String>,
}

impl<'a> History<'a> {
    /// Runs a batch. `report` may be given a second result for a case, also of an earlier batch, which replaces the first.
    pub async fn run(&mut self, run: &Run, cx: &Cx, batch: Batch<'a>, report: impl Fn(usize, CaseResult)) {
        let began = Instant::now();
        self.0.retain(|suspect| began.duration_since(suspect.ended) < SLOWEST_DEATH);
        cx.take_record();
        let mut went_wrong = false;
        for (number, case) in batch {
            let was_alive = !cx.has_seen_a_death();
            let mut result = judge(run, cx, case).await;
            if was_alive && cx.has_seen_a_death() && !cx.run().settings.target.is_launched() {
                result.message += &self.doubt();
            }
            went_wrong |= result.verdict.is_problem();
            report(*number, result);
        }
        let record = cx.take_record();
        let latest = Suspect { batch, began, ended: Instant::now(), went_wrong, computed: record.computed };
        if record.first_server_died && cx.run().settings.target.is_launched() {
            for (suspect, trial) in inquest(run, self.0.make_contiguous(), &latest).await {
                suspect.computed.iter().for_each(|key| cx.run().shared.forget(key));
                trial.run.clients().into_iter().for_each(|client| drop(cx.run().add_client(client)));
                suspect.batch.iter().zip(&trial.results).for_each(|((_, case), (_, it))| note_breakage(run, case, it));
                trial.results.into_iter().for_each(|(number, result)| report(number, result));
            }
        }
        if record.gave_up_a_server {
            self.0.clear();
        }
        if record.kept_a_server {
            self.0.push_back(latest);
        }
    }

    /// A server that was running already cannot be started again to find out.
    fn doubt(&self) -> String {
        let names = self.0.iter().rev().take(NAMED_SUSPECTS).map(|suspect| suspect.batch[0].1.name.as_str());
        match names.collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => names,
            names => format!(
                "\nIf it dies slowly, an earlier case is the cause; the last were {names}. \
                 Give debugspec the server's command, and it finds out which."
            ),
        }
    }
}

/// New results for the batches that kill the server, and for those that only suffered from it, as `witness` did.
///
/// There are none if no earlier batch is to blame.
async fn inquest<'s, 'a>(
    run: &Run,
    earlier: &'s [Suspect<'a>],
    witness: &'s Suspect<'a>,
) -> Vec<(&'s Suspect<'a>, Trial)> {
    if earlier.is_empty() {
        return Vec::new();
    }
    let acquittal = Trial::of(run, witness.batch, Duration::ZERO).await;
    // The server took no longer to die than this, and gets some more on a busy machine.
    let patience = |first: &Suspect| witness.ended.duration_since(first.began).min(SLOWEST_DEATH) + GRACE / 2;
    let mut guilty = BTreeMap::new();
    let mut open = if acquittal.is_fatal { 0 } else { earlier.len() };
    while open > 0 && are_fatal(run, &earlier[..open], patience(&earlier[0])).await {
        // The last that is guilty is found by halving. There may be another before it.
        let (mut first, mut end) = (0, open);
        while end - first > 1 {
            let middle = first.midpoint(end);
            let is_later = are_fatal(run, &earlier[middle..end], patience(&earlier[middle])).await;
            (first, end) = if is_later { (middle, end) } else { (first, middle) };
        }
        let trial = Trial::of(run, earlier[first].batch, patience(&earlier[first])).await;
        if !trial.is_fatal {
            break;
        }
        guilty.insert(first, trial);
        open = first;
    }
    if guilty.is_empty() {
        return Vec::new();
    }
    let mut trials = vec![(witness, acquittal)];
    for (index, suspect) in earlier.iter().enumerate().skip(open) {
        match guilty.remove(&index) {
            Some(trial) => trials.push((suspect, trial)),
            None if suspect.went_wrong => trials.push((suspect, Trial::of(run, suspect.batch, Duration::ZERO).await)),
            None => {}
        }
    }
    trials
}

/// One batch, run again on a new server and with nothing shared.
struct Trial {
    run: Arc<Run>,
    results: Vec<(usize, CaseResult)>,
    is_fatal: bool,
}

impl Trial {
    async fn of(run: &Run, batch: Batch<'_>, patience: Duration) -> Self {
        let (run, mut results) = (Arc::new(run.afresh()), Vec::new());
        let cx = run.context();
        for (number, case) in batch {
            // After the first death, the rest of a replay's cases only probe.
            let patience = if cx.has_seen_a_death() { Duration::ZERO } else { patience };
            results.push((*number, judge(&run, &cx.with_patience(patience), case).await));
        }
        Self { run, results, is_fatal: cx.has_seen_a_death() }
    }
}

async fn are_fatal(run: &Run, suspects: &[Suspect<'_>], patience: Duration) -> bool {
    let run = run.afresh();
    let cx = run.context();
    for (_, case) in suspects.iter().flat_map(|suspect| suspect.batch) {
        judge(&run, &cx, case).await;
        if cx.has_seen_a_death() {
            return true;
        }
    }
    cx.with_patience(patience).attempt("the wait", async |cx| cx.use_server().await).await.death.is_some()
}
