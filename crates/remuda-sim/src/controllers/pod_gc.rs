//! The pod collector of kube-controller-manager.

use imbl::OrdSet;
use remuda_engine::admission;
use remuda_model::{Cause, Change, Deadlines, Node, NodeEvent, Phase, Pod, PodEvent, PodId, Span, Sym, Time, names};

use crate::{Part, Tick};

const PERIOD: Span = Span::seconds(20);
/// How long a Node must be missing before its pods are taken for orphans.
const QUARANTINE: Span = Span::seconds(40);
/// `--terminated-pod-gc-threshold`.
const MOST_FINISHED_PODS: usize = 12_500;

/// Removes the pods that no kubelet will. It looks every 20 s, but wakes only for a look that has work.
#[derive(Clone, Debug, Default)]
pub(crate) struct PodGc {
    /// The names of nodes that are missing or out of service, by the look that will see to their pods.
    nodes: Deadlines<Sym>,
    /// Terminating pods that have no node. The API server removes them at once, unless they have finalizers.
    unbound: Deadlines<PodId>,
    /// Oldest first.
    finished: OrdSet<(Time, PodId)>,
    next_trim: Option<Time>,
    /// The nodes with a pod whose deletion admission refused.
    refused: OrdSet<Sym>,
}

impl Part for PodGc {
    fn step(&mut self, tick: &mut Tick) {
        if tick.resync {
            self.survey(tick);
        }
        tick.changes.iter().for_each(|change| self.notice(tick, change));
        if tick.resting {
            return;
        }
        while let Some(node) = self.nodes.pop_due(tick.now) {
            if !collect_from(tick, node) {
                self.refused.insert(node);
            }
        }
        while let Some(pod) = self.unbound.pop_due(tick.now) {
            collect(tick, pod, Cause::Deleted);
        }
        self.trim_finished(tick);
    }

    fn next_wake(&self) -> Option<Time> {
        [self.nodes.earliest(), self.unbound.earliest(), self.next_trim].into_iter().flatten().min()
    }
}

impl PodGc {
    fn survey(&mut self, tick: &Tick) {
        let missing = tick.cluster.stranded_pods().map(|(name, _)| name);
        let retired = tick.cluster.nodes().filter(|(_, node)| is_out_of_service(node)).map(|(_, node)| node.name);
        missing.chain(retired).for_each(|name| self.watch_node(tick, name));
        tick.cluster.pods().for_each(|(id, pod)| self.watch_pod(tick, id, pod));
    }

    fn notice(&mut self, tick: &Tick, change: &Change) {
        match change {
            Change::Policies | Change::Admission(_) => {
                std::mem::take(&mut self.refused).into_iter().for_each(|name| self.watch_node(tick, name))
            }
            Change::Node(change) => match change.what {
                NodeEvent::Added | NodeEvent::Removed(_) => {
                    self.nodes.cancel(change.name);
                    self.watch_node(tick, change.name);
                }
                NodeEvent::TaintAdded(_) | NodeEvent::Condition(..) => self.watch_node(tick, change.name),
                _ => {}
            },
            Change::Pod(change) => match &change.what {
                PodEvent::Removed(pod) if pod.is_finished() => drop(self.finished.remove(&(pod.created, change.id))),
                PodEvent::Added | PodEvent::Leaving(_) | PodEvent::Finished(_) => {
                    if let Some(pod) = tick.cluster.pod(change.id) {
                        self.watch_pod(tick, change.id, pod);
                    }
                    if let Some(name) = change.node {
                        self.watch_node(tick, name);
                    }
                }
                PodEvent::Bound => {
                    if let Some(missing) = change.node.filter(|_| tick.cluster.host(change.id).is_none()) {
                        self.watch_node(tick, missing);
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn watch_node(&mut self, tick: &Tick, name: Sym) {
        let wait = match tick.cluster.node_named(name) {
            None if !tick.cluster.stranded_on(name).is_empty() => QUARANTINE,
            Some(node) if is_out_of_service(node) => Span::ZERO,
            _ => return,
        };
        if self.nodes.get(name).is_none() {
            self.nodes.set(name, next_look(tick) + wait);
        }
    }

    fn watch_pod(&mut self, tick: &Tick, id: PodId, pod: &Pod) {
        if pod.is_finished() {
            self.finished.insert((pod.created, id));
        }
        if pod.node.is_none() && pod.is_terminating() && !pod.is_finished() && self.unbound.get(id).is_none() {
            self.unbound.set(id, next_look(tick));
        }
    }

    fn trim_finished(&mut self, tick: &mut Tick) {
        if self.next_trim.take_if(|due| *due <= tick.now).is_some() {
            while self.finished.len() > MOST_FINISHED_PODS {
                if let Some((_, pod)) = self.finished.remove_min() {
                    collect(tick, pod, Cause::Deleted);
                }
            }
        }
        if self.finished.len() > MOST_FINISHED_PODS {
            self.next_trim.get_or_insert(next_look(tick));
        }
    }
}

/// The look of this very instant has been taken: a real one never coincides with what it would see.
fn next_look(tick: &Tick) -> Time {
    (tick.now + Span(1)).next_tick(tick.origin, PERIOD)
}

fn is_out_of_service(node: &Node) -> bool {
    node.has_taint(names::OUT_OF_SERVICE, None) && !node.is_ready()
}

/// False if admission refused any of it.
fn collect_from(tick: &mut Tick, name: Sym) -> bool {
    let cluster = &*tick.cluster;
    let (pods, cause) = match cluster.node_id(name) {
        None => (cluster.stranded_on(name).to_vec(), Cause::NodeGone),
        Some(node) if cluster.node(node).is_some_and(is_out_of_service) => {
            let terminating = cluster.tenants(node).filter(|(_, pod)| pod.is_terminating());
            (terminating.map(|(id, _)| id).collect(), Cause::OutOfService)
        }
        Some(_) => return true,
    };
    let is_allowed = pods.iter().all(|pod| admission::judge(cluster, admission::Request::Delete(*pod)).is_ok());
    pods.into_iter().for_each(|pod| collect(tick, pod, cause.clone()));
    is_allowed
}

/// Only a pod that was not yet told to stop is evicted. The others are merely removed, or left Failed for their
/// finalizers.
fn collect(tick: &mut Tick, id: PodId, cause: Cause) {
    if admission::delete(tick.cluster, id, cause, Some(Span::ZERO), tick.now).is_ok() {
        tick.cluster.release_pod(id);
        tick.cluster.update_pod(id, |pod| pod.phase = if pod.is_finished() { pod.phase } else { Phase::Failed });
    }
}
