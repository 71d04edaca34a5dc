//! The events of an instant that only say again what another of them says.

use std::collections::{HashMap, HashSet};

use remuda_model::names;
use remuda_sim::outcome::Happening;

/// The autoscaler's taint on a node that it is removing, which a `ScaleDown` announces.
const TO_BE_DELETED: &str = "ToBeDeletedByClusterAutoscaler";

#[derive(Default)]
pub(super) struct Echoes<'a> {
    /// The sentences of the steps and condition rules that acted on each node.
    done_to: HashMap<&'a str, Vec<&'a str>>,
    /// By a drain or a scale-down, either of which cordons them.
    draining: HashSet<&'a str>,
    /// Those that one step drains together.
    drained_together: HashSet<&'a str>,
    resized: HashSet<&'a str>,
    deletions: Vec<&'a str>,
    /// The nodes that a step deletes.
    deleted: HashSet<&'a str>,
    /// Why the drain of each node can never end.
    stuck: HashMap<&'a str, Vec<&'a str>>,
    /// Pods whose end is told by something other than their deletion.
    ended: HashSet<&'a str>,
    leaving: HashSet<&'a str>,
}

impl<'a> Echoes<'a> {
    pub(super) fn of(instant: &[&'a Happening]) -> Echoes<'a> {
        let mut echoes = Echoes::default();
        instant.iter().for_each(|happening| echoes.hear(happening));
        echoes
    }

    fn hear(&mut self, happening: &'a Happening) {
        match happening {
            Happening::Step { step: "delete", message, nodes } => {
                self.deletions.push(message);
                self.deleted.extend(nodes);
            }
            Happening::Step { step: "drain", nodes, .. } if nodes.len() > 1 => self.drained_together.extend(nodes),
            Happening::Step { nodes, message, .. } => {
                nodes.iter().for_each(|node| self.done_to.entry(node).or_default().push(message))
            }
            Happening::Notice { reason: "RemedyApplied" | "RemedyUndone", node: Some(node), message, .. } => {
                self.done_to.entry(node).or_default().push(message)
            }
            Happening::Notice { reason: "DrainStarted", node, .. } => self.draining.extend(node),
            Happening::TaintAdded { node, taint } if taint.starts_with(TO_BE_DELETED) => _ = self.draining.insert(node),
            Happening::Notice { reason: "DrainStuck", node: Some(node), message, .. } => {
                self.stuck.entry(node).or_default().push(message)
            }
            Happening::Notice { reason: "Retiring" | "Replacing", pool, .. } => self.resized.extend(pool),
            Happening::ScaleUp { pool, .. } | Happening::ScaleDown { pool, .. } => _ = self.resized.insert(pool),
            Happening::PodEvicted { pod, .. }
            | Happening::PodRejected { pod, .. }
            | Happening::PodTerminating(pod)
            | Happening::PodFailed(pod)
            | Happening::PodSucceeded(pod) => {
                self.ended.insert(&pod.pod);
                self.leaving.insert(&pod.pod);
            }
            Happening::PodDeleted(pod) => _ = self.leaving.insert(&pod.pod),
            _ => {}
        }
    }

    /// A pod of this name ends in this instant.
    pub(super) fn is_leaving(&self, pod: &str) -> bool {
        self.leaving.contains(pod)
    }

    pub(super) fn repeats(&self, happening: &Happening) -> bool {
        match happening {
            Happening::Step { step: "drain", nodes, .. } => matches!(nodes[..], [node] if self.draining.contains(node)),
            Happening::Notice { reason: "DrainStarted", node: Some(node), .. } => self.drained_together.contains(node),
            Happening::NodeCondition { node, kind: names::READY, status: "False" }
                if self.was_told(node, "not Ready") =>
            {
                true
            }
            Happening::NodeCondition { node, kind, status } => self.was_told(node, &format!("reports {kind}={status}")),
            Happening::NodeRemoved { node, .. } => self.deleted.contains(node),
            Happening::TaintAdded { node, taint } | Happening::TaintRemoved { node, taint } => {
                match taint.split(['=', ':']).next().unwrap_or(taint) {
                    TO_BE_DELETED => true,
                    names::UNSCHEDULABLE => self.draining.contains(node) || self.was_told(node, "cordon"),
                    key => self.was_told(node, &format!("taint {key}")) || self.was_told(node, &format!("it {taint}")),
                }
            }
            Happening::PoolState { pool, state, .. } => *state != "Error" && self.resized.contains(pool),
            Happening::PodTerminating(pod) => {
                self.deletions.iter().any(|message| message.split(' ').next() == Some(&pod.pod))
            }
            Happening::EvictionBlocked { pod, .. } => {
                let mut reasons = pod.node.and_then(|node| self.stuck.get(node)).into_iter().flatten();
                reasons.any(|reason| reason.split(' ').any(|word| word == pod.pod))
            }
            Happening::PodNotReady(pod) => self.is_leaving(&pod.pod),
            Happening::PodDeleted(pod) => self.ended.contains(&*pod.pod),
            _ => false,
        }
    }

    fn was_told(&self, node: &str, words: &str) -> bool {
        self.done_to.get(node).is_some_and(|sentences| sentences.iter().any(|sentence| sentence.contains(words)))
    }
}
