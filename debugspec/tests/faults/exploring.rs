//! What `explore` makes of planted faults, and of harmless variations.

use std::sync::Arc;

use debugspec_faults::stock::{doubles, emptied, hollow, ignores, never_sends};
use debugspec_faults::{Good, Plant, Proxy, dap, plant, variations};
use debugspec_handshakes::Transcript;
use debugspec_harness::protocols::cdp::{Server, methods};
use debugspec_harness::run::{Run, Settings, schedule};
use debugspec_harness::schema::Operation;
use debugspec_harness::server::{ServerFile, Target};
use debugspec_harness::{Protocol, installed};
use debugspec_replay::explore::{Campaign, Finding, ROUND};
use libtest_mimic::{Failed, Trial};

use crate::adapter;

/// The domains that the plants are drawn from: those that clients use most.
const DOMAINS: [&str; 10] =
    ["DOM", "Debugger", "Emulation", "Fetch", "Input", "Log", "Network", "Page", "Runtime", "Target"];
const PLANTS: usize = 30;
const MOST_STEPS: usize = 5;

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("exploring::faults_of_an_adapter_are_named", faults_of_an_adapter_are_named),
        Trial::test("exploring::variations_of_an_adapter_raise_nothing", || {
            let names: Vec<_> = dap::variations().into_iter().map(|(name, _)| name).collect();
            raises_nothing(explore(adapter::target(Good::Adapter("runner-dap"), &names)?, None, 1, 6)?)
        }),
        installed::live_test("exploring::slow::variations_of_an_engine_raise_nothing", &["node"], || varied("node")),
        installed::live_test("exploring::slow::variations_of_a_browser_raise_nothing", &["chromium"], || {
            varied("chromium")
        }),
        // A measurement, whose result is that of the draw.
        installed::live_test("exploring::slow::drawn_plants", &["chromium"], drawn_plants).with_ignored_flag(true),
    ]
}

fn explore(server: Target, reference: Option<Target>, seed: u64, conversations: usize) -> Result<Vec<Finding>, Failed> {
    let run = |target| Arc::new(Run::new(Settings::new(target), Vec::new()));
    let reference = reference.map(run);
    schedule::with_context(&run(server), async |cx| {
        let reference = reference.map(|run| run.context());
        let mut campaign = Campaign::new(cx, reference.as_ref(), seed);
        let (outcome, findings) = (campaign.run(conversations, &|_| {}).await, campaign.findings());
        println!("judged {} of {} steps", campaign.tally.judged_steps, campaign.tally.steps);
        match outcome {
            Err(stop) if findings.is_empty() => Err(stop.message().into()),
            _ => Ok(findings),
        }
    })
}

/// A default run on a preset behind the proxy, beside a second one.
fn explore_behind(preset: &str, plant: Plant, seed: u64) -> Result<Vec<Finding>, Failed> {
    let target = ServerFile::named(preset)?.target;
    let good = schedule::runtime().block_on(Server::start(&target)).map_err(|stop| stop.message().to_owned())?;
    let proxy = Proxy::start(&good.address, plant)?;
    explore(proxy.target(), Some(target), seed, ROUND)
}

fn raises_nothing(findings: Vec<Finding>) -> Result<(), Failed> {
    findings.first().map_or(Ok(()), |finding| Err(format!("{}: {}", finding.name, finding.failure.message).into()))
}

fn varied(preset: &str) -> Result<(), Failed> {
    raises_nothing(explore_behind(preset, variations().into_iter().map(|(_, it)| it).fold(plant(), Plant::and), 1)?)
}

fn faults_of_an_adapter_are_named() -> Result<(), Failed> {
    for (fault, name) in [
        ("breakpoints_pile_up", "explore::result::setBreakpoints"),
        ("ignores_start_frame", "explore::result::stackTrace"),
        ("sets_a_copy", "explore::effect::setVariable"),
    ] {
        let findings = explore(adapter::target(Good::Adapter("runner-dap"), &[fault])?, None, 1, 12)?;
        assert_eq!(findings.iter().map(|finding| &finding.name).collect::<Vec<_>>(), [name], "{fault}");
    }
    Ok(())
}

