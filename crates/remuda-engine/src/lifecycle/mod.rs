//! The node lifecycle controller: notices silent nodes, and turns conditions into taints.

mod limiter;
mod report;
mod settings;
mod taints;
mod zones;

use imbl::OrdSet;
use remuda_model::{Change, Deadlines, Heartbeat, Node, NodeEvent, NodeId, PodEvent, PodId, Span, Status, Time, names};

pub use self::report::LifecycleReport;
pub use self::settings::LifecycleSettings;
pub use self::taints::{condition_taint, owns_taint};
use self::zones::Zones;
use crate::{Action, Turn};

/// The conditions that turn Unknown with a silent node.
const REPORTED: [&str; 4] = [names::READY, names::MEMORY_PRESSURE, names::DISK_PRESSURE, names::PID_PRESSURE];

#[derive(Clone, Debug, Default)]
pub struct NodeLifecycle {
    grace: Span,
    /// Silence before this is not held against a node, since the controller may have been the one cut off.
    listening_since: Time,
    /// The look at which each node that may be silent turns Unknown.
    silences: Deadlines<NodeId>,
    /// The nodes that the next look has business with.
    agenda: OrdSet<NodeId>,
    next_look: Option<Time>,
    /// Nodes that went from Ready to Unknown and still are, so that none of their pods should be Ready.
    lost: OrdSet<NodeId>,
    zones: Zones,
}

impl NodeLifecycle {
    pub fn step(&mut self, turn: &mut Turn) {
        if turn.resync {
            self.resync(turn);
        } else {
            self.follow(turn);
        }
        while let Some(node) = self.silences.pop_due(turn.now) {
            self.give_up_on(turn, node);
        }
        if self.next_look.take_if(|look| *look <= turn.now).is_some() {
            self.look(turn);
        }
        while let Some(id) = self.zones.pop_due(turn.now) {
            // One that has recovered since the last look is spared.
            edit(turn, id, |id, node| taints::set_no_execute(id, node, Some(taints::no_execute_for(node)?)));
        }
    }

    pub fn next_wake(&self) -> Option<Time> {
        [self.silences.earliest(), self.next_look, self.zones.next_turn()].into_iter().flatten().min()
    }

    /// Whether NoExecute tainting has stopped in the node's zone.
    pub fn is_stopped(&self, node: &Node) -> bool {
        self.zones.is_stopped(node)
    }

    fn resync(&mut self, turn: &mut Turn) {
        self.grace = turn.settings.lifecycle.grace_period(turn.cluster());
        self.listening_since = turn.now;
        // Those that are gone come first, since a new node may have the index of one.
        let gone = self.zones.counted().filter(|id| turn.cluster().node(*id).is_none());
        for id in gone.chain(turn.cluster().nodes().map(|(id, _)| id)).collect::<Vec<_>>() {
            self.observe(turn, id);
        }
        self.next_look = Some(turn.now);
    }

    fn follow(&mut self, turn: &mut Turn) {
        for change in turn.changes {
            match change {
                Change::Node(change) if change.what == NodeEvent::Heartbeat => self.listen(turn, change.id),
                Change::Node(change) => self.observe(turn, change.id),
                // Marking it not Ready may have failed.
                Change::Pod(change) if !self.lost.is_empty() && matches!(change.what, PodEvent::Ready) => {
                    if let Some(host) = turn.cluster().host(change.id).filter(|host| self.lost.contains(host)) {
                        self.put_on_agenda(turn, host);
                    }
                }
                _ => {}
            }
        }
    }

    /// Does what follows a node's state at once, and leaves the rest for the next look.
    fn observe(&mut self, turn: &mut Turn, id: NodeId) {
        edit(turn, id, taints::match_conditions);
        self.listen(turn, id);
        let node = turn.cluster().node(id);
        if self.lost.contains(&id) && node.is_none_or(|node| node.ready() != Status::Unknown) {
            self.lost.remove(&id);
        }
        let recounted = self.zones.count(id, node, &turn.settings.lifecycle, turn.now);
        match node {
            Some(node) if taints::set_no_execute(id, node, taints::no_execute_for(node)).is_some() => {
                self.put_on_agenda(turn, id);
            }
            _ => {
                self.zones.set_queued(id, false, turn.now);
                if recounted {
                    self.plan_look(turn);
                }
            }
        }
    }

