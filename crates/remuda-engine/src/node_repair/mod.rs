//! Acts on node conditions that Kubernetes ignores, as `conditionRules` says. Users enable it as `remedy`.

mod assessment;
mod record;
mod report;
mod rule;
mod warnings;

use imbl::{OrdMap, OrdSet};
use remuda_model::{Change, Deadlines, NodeEvent, NodeId, Sym, Time};

use self::assessment::Assessment;
pub use self::record::{ConditionState, Repair};
pub use self::report::RepairReport;
pub use self::rule::{ConditionRule, NodeShare, RepairSettings};
pub use self::warnings::warnings;
use crate::Turn;
use crate::drain::{Drain, DrainState};

#[derive(Clone, Debug, Default)]
pub struct NodeRepair {
    /// The nodes whose conditions match a rule, for however short a time.
    sick: OrdSet<NodeId>,
    /// The nodes with a record. Each takes up a place until it recovers or is removed.
    under_repair: OrdSet<NodeId>,
    /// The nodes that wait for a place, each under the time that it began to.
    queue: Deadlines<NodeId>,
    timers: Deadlines<NodeId>,
    awaiting_power_off: OrdSet<NodeId>,
    /// Ended ones too, so that a node is drained once.
    drains: OrdMap<NodeId, Drain>,
    stopped: bool,
}

impl NodeRepair {
    pub fn step(&mut self, turn: &mut Turn) {
        if turn.settings.node_repair.condition_rules.is_empty() && self.under_repair.is_empty() && !turn.resync {
            return;
        }
        let mut nodes = self.nodes_to_see(turn);
        nodes.iter().for_each(|id| self.examine(turn, *id));
        if self.judge_brake(turn) {
            nodes.extend(self.sick.iter());
        }
        let queued: Vec<NodeId> = nodes.into_iter().filter(|id| self.repair_or_queue(turn, *id)).collect();
        self.admit(turn, queued);
        for id in self.running_drains().map(|drain| drain.node).collect::<Vec<_>>() {
            self.drains[&id].step(turn);
        }
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.running_drains().filter_map(Drain::next_wake).chain(self.timers.earliest()).min()
    }

    fn running_drains(&self) -> impl Iterator<Item = &Drain> {
        self.drains.values().filter(|drain| drain.state == DrainState::Running)
    }

