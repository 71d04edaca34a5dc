//! Finds the nodes that are not needed, and keeps that verdict up to date.

mod choice;

use imbl::{OrdMap, OrdSet};
use remuda_model::{Cluster, Deadlines, IdMap, Node, NodeId, Pool, Sym, Time};

use crate::Turn;
use crate::capacity::node_index::{NodeIndex, starting_until};
use crate::capacity::packing::rescheduling::Rescheduling;
use crate::capacity::removal::blockers::{Allowances, Hold, Judge};
use crate::capacity::removal::evictions;
use crate::capacity::removal::marks::{self, Mark};

/// More nodes with pods than this cannot be drained in the time that it takes to find the next ones.
const CANDIDATES_PER_DRAIN: usize = 30;

/// A verdict stands until something that it rests on changes. Each is checked once more before it is acted on.
#[derive(Clone, Debug, Default)]
pub(crate) struct ScaleDown {
    /// The pools that may lose a node.
    shrinkable: OrdSet<Sym>,
    /// The nodes that have changed since the last scan.
    stale: OrdSet<NodeId>,
    anything_changed: bool,
    unneeded: OrdMap<NodeId, Unneeded>,
    /// Nearly idle, and not judged yet since there are enough unneeded nodes.
    queued: OrdMap<NodeId, Load>,
    /// Held by something elsewhere in the cluster, and so judged again after any change.
    held: OrdSet<NodeId>,
    not_before: IdMap<Node, Time>,
    rechecks: Deadlines<NodeId>,
    keeps_ready_nodes: bool,
}

/// The least is judged first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    has_pods: bool,
    /// Its utilization, in millionths.
    share: u64,
}

impl Load {
    fn of(judge: Judge, id: NodeId, node: &Node) -> Load {
        Load { has_pods: !judge.is_empty(id), share: (judge.utilization(id, node).share * 1e6) as u64 }
    }
}

#[derive(Clone, Debug)]
struct Unneeded {
    since: Time,
    /// Where its pods would go.
    destinations: Vec<NodeId>,
}

impl ScaleDown {
    pub(crate) fn note_change(&mut self, node: Option<NodeId>) {
        self.anything_changed = true;
        if let Some(node) = node.filter(|node| !self.stale.contains(node)) {
            self.stale.insert(node);
        }
    }

    /// Forgets every verdict.
    pub(crate) fn reset(&mut self) {
        *self = ScaleDown { keeps_ready_nodes: self.keeps_ready_nodes, ..ScaleDown::default() };
    }

    pub(crate) fn keep_ready_nodes(&mut self) {
        self.keeps_ready_nodes = true;
        self.stale.extend(std::mem::take(&mut self.unneeded).keys().copied());
        (self.queued, self.held, self.rechecks) = Default::default();
    }

    pub(crate) fn has_unneeded(&self) -> bool {
        !self.unneeded.is_empty()
    }

    pub(crate) fn is_watching(&self) -> bool {
        !self.shrinkable.is_empty()
    }

    /// Returns when to scan again, if nothing changes before.
    pub(crate) fn scan(&mut self, turn: &mut Turn, node_index: &NodeIndex, is_halted: bool) -> Option<Time> {
        let (forgetting, respite_ends) = evictions::review(turn.cluster(), turn.now);
        forgetting.into_iter().for_each(|update| update.commit(turn));
        let judge = Judge { cluster: turn.cluster(), settings: &turn.settings.autoscaler, now: turn.now };
        self.find_shrinkable(judge, node_index, is_halted);
        let looked_at = self.review(judge, turn.resync && !judge.settings.is_upstream());
        let (updates, ripens) = self.choose(judge, node_index);
        updates.into_iter().for_each(|update| update.commit(turn));
        let more_to_mark = self.mark(turn, looked_at);
        [ripens, respite_ends, self.rechecks.earliest(), more_to_mark.then_some(turn.now)].into_iter().flatten().min()
    }

    fn find_shrinkable(&mut self, judge: Judge, node_index: &NodeIndex, is_halted: bool) {
        let may_shrink =
            |pool: &&Pool| pool.is_autoscaled() && pool.status.target > pool.min && pool.running_roll().is_none();
        let pools = judge.cluster.pools().filter(|_| judge.settings.scale_down && !is_halted);
        let pools = pools.filter(|pool| judge.cluster.pool_doubt(pool.name).is_none());
        let shrinkable: OrdSet<Sym> = pools.filter(may_shrink).map(|pool| pool.name).collect();
        for pool in self.shrinkable.clone().symmetric_difference(shrinkable.clone()) {
            let nodes = node_index.pool_nodes(pool);
            self.stale.extend(if shrinkable.contains(&pool) {
                nodes.members
            } else {
                self.unneeded.keys().copied().collect()
            });
        }
        self.shrinkable = shrinkable;
    }

