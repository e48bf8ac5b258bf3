//! Measures what a real client needs, by running it against a working server from which one habit or a few are withheld.

mod opening;
mod search;
mod worker;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use debugspec_handshakes::client::Scenario;
use debugspec_handshakes::needs::{FORMAT, Habit, Needs};
use debugspec_harness::run::{Run, Settings};
use debugspec_harness::server::Target;
use debugspec_harness::{Error, Result};
use futures_util::future::try_join_all;
use wildmatch::WildMatch;

use crate::driver::Driver;
use crate::live::Observed;
use crate::protocols;
pub use opening::Opening;
use search::{Findings, Purpose, Trial};
use worker::Worker;

pub struct Plan<'a> {
    pub driver: &'a dyn Driver,
    pub scenario: &'a Scenario,
    pub target: Target,
    /// How many servers run side by side.
    pub jobs: usize,
    /// Globs for the methods and events whose habits are measured. With none, all are.
    pub filters: &'a [String],
    /// The sorts of habit that are measured. With none, all are, or for a feature methods and events.
    pub sorts: &'a [Sort],
    /// How many methods, or events, may be withheld in one run.
    pub together: usize,
    /// For a feature, of which only what it adds to this is measured.
    pub opening: Option<Opening>,
    /// An earlier result, whose habits are not measured again.
    pub earlier: Option<Needs>,
    pub progress: &'a dyn Fn(Progress),
}

#[derive(Clone, Copy)]
pub enum Progress {
    /// This many more runs are to come.
    Planned(usize),
    RunEnded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Sort {
    Methods,
    Replies,
    Events,
    Fields,
    Values,
    Effects,
    Ids,
    Orders,
    Envelope,
}

pub async fn measure(plan: &Plan<'_>) -> Result<Needs> {
    let (client, scenario) = (plan.driver.client(), &*plan.scenario.name);
    let mut findings = Findings::default();
    if let Some(Needs { client: name, version, scenario: measured, needs, survives, mut unsettled, .. }) =
        plan.earlier.clone()
    {
        if (&name, &version, &*measured) != (&client.name, &client.version, scenario) {
            return Err(Error::new(format!("the result to resume is of {name} {version}, scenario {measured}")));
        }
        unsettled.retain(|habit| !plan.selects(habit));
        findings = Findings { needs, survives, unsettled };
    }
    let (live, run) =
        (protocols::live(plan.target.protocol)?, Run::new(Settings::new(plan.target.clone()), Vec::new()));
    // Clients that attach to every new page would get in each other's way on one server.
    let jobs = if plan.target.is_launched() { plan.jobs } else { 1 };
    let mut workers: Vec<_> =
        (0..jobs).map(|_| Worker { plan, live, cx: run.context(), results: Arc::default() }).collect();
    let Baseline { observed: Observed { habits, results }, in_own_steps, patience, server } =
        baseline(plan, &workers).await?;
    let results = Arc::new(results);
    workers.iter_mut().for_each(|worker| worker.results = Arc::clone(&results));

    let run = async |groups: &[Vec<Habit>], purpose| {
        (plan.progress)(Progress::Planned(groups.len()));
        trials(&workers, groups, patience, purpose).await
    };
    let first = match &plan.opening {
        Some(opening) => opening.groups(unsettled_of(habits, &findings), &in_own_steps.habits),
        None => groups(unsettled_of(habits, &findings), plan.together),
    };
    findings.search(first, &run).await?;
    // A client that forgives a missing method may do so by the words of the error.
    let forgiven = findings.survives.iter().filter_map(|habit| match habit {
        Habit::Method { method } => Some(Habit::Wording { method: method.clone() }),
        _ => None,
    });
    let is_new = |habit: &Habit| plan.selects(habit) && plan.opening.as_ref().is_none_or(|it| it.lacks(habit));
    let forgiven = unsettled_of(forgiven.filter(is_new).collect(), &findings);
    findings.search(groups(forgiven, plan.together), &run).await?;
    // A client or a server that one run has left broken seems to need whatever is withheld afterwards.
    (plan.progress)(Progress::Planned(1));
    if let Some((step, symptom)) = workers[0].run(&[], plan.target.timeout).await?.trial.broke {
        return Err(Error::new(format!(
            "the client no longer gets through undisturbed, so what was measured cannot be trusted: at {step} {symptom}"
        )));
    }

    let Findings { mut needs, mut survives, mut unsettled } = findings;
    needs.sort_by(|one, other| one.habit.cmp(&other.habit));
    survives.retain(|habit| plan.opening.as_ref().is_none_or(|opening| opening.lacks(habit)));
    survives.sort();
    unsettled.sort();
    Ok(Needs {
        format: FORMAT,
        client: client.name,
        version: client.version,
        scenario: scenario.into(),
        server,
        opening: plan.opening.as_ref().map(|opening| opening.needs.scenario.clone()),
        needs,
        survives,
        unsettled,
    })
}

impl Plan<'_> {
    fn has(&self, sort: Sort) -> bool {
        match (self.sorts, &self.opening) {
            ([], None) => true,
            ([], Some(_)) => matches!(sort, Sort::Methods | Sort::Events),
            (sorts, _) => sorts.contains(&sort),
        }
    }