    fn nodes_to_see(&mut self, turn: &Turn) -> Vec<NodeId> {
        let mut nodes: Vec<NodeId> = std::iter::from_fn(|| self.timers.pop_due(turn.now)).collect();
        let (mut machines_changed, mut budgets_changed) = (false, turn.resync);
        for change in turn.changes {
            match change {
                Change::Node(change) if change.what != NodeEvent::Heartbeat => nodes.push(change.id),
                Change::Pool(_) => machines_changed = true,
                Change::Budget(_) => budgets_changed = true,
                _ => {}
            }
        }
        if turn.resync {
            nodes.extend(turn.cluster().nodes().map(|(id, _)| id));
            nodes.extend(self.sick.iter().chain(&self.under_repair));
        }
        if machines_changed {
            nodes.extend(self.awaiting_power_off.iter());
        }
        if budgets_changed {
            // A pod that was under two budgets may now be under one.
            let failed = self.drains.values().filter(|drain| drain.state == DrainState::Failed).map(|drain| drain.node);
            for id in failed.collect::<Vec<_>>() {
                self.drains.remove(&id);
                nodes.push(id);
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    /// Takes note of a node, and undoes what is no longer called for. No brake holds that back.
    fn examine(&mut self, turn: &mut Turn, id: NodeId) {
        let assessment = assess(turn, id);
        set_member(&mut self.sick, id, assessment.is_sick);
        set_member(&mut self.under_repair, id, !assessment.kept.is_empty());
        set_member(&mut self.awaiting_power_off, id, assessment.awaits_power_off);
        match assessment.next_due {
            Some(due) => self.timers.set(id, due),
            None => self.timers.cancel(id),
        }
        if !assessment.drain && self.drains.contains_key(&id) {
            self.drains.remove(&id);
        }
        if assessment.kept != assessment.record {
            undo(turn, id, &assessment);
        }
    }

    /// Returns whether the brake has just come off.
    fn judge_brake(&mut self, turn: &mut Turn) -> bool {
        let (sick, nodes) = (self.sick.len(), turn.cluster().node_count());
        let stopped = sick >= turn.settings.node_repair.too_many_sick(nodes);
        if std::mem::replace(&mut self.stopped, stopped) == stopped {
            return false;
        }
        if stopped {
            for id in self.running_drains().map(|drain| drain.node).collect::<Vec<_>>() {
                self.drains.remove(&id);
            }
            turn.report(RepairReport::Stopped { sick, nodes });
        } else {
            turn.report(RepairReport::Resumed { sick, nodes });
        }
        !stopped
    }

    /// Repairs a node that has a place already, and queues any other. Returns whether it is new to the queue.
    fn repair_or_queue(&mut self, turn: &mut Turn, id: NodeId) -> bool {
        let is_wanted = !self.stopped && self.sick.contains(&id);
        let assessment = if is_wanted { assess(turn, id) } else { Assessment::default() };
        let must_wait = assessment.needs_action() && !self.under_repair.contains(&id);
        let is_new = must_wait && self.queue.get(id).is_none();
        if is_new {
            self.queue.set(id, turn.now);
        } else if !must_wait {
            self.queue.cancel(id);
        }
        if is_wanted && self.under_repair.contains(&id) {
            self.repair(turn, id, &assessment);
        }
        is_new
    }

    fn admit(&mut self, turn: &mut Turn, newly_queued: Vec<NodeId>) {
        let limit = turn.settings.node_repair.most_at_once(turn.cluster().node_count());
        while !self.stopped
            && self.under_repair.len() < limit
            && let Some(id) = self.queue.pop_due(turn.now)
        {
            self.under_repair.insert(id);
            self.repair(turn, id, &assess(turn, id));
        }
        for id in newly_queued.into_iter().filter(|id| self.queue.get(*id).is_some()) {
            let conditions = assess(turn, id).due.conditions;
            turn.report(RepairReport::Held { node: name(turn, id), conditions, limit });
        }
    }

    /// The record is written first, so that a crash leaves nothing on the node that it does not list.
    fn repair(&mut self, turn: &mut Turn, id: NodeId, assessment: &Assessment) {
        let record = assessment.record_after();
        if record != assessment.record {
            turn.act(record.write(id));
        }
        if assessment.due.repairs.iter().any(Repair::is_news) {
            let (conditions, repairs) = (assessment.due.conditions.clone(), assessment.due.repairs.clone());
            turn.report(RepairReport::Acted { node: name(turn, id), conditions, repairs });
        }
        assessment.due.repairs.iter().for_each(|repair| turn.act(repair.action(id, true)));
        if assessment.drain && !self.drains.contains_key(&id) {
            self.drains.insert(id, Drain::start_careful(turn, id));
        }
    }
}

/// The record is written last, so that a crash leaves nothing on the node that it does not list.
fn undo(turn: &mut Turn, id: NodeId, assessment: &Assessment) {
    let stands = |repair: &Repair| turn.cluster().node(id).is_some_and(|node| repair.stands(node));
    let spent = assessment.record.repairs.iter().copied().filter(|repair| !assessment.kept.repairs.contains(repair));
    let repairs: Vec<Repair> = spent.filter(stands).collect();
    if repairs.iter().any(Repair::is_news) {
        turn.report(RepairReport::Undid { node: name(turn, id), repairs: repairs.clone() });
    }
    repairs.into_iter().for_each(|repair| turn.act(repair.action(id, false)));
    turn.act(assessment.kept.write(id));
}

fn assess(turn: &Turn, id: NodeId) -> Assessment {
    let (cluster, rules) = (turn.cluster(), &turn.settings.node_repair.condition_rules);
    cluster.node(id).map(|node| Assessment::of(cluster, node, rules, turn.now)).unwrap_or_default()
}

fn name(turn: &Turn, id: NodeId) -> Sym {
    turn.cluster().node(id).map(|node| node.name).unwrap_or_default()
}

/// Looking first spares a fork the copy that a write of nothing new would make.
fn set_member(set: &mut OrdSet<NodeId>, id: NodeId, member: bool) {
    match (set.contains(&id), member) {
        (false, true) => _ = set.insert(id),
        (true, false) => _ = set.remove(&id),
        _ => {}
    }
}
