//! The part of the `Debugger` domain that shows and changes the frames of a stop.

use serde_json::json;

use super::envelope::Answer;
use super::evaluation::evaluation;
use super::protocol::debugger::*;
use super::protocol::runtime::RemoteObject;
use super::remote::{Handle, Shape};
use super::scripts::location;
use super::session::Agent;
use super::wire::{Json, Serialize, to_json};
use crate::controller::{Reason, Stop};
use crate::engine::{self, Frame, ScopeKind, Value};

/// The handles that last as long as a stop.
pub const STOP_GROUP: &str = "backtrace";

impl Agent<'_> {
    pub fn debugger_evaluate_on_call_frame(
        &self,
        params: EvaluateOnCallFrameParams,
    ) -> Answer<EvaluateOnCallFrameReturns> {
        let how = evaluation(params.silent, params.throw_on_side_effect, params.timeout);
        let outcome = self.in_frame(self.frame_index(&params.call_frame_id)?, |frame| {
            let skip = params.scope_number.map_or(Ok(0), |number| scope_at(frame, number).map(|_| number as usize))?;
            Ok(self.controller.evaluate_in(&self.client, frame, &params.expression, skip, how))
        })?;
        let shape = Shape::new(params.object_group.as_deref(), params.return_by_value, params.generate_preview);
        self.evaluated(outcome, &shape)
            .map(|(result, exception_details)| EvaluateOnCallFrameReturns { result, exception_details })
    }

    pub fn debugger_set_variable_value(&self, params: SetVariableValueParams) -> Answer {
        self.in_frame(self.frame_index(&params.call_frame_id)?, |frame| {
            let (scope, value) = (scope_at(frame, params.scope_number)?, self.argument(&params.new_value)?);
            self.controller
                .quietly(|| frame.assign(&scope, &params.variable_name, &value))
                .map_err(|error| error.to_string().into())
        })
    }

    pub fn debugger_set_return_value(&self, params: SetReturnValueParams) -> Answer {
        self.require_stop()?;
        let is_set = self.controller.set_return_value(self.argument(&params.new_value)?);
        is_set.then_some(()).ok_or_else(|| "Could not update return value at non-return position".into())
    }

    pub fn debugger_get_scope_chain(&self, params: GetScopeChainParams) -> Answer<GetScopeChainReturns> {
        let index = self.frame_index(&params.call_frame_id)?;
        self.in_frame(index, |frame| Ok(GetScopeChainReturns { scope_chain: self.scope_chain(index, frame) }))
    }

    pub fn announce_stop(&self, stop: &Stop) {
        let (reason, data) = match &stop.reason {
            Reason::Step => (PausedReason::Step, None),
            Reason::BeforeScript(script) => {
                let data = json!({ "scriptId": script.id.to_string(), "url": script.url, "sourceMapURL": script.source_map_url });
                (PausedReason::Instrumentation, Some(to_json(&data)))
            }
            Reason::Exception { value, is_uncaught, is_rejection } => {
                let reason = if *is_rejection { PausedReason::PromiseRejection } else { PausedReason::Exception };
                (reason, Some(self.exception_data(value, *is_uncaught)))
            }
            Reason::Breakpoint | Reason::DebuggerStatement | Reason::Pause | Reason::Start => {
                (PausedReason::Other, None)
            }
        };
        let call_frames = self.controller.with_stopped_frames(|frames| {
            frames.iter().enumerate().map(|(index, frame)| self.call_frame(index, frame)).collect()
        });
        let (hit_breakpoints, async_stack_trace) =
            (Some(stop.hits.clone()), self.async_trace(&self.controller.causes()));
        self.emit(Paused { call_frames, reason, data, hit_breakpoints, async_stack_trace, ..Paused::default() });
    }

    pub fn scope_variables(&self, frame: usize, scope: usize) -> Answer<Vec<(String, Option<Value>)>> {
        self.require_stop()?;
        self.in_frame(frame, |frame| Ok(frame.variables(&scope_at(frame, scope as i64)?)))
    }

    fn call_frame(&self, index: usize, frame: &Frame) -> CallFrame {
        let (shape, at) = (Shape::in_group(STOP_GROUP), frame.location());
        CallFrame {
            call_frame_id: format!("{}.{index}", self.controller.stop_number().unwrap_or(0)),
            function_name: frame.function_name(),
            function_location: Some(location(&frame.function_location())),
            location: location(&at),
            url: at.script.url.clone(),
            scope_chain: self.scope_chain(index, frame),
            this: self.remote(&frame.this(), &shape),
            return_value: self
                .controller
                .return_value()
                .filter(|_| index == 0)
                .map(|value| self.remote(&value, &shape)),
            can_be_restarted: Some(false),
        }
    }

    fn scope_chain(&self, index: usize, frame: &Frame) -> Vec<Scope> {
        let shape = Shape::in_group(STOP_GROUP);
        let scopes = frame.scopes().into_iter().enumerate().map(|(number, scope)| {
            let object =
                frame.scope_object(&scope).map(|object| self.remote(&object, &shape)).unwrap_or_else(|| RemoteObject {
                    class_name: Some("Object".into()),
                    description: Some("Object".into()),
                    object_id: Some(self.hold(Handle::Scope { frame: index, scope: number }, &shape.group)),
                    ..RemoteObject::default()
                });
            let (start_location, end_location) =
                scope.extent.map(|(start, end)| (location(&start), location(&end))).unzip();
            let name = Some(scope.name).filter(|name| !name.is_empty());
            Scope { r#type: scope_type(scope.kind), object, name, start_location, end_location, empty_reason: None }
        });
        scopes.collect()
    }

    fn exception_data(&self, value: &Value, uncaught: bool) -> Json {
        #[derive(Serialize)]
        struct Data {
            #[serde(flatten)]
            exception: RemoteObject,
            uncaught: bool,
        }
        to_json(&Data { exception: self.remote(value, &Shape::in_group(STOP_GROUP)), uncaught })
    }

    /// The id of a frame of an earlier stop is refused.
    fn frame_index(&self, id: &str) -> Answer<usize> {
        let index = id.strip_prefix(&format!("{}.", self.require_stop()?)).and_then(|index| index.parse().ok());
        index.ok_or_else(|| "Invalid call frame id".into())
    }

    fn in_frame<R>(&self, index: usize, look: impl FnOnce(&Frame) -> Answer<R>) -> Answer<R> {
        self.controller.in_stopped_frame(index, look).ok_or("Could not find call frame with given id")?
    }
}

fn scope_at(frame: &Frame, number: i64) -> Answer<engine::Scope> {
    let scope = number.try_into().ok().and_then(|number| frame.scopes().into_iter().nth(number));
    scope.ok_or_else(|| "Could not find scope with given number".into())
}

fn scope_type(kind: ScopeKind) -> ScopeType {
    match kind {
        ScopeKind::Block => ScopeType::Block,
        ScopeKind::Catch => ScopeType::Catch,
        ScopeKind::With => ScopeType::With,
        ScopeKind::Local => ScopeType::Local,
        ScopeKind::Closure => ScopeType::Closure,
        ScopeKind::Module => ScopeType::Module,
        ScopeKind::Script => ScopeType::Script,
        ScopeKind::Global => ScopeType::Global,
    }
}
