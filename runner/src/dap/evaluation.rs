//! The requests that run a client's code. That code hits no breakpoint.

use serde::Deserialize;
use serde_json::json;

use super::envelope::{Answer, with};
use super::handles::{Handle, Origin};
use super::session::Agent;
use super::variables::{cut, stale};
use crate::controller::{Evaluation, Failure, Outcome, brief, display};
use crate::engine::{Form, Stored, Subtype, Value, is_identifier};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluate {
    expression: String,
    frame_id: Option<i64>,
    context: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetVariable {
    variables_reference: i64,
    name: String,
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetExpression {
    expression: String,
    value: String,
    frame_id: Option<i64>,
}

impl Agent<'_> {
    pub fn evaluate(&self, Evaluate { expression, frame_id, context }: Evaluate) -> Answer {
        let frame = frame_id.map(|id| self.session.handles.borrow().frame(id)).transpose()?;
        let how = Evaluation { forbids_side_effects: context.as_deref() == Some("hover"), ..quiet() };
        let value = self.value_of(&expression, frame, how)?;
        let path = expression.split('.').all(is_identifier).then_some(expression);
        let whole = (context.as_deref() == Some("clipboard")).then(|| display(&value));
        Ok(with(self.show("result", &value, Origin { frame, path }), json!({ "result": whole })))
    }

    /// In strict code, an assignment that cannot be made throws, and makes no global.
    pub fn set_expression(&self, SetExpression { expression, value, frame_id }: SetExpression) -> Answer {
        let frame = frame_id.map(|id| self.session.handles.borrow().frame(id)).transpose()?;
        let value = self.value_of(&format!("'use strict'; ({expression}\n) = ({value}\n)"), frame, quiet())?;
        Ok(self.show("value", &value, Origin { frame, path: None }))
    }

    pub fn set_variable(&self, SetVariable { variables_reference, name, value }: SetVariable) -> Answer {
        let new_value = |frame| self.value_of(&format!("({value}\n)"), frame, quiet());
        let handle = self.session.handles.borrow().get(variables_reference);
        let (frame, value) = match (handle.as_ref().and_then(Handle::region), handle) {
            (Some((index, region)), _) => self.in_frame(index, |frame| {
                let (scope, _) =
                    frame.find(&[region], &name).ok_or_else(|| format!("There is no variable '{name}'"))?;
                let value = new_value(Some(index))?;
                self.controller.quietly(|| frame.assign(&scope, &name, &value)).map_err(|error| error.to_string())?;
                Ok((Some(index), value))
            })?,
            (_, Some(Handle::Object { value: object, origin: Origin { frame, .. } })) => {
                let stored = || object.own_property(&name).map(|property| property.stored);
                if !matches!(stored(), Some(Stored::Data { writable: true, .. })) {
                    return Err(format!("There is no writable property '{name}'").into());
                }
                let value = new_value(frame)?;
                // A typed array keeps something else than it is given.
                let assign = || object.set(&name, &value).and_then(|()| object.get(&name));
                (frame, succeeded(self.controller.run(&self.client, quiet(), assign))?)
            }
            _ => return Err(stale(variables_reference)),
        };
        Ok(self.show("value", &value, Origin { frame, path: None }))
    }

    pub fn value_of(&self, source: &str, frame: Option<usize>, how: Evaluation) -> Answer<Value> {
        succeeded(match frame {
            Some(index) => {
                self.in_frame(index, |frame| Ok(self.controller.evaluate_in(&self.client, frame, source, 0, how)))?
            }
            None => self.controller.evaluate(&self.client, source.into(), Form::Hidden, how).0,
        })
    }
}

/// What was thrown, without a stack.
pub fn headline(thrown: &Value) -> String {
    if thrown.is(Subtype::Error) { thrown.headline() } else { brief(thrown) }
}

fn quiet() -> Evaluation {
    Evaluation { is_quiet: true, ..Evaluation::default() }
}

fn succeeded(outcome: Outcome) -> Answer<Value> {
    outcome.map_err(|failure| match failure {
        Failure::Threw(exception) => cut(format!("Uncaught {}", headline(&exception.value))).into(),
        Failure::Terminated | Failure::ContextGone => "The evaluation was terminated".into(),
    })
}
