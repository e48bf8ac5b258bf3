//! Bindings: global functions whose calls reach a client as events.

use super::envelope::{Answer, Refusal};
use super::protocol::runtime::{AddBindingParams, BindingCalled, RemoveBindingParams};
use super::session::Agent;
use crate::controller::Controller;
use crate::engine::{Kind, Thrown, Value};

impl Agent<'_> {
    pub fn runtime_add_binding(&self, params: AddBindingParams) -> Answer {
        if params.execution_context_id.is_some() && params.execution_context_name.is_some() {
            return Err(Refusal::invalid_params("executionContextName is mutually exclusive with executionContextId"));
        }
        self.check_context(params.execution_context_id, None)
            .map_err(|_| Refusal::invalid_params("Cannot find execution context with given executionContextId"))?;
        // Every context of a target has the target's title for its name.
        if params.execution_context_name.is_none_or(|name| name == self.session.title) {
            self.install_binding(&params.name).map_err(|_| "The global object does not take the binding")?;
            self.session
                .lasting_bindings
                .borrow_mut()
                .extend(params.execution_context_id.is_none().then(|| params.name.clone()));
            self.session.bindings.borrow_mut().insert(params.name);
        }
        Ok(())
    }

    /// As in V8, the function stays, and its calls are no longer reported.
    pub fn runtime_remove_binding(&self, params: RemoveBindingParams) -> Answer {
        self.session.bindings.borrow_mut().remove(&params.name);
        self.session.lasting_bindings.borrow_mut().remove(&params.name);
        Ok(())
    }

    pub fn install_binding(&self, name: &str) -> Result<(), Thrown> {
        let (engine, bound) = (self.controller.engine(), name.to_owned());
        let function = self.controller.native(&engine, name, move |controller, arguments| {
            call_binding(controller, &bound, arguments).map(|()| controller.engine().undefined())
        });
        engine.global().define(name, &function?)
    }
}

/// Every session that has added the binding hears of the call.
fn call_binding(controller: &Controller, name: &str, arguments: &[Value]) -> Result<(), Thrown> {
    let payload = match arguments {
        [payload] if payload.kind() == Kind::String => payload.description(),
        _ => return Err(controller.engine().error("Error", "Invalid arguments: should be exactly one string.")),
    };
    for agent in Agent::all(controller).filter(|agent| agent.session.bindings.borrow().contains(name)) {
        agent.emit(BindingCalled {
            name: name.into(),
            payload: payload.clone(),
            execution_context_id: agent.context_id(),
        });
    }
    Ok(())
}