    /// Whether the node itself, apart from its pods' reasons, could go.
    fn is_prospect(&self, judge: Judge, id: NodeId) -> bool {
        let Some(node) = judge.cluster.node(id) else { return false };
        let Some(pool) =
            node.pool.filter(|pool| self.shrinkable.contains(pool)).and_then(|pool| judge.cluster.pool(pool))
        else {
            return false;
        };
        !pool.status.removals.contains_key(&node.machine())
            && !marks::is_scale_down_disabled(node)
            && if node.is_ready() { !self.keeps_ready_nodes } else { judge.settings.scale_down_unready }
            && judge.utilization(id, node).is_low()
    }

    /// Brings the verdicts up to date, and returns the nodes that it looked at.
    fn review(&mut self, judge: Judge, is_restart: bool) -> Vec<NodeId> {
        let mut stale = std::mem::take(&mut self.stale);
        let mut is_outdated = self.unneeded.iter().any(|(id, verdict)| {
            stale.contains(id) || verdict.destinations.iter().any(|destination| stale.contains(destination))
        });
        if std::mem::take(&mut self.anything_changed) {
            for id in std::mem::take(&mut self.held) {
                self.rechecks.set(id, self.not_before.get(id).copied().unwrap_or(judge.now));
            }
        }
        stale.extend(std::iter::from_fn(|| self.rechecks.pop_due(judge.now)));
        for id in stale.iter().copied() {
            if !self.is_prospect(judge, id) {
                self.unneeded.remove(&id);
                self.queued.remove(&id);
            } else if is_starting(judge.cluster, id) {
                // The close of its order is a change to its pool alone.
                self.stale.insert(id);
            } else if let Some(until) =
                judge.cluster.node(id).and_then(|node| starting_until(judge.cluster, node, judge.settings))
                && judge.now < until
            {
                self.rechecks.set(id, until);
            } else if let Some(later) = self.not_before.get(id).filter(|later| judge.now < **later) {
                self.rechecks.set(id, *later);
            } else if let Some(node) = judge.cluster.node(id).filter(|_| !self.unneeded.contains_key(&id)) {
                // What its own pods forbid needs no trial.
                match objection(judge, id, &mut Allowances::default()) {
                    Some(objection) => self.hold(judge, id, &objection),
                    None => {
                        let load = Load::of(judge, id, node);
                        is_outdated |= self.queued.insert(id, load).is_none() || !load.has_pods;
                    }
                }
            }
        }
        let mut looked_at: Vec<NodeId> = stale.into_iter().collect();
        if is_outdated {
            looked_at.extend(self.unneeded.keys());
            self.rejudge(judge, is_restart);
        }
        looked_at
    }

    fn hold(&mut self, judge: Judge, id: NodeId, objection: &Objection) {
        self.unneeded.remove(&id);
        self.queued.remove(&id);
        let later = judge.now + judge.settings.recheck_timeout;
        self.not_before.insert(id, later);
        if !matches!(objection, Objection::OfPod(hold) if !hold.rests_on_others()) {
            self.held.insert(id);
        }
        if let Objection::OfPod(Hold::SystemPod(until)) = objection {
            self.rechecks.set(id, later.max(*until));
        }
    }

