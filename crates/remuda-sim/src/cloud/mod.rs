//! A stand-in for a cloud: it boots and ends machines, and deletes the Nodes of those that are gone.

mod daemon_race;
mod scale_up_guesses;
mod spot;
mod startup_taints;

use imbl::{OrdMap, OrdSet};
use remuda_engine::capacity::PoolAction;
use remuda_model::{
    Change, Cluster, CowMap, Deadlines, Instance, InstanceState, Node, NodeEvent, NodeId, NodeTemplate, Slot, Span,
    Sym, Time, stable_hash,
};

pub(crate) use self::daemon_race::DaemonRace;
pub(crate) use self::scale_up_guesses::note_scale_up;
pub(crate) use self::spot::Spot;
use self::startup_taints::{is_lifted_at_once, is_startup_taint};
use crate::kubelet::Kubelets;
use crate::{Part, Tick};

/// How often the cloud's node controller asks after the machines of nodes that are not Ready.
const NODE_CHECK: Span = Span::seconds(5);

#[derive(Clone, Debug, Default)]
pub(crate) struct Cloud {
    /// A token is honoured once, whatever has become of its machine.
    used_tokens: CowMap<Sym, ()>,
    /// By instance.
    booting: CowMap<Sym, NodeTemplate>,
    /// Numbered, so that machines join in the order of their launch.
    boots: Deadlines<(usize, Sym)>,
    /// By pool: the number in the name of its last node.
    last_numbers: OrdMap<Sym, usize>,
    stock_outs: OrdMap<Sym, Time>,
    /// When each NodePool is to hear that its stock-out is over.
    restocks: Deadlines<Sym>,
    /// The nodes whose machines were terminated behind Kubernetes' back.
    doomed: OrdSet<NodeId>,
    deletions: Deadlines<NodeId>,
    /// When an agent on the node lifts its startup taints.
    starts: Deadlines<NodeId>,
    /// With the control plane down, no Node is added, edited or deleted.
    is_held: bool,
}

impl Part for Cloud {
    fn step(&mut self, tick: &mut Tick) {
        if tick.resync && tick.settings.autoscaler.startup_taint_time.is_some() {
            let nodes: Vec<NodeId> = tick.cluster.nodes().map(|(id, _)| id).collect();
            nodes.into_iter().for_each(|node| self.expect_start(tick, node));
        }
        for change in tick.changes {
            let Change::Node(change) = change else { continue };
            match &change.what {
                NodeEvent::Added => self.welcome(tick, change.id),
                NodeEvent::Condition(..) if self.doomed.contains(&change.id) => self.check_on(tick, change.id),
                NodeEvent::Removed(node) => self.bury(tick, change.id, node),
                _ => {}
            }
        }
        self.is_held = tick.cluster.unavailable().control_plane;
        if self.is_held {
            return;
        }
        while let Some(pool) = self.restocks.pop_due(tick.now) {
            tick.cluster.set_sold_out(pool, false);
        }
        while let Some(node) = self.deletions.pop_due(tick.now) {
            tick.cluster.remove_node(node);
        }
        while let Some((_, instance)) = self.boots.pop_due(tick.now) {
            self.join(tick, instance);
        }
        while let Some(node) = self.starts.pop_due(tick.now) {
            let Some(held) = tick.cluster.node(node) else { continue };
            let kept =
                held.taints.iter().filter(|(taint, _)| !is_startup_taint(tick.cluster, tick.settings, held, taint));
            let kept = kept.copied().collect();
            tick.cluster.update_node(node, |node| node.taints = kept);
        }
    }

    fn next_wake(&self) -> Option<Time> {
        let boot = self.boots.earliest().filter(|_| self.is_booting());
        [boot, self.restocks.earliest(), self.deletions.earliest(), self.starts.earliest()]
            .into_iter()
            .flatten()
            .min()
            .filter(|_| !self.is_held)
    }
}