    fn selects(&self, habit: &Habit) -> bool {
        let sort = match habit {
            Habit::Method { .. } | Habit::MethodOnPages { .. } | Habit::Wording { .. } => Sort::Methods,
            Habit::Reply { .. } | Habit::ReplyOnPages { .. } => Sort::Replies,
            Habit::Event { .. } => Sort::Events,
            Habit::Field { .. } => Sort::Fields,
            // It costs one run, and decides the verdict on many servers.
            Habit::FirstPage if self.has(Sort::Methods) => Sort::Methods,
            Habit::Value { .. } | Habit::FirstPage => Sort::Values,
            Habit::Effect { .. } => Sort::Effects,
            Habit::Id { .. } => Sort::Ids,
            Habit::EventBeforeReply { .. } | Habit::ReplyBeforeEvent { .. } | Habit::EventBeforeEvent { .. } => {
                Sort::Orders
            }
            Habit::SingleReply | Habit::SessionInReply | Habit::Rule { .. } => Sort::Envelope,
        };
        let matches = |filter: &String| WildMatch::new(filter).matches(habit.subject());
        self.has(sort) && (self.filters.is_empty() || self.filters.iter().any(matches))
    }
}

/// Several, because what comes before what varies from run to run.
const BASELINE_RUNS: usize = 4;
const LEAST_PATIENCE: Duration = Duration::from_secs(3);

struct Baseline {
    observed: Observed,
    /// The same in those steps of a feature that its opening does not have.
    in_own_steps: Observed,
    /// How long a step may take before the client is said to hang.
    patience: Duration,
    server: String,
}

/// Runs the client undisturbed, as many at once as later, to learn the server's habits and this machine's pace.
async fn baseline(plan: &Plan<'_>, workers: &[Worker<'_>]) -> Result<Baseline> {
    let mut baseline = Baseline {
        observed: Observed::default(),
        in_own_steps: Observed::default(),
        patience: LEAST_PATIENCE,
        server: String::new(),
    };
    let runs = if plan.has(Sort::Orders) { BASELINE_RUNS } else { 1 };
    let workers = &workers[..workers.len().min(runs)];
    for _ in 0..runs.div_ceil(workers.len()) {
        (plan.progress)(Progress::Planned(workers.len()));
        for ran in try_join_all(workers.iter().map(|worker| worker.run(&[], plan.target.timeout))).await? {
            if let Some((step, symptom)) = &ran.trial.broke {
                return Err(Error::new(format!("needs are measured on a server that works, and at {step} {symptom}")));
            }
            workers[0].live.observe(&ran.entries, &mut baseline.observed);
            if let Some(opening) = &plan.opening {
                workers[0].live.observe(&opening.after(&ran.entries), &mut baseline.in_own_steps);
            }
            baseline.patience = baseline.patience.max(ran.slowest_step() * 3);
            baseline.server = ran.server;
        }
    }
    baseline.observed.habits.retain(|habit| plan.selects(habit));
    if baseline.observed.habits.is_empty() {
        return Err(Error::new("the filter matches no method or event of this scenario"));
    }
    Ok(baseline)
}

fn unsettled_of(mut habits: BTreeSet<Habit>, known: &Findings) -> BTreeSet<Habit> {
    for habit in known.needs.iter().map(|need| &need.habit).chain(&known.survives) {
        habits.remove(habit);
    }
    habits
}

/// Withholding one habit can hide the need for another: a client that hears of no request awaits no response. So methods
/// and events are tried singly by default, and a field only with others at its depth of its message. Two ids that are
/// falsified together could agree again, so an id goes only with the others of its message.
fn groups(habits: BTreeSet<Habit>, together: usize) -> Vec<Vec<Habit>> {
    let mut alike: BTreeMap<(usize, String), Vec<Habit>> = BTreeMap::new();
    for habit in habits {
        let size_and_kind = match &habit {
            Habit::Field { message, path, .. } => (12, format!("{message} {}", path.matches('.').count())),
            Habit::Value { message, path } => (12, format!("values of {message} {}", path.matches('.').count())),
            Habit::EventBeforeReply { .. } => (6, "early".into()),
            Habit::ReplyBeforeEvent { .. } => (6, "late".into()),
            Habit::EventBeforeEvent { later, .. } => (4, format!("before {later}")),
            Habit::Id { message, .. } => (4, message.clone()),
            Habit::Method { .. } | Habit::Wording { .. } => (together, "methods".into()),
            Habit::Event { .. } => (together, "events".into()),
            _ => (1, String::new()),
        };
        alike.entry(size_and_kind).or_default().push(habit);
    }
    alike.iter().flat_map(|((size, _), habits)| habits.chunks(*size).map(<[Habit]>::to_vec)).collect()
}

async fn trials(
    workers: &[Worker<'_>],
    groups: &[Vec<Habit>],
    patience: Duration,
    purpose: Purpose,
) -> Result<Vec<Trial>> {
    let (queue, done) = (RefCell::new(groups.iter().enumerate()), RefCell::new(BTreeMap::new()));
    let work = async |worker: &Worker<'_>| {
        for (number, group) in std::iter::from_fn(|| queue.borrow_mut().next()) {
            let ran = match purpose {
                Purpose::Search => worker.run(group, patience).await?,
                Purpose::Confirm => worker.confirm(group, patience).await?,
            };
            done.borrow_mut().insert(number, ran.trial);
        }
        Ok::<_, Error>(())
    };
    try_join_all(workers.iter().map(work)).await?;
    Ok(done.into_inner().into_values().collect())
}