/// A general plant, and the method or event that its finding has to name.
struct Drawn {
    words: String,
    subject: String,
    plant: Plant,
}

/// The measurement of docs/figures.md. `DRAW` is its seed, and `TOGETHER` how many plants share a run.
fn drawn_plants() -> Result<(), Failed> {
    let setting = |name, default| std::env::var(name).ok().and_then(|it| it.parse().ok()).unwrap_or(default);
    let (seed, mut found) = (setting("DRAW", 1) as u64, 0);
    let mut plants = draw(seed);
    // Plants of one domain would hide each other, so they are dealt to different runs.
    plants.sort_by(|one, other| one.subject.cmp(&other.subject));
    let runs = PLANTS.div_ceil(setting("TOGETHER", 1));
    for run in 0..runs {
        let group: Vec<_> = plants.iter().skip(run).step_by(runs).collect();
        let plant = group.iter().map(|drawn| drawn.plant.clone()).fold(plant(), Plant::and);
        let findings = explore_behind("chromium", plant, seed * 100 + run as u64)?;
        let is_about =
            |finding: &Finding, drawn: &Drawn| finding.failure.cause.subject.as_ref() == Some(&drawn.subject);
        for drawn in &group {
            let own = findings.iter().filter(|finding| is_about(finding, drawn));
            let own: Vec<_> = own.map(|finding| (&finding.name, steps(finding))).collect();
            let is_found = matches!(own[..], [(_, ..=MOST_STEPS)]);
            found += usize::from(is_found);
            println!("{} {}: {own:?}", if is_found { "found" } else { "MISSED" }, drawn.words);
        }
        for other in findings.iter().filter(|finding| !group.iter().any(|drawn| is_about(finding, drawn))) {
            println!("BESIDES {}: {}", other.name, other.failure.message);
        }
    }
    println!("found {found} of {PLANTS}");
    if 5 * found >= 4 * PLANTS { Ok(()) } else { Err(format!("found only {found} of {PLANTS}").into()) }
}

fn steps(finding: &Finding) -> usize {
    Transcript::new(&finding.recording.entries).commands.iter().filter(|command| command.step.is_some()).count()
}

/// From the stable commands and events of the schema, whether or not a conversation can reach them.
fn draw(seed: u64) -> Vec<Drawn> {
    let (model, mut dice) = (Protocol::Cdp.model(), fastrand::Rng::with_seed(seed));
    let is_stable = |(name, it): &(&String, &Operation)| {
        DOMAINS.contains(&methods::domain(name)) && !it.experimental && !it.deprecated && !methods::is_forbidden(name)
    };
    let mut all: Vec<_> = model.commands.iter().chain(&model.events).filter(is_stable).collect();
    dice.shuffle(&mut all);
    let drawn = |(name, operation): (&String, &Operation)| {
        let optional = operation.parameters.iter().filter(|it| it.optional && !it.experimental && !it.deprecated);
        let parameter = dice.choice(optional.collect::<Vec<_>>()).map(|field| &*field.name.clone().leak());
        let refuses = |parameter: Option<&'static str>| {
            plant().command(name, move |command| {
                if parameter.is_none_or(|parameter| command.json["params"].get(parameter).is_some()) {
                    command.refuse(-32000, "Not here");
                }
            })
        };
        let (words, plant) = match (model.events.contains_key(name), dice.u8(..4), parameter) {
            (true, 0 | 1, _) => ("drop".into(), never_sends(name)),
            (true, ..) => ("double".into(), doubles(name)),
            (false, 0, Some(parameter)) => (format!("refuse {parameter} of"), refuses(Some(parameter))),
            (false, 1, Some(parameter)) => (format!("swallow {parameter} of"), ignores(name, parameter)),
            (false, 0 | 2, _) => ("refuse".into(), refuses(None)),
            _ if operation.returns.is_empty() => ("swallow".into(), hollow(name)),
            _ => ("empty".into(), emptied(name)),
        };
        Drawn { words: format!("{words} {name}"), subject: name.clone(), plant }
    };
    all.into_iter().take(PLANTS).map(drawn).collect()
}
