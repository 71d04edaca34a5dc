//! Pools whose name another pool has, in another namespace. The engine never sees them, so the driver tells them why.

use std::time::{Duration, Instant};

use remuda_model::{Pool, PoolState, Sym};
use rustc_hash::FxHashMap;
use serde_json::json;

use super::View;
use super::seen::{FINALIZER, Row};
use crate::api::{Request, Subject};

/// Before a write that the watch has not shown is made again.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct PoolObject {
    pub(super) subject: Subject,
    pub(super) pool: Pool,
    pub(super) finalizers: Vec<String>,
}

impl PoolObject {
    /// The least has the name. It must not depend on the order of a list, or a restart would hand the machines over.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        (!self.has_machines(), self.pool.created)
    }

    fn has_machines(&self) -> bool {
        self.finalizers.iter().any(|held| held == FINALIZER)
    }

    fn next_write(&self, view: &View) -> Option<Request> {
        let (home, _) = view.pool_home(self.pool.name)?;
        let version = view.versions.with_row(&self.subject, Row::Ignored)?.version.to_string();
        let site = |pool: &Pool| pool.spec.as_ref().map(|spec| (spec.cluster_name, spec.region));
        // Any machines that it once had count as the other's.
        if self.pool.deleting && view.cluster.pool(self.pool.name).is_some_and(|other| site(other) == site(&self.pool))
        {
            let others: Vec<&String> = self.finalizers.iter().filter(|held| *held != FINALIZER).collect();
            let patch = json!({"metadata": {"resourceVersion": version, "finalizers": others}});
            return Some(Request::merge(self.subject.path(), &patch));
        }
        let reason = format!("the pool in namespace {} has the same name; give this one another", home.key.namespace);
        let state = PoolState::Error(reason.as_str().into());
        let patch =
            json!({"metadata": {"resourceVersion": version}, "status": {"state": state.name(), "reason": reason}});
        (self.pool.status.state != Some(state)).then(|| Request::merge(self.subject.path() + "/status", &patch))
    }
}

#[derive(Default)]
pub(super) struct Namesakes(FxHashMap<Subject, PoolObject>);

impl Namesakes {
    pub(super) fn insert(&mut self, loser: PoolObject) {
        let object = loser.subject.clone();
        if self.0.insert(object.clone(), loser).is_none() {
            tracing::error!(%object, "another pool has this name, so it is ignored");
        }
    }

    pub(super) fn remove(&mut self, subject: &Subject) {
        self.0.remove(subject);
    }

    /// The one that gets a name which has come free.
    pub(super) fn take_heir(&mut self, name: Sym) -> Option<PoolObject> {
        let heir = self.0.values().filter(|it| it.pool.name == name).min_by_key(|it| it.rank())?.subject.clone();
        self.0.remove(&heir)
    }
}

/// When each namesake was last written to.
#[derive(Default)]
pub(crate) struct NamesakeWrites(FxHashMap<Subject, Instant>);

impl NamesakeWrites {
    pub(crate) fn due(&mut self, view: &View) -> Vec<Request> {
        self.0.retain(|_, sent| sent.elapsed() < PATIENCE);
        let mut requests = Vec::new();
        for (subject, namesake) in &view.namesakes.0 {
            if !self.0.contains_key(subject)
                && let Some(request) = namesake.next_write(view)
            {
                self.0.insert(subject.clone(), Instant::now());
                requests.push(request);
            }
        }
        requests
    }
}
