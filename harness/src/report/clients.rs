//! Whether each real client will work, and what to build next so that it does.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::text::{clip, printable};

/// Whether one real client will get through one scenario.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClientResult {
    pub client: String,
    pub version: String,
    pub scenario: String,
    pub verdict: ClientVerdict,
    pub step: Option<String>,
    pub because: Option<String>,
    /// Fatal ones first.
    #[serde(default)]
    pub missing_methods: Vec<MissingMethod>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClientVerdict {
    /// Nothing that the client is known to need is missing.
    Compatible,
    Breaks,
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MissingMethod {
    pub method: String,
    /// Whether the client breaks without it, if that was measured.
    pub fatal: Option<bool>,
}

impl ClientResult {
    /// Such as `breaks at new_page: Audits.enable answered -32601`.
    pub fn describe(&self) -> String {
        let verdict = match self.verdict {
            ClientVerdict::Compatible => "compatible",
            ClientVerdict::Breaks => "breaks",
            ClientVerdict::Unknown => "unknown",
        };
        let step = self.step.as_ref().map(|step| format!(" at {step}")).unwrap_or_default();
        let because = self.because.as_ref().map(|because| format!(": {because}")).unwrap_or_default();
        format!("{verdict}{step}{because}")
    }
}

impl MissingMethod {
    /// Least for what most needs building.
    pub fn urgency(&self) -> usize {
        self.fatal.map_or(1, |fatal| if fatal { 0 } else { 2 })
    }
}

/// A line for each client and scenario, then the methods that they miss.
pub fn render(clients: &[ClientResult]) -> String {
    let label =
        |result: &ClientResult| printable(&format!("{} {}, {}", result.client, result.version, result.scenario));
    let width = clients.iter().map(|result| label(result).len()).max().unwrap_or(0);
    let line =
        |result| format!("  {:width$}  {}\n", label(result), printable(&clip(&ClientResult::describe(result), 200)));
    let mut text: String =
        clients.first().map(|_| "Clients:\n".to_owned()).into_iter().chain(clients.iter().map(line)).collect();

    let mut methods: BTreeMap<&str, (usize, BTreeSet<&str>)> = BTreeMap::new();
    for (result, missing) in
        clients.iter().flat_map(|result| result.missing_methods.iter().map(move |missing| (result, missing)))
    {
        let (urgency, fatal_to) = methods.entry(&missing.method).or_insert((missing.urgency(), BTreeSet::new()));
        *urgency = missing.urgency().min(*urgency);
        fatal_to.extend(missing.fatal.unwrap_or(false).then_some(result.client.as_str()));
    }
    text.extend(methods.first_key_value().map(|_| "Methods still to build:\n"));
    let with_urgency = |wanted| methods.iter().filter(move |(_, (urgency, _))| *urgency == wanted);
    for (method, (_, fatal_to)) in with_urgency(0) {
        text += &printable(&format!(
            "  {method}, without which {} breaks\n",
            Vec::from_iter(fatal_to.iter().copied()).join(" or ")
        ));
    }
    for (urgency, title) in [(1, "effect not measured"), (2, "clients do without")] {
        let names: Vec<_> = with_urgency(urgency).map(|(method, _)| *method).collect();
        text.extend(names.first().map(|_| printable(&format!("  {title}: {}\n", names.join(", ")))));
    }
    text
}
