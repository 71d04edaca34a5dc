//! Which nodes are in which pool, and how they fare. It follows the cluster's changes, so no decision visits them all.

use imbl::{OrdMap, OrdSet};
use remuda_model::{Cluster, CowMap, Effect, IdMap, Node, NodeId, Pool, Slot, Sym, Time, names};

use super::{AutoscalerSettings, marks};

/// The control plane lifts these from a new node, which may be Ready some moments before.
pub(super) const BIRTH_TAINTS: [&str; 3] =
    [names::NOT_READY, names::NETWORK_UNAVAILABLE_TAINT, "node.cloudprovider.kubernetes.io/uninitialized"];

#[derive(Clone, Debug, Default)]
pub(super) struct Roster {
    seats: IdMap<Node, Seat>,
    by_machine: CowMap<Sym, NodeId>,
    crews: OrdMap<Sym, Crew>,
    zones: OrdMap<Option<Sym>, Health>,
}

/// The nodes of one pool.
#[derive(Clone, Debug, Default)]
pub(super) struct Crew {
    pub(super) members: OrdSet<NodeId>,
    /// Those that are unready, still starting, or marked for removal.
    pub(super) notable: OrdSet<NodeId>,
    pub(super) by_zone: OrdMap<Option<Sym>, u32>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Health {
    pub(super) nodes: u32,
    pub(super) unready: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Seat {
    pub(super) pool: Option<Sym>,
    pub(super) slot: Slot,
    pub(super) machine: Sym,
    unready: bool,
    notable: bool,
}

/// As the circuit breaker counts it.
pub(super) fn is_unready(node: &Node) -> bool {
    !node.is_ready() || node.has_condition(names::DISK_PRESSURE) || node.has_condition(names::NETWORK_UNAVAILABLE)
}

pub(super) fn has_startup_taint(node: &Node, settings: &AutoscalerSettings) -> bool {
    node.taints().any(|taint| settings.is_startup_taint(taint.key))
}

pub(super) fn has_started(node: &Node, settings: &AutoscalerSettings) -> bool {
    node.is_ready() && birth_taints(node).next().is_none() && !has_startup_taint(node, settings)
}

/// Ready, and started but for the taint that says otherwise.
pub(super) fn is_only_barred(node: &Node, settings: &AutoscalerSettings) -> bool {
    node.is_ready() && birth_taints(node).eq([names::NOT_READY]) && !has_startup_taint(node, settings)
}

/// An extended resource that the template of an AWSNodePool predicts, and that its node does not show.
pub(super) fn missing_resource(pool: &Pool, node: &Node) -> Option<Sym> {
    let spec = pool.learning_spec()?;
    let template =
        pool.template(node.slot()).filter(|_| node.instance_type().is_none_or(|kind| kind == spec.instance_type))?;
    let mut predicted = template.node.allocatable.other.iter();
    predicted.find(|(name, amount)| *amount > 0 && node.allocatable.get(name) == 0).map(|(name, _)| *name)
}

/// Until when a node that lacks such a resource, or has a startup taint, counts as still starting.
pub(super) fn starting_until(cluster: &Cluster, node: &Node, settings: &AutoscalerSettings) -> Option<Time> {
    let lacks_resource = node.pool.and_then(|pool| missing_resource(cluster.pool(pool)?, node)).is_some();
    (lacks_resource || has_startup_taint(node, settings)).then(|| node.created + settings.max_provision_time)
}

fn birth_taints(node: &Node) -> impl Iterator<Item = &'static str> {
    BIRTH_TAINTS.into_iter().filter(|key| node.has_taint(key, Some(Effect::NoSchedule)))
}

impl Roster {
    pub(super) fn of(cluster: &Cluster, settings: &AutoscalerSettings) -> Roster {
        let mut roster = Roster::default();
        for (id, _) in cluster.nodes() {
            roster.update(cluster, id, settings);
        }
        roster
    }

    /// Returns the node's seat as it was before.
    pub(super) fn update(&mut self, cluster: &Cluster, id: NodeId, settings: &AutoscalerSettings) -> Option<Seat> {
        let old = self.seats.get(id).copied();
        let new = cluster.node(id).map(|node| Seat {
            pool: node.pool,
            slot: node.slot(),
            machine: node.machine(),
            unready: is_unready(node),
            notable: is_unready(node)
                || !has_started(node, settings)
                || marks::has_any(node)
                || starting_until(cluster, node, settings).is_some(),
        });
        if old != new {
            old.into_iter().for_each(|seat| self.leave(id, seat));
            new.into_iter().for_each(|seat| self.enter(id, seat));
        }
        old
    }

    pub(super) fn crew(&self, pool: Sym) -> Crew {
        self.crews.get(&pool).cloned().unwrap_or_default()
    }

    pub(super) fn node_of<'a>(&self, cluster: &'a Cluster, machine: Sym) -> Option<(NodeId, &'a Node)> {
        let id = *self.by_machine.get(&machine)?;
        Some((id, cluster.node(id)?))
    }

    pub(super) fn health(&self) -> Health {
        let add =
            |sum: Health, zone: &Health| Health { nodes: sum.nodes + zone.nodes, unready: sum.unready + zone.unready };
        self.zones.values().fold(Health::default(), add)
    }

    /// Whether it has nodes, and none is Ready.
    pub(super) fn is_down(&self, zone: Option<Sym>) -> bool {
        self.zones.get(&zone).is_some_and(|zone| zone.nodes > 0 && zone.unready == zone.nodes)
    }

    fn enter(&mut self, id: NodeId, seat: Seat) {
        self.seats.insert(id, seat);
        self.by_machine.insert(seat.machine, id);
        let zone = self.zones.entry(seat.slot.zone).or_default();
        zone.nodes += 1;
        zone.unready += u32::from(seat.unready);
        let Some(crew) = seat.pool.map(|pool| self.crews.entry(pool).or_default()) else { return };
        crew.members.insert(id);
        crew.notable.extend(seat.notable.then_some(id));
        *crew.by_zone.entry(seat.slot.zone).or_default() += 1;
    }

    fn leave(&mut self, id: NodeId, seat: Seat) {
        self.seats.remove(id);
        if self.by_machine.get(&seat.machine) == Some(&id) {
            self.by_machine.remove(&seat.machine);
        }
        let zone = self.zones.entry(seat.slot.zone).or_default();
        zone.nodes -= 1;
        zone.unready -= u32::from(seat.unready);
        let Some(crew) = seat.pool.and_then(|pool| self.crews.get_mut(&pool)) else { return };
        crew.members.remove(&id);
        crew.notable.remove(&id);
        *crew.by_zone.entry(seat.slot.zone).or_default() -= 1;
    }
}
