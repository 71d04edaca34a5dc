//! Which nodes are in which pool, and how they fare. It follows the cluster's changes, so no decision visits them all.

use imbl::{OrdMap, OrdSet};
use remuda_model::{Cluster, CowMap, Effect, IdMap, Node, NodeId, Pool, Slot, Sym, Time, names};

use super::AutoscalerSettings;
use super::removal::marks;

/// The control plane lifts these from a new node, which may be Ready some moments before.
pub(crate) const BIRTH_TAINTS: [&str; 3] =
    [names::NOT_READY, names::NETWORK_UNAVAILABLE_TAINT, "node.cloudprovider.kubernetes.io/uninitialized"];

#[derive(Clone, Debug, Default)]
pub(crate) struct NodeIndex {
    entries: IdMap<Node, NodeEntry>,
    by_machine: CowMap<Sym, NodeId>,
    pools: OrdMap<Sym, PoolNodes>,
    zones: OrdMap<Option<Sym>, Health>,
}

/// The nodes of one pool.
#[derive(Clone, Debug, Default)]
pub(crate) struct PoolNodes {
    pub(crate) members: OrdSet<NodeId>,
    /// Those that are unready, still starting, or marked for removal.
    pub(crate) notable: OrdSet<NodeId>,
    pub(crate) by_zone: OrdMap<Option<Sym>, u32>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Health {
    pub(crate) nodes: u32,
    pub(crate) unready: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct NodeEntry {
    pub(crate) pool: Option<Sym>,
    pub(crate) slot: Slot,
    pub(crate) machine: Sym,
    unready: bool,
    notable: bool,
}

/// As the circuit breaker counts it.
pub(crate) fn is_unready(node: &Node) -> bool {
    !node.is_ready() || node.has_condition(names::DISK_PRESSURE) || node.has_condition(names::NETWORK_UNAVAILABLE)
}

pub(crate) fn has_startup_taint(node: &Node, settings: &AutoscalerSettings) -> bool {
    node.taints().any(|taint| settings.is_startup_taint(taint.key))
}

pub(crate) fn has_started(node: &Node, settings: &AutoscalerSettings) -> bool {
    node.is_ready() && birth_taints(node).next().is_none() && !has_startup_taint(node, settings)
}

/// Ready, and started but for the taint that says otherwise.
pub(crate) fn is_only_barred(node: &Node, settings: &AutoscalerSettings) -> bool {
    node.is_ready() && birth_taints(node).eq([names::NOT_READY]) && !has_startup_taint(node, settings)
}

/// An extended resource that the template of an AWSNodePool predicts, and that its node does not show.
pub(crate) fn missing_resource(pool: &Pool, node: &Node) -> Option<Sym> {
    let spec = pool.learning_spec()?;
    let template =
        pool.template(node.slot()).filter(|_| node.instance_type().is_none_or(|kind| kind == spec.instance_type))?;
    let mut predicted = template.node.allocatable.other.iter();
    predicted.find(|(name, amount)| *amount > 0 && node.allocatable.get(name) == 0).map(|(name, _)| *name)
}

/// Until when a node that lacks such a resource, or has a startup taint, counts as still starting.
pub(crate) fn starting_until(cluster: &Cluster, node: &Node, settings: &AutoscalerSettings) -> Option<Time> {
    let lacks_resource = node.pool.and_then(|pool| missing_resource(cluster.pool(pool)?, node)).is_some();
    (lacks_resource || has_startup_taint(node, settings)).then(|| node.created + settings.max_provision_time)
}

fn birth_taints(node: &Node) -> impl Iterator<Item = &'static str> {
    BIRTH_TAINTS.into_iter().filter(|key| node.has_taint(key, Some(Effect::NoSchedule)))
}

impl NodeIndex {
    pub(crate) fn of(cluster: &Cluster, settings: &AutoscalerSettings) -> NodeIndex {
        let mut node_index = NodeIndex::default();
        for (id, _) in cluster.nodes() {
            node_index.update(cluster, id, settings);
        }
        node_index
    }

    /// Returns the node's entry as it was before.
    pub(crate) fn update(&mut self, cluster: &Cluster, id: NodeId, settings: &AutoscalerSettings) -> Option<NodeEntry> {
        let old = self.entries.get(id).copied();
        let new = cluster.node(id).map(|node| NodeEntry {
            // A NodePool may have the name of another pool.
            pool: node.pool.filter(|name| cluster.node_pool(*name).is_none() || node.node_pool().is_none()),
            slot: node.slot(),
            machine: node.machine(),
            unready: is_unready(node),
            notable: is_unready(node)
                || !has_started(node, settings)
                || marks::has_any(node)
                || starting_until(cluster, node, settings).is_some(),
        });
        if old != new {
            if let Some(entry) = old {
                self.leave(id, entry);
            }
            if let Some(entry) = new {
                self.enter(id, entry);
            }
        }
        old
    }

    pub(crate) fn pool_nodes(&self, pool: Sym) -> PoolNodes {
        self.pools.get(&pool).cloned().unwrap_or_default()
    }

    pub(crate) fn node_of<'a>(&self, cluster: &'a Cluster, machine: Sym) -> Option<(NodeId, &'a Node)> {
        let id = *self.by_machine.get(&machine)?;
        Some((id, cluster.node(id)?))
    }

    pub(crate) fn health(&self) -> Health {
        let add =
            |sum: Health, zone: &Health| Health { nodes: sum.nodes + zone.nodes, unready: sum.unready + zone.unready };
        self.zones.values().fold(Health::default(), add)
    }

    /// Whether it has nodes, and none is Ready.
    pub(crate) fn is_down(&self, zone: Option<Sym>) -> bool {
        self.zones.get(&zone).is_some_and(|zone| zone.nodes > 0 && zone.unready == zone.nodes)
    }

    fn enter(&mut self, id: NodeId, entry: NodeEntry) {
        self.entries.insert(id, entry);
        self.by_machine.insert(entry.machine, id);
        let zone = self.zones.entry(entry.slot.zone).or_default();
        zone.nodes += 1;
        zone.unready += u32::from(entry.unready);
        let Some(nodes) = entry.pool.map(|pool| self.pools.entry(pool).or_default()) else { return };
        nodes.members.insert(id);
        if entry.notable {
            nodes.notable.insert(id);
        }
        *nodes.by_zone.entry(entry.slot.zone).or_default() += 1;
    }

    fn leave(&mut self, id: NodeId, entry: NodeEntry) {
        self.entries.remove(id);
        if self.by_machine.get(&entry.machine) == Some(&id) {
            self.by_machine.remove(&entry.machine);
        }
        let zone = self.zones.entry(entry.slot.zone).or_default();
        zone.nodes -= 1;
        zone.unready -= u32::from(entry.unready);
        let Some(nodes) = entry.pool.and_then(|pool| self.pools.get_mut(&pool)) else { return };
        nodes.members.remove(&id);
        nodes.notable.remove(&id);
        *nodes.by_zone.entry(entry.slot.zone).or_default() -= 1;
    }
}
