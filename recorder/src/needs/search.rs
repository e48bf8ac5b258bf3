//! Group testing: finds the few habits that a client needs among many, in far fewer runs than one for each.

use debugspec_handshakes::needs::{Habit, Need};
use debugspec_harness::Result;

/// One run of the client without some habits.
pub struct Trial {
    /// Those that the run came to. A client that is refused one method may never send the next.
    pub withheld: Vec<Habit>,
    /// The step, and the symptom.
    pub broke: Option<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Search,
    /// Gets more time, so that a slow machine is not taken for a client that hangs.
    Confirm,
}

#[derive(Debug, Default)]
pub struct Findings {
    pub needs: Vec<Need>,
    pub survives: Vec<Habit>,
    pub unsettled: Vec<Habit>,
}

impl Findings {
    /// Sorts the habits in `groups`. `run` makes one trial for each group that it is given, in any order of time.
    pub async fn search(
        &mut self,
        mut groups: Vec<Vec<Habit>>,
        run: &impl AsyncFn(&[Vec<Habit>], Purpose) -> Result<Vec<Trial>>,
    ) -> Result<()> {
        let mut suspects = Vec::new();
        while !groups.is_empty() {
            let trials = run(&groups, Purpose::Search).await?;
            for (group, trial) in std::mem::take(&mut groups).into_iter().zip(trials) {
                let (mut tried, mut untried): (Vec<_>, Vec<_>) =
                    group.into_iter().partition(|habit| trial.withheld.contains(habit));
                if tried.is_empty() && trial.broke.is_none() {
                    continue;
                } else if tried.is_empty() {
                    // It broke by itself, so this says nothing about any of them.
                    std::mem::swap(&mut tried, &mut untried);
                }
                match (trial.broke, tried.len()) {
                    (None, _) => self.survives.append(&mut tried),
                    (Some((step, symptom)), 1) if is_named_in(&tried[0], &symptom) => {
                        self.needs.push(Need { habit: tried.remove(0), step, symptom });
                    }
                    (Some(_), 1) => suspects.push(tried),
                    (Some(_), count) => groups.extend([tried.split_off(count / 2), tried]),
                }
                groups.extend(Some(untried).filter(|untried| !untried.is_empty()));
            }
        }
        self.confirm(suspects, run).await
    }

    async fn confirm(
        &mut self,
        suspects: Vec<Vec<Habit>>,
        run: &impl AsyncFn(&[Vec<Habit>], Purpose) -> Result<Vec<Trial>>,
    ) -> Result<()> {
        let mut doubtful = Vec::new();
        for (mut suspect, trial) in suspects.iter().cloned().zip(run(&suspects, Purpose::Confirm).await?) {
            match trial.broke {
                Some((step, symptom)) if trial.withheld == suspect => {
                    self.needs.push(Need { habit: suspect.remove(0), step, symptom });
                }
                _ => doubtful.push(suspect),
            }
        }
        for (suspect, trial) in doubtful.iter().zip(run(&doubtful, Purpose::Confirm).await?) {
            let survived = trial.broke.is_none() && trial.withheld == *suspect;
            if survived { &mut self.survives } else { &mut self.unsettled }.extend_from_slice(suspect);
        }
        Ok(())
    }
}

/// A client that passes the refusal on in its own error did not break by chance.
fn is_named_in(habit: &Habit, complaint: &str) -> bool {
    matches!(habit, Habit::Method { method } if complaint.contains(method))
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures_util::FutureExt;

    use super::*;

    fn method(number: usize) -> Habit {
        Habit::Method { method: format!("M.{number:02}") }
    }

    /// Searches 64 habits, and counts the runs.
    fn search(client: impl Fn(&[Habit], usize) -> (Vec<Habit>, bool)) -> (Findings, usize) {
        let runs = Cell::new(0);
        let run = async |groups: &[Vec<Habit>], _| {
            let trial = |group: &Vec<Habit>| {
                let (withheld, breaks) = client(group, runs.replace(runs.get() + 1));
                Trial { withheld, broke: breaks.then(|| ("goto".into(), "hangs".into())) }
            };
            Ok(groups.iter().map(trial).collect())
        };
        let mut findings = Findings::default();
        findings.search(vec![(0..64).map(method).collect()], &run).now_or_never().unwrap().unwrap();
        (findings, runs.get())
    }

    fn needed(findings: &Findings) -> Vec<Habit> {
        let mut habits: Vec<_> = findings.needs.iter().map(|need| need.habit.clone()).collect();
        habits.sort();
        habits
    }

    #[test]
    fn two_needs_among_many_take_few_runs() {
        let needs = [method(7), method(40)];
        let (findings, runs) = search(|group, _| (group.to_vec(), needs.iter().any(|need| group.contains(need))));
        assert_eq!(needed(&findings), needs);
        assert_eq!(findings.survives.len(), 62);
        assert!(runs <= 25, "{runs} runs");
    }

    #[test]
    fn a_need_that_another_change_hides_is_still_found() {
        let (findings, _) = search(|group, _| {
            let reached = |habit: &&Habit| **habit != method(2) || !group.contains(&method(1));
            let withheld: Vec<_> = group.iter().filter(reached).cloned().collect();
            let breaks = withheld.contains(&method(2));
            (withheld, breaks)
        });
        assert_eq!(needed(&findings), [method(2)]);
    }

    #[test]
    fn a_break_that_does_not_repeat_is_no_need() {
        let (findings, _) = search(|group, run| (group.to_vec(), run < 13 && group.contains(&method(5))));
        assert_eq!((findings.needs.len(), findings.survives.len()), (0, 64));
    }
}