impl Cloud {
    pub(crate) fn new(cluster: &Cluster) -> Cloud {
        let mut last_numbers = OrdMap::new();
        for (_, node) in cluster.nodes() {
            let number =
                node.pool.and_then(|pool| node.name.strip_prefix(&*pool)?.strip_prefix('-')?.parse::<u32>().ok());
            if let Some((pool, number)) = node.pool.zip(number) {
                let last = last_numbers.entry(pool).or_insert(0);
                *last = (number as usize).max(*last);
            }
        }
        Cloud { last_numbers, ..Cloud::default() }
    }

    pub(crate) fn is_booting(&self) -> bool {
        !self.booting.is_empty()
    }

    /// Whether a node's machine is gone, and the cloud has yet to notice.
    pub(crate) fn will_delete(&self, node: NodeId) -> bool {
        self.doomed.contains(&node)
    }

    /// Launches in the pool are refused until then.
    pub(crate) fn stock_out(&mut self, tick: &mut Tick, pool: Sym, until: Time) {
        let end = self.stock_outs.entry(pool).or_insert(until);
        *end = until.max(*end);
        if tick.cluster.node_pool(pool).is_some() {
            tick.cluster.set_sold_out(pool, true);
            self.restocks.set(pool, *end);
        }
    }

    /// Nothing is launched there until it recovers, and the machines that were booting there never join.
    pub(crate) fn lose_zone(&mut self, tick: &mut Tick, zone: Sym) {
        tick.cluster.set_zone_down(zone, true);
        let booting = self.booting.iter().filter(|(_, template)| template.node.zone() == Some(zone));
        for (instance, pool) in Vec::from_iter(booting.map(|(instance, template)| (*instance, template.node.pool))) {
            self.booting.remove(&instance);
            set_state(tick, instance, pool, InstanceState::Terminated);
        }
    }

    /// Ends a node's machine behind Kubernetes' back.
    pub(crate) fn terminate(&mut self, tick: &mut Tick, kubelets: &mut Kubelets, node: NodeId) {
        kubelets.doubt_hooks_past(tick, node, tick.now);
        let Some((machine, pool)) = tick.cluster.node(node).map(|node| (node.machine(), node.pool)) else { return };
        kubelets.power_off(tick, node);
        set_state(tick, machine, pool, InstanceState::Terminated);
        self.doomed.insert(node);
        self.check_on(tick, node);
    }

    pub(crate) fn carry_out(&mut self, tick: &mut Tick, kubelets: &mut Kubelets, action: &PoolAction) {
        match *action {
            PoolAction::Launch { pool, token, slot } => self.launch(tick, pool, token, slot),
            PoolAction::Stop { pool, instance, node } => {
                kubelets.power_off(tick, node);
                if !tick.cluster.instance(instance).is_some_and(|instance| instance.state.is_off()) {
                    set_state(tick, instance, Some(pool), InstanceState::Stopped);
                }
            }
            PoolAction::Terminate { pool, instance, node } => {
                self.booting.remove(&instance);
                set_state(tick, instance, Some(pool), InstanceState::Terminated);
                // With a late view, the autoscaler may not know that the machine has joined.
                let joined = || tick.cluster.nodes().find(|(_, node)| node.machine() == instance).map(|(id, _)| id);
                if let Some(node) = node.or_else(joined).filter(|node| tick.cluster.node(*node).is_some()) {
                    kubelets.power_off(tick, node);
                    remove_with_own_pods(tick.cluster, node);
                }
            }
            PoolAction::Record { .. } | PoolAction::Release { .. } => {}
        }
    }

