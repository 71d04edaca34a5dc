//! Karpenter's policy, for rehearsals. It is no part of the [`Engine`](crate::Engine), so no live driver can run it.
//!
//! What it intends is in its NodeClaims. It asks the cloud for machines as a pool's reconciler does.

mod disruption;
mod explain;
mod lifecycle;
mod offerings;
mod pods;
mod provisioning;
mod report;
mod scheduling;
mod settings;
mod termination;

use std::sync::Arc;

use imbl::OrdSet;
use remuda_model::karpenter::{Disruption, NodeClaim};
use remuda_model::{Change, Cluster, Deadlines, Instance, NodeChange, NodeEvent, PodChange, PodEvent, Span, Sym, Time};
use rustc_hash::FxHashMap;

use self::disruption::Disruptor;
pub use self::explain::{Prospect, node_pool_state};
pub(super) use self::explain::{explain_launch, explain_node};
use self::offerings::Menus;
use self::provisioning::Provisioner;
pub use self::report::{Decision, Misfit, Motive, Obstacle};
pub use self::settings::KarpenterSettings;
use self::termination::Terminator;
use crate::capacity::PoolReport;
use crate::{Action, Turn};

/// How often Karpenter looks for nodes to disrupt, and tries again for pods that still wait.
const POLL: Span = Span::seconds(10);
/// A drain tries again this soon after anything has changed.
const RETRY: Span = Span::seconds(1);

#[derive(Clone, Debug, PartialEq)]
pub enum ClaimAction {
    Store(Arc<NodeClaim>),
    Remove(Sym),
}