    fn listen(&mut self, turn: &Turn, id: NodeId) {
        let period = turn.settings.lifecycle.node_monitor_period;
        match self.grace_ends(turn, id) {
            None => self.silences.cancel(id),
            // A driver may wake a little after a look was due, which must not put it off to the next.
            Some(end) if end <= turn.now && self.silences.get(id).is_some_and(|look| look <= turn.now) => {}
            Some(end) => self.silences.set(id, end.max(turn.now).next_tick(turn.origin, period)),
        }
    }

    /// When a node will have been silent for too long, if no more is heard from it and it is not Unknown already.
    fn grace_ends(&self, turn: &Turn, id: NodeId) -> Option<Time> {
        let (node, settings) = (readable(turn, id)?, &turn.settings.lifecycle);
        let Heartbeat::Last(heard) = node.heartbeat else { return None };
        let mut reported = REPORTED.iter().filter_map(|kind| node.condition(kind));
        let grace = match node.condition(names::READY) {
            None => settings.node_startup_grace_period,
            Some(_) if reported.all(|condition| condition.status == Status::Unknown) => return None,
            Some(_) => self.grace,
        };
        Some(heard.max(self.listening_since) + grace)
    }

    fn give_up_on(&mut self, turn: &mut Turn, id: NodeId) {
        if self.grace_ends(turn, id).is_none_or(|end| end > turn.now) {
            return self.listen(turn, id);
        }
        if turn.cluster().node(id).is_some_and(Node::is_ready) {
            self.lost.insert(id);
        }
        turn.act(Action::MarkNodeUnknown { node: id });
        self.observe(turn, id);
        self.agenda.insert(id);
        self.next_look = Some(turn.now);
    }

    fn put_on_agenda(&mut self, turn: &Turn, id: NodeId) {
        self.agenda.insert(id);
        self.plan_look(turn);
    }

    /// Never for this instant, so that the order of changes within one makes no difference.
    fn plan_look(&mut self, turn: &Turn) {
        let period = turn.settings.lifecycle.node_monitor_period;
        self.next_look.get_or_insert((turn.now + Span(1)).next_tick(turn.origin, period));
    }

    /// Zones are judged before any node is tainted. Upstream does both at once, and sometimes lets one taint slip.
    fn look(&mut self, turn: &mut Turn) {
        for report in self.zones.judge(&turn.settings.lifecycle, turn.now) {
            match report {
                LifecycleReport::AllDown => self.lift_taints(turn),
                LifecycleReport::NotAllDown => self.listening_since = turn.now,
                _ => {}
            }
            turn.report(report);
        }
        for id in std::mem::take(&mut self.agenda) {
            let Some(node) = readable(turn, id) else { continue };
            let wanted = taints::no_execute_for(node);
            // Only a node's first taint waits its turn. Swaps and removals do not.
            let must_wait = wanted.is_some() && !taints::has_no_execute(node);
            self.zones.set_queued(id, must_wait, turn.now);
            if !must_wait {
                edit(turn, id, |id, node| taints::set_no_execute(id, node, wanted));
            }
            if self.lost.contains(&id) {
                mark_pods_not_ready(turn, id);
            }
        }
    }

    fn lift_taints(&mut self, turn: &mut Turn) {
        let tainted = turn.cluster().nodes().filter(|(_, node)| taints::has_no_execute(node));
        for id in tainted.map(|(id, _)| id).collect::<Vec<_>>() {
            edit(turn, id, |id, node| taints::set_no_execute(id, node, None));
            self.agenda.insert(id);
        }
    }
}

/// A Node that cannot be read is left as it is.
fn readable<'a>(turn: &'a Turn, id: NodeId) -> Option<&'a Node> {
    turn.cluster().node(id).filter(|node| !turn.cluster().is_node_unreadable(node.name))
}

fn edit(turn: &mut Turn, id: NodeId, plan: impl FnOnce(NodeId, &Node) -> Option<Action>) {
    if let Some(action) = readable(turn, id).and_then(|node| plan(id, node)) {
        turn.act(action);
    }
}

fn mark_pods_not_ready(turn: &mut Turn, node: NodeId) {
    let ready: Vec<PodId> = turn.cluster().tenants(node).filter(|(_, pod)| pod.ready).map(|(id, _)| id).collect();
    ready.into_iter().for_each(|pod| turn.act(Action::MarkPodNotReady { pod }));
}
