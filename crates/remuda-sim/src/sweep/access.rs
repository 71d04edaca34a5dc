//! What a sweep asks of a world, by the names that results use.

use std::collections::HashSet;
use std::sync::Arc;

use remuda_model::{WorkloadId, WorkloadKey};

use crate::outcome::WorkloadOutcome;
use crate::record::Recorder;
use crate::{Filter, World};

impl World {
    /// From `namespace/Kind/name`.
    pub(super) fn workload_named(&self, name: &str) -> Option<WorkloadId> {
        let (namespace, rest) = name.split_once('/')?;
        let (kind, name) = rest.split_once('/')?;
        self.cluster.workload_id(&WorkloadKey::new(namespace, kind, name))
    }

    pub(super) fn outcome_of(&self, name: &str) -> Option<WorkloadOutcome> {
        self.recorder.health.outcome(&self.scene(), self.workload_named(name)?)
    }

    /// `None` if the filter admits all.
    pub(super) fn names_admitted(&self, filter: &Filter) -> Option<HashSet<Arc<str>>> {
        (!filter.is_open()).then(|| self.admitted(filter).map(|key| key.to_string().into()).collect())
    }

    /// Starts the accounts afresh, so that what a remedy's own rollout did is not laid to the fault that follows.
    pub(super) fn forget_harm(&mut self) {
        if self.recorder.health.harmed().next().is_some() {
            self.recorder = Recorder::new(&self.scene());
            self.settle();
        }
    }
}
