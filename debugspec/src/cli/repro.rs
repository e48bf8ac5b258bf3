//! `debugspec repro`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use debugspec_handshakes::{Content, Part, Recording};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::report::terminal;
use debugspec_harness::run::{Run, Settings, schedule};
use debugspec_harness::server::ServerFile;
use debugspec_harness::{Error, Result, text};
use debugspec_replay::repro::{Conversation, Finding, Outcomes, Reference, Repairs};
use debugspec_replay::shrink::{Shrunk, shrink};

use super::target::TargetArgs;
use super::{files, print, runner};
use crate::FAILED;

const EXAMPLES: &str = "Examples:
  debugspec repro report.log -- ./my-server --port {port}
  debugspec repro report.log --shrink -o tests/bugs/screenshot-hangs.jsonl
  debugspec repro report.log --against chromium --shrink";

/// How many of each sort of thing are named.
const LISTED: usize = 5;

/// Replay the log of a bug report, and cut it down to a failing case
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Repro {
    /// A client's protocol log, or a recording
    log: PathBuf,

    /// Cut the conversation down to the fewest commands that give the same finding
    #[arg(long)]
    shrink: bool,

    /// Write the conversation as a recording that is one case [default with --shrink: LOG's name and -repro.jsonl]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Show, shrink and write this finding, and not the first
    #[arg(long, value_name = "N", default_value = "1", hide_default_value = true)]
    finding: NonZeroUsize,

    /// Replay the log on this server too, and require its results: a preset, a server file or a URL
    #[arg(long, value_name = "SERVER")]
    against: Option<String>,

    /// Send the browser to the reporter's own pages, and not to the fixture
    #[arg(long)]
    allow_navigation: bool,

    #[command(flatten)]
    target: TargetArgs,
}

impl Repro {
    pub fn run(self) -> Result<ExitCode> {
        let output = self.output_file()?;
        let (recording, summary) = debugspec_recorder::import::read(&self.log)?;
        let protocol = recording.header.protocol;
        let preset = super::tooling::of(protocol).runner();
        let server = self.target.resolve_or(|| runner::by_default(preset))?;
        let reference = self.against.as_deref().map(|name| self.target.other(name)).transpose()?;
        let servers = || [&server].into_iter().chain(&reference);
        let inputs = servers().flat_map(|it| files::of_server(&ServerFile { recordings: Vec::new(), ..it.clone() }));
        text::refuse_clashes(output.as_deref().as_slice(), &inputs.chain([self.log.clone()]).collect::<Vec<_>>())?;
        if let Some(ServerFile { target, .. }) = servers().find(|it| it.target.protocol != protocol) {
            let which = if *target.name == *server.target.name { "the server" } else { "the reference" };
            return Err(Error::in_file(&self.log, format!("is of {protocol}, and {which} speaks {}", target.protocol)));
        }
        print(&format!("{}\n", summary.to_string().trim_end()));
        let run = |ServerFile { target, .. }| {
            Arc::new(Run::new(
                Settings { allow_navigation: self.allow_navigation, ..Settings::new(target) },
                Vec::new(),
            ))
        };
        let reference = reference.map(run);
        schedule::with_context(&run(server), async |cx| self.reproduce(cx, reference, recording, output).await)
    }

    fn output_file(&self) -> Result<Option<PathBuf>> {
        let default = PathBuf::from(format!("{}-repro.jsonl", self.log.file_stem().unwrap_or_default().display()));
        match &self.output {
            None if self.shrink && default.exists() => {
                Err(Error::in_file(&default, "is there already: name a file with -o"))
            }
            named => Ok(named.clone().or(self.shrink.then_some(default))),
        }
    }

