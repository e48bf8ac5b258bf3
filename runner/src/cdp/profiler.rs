//! The `Profiler` domain.

use std::time::Duration;

use super::envelope::Answer;
use super::exceptions::call_frame;
use super::protocol::profiler::*;
use super::protocol::runtime::CallFrame;
use super::session::Agent;
use super::wire::Number;
use crate::controller::{self, CoverageOptions, monotonic_micros};
use crate::engine::TraceFrame;

impl Agent<'_> {
    pub fn profiler_enable(&self) -> Answer {
        self.session.profiler_enabled.set(true);
        Ok(())
    }

    pub fn profiler_disable(&self) -> Answer {
        self.session.profiler_enabled.set(false);
        self.client.stop_profile();
        self.controller.set_coverage(&self.client, None);
        Ok(())
    }

    pub fn profiler_set_sampling_interval(&self, params: SetSamplingIntervalParams) -> Answer {
        if self.client.is_profiling() {
            return Err("Cannot change sampling interval when profiling.".into());
        }
        let micros = params.interval.try_into().map_err(|_| "The sampling interval cannot be negative")?;
        self.session.sampling_interval.set(Duration::from_micros(micros));
        Ok(())
    }

    pub fn profiler_start(&self) -> Answer {
        self.require_running()?;
        self.require_profiler().map(|()| self.client.start_profile(self.session.sampling_interval.get()))
    }

    pub fn profiler_stop(&self) -> Answer<StopReturns> {
        Ok(StopReturns { profile: profile(self.client.stop_profile().ok_or("No recording profiles found")?) })
    }

    pub fn profiler_start_precise_coverage(
        &self,
        params: StartPreciseCoverageParams,
    ) -> Answer<StartPreciseCoverageReturns> {
        self.require_profiler()?;
        let options = CoverageOptions {
            counts_calls: params.call_count == Some(true),
            counts_blocks: params.detailed == Some(true),
        };
        self.controller.set_coverage(&self.client, Some(options));
        Ok(StartPreciseCoverageReturns { timestamp: seconds() })
    }

    pub fn profiler_stop_precise_coverage(&self) -> Answer {
        self.require_profiler().map(|()| self.controller.set_coverage(&self.client, None))
    }

    pub fn profiler_take_precise_coverage(&self) -> Answer<TakePreciseCoverageReturns> {
        let scripts = self.controller.take_coverage(&self.client).ok_or("Precise coverage has not been started.")?;
        Ok(TakePreciseCoverageReturns { result: scripts.into_iter().map(coverage).collect(), timestamp: seconds() })
    }

    pub fn profiler_get_best_effort_coverage(&self) -> Answer<GetBestEffortCoverageReturns> {
        Ok(GetBestEffortCoverageReturns {
            result: self.controller.best_effort_coverage().into_iter().map(coverage).collect(),
        })
    }

    fn require_profiler(&self) -> Answer {
        self.session.profiler_enabled.get().then_some(()).ok_or_else(|| "Profiler is not enabled".into())
    }
}

fn profile(profile: controller::Profile) -> Profile {
    let id_of = |index: usize| index as i64 + 1;
    let nodes = profile.nodes.into_iter().enumerate().map(|(index, node)| ProfileNode {
        id: id_of(index),
        call_frame: match node.location {
            Some(location) => call_frame(&TraceFrame { function: node.name, location }),
            None => CallFrame {
                function_name: node.name,
                script_id: "0".into(),
                url: String::new(),
                line_number: -1,
                column_number: -1,
            },
        },
        hit_count: Some(node.hits.into()),
        children: (!node.children.is_empty()).then(|| node.children.into_iter().map(id_of).collect()),
        ..ProfileNode::default()
    });
    let deltas = profile
        .samples
        .iter()
        .scan(profile.start, |last, &(_, time)| Some((time - std::mem::replace(last, time)) as i64));
    Profile {
        nodes: nodes.collect(),
        start_time: Number(profile.start as f64),
        end_time: Number(profile.end as f64),
        samples: Some(profile.samples.iter().map(|&(node, _)| id_of(node)).collect()),
        time_deltas: Some(deltas.collect()),
    }
}

fn coverage(controller::ScriptCoverage { script, functions }: controller::ScriptCoverage) -> ScriptCoverage {
    let units = |offset| script.source.units_before(offset).into();
    let functions = functions.into_iter().map(|function| {
        let ranges = function.ranges.iter();
        let ranges = ranges.map(|&(span, count)| CoverageRange {
            start_offset: units(span.start),
            end_offset: units(span.end),
            count: count.into(),
        });
        FunctionCoverage {
            function_name: function.name,
            ranges: ranges.collect(),
            is_block_coverage: function.has_blocks,
        }
    });
    ScriptCoverage { script_id: script.id.to_string(), url: script.url.clone(), functions: functions.collect() }
}

fn seconds() -> Number {
    Number(monotonic_micros() as f64 / 1e6)
}
