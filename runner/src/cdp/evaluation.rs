//! The commands that run code.

use std::time::Duration;

use super::envelope::{Answer, Refusal, Reply};
use super::protocol::runtime::*;
use super::remote::Shape;
use super::session::Agent;
use super::wire::{Number, Serialize};
use crate::controller::{Controller, Evaluation, Exception, Failure, Outcome};
use crate::engine::{Form, Subtype};

/// A result and, if it was thrown, its details. Five commands return this under five names.
pub type Evaluated = (RemoteObject, Option<ExceptionDetails>);

/// What to wait for before replying.
#[derive(Clone, Copy, PartialEq)]
enum Wait {
    Nothing,
    Promise,
    /// The end of console input that has a top-level `await`.
    Repl,
}

impl Agent<'_> {
    pub fn runtime_evaluate(&self, params: EvaluateParams, reply: Reply<EvaluateReturns>) {
        let shape = Shape::new(params.object_group.as_deref(), params.return_by_value, params.generate_preview);
        let how = Evaluation {
            is_quiet: params.disable_breaks == Some(true),
            is_awaited: params.await_promise == Some(true),
            ..evaluation(params.silent, params.throw_on_side_effect, params.timeout)
        };
        let form = if params.repl_mode == Some(true) { Form::Repl } else { Form::Script };
        let checked = self.check_context(params.context_id, params.unique_context_id.as_deref());
        let started = checked.map(|()| serialized(shape, params.serialization_options.as_ref())).map(|shape| {
            let (outcome, awaits) = self.controller.evaluate(&self.client, params.expression, form, how);
            (outcome, if awaits { Wait::Repl } else { wait_for(params.await_promise) }, shape)
        });
        self.finish(started, reply, |(result, exception_details)| EvaluateReturns { result, exception_details });
    }

    pub fn runtime_call_function_on(&self, params: CallFunctionOnParams, reply: Reply<CallFunctionOnReturns>) {
        let start = || {
            let (this, group) =
                match (&params.object_id, params.execution_context_id, params.unique_context_id.as_deref()) {
                    (Some(id), None, None) => self.resolve(id)?,
                    (Some(_), ..) => {
                        return Err(Refusal::invalid_params(
                            "ObjectId, executionContextId and uniqueContextId must mutually exclude each other",
                        ));
                    }
                    (None, None, None) => {
                        return Err(Refusal::invalid_params(
                            "Either objectId or executionContextId or uniqueContextId must be specified",
                        ));
                    }
                    (None, id, unique) => {
                        self.check_context(id, unique).map(|()| (self.controller.engine().global(), None))?
                    }
                };
            let shape = Shape::new(
                params.object_group.as_deref().or(group.as_deref()),
                params.return_by_value,
                params.generate_preview,
            );
            let shape = serialized(shape, params.serialization_options.as_ref());
            let arguments = params
                .arguments
                .iter()
                .flatten()
                .map(|argument| self.argument(argument))
                .collect::<Answer<Vec<_>>>()?;
            let how = Evaluation {
                is_awaited: params.await_promise == Some(true),
                ..evaluation(params.silent, params.throw_on_side_effect, None)
            };
            let source = format!("({}\n)", params.function_declaration);
            let outcome = match self
                .controller
                .evaluate(&self.client, source, Form::Script, Evaluation { is_quiet: true, ..how })
                .0
            {
                Ok(function) if function.is_callable() => {
                    self.controller.run(&self.client, how, || function.call(&this, &arguments))
                }
                Ok(_) => return Err("Given expression does not evaluate to a function".into()),
                failure => failure,
            };
            Ok((outcome, wait_for(params.await_promise), shape))
        };
        self.finish(start(), reply, |(result, exception_details)| CallFunctionOnReturns { result, exception_details });
    }

    pub fn runtime_await_promise(&self, params: AwaitPromiseParams, reply: Reply<AwaitPromiseReturns>) {
        let started = self.resolve(&params.promise_object_id).and_then(|(promise, group)| {
            let shape = Shape::new(group.as_deref(), params.return_by_value, params.generate_preview);
            promise
                .is(Subtype::Promise)
                .then_some((Ok(promise), Wait::Promise, shape))
                .ok_or_else(|| "Could not find promise with given id".into())
        });
        self.finish(started, reply, |(result, exception_details)| AwaitPromiseReturns { result, exception_details });
    }

    pub fn runtime_compile_script(&self, params: CompileScriptParams) -> Answer<CompileScriptReturns> {
        self.require_runtime()?;
        self.check_context(params.execution_context_id, None)?;
        let form = if params.persist_script { Form::Script } else { Form::Hidden };
        match self.controller.compile(&params.source_url, params.expression, form) {
            Ok(program) if params.persist_script => {
                let script_id = Some(program.script.id.to_string());
                self.session.compiled.borrow_mut().insert(program.script.id, program);
                Ok(CompileScriptReturns { script_id, exception_details: None })
            }
            Ok(_) => Ok(CompileScriptReturns::default()),
            Err(failure) => Ok(CompileScriptReturns {
                script_id: None,
                exception_details: self.evaluated(Err(failure), &Shape::default())?.1,
            }),
        }
    }

    pub fn runtime_run_script(&self, params: RunScriptParams, reply: Reply<RunScriptReturns>) {
        let start = || {
            self.require_running()?;
            self.require_runtime()?;
            self.check_context(params.execution_context_id, None)?;
            let program = params.script_id.parse().ok().and_then(|id| self.session.compiled.borrow_mut().remove(&id));
            let program = program.ok_or("No script with given id")?;
            let how =
                Evaluation { is_awaited: params.await_promise == Some(true), ..evaluation(params.silent, None, None) };
            let outcome = self.controller.run(&self.client, how, || program.run());
            let shape = Shape::new(params.object_group.as_deref(), params.return_by_value, params.generate_preview);
            Ok((outcome, wait_for(params.await_promise), shape))
        };
        self.finish(start(), reply, |(result, exception_details)| RunScriptReturns { result, exception_details });
    }

    pub fn evaluated(&self, outcome: Outcome, shape: &Shape) -> Answer<Evaluated> {
        match outcome {
            Ok(value) => Ok((self.deliver(&value, shape)?, None)),
            Err(Failure::Threw(exception)) => {
                let shape = Shape { with_preview: !exception.value.is(Subtype::Error), ..shape.clone() };
                let mut details = self.details(&exception, &shape);
                if exception.is_rejection && exception.value.is(Subtype::Error) {
                    details.text = format!("{} {}", details.text, exception.value.headline());
                }
                let copy = shape.by_value && exception.is_rejection;
                let result = copy.then(|| self.deliver(&exception.value, &shape).ok()).flatten();
                Ok((result.unwrap_or_else(|| self.remote(&exception.value, &shape)), Some(details)))
            }
            Err(Failure::Terminated) => Err("Execution was terminated".into()),
            Err(Failure::ContextGone) => Err("Execution context was destroyed.".into()),
        }
    }

    fn finish<R: Serialize + 'static>(
        &self,
        started: Answer<(Outcome, Wait, Shape)>,
        reply: Reply<R>,
        name: fn(Evaluated) -> R,
    ) {
        let (value, wait, shape) = match started {
            Ok((Ok(value), wait, shape)) if wait != Wait::Nothing && value.is_object() => (value, wait, shape),
            finished => {
                return reply.send(finished.and_then(|(outcome, _, shape)| self.evaluated(outcome, &shape)).map(name));
            }
        };
        let client = self.session.client;
        self.controller.await_value(&self.client, &value, move |controller: &Controller, outcome| {
            let outcome = match outcome {
                Ok(ending) if wait == Wait::Repl => ending.get("value").map_err(|thrown| controller.failure(thrown)),
                Err(Failure::Threw(thrown)) if wait == Wait::Repl => {
                    Err(Failure::Threw(Exception { is_rejection: false, ..thrown }))
                }
                outcome => outcome,
            };
            if let Some(agent) = Agent::new(controller, client) {
                reply.send(agent.evaluated(outcome, &shape).map(name));
            }
        });
    }
}

pub fn evaluation(silent: Option<bool>, throw_on_side_effect: Option<bool>, timeout: Option<Number>) -> Evaluation {
    Evaluation {
        is_quiet: false,
        is_awaited: false,
        is_silent: silent == Some(true),
        forbids_side_effects: throw_on_side_effect == Some(true),
        timeout: timeout.and_then(|Number(millis)| Duration::try_from_secs_f64(millis / 1e3).ok()),
    }
}

/// Serialization options override the older ways to ask for a shape.
fn serialized(shape: Shape, options: Option<&SerializationOptions>) -> Shape {
    use SerializationOptionsSerialization::{Deep, Json};
    let Some(options) = options else { return shape };
    let depth = options.max_depth.map_or(usize::MAX, |depth| depth.try_into().unwrap_or(0));
    Shape {
        by_value: options.serialization == Json,
        with_preview: false,
        deep: (options.serialization == Deep).then_some(depth),
        ..shape
    }
}

fn wait_for(await_promise: Option<bool>) -> Wait {
    if await_promise == Some(true) { Wait::Promise } else { Wait::Nothing }
}
