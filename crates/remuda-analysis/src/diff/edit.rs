//! What turns the old manifests into the new: objects to apply, and objects to delete.

use std::collections::{BTreeSet, HashMap};

use remuda_model::read::Object;
use remuda_model::{Cluster, Kind, PodKey, Rules, Sym, WorkloadKey};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(super) struct Edit {
    pub applied: Vec<Object>,
    pub deleted: Vec<Object>,
}

impl Edit {
    pub(super) fn between(cluster: &Cluster, old: &[Object], new: &[Object]) -> Edit {
        let (old, new) = (expanded(cluster, old), expanded(cluster, new));
        let by_name = |objects: &[Object]| -> HashMap<_, _> {
            objects.iter().enumerate().filter_map(|(at, object)| Some((object.identity()?, at))).collect()
        };
        let (old_places, new_places) = (by_name(&old), by_name(&new));
        let changed = |object: &Object| {
            let was = object.identity().and_then(|name| old_places.get(&name)).map(|at| &old[*at]);
            let mut object = Some(object).filter(|_| was != Some(object) && !is_held(cluster, object))?.clone();
            // kubectl takes away a field that the last manifest had, and the server puts in its default.
            if let (Object::Workload(new), Some(Object::Workload(old))) = (&mut object, was) {
                new.sets_replicas |= old.sets_replicas;
            }
            Some(object)
        };
        let is_gone = |object: &&Object| object.identity().is_some_and(|name| !new_places.contains_key(&name));
        Edit {
            applied: new.iter().filter_map(changed).collect(),
            deleted: old.iter().filter(is_gone).cloned().collect(),
        }
    }

    fn objects(&self) -> impl Iterator<Item = &Object> {
        self.applied.iter().chain(&self.deleted)
    }

    pub(super) fn len(&self) -> usize {
        self.objects().count()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn namespaces(&self) -> BTreeSet<Sym> {
        self.objects().filter_map(Object::identity).map(|(_, key)| key.namespace).collect()
    }

    /// Whether it has an object that can bear on any pod, as a quota or a node does.
    pub(super) fn reaches_all(&self) -> bool {
        let is_local = |object: &Object| {
            workload_of(object).is_some() || matches!(object, Object::Budget(_) | Object::Autoscaler(_))
        };
        !self.objects().all(is_local)
    }

    /// The workloads whose rules stay the same, and all the rest.
    pub(super) fn split(&self, changed: &FxHashSet<WorkloadKey>) -> (Edit, Edit) {
        let is_neutral = |object: &Object| workload_of(object).is_some_and(|key| !changed.contains(&key));
        let (neutral, applied) = self.applied.iter().cloned().partition(is_neutral);
        (Edit { applied: neutral, deleted: Vec::new() }, Edit { applied, deleted: self.deleted.clone() })
    }
}

pub(super) fn workload_of(object: &Object) -> Option<WorkloadKey> {
    match object {
        Object::Workload(given) => Some(given.workload.key),
        Object::Pod(given) => Some(WorkloadKey::new(&given.pod.shape.namespace, "Pod", &given.pod.name)),
        _ => None,
    }
}

pub(super) fn kind_and_key(object: &Object) -> Option<(Kind, PodKey)> {
    let (kind, key) = object.identity()?;
    Some((Kind::called(kind)?, key))
}

/// A custom resource stands for the workload and budgets that its operator would make, unless only its pods are known.
fn expanded(cluster: &Cluster, objects: &[Object]) -> Vec<Object> {
    let expand = |object: &Object| match object {
        Object::Plan(plan) => {
            let (workload, held) = (&plan.given.workload, cluster.workload_id(&plan.given.workload.key));
            if workload.template.spec.containers.is_empty()
                || held.and_then(|id| cluster.workload(id)).is_some_and(|it| it.implied)
            {
                return vec![object.clone()];
            }
            plan.budgets
                .iter()
                .cloned()
                .map(Object::Budget)
                .chain([Object::Workload(plan.given.clone().into())])
                .collect()
        }
        _ => vec![object.clone()],
    };
    objects.iter().flat_map(expand).collect()
}

/// Whether applying it would change nothing. A Job or a pod that is there cannot be edited, and a hook is made anew.
fn is_held(cluster: &Cluster, object: &Object) -> bool {
    match object {
        Object::Workload(given) => {
            cluster.workload_id(&given.workload.key).and_then(|id| cluster.workload(id)).is_some_and(|old| {
                let new = &given.workload;
                let is_same = (&old.rules, old.min_ready, &old.annotations)
                    == (&new.rules, new.min_ready, &new.annotations)
                    && old.template.fingerprint == new.template.fingerprint
                    && (!given.sets_replicas || old.replicas == new.replicas);
                is_same || matches!(old.rules, Rules::Job(_))
            })
        }
        Object::Pod(given) => cluster.pod_id(&given.pod.key()).is_some(),
        Object::Budget(new) => cluster.budget(new.key) == Some(new),
        Object::Service(key, new) => cluster.service(*key) == Some(new),
        Object::Autoscaler(new) => cluster.autoscaler_of(new.target) == Some(new),
        _ => false,
    }
}
