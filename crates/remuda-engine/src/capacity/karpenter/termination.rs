//! Drains a node whose claim is deleted, waits for its volumes, and ends its machine.

use imbl::OrdSet;
use remuda_model::karpenter::{Disruption, NodeClaim};
use remuda_model::{Cause, Cluster, Key, NodeId, Pod, PodId, Span, Time, system_priority};

use super::report::{Decision, Obstacle};
use super::{ClaimAction, pods, tell};
use crate::admission::{self, Refusal, Request};
use crate::capacity::PoolAction;
use crate::drain::DrainReport;
use crate::{Action, Turn};

/// A pod that is still there this long after its grace period is not waited for.
const STUCK_AFTER: Span = Span::minutes(1);

#[derive(Clone, Debug, Default)]
pub(super) struct Terminator {
    /// The pods that have been reported for holding up a drain.
    told: OrdSet<PodId>,
}

impl Terminator {
    /// Returns when to look again, if nothing changes before.
    pub(super) fn advance(
        &mut self,
        turn: &mut Turn,
        claim: &NodeClaim,
        reason: Disruption,
        node: NodeId,
    ) -> Option<Time> {
        let (cluster, now, deadline) = (turn.cluster(), turn.now, claim.deadline());
        let (name, instance) = cluster.node(node).map(|it| (it.name, it.machine()))?;
        let given_up = |pod: &Pod| pod.leaving.as_ref().map(|told| told.since + told.grace + STUCK_AFTER);
        let is_awaited = |pod: &Pod| pods::is_drained(cluster, pod) && given_up(pod).is_none_or(|then| now < then);
        let awaited: Vec<(PodId, Pod)> =
            cluster.tenants(node).filter(|(_, pod)| is_awaited(pod)).map(|(id, pod)| (id, pod.clone())).collect();
        if deadline.is_some_and(|end| end <= now) || awaited.is_empty() && !has_volumes_to_detach(cluster, node) {
            self.told
                .clone()
                .into_iter()
                .filter(|id| cluster.pod(*id).is_none())
                .for_each(|id| _ = self.told.remove(&id));
            for (pod, _) in awaited.iter().filter(|(_, pod)| pod.leaving.is_none()) {
                turn.act(Action::Delete { pod: *pod, cause: Cause::Overdue(reason) });
            }
            turn.act(Action::Pool(PoolAction::Terminate { pool: claim.pool, instance, node: Some(node) }));
            turn.act(Action::NodeClaim(ClaimAction::Remove(claim.name)));
            return None;
        }
        let is_critical =
            |pod: &Pod| pod.shape.spec.priority_class.is_some_and(|class| system_priority(&class).is_some());
        let only_critical = awaited.iter().all(|(_, pod)| is_critical(pod));
        let mut wakes = Vec::from_iter(deadline);
        for (id, pod) in &awaited {
            // Early enough that it has its whole grace period before the machine is ended.
            let overdue = deadline.map(|end| end - pod.shape.spec.termination_grace);
            wakes.extend([given_up(pod), overdue, pods::protected_until(pod)].into_iter().flatten());
            if pod.leaving.is_some() {
                continue;
            }
            if overdue.is_some_and(|then| then <= now) {
                turn.act(Action::Delete { pod: *id, cause: Cause::Overdue(reason) });
            } else if pods::is_protected(pod, now) {
                if self.told.insert(*id).is_none() {
                    tell(turn, claim.pool, Decision::Waits { node: name, why: Obstacle::DoNotDisrupt(pod.key()) });
                }
            } else if only_critical || !is_critical(pod) {
                match admission::judge(turn.cluster(), Request::Evict(*id)) {
                    Ok(()) => turn.act(Action::Evict { pod: *id, cause: Cause::Disrupted(reason), grace: None }),
                    Err(Refusal::Budget { budget, .. }) if self.told.insert(*id).is_none() => {
                        turn.report(DrainReport::EvictionBlocked {
                            node: name,
                            pod: pod.key(),
                            owner: pod.owner,
                            budget,
                        });
                    }
                    Err(Refusal::ManyBudgets(_)) if self.told.insert(*id).is_none() => {
                        tell(turn, claim.pool, Decision::Waits { node: name, why: Obstacle::ManyBudgets(pod.key()) });
                    }
                    Err(_) => {}
                }
            }
        }
        wakes.into_iter().filter(|wake| now < *wake && *wake < Time(i64::MAX)).min()
    }
}

/// Those of the pods that stay to the end are not waited for.
fn has_volumes_to_detach(cluster: &Cluster, id: NodeId) -> bool {
    let storage = cluster.storage();
    let is_in_use = |claim: Key| cluster.claim_users(claim).any(|user| user.host == Some(id.index() as u32));
    let mut attached = cluster.node(id).and_then(|node| storage.attachments.get(&node.name)).into_iter().flatten();
    attached.any(|name| storage.volume(*name).and_then(|volume| volume.claim).is_some_and(|claim| !is_in_use(claim)))
}