    /// Empty nodes first, then those that have been unneeded the longest, then the emptiest. Each removal that is
    /// accepted stays in the trial for the next.
    fn rejudge(&mut self, judge: Judge, is_restart: bool) {
        let node = |id: &NodeId| judge.cluster.node(*id);
        let judged = self.unneeded.keys().filter_map(|id| Some((*id, node(id)?, Load::of(judge, *id, node(id)?))));
        let queued = self.queued.iter().filter_map(|(id, load)| Some((*id, node(id)?, *load)));
        let mut candidates: Vec<(NodeId, &Node, Load)> = judged.chain(queued).collect();
        candidates.sort_by_cached_key(|(id, node, load)| {
            let since = self.unneeded.get(id).map(|verdict| verdict.since).or(Mark::Candidate.since(node));
            (load.has_pods, since.unwrap_or(Time(i64::MAX)), load.share, node.name)
        });
        let mut room = most_candidates(judge);
        let mut batch = RemovalBatch::new(judge);
        for (id, node, load) in candidates {
            if room == 0 && load.has_pods {
                if self.unneeded.remove(&id).is_some() {
                    self.queued.insert(id, load);
                }
            } else if !self.is_prospect(judge, id) {
                self.queued.remove(&id);
                self.unneeded.remove(&id);
            } else {
                match batch.remove(id, self.unneeded.get(&id).map_or(&[], |verdict| &verdict.destinations)) {
                    Ok(destinations) => {
                        let marked = Mark::Candidate.since(node).filter(|since| is_restart && *since <= judge.now);
                        let since = self.unneeded.get(&id).map(|verdict| verdict.since).or(marked).unwrap_or(judge.now);
                        room -= usize::from(load.has_pods);
                        self.queued.remove(&id);
                        self.unneeded.insert(id, Unneeded { since, destinations });
                    }
                    Err(objection) => self.hold(judge, id, &objection),
                }
            }
        }
    }

    /// Keeps the soft taint on just the unneeded nodes. Returns whether more wait for theirs.
    fn mark(&self, turn: &mut Turn, looked_at: Vec<NodeId>) -> bool {
        let cluster = turn.cluster();
        let is_ours = |node: &Node| {
            let pool = node.pool.and_then(|pool| cluster.pool(pool));
            pool.is_some_and(|pool| !pool.limits_assumed && !pool.status.removals.contains_key(&node.machine()))
        };
        let needed: OrdSet<NodeId> = looked_at.into_iter().filter(|id| !self.unneeded.contains_key(id)).collect();
        let ours = |id: NodeId| cluster.node(id).filter(|node| is_ours(node));
        let mut actions: Vec<_> = needed.into_iter().filter_map(|id| Mark::Candidate.take_off(id, ours(id)?)).collect();
        let mut unmarked =
            self.unneeded.iter().filter_map(|(id, verdict)| Mark::Candidate.put_on(*id, ours(*id)?, verdict.since));
        let most = turn.settings.autoscaler.max_soft_taints as usize;
        actions.extend(unmarked.by_ref().take(most));
        let more = most > 0 && unmarked.next().is_some();
        actions.into_iter().for_each(|action| turn.act(action));
        more
    }
}

/// Cluster Autoscaler keeps as many as it could remove while the next ones ripen.
fn most_candidates(Judge { settings, .. }: Judge) -> usize {
    let scans = (settings.unneeded_time.0 / settings.period().0) as usize;
    match settings.is_upstream() {
        true => (settings.max_parallelism as usize).saturating_mul(scans.saturating_add(1)),
        false => CANDIDATES_PER_DRAIN.saturating_mul(settings.max_drain_parallelism as usize),
    }
}

/// Removals that are judged together, so that they neither share a budget's last disruption nor the same room.
struct RemovalBatch<'a> {
    judge: Judge<'a>,
    rescheduling: Rescheduling<'a>,
    allowances: Allowances,
}

impl<'a> RemovalBatch<'a> {
    fn new(judge: Judge<'a>) -> RemovalBatch<'a> {
        RemovalBatch { judge, rescheduling: Rescheduling::new(judge, None), allowances: Allowances::default() }
    }

    fn remove(&mut self, node: NodeId, hints: &[NodeId]) -> Result<Vec<NodeId>, Objection> {
        if let Some(objection) = objection(self.judge, node, &mut self.allowances) {
            return Err(objection);
        }
        let destinations = self.rescheduling.remove(node, hints).map_err(|_| Objection::OfCluster)?;
        self.allowances.spend_on(self.judge, node);
        Ok(destinations)
    }
}

/// As much of why a node stays as says when to judge it again.
enum Objection {
    OfPod(Hold),
    OfCluster,
}

fn objection(judge: Judge, node: NodeId, allowances: &mut Allowances) -> Option<Objection> {
    let of_pod = judge.first_blocker(node, Some(allowances)).map(|(_, hold)| Objection::OfPod(hold));
    of_pod.or_else(|| judge.protection(node).map(|_| Objection::OfCluster))
}

fn is_starting(cluster: &Cluster, node: NodeId) -> bool {
    let instance = cluster.node(node).and_then(|node| cluster.instance(node.machine()));
    let order = instance.and_then(|instance| cluster.pool(instance.pool?)?.status.orders.get(&instance.token?));
    order.is_some()
}
