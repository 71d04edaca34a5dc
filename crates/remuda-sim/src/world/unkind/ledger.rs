//! The actions whose fate the view does not show yet, and what the API server says to each.

use remuda_engine::Action;
use remuda_engine::admission::{self, Request};
use remuda_engine::capacity::PoolAction;
use remuda_model::{Change, Cluster, NodeId, PodChange, PodEvent, PodId, Sym, Time};

use super::Mishap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Done,
    /// It was done, but the driver cannot know.
    Unknown,
    Failed,
}

/// Oldest first.
#[derive(Clone, Debug, Default)]
pub(super) struct Ledger(Vec<(Action, Fate, Time)>);

impl Ledger {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn enter(&mut self, action: Action, fate: Fate, now: Time) {
        self.0.push((action, fate, now));
    }

    /// Whether an action rests on an earlier one that is not known to be done. A driver must not send it.
    pub(super) fn holds_back(&self, action: &Action, believed: &Cluster) -> bool {
        let mut doubtful = self.0.iter().filter(|(_, fate, _)| *fate != Fate::Done);
        doubtful.any(|(earlier, ..)| match (action, earlier) {
            (Action::Pool(action), Action::Pool(PoolAction::Record { pool, .. })) => pool_of(action) == *pool,
            (Action::Bind { pod, .. }, Action::SelectNode { claim, .. } | Action::BindVolume { claim, .. }) => {
                believed.pod(*pod).is_some_and(|pod| pod.shape.claims.contains(&claim.name))
            }
            (Action::Pool(PoolAction::Terminate { .. }), Action::Evict { .. }) => true,
            // With no grace period, the view gave away its room at once.
            (Action::Bind { .. }, Action::Delete { pod, .. } | Action::Evict { pod, .. }) => {
                believed.pod(*pod).is_none()
            }
            _ => false,
        })
    }

    /// Drops the first `count` entries, and applies the rest to `view` again. Returns how the rows that any of them
    /// touched differ from `before`, which is how the engine learns that an action did not happen.
    pub(super) fn settle(&mut self, count: usize, mut before: Cluster, view: &mut Cluster) -> Vec<Change> {
        self.0[count..].iter().for_each(|(action, _, at)| action.apply(view, *at));
        let mut changes = Vec::new();
        for (index, (action, ..)) in self.0.iter().enumerate() {
            match *action {
                Action::Bind { pod, .. }
                | Action::MarkUnschedulable { pod, .. }
                | Action::Nominate { pod, .. }
                | Action::Delete { pod, .. }
                | Action::Evict { pod, .. }
                | Action::MarkPodNotReady { pod } => changes.extend(copy_pod(pod, view, &mut before)),
                Action::MarkNodeUnknown { node }
                | Action::EditTaints { node, .. }
                | Action::Cordon { node, .. }
                | Action::Annotate { node, .. } => copy_node(node, view, &mut before),
                Action::SelectNode { claim, .. } | Action::BindVolume { claim, .. } if index < count => {
                    changes.push(Change::Storage(Some(claim)));
                }
                Action::Pool(ref action) if before.pool(pool_of(action)) != view.pool(pool_of(action)) => {
                    changes.push(Change::Pool(pool_of(action)));
                }
                _ => {}
            }
        }
        self.0.drain(..count);
        changes.extend(before.take_changes());
        changes
    }
}

/// A pod that comes back cannot get its id again, so that one change is returned rather than made.
fn copy_pod(id: PodId, from: &Cluster, to: &mut Cluster) -> Option<Change> {
    let pod = from.pod(id)?;
    to.update_pod(id, |held| *held = pod.clone());
    let (name, shape) = (pod.name.clone(), pod.shape.clone());
    let added = PodChange { id, name, shape, owner: pod.owner, node: pod.node, what: PodEvent::Added };
    to.pod(id).is_none().then_some(Change::Pod(added))
}

fn copy_node(id: NodeId, from: &Cluster, to: &mut Cluster) {
    if let Some(node) = from.node(id) {
        to.update_node(id, |held| *held = node.clone());
    }
}

fn pool_of(action: &PoolAction) -> Sym {
    let (PoolAction::Record { pool, .. }
    | PoolAction::Launch { pool, .. }
    | PoolAction::Stop { pool, .. }
    | PoolAction::Terminate { pool, .. }
    | PoolAction::Release { pool }) = action;
    *pool
}

/// Why the API server would turn an action down. A row that differs from the view's stands for a stale resourceVersion.
pub(super) fn refusal(action: &Action, believed: &Cluster, truth: &Cluster) -> Option<Mishap> {
    let holds = match *action {
        Action::Evict { pod, .. } if admission::judge(truth, Request::Evict(pod)).is_err() => {
            return Some(Mishap::RefusedEviction);
        }
        Action::Bind { pod, node } => truth.pod(pod).is_some_and(|pod| pod.is_unbound()) && truth.node(node).is_some(),
        Action::MarkUnschedulable { pod, .. } => truth.pod(pod).is_some_and(|pod| pod.is_unbound()),
        Action::Nominate { pod, .. } | Action::Delete { pod, .. } | Action::Evict { pod, .. } => {
            truth.pod(pod).is_some()
        }
        Action::MarkPodNotReady { pod } => believed.pod(pod) == truth.pod(pod),
        Action::MarkNodeUnknown { node } | Action::EditTaints { node, .. } => believed.node(node) == truth.node(node),
        Action::Cordon { node, .. } | Action::Annotate { node, .. } => truth.node(node).is_some(),
        Action::SelectNode { claim, .. } => believed.storage().claims.get(&claim) == truth.storage().claims.get(&claim),
        Action::BindVolume { claim, volume } => {
            believed.storage().claims.get(&claim) == truth.storage().claims.get(&claim)
                && believed.storage().volume(volume) == truth.storage().volume(volume)
        }
        Action::Pool(PoolAction::Record { pool, ref status }) => {
            truth.pool(pool).is_some_and(|pool| pool.status.revision + 1 == status.revision)
        }
        Action::Pool(_) | Action::Report(_) => true,
    };
    (!holds).then_some(Mishap::Conflict)
}