    async fn reproduce(
        &self,
        cx: &Cx,
        reference: Option<Arc<Run>>,
        recording: Recording,
        output: Option<PathBuf>,
    ) -> Result<ExitCode> {
        let (mut conversation, repairs) = Conversation::repair(recording, self.allow_navigation)?;
        if conversation.commands() == 0 {
            return Err(Error::in_file(&self.log, "has no command to replay"));
        }
        print(&describe_repairs(&repairs));
        let reference = match reference {
            Some(run) => Some(consult(&mut conversation, &run, &repairs).await?),
            None => None,
        };
        let outcomes = match conversation.replay(cx, &repairs, reference.as_ref()).await {
            Err(Stop::Failed(failure)) => {
                print(&terminal::describe_failure("before the first command", &failure));
                return Ok(ExitCode::from(FAILED));
            }
            found => found.map_err(|stop| Error::new(format!("cannot replay the log: {}", stop.message())))?,
        };
        print(&describe_asides(&outcomes));
        let found = outcomes.findings;
        let stop = reference.iter().flat_map(|reference| &reference.findings).find(|finding| finding.stops_replay());
        if let Some((stop, (number, name))) =
            stop.filter(|_| found.is_empty()).and_then(|stop| Some((stop, conversation.place_of(stop)?)))
        {
            let (count, why) = (conversation.commands(), stop.headline());
            return Err(Error::new(format!(
                "the reference stopped at command {number} of {count}, {name}, and cannot vouch for the rest: {why}"
            )));
        }
        if found.is_empty() {
            let unwritten = if output.is_some() { " No file was written." } else { "" };
            let count = conversation.commands();
            print(&format!("\nNo finding: the server kept to the rules through the {count} commands.{unwritten}\n"));
            return Ok(ExitCode::SUCCESS);
        }
        let wanted = found.get(self.finding.get() - 1);
        let wanted = wanted.ok_or_else(|| {
            Error::new(format!("there is no finding {}: the replay made {}", self.finding, found.len()))
        })?;
        print(&format!("\n{}{}", describe(&conversation, wanted), list_others(&found, self.finding.get())));
        if let Some(file) = output {
            let reproducer = match self.shrink {
                true => shrunk(cx, reference.as_ref(), conversation, &found, wanted).await,
                false => conversation.into_reproducer(wanted),
            };
            reproducer.save_redacted(&file)?;
            print(&format!("Wrote {}. `debugspec check --recording` runs it as a case.\n", file.display()));
        }
        Ok(ExitCode::from(FAILED))
    }
}

async fn consult(conversation: &mut Conversation, run: &Run, repairs: &Repairs) -> Result<Reference> {
    let consulted = conversation.consult(run.context(), repairs).await;
    let (reference, set_aside) =
        consulted.map_err(|stop| Error::new(format!("cannot replay the log on the reference: {}", stop.message())))?;
    let mut lines = set_aside.as_ref().map(describe_stand_ins).unwrap_or_default();
    let shared: Vec<_> = reference.findings.iter().map(|finding| finding.headline().to_owned()).collect();
    lines.extend(shared.first().map(|_| format!("No finding, since the reference does it too: {}.", some_of(&shared))));
    print(&printable(&lines));
    Ok(reference)
}