impl ClaimAction {
    pub fn apply(&self, cluster: &mut Cluster) {
        match self {
            ClaimAction::Store(claim) => cluster.set_node_claim(claim.clone()),
            ClaimAction::Remove(name) => cluster.remove_node_claim(*name),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Karpenter {
    menus: Arc<Menus>,
    /// [`Cluster::karpenter_edits`] when it last looked at everything. `None` while it is not running.
    edits_seen: Option<u64>,
    /// The claims that are starting, or on their way out.
    busy: OrdSet<Sym>,
    /// When to look at those again.
    review: Option<Time>,
    expiries: Deadlines<Sym>,
    provisioner: Provisioner,
    disruptor: Disruptor,
    terminator: Terminator,
    keeps_nodes: bool,
}

impl Karpenter {
    pub fn step(&mut self, turn: &mut Turn) {
        let (cluster, down) = (turn.cluster(), turn.cluster().unavailable());
        if !cluster.has_karpenter() || down.control_plane || down.karpenter {
            self.edits_seen = None;
            return;
        }
        if turn.resync || self.edits_seen != Some(cluster.karpenter_edits()) {
            self.start_over(turn);
        }
        self.note_changes(turn);
        while let Some(name) = self.expiries.pop_due(turn.now) {
            if let Some((claim, life)) =
                turn.cluster().node_claim(name).and_then(|it| Some((it.clone(), it.expire_after?)))
            {
                lifecycle::delete(turn, &claim, Disruption::Expiry, Motive::Expired(life));
            }
        }
        self.note_own_claims(turn);
        if self.review.take_if(|due| *due <= turn.now).is_some() {
            self.review_busy(turn);
        }
        let now = turn.now;
        let is_due = |wake: Option<Time>| wake.is_some_and(|wake| wake <= now);
        if is_due(self.provisioner.due) {
            let menus = self.current_menus(turn);
            self.provisioner.provision(turn, &menus);
        }
        if !self.keeps_nodes
            && (is_due(self.disruptor.due) || is_due(self.disruptor.calendar) && !self.disruptor.has_proposal())
        {
            let menus = self.current_menus(turn);
            self.disruptor.look(turn, &menus);
        }
        self.note_own_claims(turn);
    }

    /// When it has something to do about what has happened.
    pub fn next_wake(&self) -> Option<Time> {
        let disruption = self.disruptor.due.filter(|_| !self.keeps_nodes);
        [self.review, self.provisioner.due, disruption]
            .into_iter()
            .flatten()
            .min()
            .filter(|_| self.edits_seen.is_some())
    }

    /// When the date alone gives it something to do: a node expires, or a budget's window ends. Those go on for ever.
    pub fn next_date(&self) -> Option<Time> {
        let window = self.disruptor.calendar.filter(|_| !self.keeps_nodes && !self.disruptor.has_proposal());
        self.expiries.earliest().into_iter().chain(window).min().filter(|_| self.edits_seen.is_some())
    }

    /// Whether it has something under way, as against merely looking again after each change.
    pub fn has_plans(&self) -> bool {
        self.next_wake().is_some() && (!self.busy.is_empty() || self.disruptor.has_proposal())
    }

    /// From now on it disrupts no node of its own accord. It is for a sweep, which asks what one failure does.
    pub fn keep_nodes(&mut self) {
        (self.keeps_nodes, self.expiries) = (true, Deadlines::default());
    }

    fn current_menus(&mut self, turn: &Turn) -> Arc<Menus> {
        if !self.menus.is_current(turn.cluster()) {
            self.menus = Arc::new(Menus::of(turn.cluster(), &turn.settings.karpenter));
        }
        self.menus.clone()
    }

    fn start_over(&mut self, turn: &mut Turn) {
        let was_running = self.edits_seen.replace(turn.cluster().karpenter_edits()).is_some();
        // Now, so that the cases of a sweep share them.
        self.current_menus(turn);
        let nodes: Vec<_> = turn.cluster().nodes().map(|(id, _)| id).filter(|_| !was_running).collect();
        nodes.into_iter().for_each(|node| lifecycle::register(turn, node));
        let cluster = turn.cluster().clone();
        for claim in cluster.node_claims() {
            let node = claim.node.map(|name| cluster.node_id(name));
            if cluster.node_pool(claim.pool).is_none() {
                lifecycle::delete(turn, claim, Disruption::Deletion, Motive::Orphaned);
            } else if let Some(node) = node.flatten().filter(|_| !was_running && claim.departure.is_none()) {
                lifecycle::keep_taint(turn, node, false);
            }
            if node == Some(None) {
                self.busy.insert(claim.name);
            }
            self.follow(claim, turn.now);
        }
        self.provisioner.trigger(turn);
        self.disruptor.note_edit();
        self.disruptor.note_change(turn);
    }

    fn follow(&mut self, claim: &NodeClaim, now: Time) {
        if !claim.is_initialized || claim.departure.is_some() {
            self.busy.insert(claim.name);
        }
        if self.busy.contains(&claim.name) {
            self.review = Some(now);
        }
        match claim.expires().filter(|_| claim.deleted().is_none() && !self.keeps_nodes) {
            Some(then) if self.expiries.get(claim.name) != Some(then) => self.expiries.set(claim.name, then),
            Some(_) => {}
            None => self.expiries.cancel(claim.name),
        }
    }

    /// Follows the claims that it has stored in this turn.
    fn note_own_claims(&mut self, turn: &Turn) {
        for action in turn.actions() {
            if let Action::NodeClaim(ClaimAction::Store(stored)) = action
                && let Some(claim) = turn.cluster().node_claim(stored.name)
            {
                let was_busy = self.busy.contains(&claim.name);
                self.follow(claim, turn.now);
                if claim.departure.is_some() && !was_busy {
                    self.provisioner.trigger(turn);
                }
            }
        }
    }

    fn note_changes(&mut self, turn: &mut Turn) {
        let mut has_news = false;
        for change in turn.changes {
            match change {
                Change::Node(NodeChange { what: NodeEvent::Heartbeat, .. }) => continue,
                Change::Pod(PodChange { what: PodEvent::Status, .. }) => continue,
                Change::Node(change) => self.note_node(turn, change),
                Change::Pod(change) => self.note_pod(turn, change),
                Change::Workload(_) | Change::Budget(_) => self.disruptor.note_edit(),
                _ => {}
            }
            has_news = true;
        }
        if has_news {
            self.provisioner.note_change(turn.now);
            self.disruptor.note_change(turn);
            if !self.busy.is_empty() {
                let retry = (turn.now + Span(1)).next_tick(turn.origin, RETRY);
                self.review = Some(self.review.map_or(retry, |due| due.min(retry)));
            }
        }
    }

    fn note_node(&mut self, turn: &mut Turn, change: &NodeChange) {
        match (&change.what, turn.cluster().claim_of_node(change.name).map(|claim| claim.name)) {
            (NodeEvent::Added | NodeEvent::Labels, None) => lifecycle::register(turn, change.id),
            (NodeEvent::Removed(_), Some(claim)) => {
                self.busy.insert(claim);
                self.review = Some(turn.now);
            }
            (_, Some(claim)) if self.busy.contains(&claim) => self.review = Some(turn.now),
            _ => {}
        }
    }

    fn note_pod(&mut self, turn: &mut Turn, change: &PodChange) {
        let cluster = turn.cluster();
        match change.what {
            PodEvent::Unschedulable => self.provisioner.trigger(turn),
            PodEvent::Bound | PodEvent::Leaving(_) | PodEvent::Finished(_) => {
                let claim = change.node.and_then(|node| cluster.claim_of_node(node));
                let claim = claim.filter(|it| it.departure.is_none() && it.last_pod_event + POLL <= turn.now);
                if let Some(claim) =
                    claim.filter(|_| !cluster.workload(change.owner).is_some_and(|it| it.rules.belongs_to_node()))
                {
                    let claim = NodeClaim { last_pod_event: turn.now, ..claim.clone() };
                    store(turn, claim);
                }
            }
            _ => {}
        }
    }

    fn review_busy(&mut self, turn: &mut Turn) {
        let cluster = turn.cluster();
        let is_booting = |name: &Sym| cluster.node_claim(*name).is_some_and(|claim| claim.node.is_none());
        let instances = cluster.instances().take(if self.busy.iter().any(is_booting) { usize::MAX } else { 0 });
        let launched: FxHashMap<Sym, Instance> =
            instances.filter_map(|it| Some((it.token.filter(is_booting)?, it.clone()))).collect();
        for name in self.busy.clone() {
            let wake = turn
                .cluster()
                .node_claim(name)
                .cloned()
                .and_then(|claim| self.advance(turn, claim, launched.get(&name)));
            self.review = self.review.into_iter().chain(wake).min();
            match turn.cluster().node_claim(name) {
                Some(claim) if !claim.is_initialized || claim.departure.is_some() => continue,
                Some(_) => {}
                None => {
                    self.expiries.cancel(name);
                    self.provisioner.trigger(turn);
                }
            }
            self.busy.remove(&name);
        }
    }

    /// Returns when to look at it again, if nothing changes before.
    fn advance(&mut self, turn: &mut Turn, claim: NodeClaim, instance: Option<&Instance>) -> Option<Time> {
        let Some(name) = claim.node else { return lifecycle::await_node(turn, &claim, instance) };
        let Some((id, node)) = turn.cluster().node_id(name).and_then(|id| Some((id, turn.cluster().node(id)?))) else {
            turn.act(Action::NodeClaim(ClaimAction::Remove(claim.name)));
            return None;
        };
        let Some(departure) = &claim.departure else {
            if !claim.is_initialized && lifecycle::has_started(node, &claim) {
                store(turn, NodeClaim { is_initialized: true, last_pod_event: turn.now, ..claim });
            }
            return None;
        };
        lifecycle::keep_taint(turn, id, true);
        match departure.reason {
            _ if !departure.replacements.is_empty() => lifecycle::await_replacements(turn, &claim, departure, id),
            // Whoever heeds the notice drains it, and the cloud ends it.
            Disruption::Interruption => None,
            reason => self.terminator.advance(turn, &claim, reason, id),
        }
    }
}

fn store(turn: &mut Turn, claim: NodeClaim) {
    turn.act(Action::NodeClaim(ClaimAction::Store(Arc::new(claim))));
}

fn tell(turn: &mut Turn, pool: Sym, decision: Decision) {
    turn.report(PoolReport::Karpenter { pool, decision: Arc::new(decision) });
}
