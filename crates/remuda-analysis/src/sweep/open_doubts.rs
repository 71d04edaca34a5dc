//! The doubts of all the cases, each once for each workload that it is about.

use std::collections::BTreeMap;
use std::sync::Arc;

use remuda_model::{Doubt, Scope, Severity, WorkloadKey};

use super::OpenDoubt;

#[derive(Default)]
pub(crate) struct OpenDoubts(BTreeMap<(&'static str, Option<WorkloadKey>), OpenDoubt>);

impl OpenDoubts {
    pub(crate) fn add(&mut self, doubt: &Doubt) {
        let subjects = match &doubt.scope {
            _ if doubt.worst == Severity::Safe => return,
            Scope::Cluster => vec![None],
            Scope::Workloads(keys) | Scope::Unseen(keys) => keys.iter().copied().map(Some).collect(),
        };
        let (message, is_unseen) = (Arc::<str>::from(doubt.text.as_str()), matches!(doubt.scope, Scope::Unseen(_)));
        for subject in subjects {
            if self.0.get(&(doubt.topic, subject)).is_none_or(|known| known.worst < doubt.worst) {
                let id = subject.map_or(doubt.topic.to_owned(), |key| format!("{}:{key}", doubt.topic));
                let open =
                    OpenDoubt { id, worst: doubt.worst, message: message.clone(), is_unseen, subject, known: false };
                self.0.insert((doubt.topic, subject), open);
            }
        }
    }

    pub(crate) fn finish(self) -> Vec<OpenDoubt> {
        self.0.into_values().collect()
    }
}
