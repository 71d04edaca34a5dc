//! Keeps the message of a pod that still fits nowhere up to date.
//!
//! Upstream rewrites it at each retry, and retries every pod within five minutes. Here a pod is retried only when that
//! could help, so the messages get a pass of their own.

use std::sync::Arc;

use remuda_model::{IdMap, Pod, PodId, Span, Time};
use rustc_hash::FxHashMap;

use super::failure::{Unschedulable, failure_message};
use crate::{Action, Turn};

/// From a change to the pass, which so covers many changes.
const DELAY: Span = Span::minutes(1);

#[derive(Clone, Debug, Default)]
pub(super) struct Review {
    said: IdMap<Pod, Arc<Unschedulable>>,
    pub(super) due: Option<Time>,
}

impl Review {
    pub(super) fn note(&mut self, pod: PodId, message: &Arc<Unschedulable>) {
        self.said.insert(pod, message.clone());
    }

    pub(super) fn step(&mut self, turn: &mut Turn, is_ours: impl Fn(&Pod) -> bool) {
        if self.due.take_if(|due| *due <= turn.now).is_some() {
            self.restate(turn, is_ours);
        } else if (turn.resync || !turn.changes.is_empty()) && turn.cluster().unbound_pods().next().is_some() {
            self.due.get_or_insert(turn.now + DELAY);
        }
    }

    fn restate(&mut self, turn: &mut Turn, is_ours: impl Fn(&Pod) -> bool) {
        let (cluster, before) = (turn.cluster(), std::mem::take(&mut self.said));
        let (mut messages, mut marks) = (FxHashMap::<_, Arc<Unschedulable>>::default(), Vec::new());
        let is_stuck = |pod: &Pod| pod.unschedulable && pod.nominated.is_none() && is_ours(pod);
        for (id, pod) in cluster.unbound_pods().filter(|(_, pod)| is_stuck(pod)) {
            let likes = (cluster.cohort_of(id), pod.pinned_to);
            let message = messages.entry(likes).or_insert_with(|| failure_message(cluster, pod).into());
            self.note(id, message);
            if before.get(id) != Some(&*message) {
                marks.push(Action::MarkUnschedulable { pod: id, message: message.clone() });
            }
        }
        marks.into_iter().for_each(|mark| turn.act(mark));
    }
}
