//! The API server's side of a request: one object's row, and the preconditions on it.

use remuda_engine::Action;
use remuda_engine::admission::{self, Request};
use remuda_engine::in_flight::{Object, Target};
use remuda_model::{Claim, Cluster, Node, NodeId, Pod, PodId, Pool, Volume};

use super::Fault;

/// An id stands for a UID, and the whole row for its resourceVersion.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Row {
    Pod(PodId, Pod),
    Node(NodeId, Box<Node>),
    Claim(Claim),
    Volume(Volume),
    Pool(Box<Pool>),
}

impl Row {
    pub(super) fn read(cluster: &Cluster, target: &Target) -> Option<Row> {
        match target {
            Target::Pod(key) => cluster.pod_id(key).and_then(|id| Some(Row::Pod(id, cluster.pod(id)?.clone()))),
            Target::Node(name) => Some(Row::Node(cluster.node_id(*name)?, cluster.node_named(*name)?.clone().into())),
            Target::Claim(key) => cluster.storage().claims.get(key).cloned().map(Row::Claim),
            Target::Volume(name) => cluster.storage().volume(*name).cloned().map(Row::Volume),
            Target::Pool(key) => Some(Row::Pool(cluster.pool(key.name)?.clone().into())),
        }
    }

    /// This object's row in `cluster`, and not a successor's.
    pub(super) fn read_again(&self, cluster: &Cluster, target: &Target) -> Option<Row> {
        Row::read(cluster, target).filter(|found| match (self, found) {
            (Row::Pod(id, _), Row::Pod(other, _)) => id == other,
            (Row::Node(id, _), Row::Node(other, _)) => id == other,
            _ => true,
        })
    }

    pub(super) fn store(self, cluster: &mut Cluster) {
        match self {
            Row::Pod(id, pod) => cluster.update_pod(id, |held| *held = pod),
            Row::Node(id, node) => cluster.update_node(id, |held| *held = *node),
            Row::Claim(claim) => {
                cluster.update_storage(Some(claim.key), |held| _ = held.claims.insert(claim.key, claim))
            }
            Row::Volume(volume) => cluster.update_storage(None, |held| held.set_volume(volume)),
            Row::Pool(pool) => cluster.set_pool(*pool),
        }
    }
}

impl Object for Row {
    fn pod(&self) -> Option<&Pod> {
        if let Row::Pod(_, pod) = self { Some(pod) } else { None }
    }

    fn claim(&self) -> Option<&Claim> {
        if let Row::Claim(claim) = self { Some(claim) } else { None }
    }
}

/// Why a write to an object that exists is turned down. The preconditions are those that the live driver sends.
pub(super) fn refusal(action: &Action, has_changed: bool, truth: &Cluster) -> Option<Fault> {
    let holds = match *action {
        Action::Evict { pod, .. } if admission::judge(truth, Request::Evict(pod)).is_err() => {
            return Some(Fault::RefusedEviction);
        }
        Action::Bind { pod, node } => truth.pod(pod).is_some_and(Pod::is_unbound) && truth.node(node).is_some(),
        Action::Nominate { .. } | Action::Delete { .. } | Action::Evict { .. } => true,
        Action::BindVolume { claim, .. } => !has_changed && truth.storage().bound_volume(claim).is_none(),
        _ => !has_changed,
    };
    (!holds).then_some(Fault::Conflict)
}
