//! The events of an instant that only say again what another of them says.

use std::collections::HashSet;

use remuda_engine::Report;
use remuda_engine::capacity::PoolReport;
use remuda_engine::drain::DrainReport;
use remuda_engine::node_repair::{Repair, RepairReport};
use remuda_model::{Cause, NodeEvent, PodKey, PoolState, RemovalReason, Status, Sym, TaintEdit, names};
use remuda_sim::record::{Event, PodFact, StepTaken};
use remuda_sim::scenario::NodeStep;

/// The autoscaler's taint on a node that it is removing, which a `ScaleDown` announces.
const TO_BE_DELETED: &str = "ToBeDeletedByClusterAutoscaler";

/// What an event tells of a node or a pool.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Told {
    Condition(Sym, Status),
    /// That a taint of this key comes or goes.
    Taint(Sym),
    Cordon,
    Deleted,
    /// By a drain or a scale-down, either of which cordons it.
    Draining,
    DrainedWithOthers,
    Resized,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ToldOfPod {
    DeletedByStep,
    HoldsDrainForGood,
    /// Its end is told by something other than its deletion.
    Ends,
    Gone,
}

#[derive(Default)]
pub(super) struct Echoes<'a> {
    told: HashSet<(Sym, Told)>,
    of_pods: HashSet<(&'a PodKey, ToldOfPod)>,
}

impl<'a> Echoes<'a> {
    pub(super) fn of(instant: &[&'a Event]) -> Echoes<'a> {
        let mut echoes = Echoes::default();
        instant.iter().for_each(|event| echoes.hear(event));
        echoes
    }

    fn hear(&mut self, event: &'a Event) {
        match event {
            Event::Step(taken) => {
                self.of_pods.extend(taken.pod.iter().map(|pod| (pod, ToldOfPod::DeletedByStep)));
                if let Some(told) = told_by(taken) {
                    self.told.extend(taken.nodes.iter().map(|node| (*node, told)));
                }
            }
            Event::Engine(report, _) => self.hear_report(report),
            Event::Node(node) if matches!(node.what, NodeEvent::TaintAdded(taint) if taint.key == TO_BE_DELETED) => {
                _ = self.told.insert((node.name, Told::Draining))
            }
            Event::Pod(pod, PodFact::Leaving(_) | PodFact::Finished(_)) => {
                _ = self.of_pods.insert((&pod.key, ToldOfPod::Ends))
            }
            Event::Pod(pod, PodFact::Deleted) => _ = self.of_pods.insert((&pod.key, ToldOfPod::Gone)),
            _ => {}
        }
    }

    fn hear_report(&mut self, report: &'a Report) {
        match report {
            Report::Repair(RepairReport::Acted { node, repairs, .. } | RepairReport::Undid { node, repairs }) => {
                self.told.extend(repairs.iter().filter_map(|repair| match repair {
                    Repair::Taint(taint) => Some((*node, Told::Taint(taint.key))),
                    Repair::Cordon => Some((*node, Told::Cordon)),
                    _ => None,
                }));
            }
            Report::Drain(DrainReport::Started { node, .. }) => _ = self.told.insert((*node, Told::Draining)),
            Report::Drain(DrainReport::Stuck { blocker, .. }) => {
                _ = self.of_pods.insert((&blocker.pod, ToldOfPod::HoldsDrainForGood))
            }
            Report::Pool(PoolReport::Retiring { reason: RemovalReason::Unregistered, .. }) => {}
            Report::Pool(
                PoolReport::Retiring { pool, .. }
                | PoolReport::Replacing { pool, .. }
                | PoolReport::ScaleUp { pool, .. }
                | PoolReport::ScaleDown { pool, .. },
            ) => _ = self.told.insert((*pool, Told::Resized)),
            _ => {}
        }
    }

    /// A pod of this name ends in this instant.
    pub(super) fn is_leaving(&self, pod: &PodKey) -> bool {
        self.of_pods.contains(&(pod, ToldOfPod::Ends)) || self.of_pods.contains(&(pod, ToldOfPod::Gone))
    }

    pub(super) fn repeats(&self, event: &Event) -> bool {
        let was = |name: Sym, told| self.told.contains(&(name, told));
        match event {
            Event::Step(taken) => {
                matches!((taken.on_nodes(), &taken.nodes[..]), (Some(NodeStep::Drain(_)), [node]) if was(*node, Told::Draining))
            }
            Event::Node(node) => match node.what {
                NodeEvent::Condition(kind, status) => was(node.name, Told::Condition(kind, status)),
                NodeEvent::Removed(_) => was(node.name, Told::Deleted),
                NodeEvent::TaintAdded(taint) | NodeEvent::TaintRemoved(taint) => {
                    taint.key == TO_BE_DELETED
                        || match taint.key.as_str() {
                            names::UNSCHEDULABLE => was(node.name, Told::Cordon) || was(node.name, Told::Draining),
                            _ => was(node.name, Told::Taint(taint.key)),
                        }
                }
                _ => false,
            },
            Event::Pod(pod, PodFact::Leaving(why)) => {
                why.cause == Cause::Deleted && self.of_pods.contains(&(&pod.key, ToldOfPod::DeletedByStep))
            }
            Event::Pod(pod, PodFact::NotReady) => self.is_leaving(&pod.key),
            Event::Pod(pod, PodFact::Deleted) => self.of_pods.contains(&(&pod.key, ToldOfPod::Ends)),
            Event::Engine(report, _) => match &**report {
                Report::Drain(DrainReport::Started { node, .. }) => was(*node, Told::DrainedWithOthers),
                Report::Drain(DrainReport::EvictionBlocked { pod, .. }) => {
                    self.of_pods.contains(&(pod, ToldOfPod::HoldsDrainForGood))
                }
                Report::Pool(PoolReport::State { pool, state, .. }) => {
                    !matches!(state, PoolState::Error(_)) && was(*pool, Told::Resized)
                }
                _ => false,
            },
            _ => false,
        }
    }
}

fn told_by(taken: &StepTaken) -> Option<Told> {
    Some(match *taken.on_nodes()? {
        NodeStep::Delete => Told::Deleted,
        NodeStep::Drain(_) if taken.nodes.len() > 1 => Told::DrainedWithOthers,
        NodeStep::NotReady => Told::Condition(names::READY.into(), Status::False),
        NodeStep::Condition(kind, status) => Told::Condition(kind, status),
        NodeStep::Cordon(_) => Told::Cordon,
        NodeStep::Taint(TaintEdit::Add(taint), _) => Told::Taint(taint.key),
        NodeStep::Taint(TaintEdit::Remove { key, .. }, _) => Told::Taint(key),
        _ => return None,
    })
}