    fn launch(&mut self, tick: &mut Tick, pool: Sym, token: Sym, slot: Slot) {
        let claimed = tick.cluster.node_claim(token).and_then(|claim| claim.launch.as_deref());
        let Some(template) = claimed.or_else(|| tick.cluster.pool(pool)?.template(slot)).cloned() else { return };
        if self.used_tokens.insert(token, ()).is_some() {
            return;
        }
        let (id, state) = if self.stock_outs.get(&pool).is_some_and(|until| tick.now < *until) {
            (token, InstanceState::Failed("the cloud has no capacity for it".into()))
        } else if tick.cluster.is_zone_down(template.node.zone()) {
            (token, InstanceState::Failed("its zone is down".into()))
        } else {
            let id = Sym::from(format!("simulated:///i-{:016x}", stable_hash(&token)));
            self.booting.insert(id, template);
            self.boots.set((self.used_tokens.len(), id), tick.now + tick.settings.timings.node_startup);
            (id, InstanceState::Pending)
        };
        tick.cluster.set_instance(Instance { id, pool: Some(pool), token: Some(token), launched: tick.now, state });
    }

    fn join(&mut self, tick: &mut Tick, instance: Sym) {
        let Some(template) = self.booting.remove(&instance) else { return };
        let pool = template.node.pool.unwrap_or_default();
        let number = self.last_numbers.entry(pool).or_insert(0);
        let name = loop {
            *number += 1;
            let name = Sym::from(format!("{pool}-{number}"));
            if tick.cluster.node_id(name).is_none() {
                break name;
            }
        };
        set_state(tick, instance, Some(pool), InstanceState::Running);
        let mut node = Node { provider_id: Some(instance), ..template.make(name, tick.now) };
        let kept =
            node.taints.iter().filter(|(taint, _)| !is_lifted_at_once(tick.cluster, tick.settings, &node, taint));
        node.taints = kept.copied().collect();
        tick.cluster.add_made_node(&template, node);
    }

    /// A Node that is made by hand under the name of one that is gone stands for a new machine.
    fn welcome(&mut self, tick: &mut Tick, id: NodeId) {
        let Some(node) = tick.cluster.node(id) else { return };
        if tick.cluster.machine_is_off(node) && !self.doomed.contains(&id) {
            tick.cluster.remove_instance(node.machine());
        }
        self.expect_start(tick, id);
    }

    fn expect_start(&mut self, tick: &Tick, id: NodeId) {
        let settings = &tick.settings.autoscaler;
        let Some((node, time)) = tick.cluster.node(id).zip(settings.startup_taint_time) else { return };
        if node.taints().any(|taint| is_startup_taint(tick.cluster, tick.settings, node, taint)) {
            self.starts.set(id, if tick.resting { tick.now } else { node.created + time });
        }
    }

    fn check_on(&mut self, tick: &Tick, node: NodeId) {
        if tick.cluster.node(node).is_some_and(|node| !node.is_ready()) && self.deletions.get(node).is_none() {
            self.deletions.set(node, (tick.now + Span(1)).next_tick(tick.origin, NODE_CHECK));
        }
    }

    /// A Node that is deleted takes its machine with it.
    fn bury(&mut self, tick: &mut Tick, id: NodeId, node: &Node) {
        self.doomed.remove(&id);
        self.deletions.cancel(id);
        self.starts.cancel(id);
        if tick.cluster.instance(node.machine()).is_some() && tick.cluster.node_id(node.name).is_none() {
            set_state(tick, node.machine(), node.pool, InstanceState::Terminated);
        }
    }
}

/// The pod collector would take its DaemonSet and mirror pods a minute later, which would read as evictions.
fn remove_with_own_pods(cluster: &mut Cluster, node: NodeId) {
    let own = cluster.tenants(node).filter(|(_, pod)| cluster.rules_of(pod).belongs_to_node());
    own.map(|(id, _)| id).collect::<Vec<_>>().into_iter().for_each(|pod| cluster.remove_pod(pod));
    cluster.remove_node(node);
}

fn set_state(tick: &mut Tick, id: Sym, pool: Option<Sym>, state: InstanceState) {
    let (token, launched) = tick.cluster.instance(id).map_or((None, tick.origin), |held| (held.token, held.launched));
    tick.cluster.set_instance(Instance { id, pool, token, launched, state });
}
