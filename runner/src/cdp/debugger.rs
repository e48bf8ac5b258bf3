//! The part of the `Debugger` domain that stops and moves a script.

use super::envelope::Answer;
use super::protocol::debugger::*;
use super::protocol::runtime;
use super::scripts::offset;
use super::session::Agent;
use crate::controller::Step;
use crate::engine::Span;

impl Agent<'_> {
    pub fn debugger_enable(&self, _: EnableParams) -> Answer<EnableReturns> {
        self.controller.start_debugging(&self.client);
        Ok(EnableReturns { debugger_id: self.session.target_id.clone() })
    }

    pub fn debugger_disable(&self) -> Answer {
        self.session.handles.borrow_mut().release_group(super::frames::STOP_GROUP);
        self.controller.stop_debugging(&self.client);
        Ok(())
    }

    pub fn debugger_pause(&self) -> Answer {
        self.require_debugger()?;
        if !self.controller.engine().has_probes() {
            return Err("This target was not made debuggable".into());
        }
        self.controller.pause(&self.client);
        Ok(())
    }

    pub fn debugger_resume(&self, params: ResumeParams) -> Answer {
        self.require_stop().map(|_| self.controller.resume(&self.client, params.terminate_on_resume == Some(true)))
    }

    pub fn debugger_step_into(&self, params: StepIntoParams) -> Answer {
        self.step(Step::Into, params.skip_list)
    }

    pub fn debugger_step_over(&self, params: StepOverParams) -> Answer {
        self.step(Step::Over, params.skip_list)
    }

    pub fn debugger_step_out(&self) -> Answer {
        self.step(Step::Out, None)
    }

    pub fn debugger_continue_to_location(&self, params: ContinueToLocationParams) -> Answer {
        self.require_stop()?;
        let (script, site) = self.site_at(&params.location)?;
        let in_this_frame = params.target_call_frames == Some(ContinueToLocationParamsTargetCallFrames::Current);
        self.step(Step::To { script, site, in_this_frame }, None)
    }

    pub fn debugger_set_async_call_stack_depth(&self, params: SetAsyncCallStackDepthParams) -> Answer {
        self.runtime_set_async_call_stack_depth(runtime::SetAsyncCallStackDepthParams { max_depth: params.max_depth })
    }

    pub fn require_debugger(&self) -> Answer {
        self.client.is_debugging().then_some(()).ok_or_else(|| "Debugger agent is not enabled".into())
    }

    /// Gives the number of the stop.
    pub fn require_stop(&self) -> Answer<u32> {
        let number = self.controller.stop_number().filter(|_| self.client.is_debugging());
        number.ok_or_else(|| "Can only perform operation while paused.".into())
    }

    fn step(&self, step: Step, skip_list: Option<Vec<LocationRange>>) -> Answer {
        self.require_stop()?;
        let span = |range: &LocationRange| {
            let script = self.script(&range.script_id)?;
            let offset = |at: &ScriptPosition| offset(&script, at.line_number, at.column_number);
            Ok((script.id, Span { start: offset(&range.start)?, end: offset(&range.end)? }))
        };
        self.controller.step(&self.client, step, skip_list.iter().flatten().map(span).collect::<Answer<_>>()?);
        Ok(())
    }
}
