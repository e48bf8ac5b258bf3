//! The commands about an engine as a whole: its context, its heap, and what a session keeps of it.

use serde_json::json;

use super::browser::{PROTOCOL_VERSION, require_flat};
use super::envelope::{Answer, Refusal};
use super::logging::CONSOLE_GROUP;
use super::protocol::runtime::*;
use super::protocol::{ENGINE_METHODS, schema, target};
use super::session::Agent;
use super::wire::{Json, Number, to_json};

impl Agent<'_> {
    pub fn runtime_enable(&self) -> Answer {
        if !self.session.runtime_enabled.replace(true) {
            self.announce_context();
            self.controller.console_log().iter().for_each(|entry| self.announce_to_runtime(entry));
        }
        Ok(())
    }

    pub fn runtime_disable(&self) -> Answer {
        if self.session.runtime_enabled.replace(false) {
            self.session.handles.borrow_mut().clear();
            (_, _, _) =
                (self.session.compiled.take(), self.session.bindings.take(), self.session.lasting_bindings.take());
        }
        Ok(())
    }

    pub fn runtime_run_if_waiting_for_debugger(&self) -> Answer {
        self.controller.release();
        Ok(())
    }

    pub fn runtime_terminate_execution(&self) -> Answer {
        self.controller.terminate();
        Ok(())
    }

    pub fn runtime_release_object(&self, params: ReleaseObjectParams) -> Answer {
        self.release(&params.object_id)
    }

    pub fn runtime_release_object_group(&self, params: ReleaseObjectGroupParams) -> Answer {
        self.session.handles.borrow_mut().release_group(&params.object_group);
        Ok(())
    }

    pub fn runtime_discard_console_entries(&self) -> Answer {
        self.controller.clear_console_log();
        self.session.handles.borrow_mut().release_group(CONSOLE_GROUP);
        Ok(())
    }

    pub fn runtime_global_lexical_scope_names(
        &self,
        params: GlobalLexicalScopeNamesParams,
    ) -> Answer<GlobalLexicalScopeNamesReturns> {
        self.check_context(params.execution_context_id, None)?;
        Ok(GlobalLexicalScopeNamesReturns {
            names: self.controller.engine().lexicals().own_properties().map(|it| it.name).collect(),
        })
    }

    pub fn runtime_get_isolate_id(&self) -> Answer<GetIsolateIdReturns> {
        Ok(GetIsolateIdReturns { id: self.session.target_id.clone() })
    }

    pub fn runtime_get_heap_usage(&self) -> Answer<GetHeapUsageReturns> {
        let usage = self.controller.engine().heap_usage();
        let [used_size, total_size, backing_storage_size] =
            [usage.used, usage.total, usage.buffers].map(|bytes| Number(bytes as f64));
        Ok(GetHeapUsageReturns { used_size, total_size, embedder_heap_used_size: Number(0.0), backing_storage_size })
    }

    pub fn runtime_set_async_call_stack_depth(&self, params: SetAsyncCallStackDepthParams) -> Answer {
        self.controller.set_async_depth(&self.client, params.max_depth.try_into().unwrap_or(0));
        Ok(())
    }

    pub fn runtime_set_max_call_stack_size_to_capture(&self, params: SetMaxCallStackSizeToCaptureParams) -> Answer {
        self.require_runtime()?;
        self.session
            .trace_limit
            .set(params.size.try_into().map_err(|_| "maxCallStackSizeToCapture should be non-negative")?);
        Ok(())
    }

    pub fn heap_profiler_collect_garbage(&self) -> Answer {
        self.controller.engine().collect_garbage();
        Ok(())
    }

    pub fn schema_get_domains(&self) -> Answer<schema::GetDomainsReturns> {
        let mut names: Vec<_> = ENGINE_METHODS.iter().filter_map(|method| method.split('.').next()).collect();
        names.dedup();
        let domains =
            names.into_iter().map(|name| schema::Domain { name: name.into(), version: PROTOCOL_VERSION.into() });
        Ok(schema::GetDomainsReturns { domains: domains.collect() })
    }

    /// A script target has no related targets, so either setting holds.
    pub fn target_set_auto_attach(&self, params: target::SetAutoAttachParams) -> Answer {
        require_flat(params.flatten != Some(false) || !params.auto_attach)
    }

    pub fn announce_context(&self) {
        let (name, unique_id) = (self.session.title.clone(), self.unique_context_id());
        let context = ExecutionContextDescription {
            id: self.context_id(),
            origin: String::new(),
            name,
            unique_id,
            aux_data: Some(aux_data()),
        };
        self.emit(ExecutionContextCreated { context });
    }

    pub fn require_runtime(&self) -> Answer {
        self.session.runtime_enabled.get().then_some(()).ok_or_else(|| "Runtime agent is not enabled".into())
    }

    pub fn check_context(&self, id: Option<i64>, unique_id: Option<&str>) -> Answer {
        match (id, unique_id) {
            (Some(_), Some(_)) => Err(Refusal::invalid_params("contextId and uniqueContextId are mutually exclusive")),
            (Some(id), _) if id != self.context_id() => Err("Cannot find context with specified id".into()),
            (_, Some(id)) if id != self.unique_context_id() => {
                Err(Refusal::invalid_params("uniqueContextId not found"))
            }
            _ => Ok(()),
        }
    }
}

pub fn aux_data() -> Json {
    to_json(&json!({ "isDefault": true }))
}
