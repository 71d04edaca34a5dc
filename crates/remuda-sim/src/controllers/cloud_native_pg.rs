//! CloudNativePG's operator, as far as it moves the primary. Its instances are replaced as a StatefulSet's pods are.

use std::sync::Arc;

use imbl::OrdMap;
use remuda_model::{
    Change, Cluster, Deadlines, NodeEvent, PlayedOperator, Pod, Severity, Shape, Span, Time, WorkloadId,
};

use crate::{Guess, Part, Tick};

const PROMOTION: Span = Span::seconds(10);

#[derive(Clone, Debug, Default)]
pub(crate) struct CloudNativePg {
    /// By name, since a pod that is made again is the same instance.
    primaries: OrdMap<WorkloadId, Arc<str>>,
    promotions: Deadlines<WorkloadId>,
}

impl Part for CloudNativePg {
    fn step(&mut self, tick: &mut Tick) {
        let mut stirred = self.stirred(tick);
        stirred.sort_unstable();
        stirred.dedup();
        stirred.into_iter().for_each(|id| self.review(tick, id));
        while let Some(id) = self.promotions.pop_due(tick.now) {
            if let Some(successor) = self.successor(tick.cluster, id) {
                self.primaries.insert(id, successor);
                self.review(tick, id);
                let text = format!(
                    "a replica takes over {PROMOTION} after the primary is found lost or cordoned; until then writes may fail"
                );
                tick.guess(id, Guess::of_leaving("promotion", Severity::Safe, text));
            }
        }
    }

    fn next_wake(&self) -> Option<Time> {
        self.promotions.earliest()
    }
}

impl CloudNativePg {
    fn stirred(&self, tick: &Tick) -> Vec<WorkloadId> {
        let cluster = &*tick.cluster;
        if tick.resync {
            let clusters = cluster.workloads().filter(|(_, it)| it.operator() == Some(PlayedOperator::CloudNativePg));
            return clusters.map(|(id, _)| id).collect();
        }
        let mut stirred = Vec::new();
        for change in tick.changes.iter().filter(|_| !self.primaries.is_empty()) {
            match change {
                Change::Pod(change) if self.primaries.contains_key(&change.owner) => stirred.push(change.owner),
                Change::Node(change) if matches!(change.what, NodeEvent::Cordoned(_)) => {
                    stirred.extend(self.primaries.keys())
                }
                Change::Policies | Change::Admission(_) => stirred.extend(self.primaries.keys()),
                _ => {}
            }
        }
        stirred
    }

    fn review(&mut self, tick: &mut Tick, id: WorkloadId) {
        if !self.primaries.contains_key(&id) {
            let first = tick.cluster.pods_of(id).min_by_key(|(_, pod)| (!pod.shape.labels.is_primary(), &pod.name));
            self.primaries.extend(first.map(|(_, pod)| (id, pod.name.clone())));
        }
        let Some(primary) = self.primaries.get(&id) else { return };
        let mislabelled =
            tick.cluster.pods_of(id).filter(|(_, pod)| pod.shape.labels.is_primary() != (pod.name == *primary));
        for pod in mislabelled.map(|(pod, _)| pod).collect::<Vec<_>>() {
            tick.cluster.update_pod(pod, |pod| {
                let Shape { namespace, labels, annotations, spec, claims, .. } = &*pod.shape;
                let labels = labels.with_role(pod.name == *primary);
                pod.shape = Shape::new(*namespace, labels, annotations.clone(), spec.clone(), claims.clone());
            });
        }
        if self.promotions.get(id).is_none() && self.successor(tick.cluster, id).is_some() {
            self.promotions.set(id, tick.now + PROMOTION);
        }
    }

    /// A Ready replica that is better placed than the primary: that is not Ready, or its node is cordoned.
    fn successor(&self, cluster: &Cluster, id: WorkloadId) -> Option<Arc<str>> {
        let is_cordoned =
            |pod: &Pod| pod.node.and_then(|name| cluster.node_named(name)).is_some_and(|node| node.cordoned);
        let fitness = |pod: &Pod| (pod.is_healthy(), pod.is_healthy() && !is_cordoned(pod));
        let primary = self.primaries.get(&id).filter(|_| !cluster.unavailable().control_plane)?;
        let held =
            cluster.pods_of(id).find(|(_, pod)| pod.name == *primary).map_or((false, false), |(_, pod)| fitness(pod));
        let better = cluster.pods_of(id).map(|(_, pod)| pod).filter(|pod| fitness(pod) > held);
        better.min_by_key(|pod| (std::cmp::Reverse(fitness(pod)), &pod.name)).map(|pod| pod.name.clone())
    }
}