/// The smallest reproducer, or else the whole conversation.
async fn shrunk(
    cx: &Cx,
    reference: Option<&Reference>,
    whole: Conversation,
    found: &[Finding],
    wanted: &Finding,
) -> Recording {
    let (count, bar) = (whole.commands(), terminal::progress_bar(whole.commands()));
    bar.set_message("commands cut");
    let result =
        shrink(cx, reference, &whole, found, wanted, &|left| bar.set_position(count.saturating_sub(left) as u64)).await;
    bar.finish_and_clear();
    let why_not = match result {
        Ok(Some(Shrunk { conversation, finding, replays, kept_effects, ran_out_of_time })) => {
            let reproducer = conversation.into_reproducer(&finding);
            let names = reproducer.entries.iter().filter_map(|entry| match (&entry.content, entry.content.part()) {
                (Content::Send { .. }, Part::Command { name, .. }) => Some(name),
                _ => None,
            });
            let names: Vec<_> = names.map(|name| format!("  {}\n", text::printable(name))).collect();
            print(&format!(
                "\nShrunk from {count} commands to {}, in {replays} replays:\n{}",
                names.len(),
                names.concat()
            ));
            if reference.is_some() {
                print("The reference passes this case.\n");
            }
            if kept_effects {
                print("The finding is about what earlier commands did, so all that could have an effect were kept.\n");
            }
            if ran_out_of_time {
                print("The time for shrinking ran out. Shrink the result again to go further.\n");
            }
            return reproducer;
        }
        Ok(None) if reference.is_some() => "the finding does not come every time, or the reference fails too".into(),
        Ok(None) => "the finding does not come every time, or needs a secret that is redacted".into(),
        Err(stop) => text::printable(stop.message()),
    };
    print(&format!("\nCould not shrink it: {why_not}. The recording has the whole conversation.\n"));
    whole.into_reproducer(wanted)
}

fn describe_repairs(Repairs { lost_sessions, mapped, suspects }: &Repairs) -> String {
    let mut lines = Vec::new();
    if *lost_sessions > 0 {
        lines.push(format!("Sessions that began before the log, each replayed in a new page: {lost_sessions}."));
    }
    if !mapped.urls.is_empty() {
        let urls: Vec<_> =
            mapped.urls.iter().map(|url| text::clip(url.split('?').next().unwrap_or(url), 100)).collect();
        lines.push(format!("Mapped to the fixture page: {}. --allow-navigation loads the real ones.", some_of(&urls)));
    }
    if mapped.left_out > 0 {
        lines.push(format!("Commands left out, being about what only those pages have: {}.", mapped.left_out));
    }
    if !suspects.is_empty() {
        lines.push(format!("Suspects in the log: {}.", some_of(suspects)));
    }
    printable(&lines)
}

fn describe_asides(Outcomes { set_aside, missing, held_back, .. }: &Outcomes) -> String {
    let mut lines = set_aside.as_ref().map(describe_stand_ins).unwrap_or_default();
    if !missing.is_empty() {
        lines.push(format!("Answered -32601, and not known to stop this client: {}.", some_of(missing)));
    }
    if !held_back.is_empty() {
        lines.push(format!("Held back, since they could reach what is the server's owner's: {}.", some_of(held_back)));
        lines.push("To replay those too, let debugspec start the server.".into());
    }
    printable(&lines)
}

fn describe_stand_ins(set_aside: &Finding) -> Vec<String> {
    let why = "That may be for want of the reporter's page or program, so stand-ins ran in their place.";
    vec![format!("With the log's own scripts, {}.", set_aside.headline()), why.into()]
}

fn printable(lines: &[String]) -> String {
    lines.iter().map(|line| text::printable(line) + "\n").collect()
}

fn some_of(items: &[String]) -> String {
    let rest = (items.len() > LISTED).then(|| format!("and {} more", items.len() - LISTED));
    items.iter().take(LISTED).cloned().chain(rest).collect::<Vec<_>>().join("; ")
}

fn describe(conversation: &Conversation, finding: &Finding) -> String {
    let place = match conversation.place_of(finding) {
        Some((number, name)) => format!("at command {number} of {}, {name}", conversation.commands()),
        None => "before the first command".into(),
    };
    let mut failure = finding.failure.clone();
    failure.message += if finding.is_harmless { "\nThe client is not known to mind this." } else { "" };
    terminal::describe_failure(&place, &failure)
}

fn list_others(found: &[Finding], shown: usize) -> String {
    let others = (1..).zip(found).filter(|(number, _)| *number != shown);
    let lines: String =
        others.map(|(number, it)| format!("  {number}. {}\n", text::printable(it.headline()))).collect();
    if lines.is_empty() { lines } else { format!("\nOther findings, which --finding N shows:\n{lines}") }
}
