//! The details of an exception, and the stack traces in them.

use super::envelope::Answer;
use super::protocol::runtime::{
    CallFrame, ExceptionDetails, GetExceptionDetailsParams, GetExceptionDetailsReturns, StackTrace,
};
use super::remote::Shape;
use super::session::Agent;
use crate::controller::{AsyncTrace, Exception, Trace};
use crate::engine::{Subtype, TraceFrame};

impl Agent<'_> {
    pub fn runtime_get_exception_details(
        &self,
        params: GetExceptionDetailsParams,
    ) -> Answer<GetExceptionDetailsReturns> {
        let (error, group) = self.resolve(&params.error_object_id)?;
        if !error.is(Subtype::Error) {
            return Err("errorObjectId is not a JS error object".into());
        }
        let text = error.headline();
        let details = self.details(&self.controller.exception(error, false), &Shape { group, ..Shape::default() });
        Ok(GetExceptionDetailsReturns { exception_details: Some(ExceptionDetails { text, ..details }) })
    }

    pub fn details(&self, exception: &Exception, shape: &Shape) -> ExceptionDetails {
        let position = exception.location.as_ref().map(|location| location.position()).unwrap_or_default();
        let script = exception.location.as_ref().map(|location| &location.script);
        ExceptionDetails {
            exception_id: exception.id.into(),
            text: if exception.is_rejection { "Uncaught (in promise)" } else { "Uncaught" }.into(),
            line_number: position.line.into(),
            column_number: position.column.into(),
            script_id: script.map(|script| script.id.to_string()),
            url: script.map(|script| script.url.clone()).filter(|url| !url.is_empty()),
            stack_trace: self.stack_trace(&exception.trace),
            exception: Some(self.remote(&exception.value, shape)),
            ..ExceptionDetails::default()
        }
    }

    pub fn stack_trace(&self, trace: &Trace) -> Option<StackTrace> {
        let call_frames: Vec<_> = trace.frames.iter().take(self.session.trace_limit.get()).map(call_frame).collect();
        (!call_frames.is_empty()).then(|| StackTrace {
            call_frames,
            parent: self.async_trace(&trace.causes).map(Box::new),
            ..StackTrace::default()
        })
    }

    pub fn async_trace(&self, causes: &[AsyncTrace]) -> Option<StackTrace> {
        causes.iter().take(self.client.async_depth()).rfold(None, |parent, cause| {
            let (description, call_frames) =
                (Some(cause.description.into()), cause.frames.iter().map(call_frame).collect());
            Some(StackTrace { description, call_frames, parent: parent.map(Box::new), parent_id: None })
        })
    }
}

pub fn call_frame(frame: &TraceFrame) -> CallFrame {
    let (position, script) = (frame.location.position(), &frame.location.script);
    CallFrame {
        function_name: frame.function.clone(),
        script_id: script.id.to_string(),
        url: script.url.clone(),
        line_number: position.line.into(),
        column_number: position.column.into(),
    }
}
