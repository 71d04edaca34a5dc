//! The remedy controller: acts on node conditions that Kubernetes ignores, as `conditionRules` says.

mod chart;
mod ledger;
mod report;
mod rule;
mod warnings;

use imbl::{OrdMap, OrdSet};
use remuda_model::{Change, Deadlines, NodeEvent, NodeId, Sym, Time};

use self::chart::Chart;
pub use self::ledger::{Deed, Symptom};
pub use self::report::RemedyReport;
pub use self::rule::{ConditionRule, NodeShare, RemedySettings};
pub use self::warnings::warnings;
use crate::drain::{Drain, DrainState};
use crate::{Report, Turn};

#[derive(Clone, Debug, Default)]
pub struct Remedy {
    /// The nodes whose conditions match a rule, for however short a time.
    sick: OrdSet<NodeId>,
    /// The nodes with a ledger. Each takes up a place until it recovers or is removed.
    treated: OrdSet<NodeId>,
    /// The nodes that wait for a place, each under the time that it began to.
    queue: Deadlines<NodeId>,
    timers: Deadlines<NodeId>,
    awaiting_power_off: OrdSet<NodeId>,
    /// Ended ones too, so that a node is drained once.
    drains: OrdMap<NodeId, Drain>,
    stopped: bool,
}

impl Remedy {
    pub fn step(&mut self, turn: &mut Turn) {
        if turn.settings.remedy.condition_rules.is_empty() && self.treated.is_empty() && !turn.resync {
            return;
        }
        let mut nodes = self.nodes_to_see(turn);
        nodes.iter().for_each(|id| self.examine(turn, *id));
        if self.judge_brake(turn) {
            nodes.extend(self.sick.iter());
        }
        let queued: Vec<NodeId> = nodes.into_iter().filter(|id| self.attend(turn, *id)).collect();
        self.admit(turn, queued);
        for id in self.running_drains().map(Drain::node).collect::<Vec<_>>() {
            self.drains[&id].step(turn);
        }
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.running_drains().filter_map(Drain::next_wake).chain(self.timers.earliest()).min()
    }

    /// The drains of the nodes that are still sick, ended or not.
    pub fn drains(&self) -> impl Iterator<Item = &Drain> {
        self.drains.values()
    }

    fn running_drains(&self) -> impl Iterator<Item = &Drain> {
        self.drains().filter(|drain| drain.state() == DrainState::Running)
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
            nodes.extend(self.sick.iter().chain(&self.treated));
        }
        if machines_changed {
            nodes.extend(self.awaiting_power_off.iter());
        }
        if budgets_changed {
            // A pod that was under two budgets may now be under one.
            let failed = self.drains().filter(|drain| drain.state() == DrainState::Failed).map(Drain::node);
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
        let chart = chart(turn, id);
        set_member(&mut self.sick, id, chart.is_sick);
        set_member(&mut self.treated, id, !chart.kept.is_empty());
        set_member(&mut self.awaiting_power_off, id, chart.awaits_power_off);
        match chart.next_due {
            Some(due) => self.timers.set(id, due),
            None => self.timers.cancel(id),
        }
        if !chart.drain && self.drains.contains_key(&id) {
            self.drains.remove(&id);
        }
        if chart.kept != chart.ledger {
            undo(turn, id, &chart);
        }
    }

    /// Returns whether the brake has just come off.
    fn judge_brake(&mut self, turn: &mut Turn) -> bool {
        let (sick, nodes) = (self.sick.len(), turn.cluster().node_count());
        let stopped = sick >= turn.settings.remedy.too_many_sick(nodes);
        if std::mem::replace(&mut self.stopped, stopped) == stopped {
            return false;
        }
        if stopped {
            for id in self.running_drains().map(Drain::node).collect::<Vec<_>>() {
                self.drains.remove(&id);
            }
            say(turn, RemedyReport::Stopped { sick, nodes });
        } else {
            say(turn, RemedyReport::Resumed { sick, nodes });
        }
        !stopped
    }

    /// Treats a node that has a place already, and queues any other. Returns whether it is new to the queue.
    fn attend(&mut self, turn: &mut Turn, id: NodeId) -> bool {
        let is_wanted = !self.stopped && self.sick.contains(&id);
        let chart = if is_wanted { chart(turn, id) } else { Chart::default() };
        let must_wait = chart.needs_action() && !self.treated.contains(&id);
        let is_new = must_wait && self.queue.get(id).is_none();
        if is_new {
            self.queue.set(id, turn.now);
        } else if !must_wait {
            self.queue.cancel(id);
        }
        if is_wanted && self.treated.contains(&id) {
            self.treat(turn, id, &chart);
        }
        is_new
    }

    fn admit(&mut self, turn: &mut Turn, newly_queued: Vec<NodeId>) {
        let limit = turn.settings.remedy.most_at_once(turn.cluster().node_count());
        while !self.stopped
            && self.treated.len() < limit
            && let Some(id) = self.queue.pop_due(turn.now)
        {
            self.treated.insert(id);
            self.treat(turn, id, &chart(turn, id));
        }
        for id in newly_queued.into_iter().filter(|id| self.queue.get(*id).is_some()) {
            say(turn, RemedyReport::Held { node: name(turn, id), symptoms: chart(turn, id).due.symptoms, limit });
        }
    }

    /// The ledger is written first, so that a crash leaves nothing on the node that it does not list.
    fn treat(&mut self, turn: &mut Turn, id: NodeId, chart: &Chart) {
        let ledger = chart.treated();
        if ledger != chart.ledger {
            turn.act(ledger.write(id));
        }
        if chart.due.deeds.iter().any(Deed::is_news) {
            let (symptoms, deeds) = (chart.due.symptoms.clone(), chart.due.deeds.clone());
            say(turn, RemedyReport::Acted { node: name(turn, id), symptoms, deeds });
        }
        chart.due.deeds.iter().for_each(|deed| turn.act(deed.action(id, true)));
        if chart.drain && !self.drains.contains_key(&id) {
            self.drains.insert(id, Drain::start_careful(turn, id));
        }
    }
}

/// The ledger is written last, so that a crash leaves nothing on the node that it does not list.
fn undo(turn: &mut Turn, id: NodeId, chart: &Chart) {
    let stands = |deed: &Deed| turn.cluster().node(id).is_some_and(|node| deed.stands(node));
    let spent = chart.ledger.deeds.iter().copied().filter(|deed| !chart.kept.deeds.contains(deed));
    let deeds: Vec<Deed> = spent.filter(stands).collect();
    if deeds.iter().any(Deed::is_news) {
        say(turn, RemedyReport::Undid { node: name(turn, id), deeds: deeds.clone() });
    }
    deeds.into_iter().for_each(|deed| turn.act(deed.action(id, false)));
    turn.act(chart.kept.write(id));
}

fn chart(turn: &Turn, id: NodeId) -> Chart {
    let (cluster, rules) = (turn.cluster(), &turn.settings.remedy.condition_rules);
    cluster.node(id).map(|node| Chart::of(cluster, node, rules, turn.now)).unwrap_or_default()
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

fn say(turn: &mut Turn, report: RemedyReport) {
    turn.report(Report::Remedy(report));
}
