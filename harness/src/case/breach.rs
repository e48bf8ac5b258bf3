//! What the monitor notices in passing, while a case is busy with something else.

use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::case::failure::{CauseKind, Failure};
use crate::schema::{Mismatch, Model, Shape};

const MAX_BREACHES: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Breach {
    /// A short name such as [`SCHEMA`] or `second_reply`.
    pub rule: String,
    /// The method or event at fault, if it is any one's fault.
    pub subject: Option<String>,
    /// What tells two breaches of one rule apart, such as the field that breaks the schema.
    pub detail: String,
    pub failure: Failure,
    /// Only a client that is measured to mind it does.
    pub is_slight: bool,
}

pub const SCHEMA: &str = "schema";

impl Breach {
    pub fn new(rule: &str, subject: Option<&str>, failure: Failure) -> Self {
        let failure = failure.because(CauseKind::Breach, subject).with_detail(rule);
        Self { rule: rule.into(), subject: subject.map(Into::into), detail: String::new(), failure, is_slight: false }
    }

    /// Of an event that should not have come.
    pub fn unwanted(rule: &str, event: &str, message: &str) -> Self {
        let mut breach = Self::new(rule, Some(event), Failure::new(message));
        breach.failure.cause.kind = CauseKind::UnwantedEvent;
        breach
    }

    /// One for each field at which `object`, which is `what` `name`, does not fit `fields`.
    pub fn of_schema(model: &Model, name: &str, what: &str, fields: &[Shape], object: &Value) -> Vec<Self> {
        let breach = |Mismatch { field, message, diff, is_spare_null }| {
            let failure = Failure::new(format!("{what} {name} breaks the schema: {message}")).with_diff(diff);
            let mut breach = Self::new(SCHEMA, Some(name), failure);
            (breach.failure.cause.detail, breach.detail) = (field.clone(), field);
            Self { is_slight: is_spare_null, ..breach }
        };
        model.check(name, fields, object).into_iter().map(breach).collect()
    }

    /// Whether a case that owns `topic`, a rule or a subject, is the one to report this.
    pub fn is_about(&self, topic: &str) -> bool {
        self.rule == topic || self.subject.as_deref() == Some(topic)
    }

    pub fn has_same_cause(&self, other: &Self) -> bool {
        self.rule == other.rule && self.detail == other.detail
    }
}

/// A handle on the breaches of one case. Repeats are dropped.
#[derive(Clone, Debug, Default)]
pub struct Breaches(Arc<Mutex<Vec<Breach>>>);

impl Breaches {
    pub fn add(&self, breach: Breach) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() < MAX_BREACHES
            && !all.iter().any(|old| old.has_same_cause(&breach) && old.subject == breach.subject)
        {
            all.push(breach);
        }
    }

    pub fn count(&self) -> usize {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).len()
    }

    pub fn take(&self) -> Vec<Breach> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
