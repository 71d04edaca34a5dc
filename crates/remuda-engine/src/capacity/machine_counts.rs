//! Counts a pool's machines by matching its orders, the provider's instances and its nodes, each by name.

use remuda_model::{Cluster, Instance, Node, NodeId, NodeTemplate, Pool, Span, Sym};
use rustc_hash::FxHashMap;

use super::AutoscalerSettings;
use super::node_index::{
    Health, NodeIndex, has_started, has_startup_taint, is_only_barred, is_unready, missing_resource,
};
use super::removal::{blockers::Judge, marks};

#[derive(Clone, Debug, Default)]
pub(crate) struct MachineCounts<'a> {
    /// By token, for each order that the provider shows.
    pub(crate) ordered: FxHashMap<Sym, Ordered<'a>>,
    /// Live machines that have neither a Node, nor an order, nor a removal.
    pub(crate) strays: Vec<Sym>,
    /// Its nodes that are not on their way out.
    pub(crate) staying: u32,
    /// Of those, the ones that have started and are Ready.
    pub(crate) ready: u32,
    /// The new ones that are Ready, and wait only for their not-ready taint to be lifted.
    pub(crate) barred: u32,
    /// Its nodes that count against its health. A new one that is not Ready yet does not.
    pub(crate) unready: u32,
    new_and_unready: u32,
    /// Those that are Ready but for a startup taint, and have no order.
    pub(crate) tainted: Vec<(NodeId, &'a Node)>,
    /// Those that have started but for an extended resource, and have no order.
    unequipped: Vec<(NodeId, &'a Node)>,
    /// Its machines, bar those on their way out. This is what its target is for.
    pub(crate) size: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ordered<'a> {
    pub(crate) instance: &'a Instance,
    pub(crate) node: Option<(NodeId, &'a Node)>,
}

impl<'a> MachineCounts<'a> {
    pub(crate) fn of(cluster: &'a Cluster, node_index: &NodeIndex, pool: &Pool, settings: &AutoscalerSettings) -> Self {
        let (status, nodes) = (&pool.status, node_index.pool_nodes(pool.name));
        let member =
            |machine: Sym| node_index.node_of(cluster, machine).filter(|(_, node)| node.pool == Some(pool.name));
        let (mut counts, mut in_doubt) = (MachineCounts::default(), 0);
        let open_token = |instance: &Instance| instance.token.filter(|token| status.orders.contains_key(token));
        for instance in status.orders.keys().take(1).flat_map(|first| cluster.instances_since(pool.name, *first)) {
            counts.ordered.extend(open_token(instance).map(|it| (it, Ordered { instance, node: member(instance.id) })));
        }
        let is_unaccounted = |it: &&Instance| open_token(it).is_none() && !status.removals.contains_key(&it.id);
        for instance in cluster.unjoined_instances(pool.name).filter(is_unaccounted) {
            if node_index.node_of(cluster, instance.id).is_none() {
                counts.strays.push(instance.id);
            } else if member(instance.id).is_none() {
                // A Node that is not the pool's may be running on it, so it is neither ended nor bought again.
                in_doubt += 1;
            }
        }
        let leaving = status.removals.keys().filter(|machine| member(**machine).is_some()).count();
        counts.staying = nodes.members.len().saturating_sub(leaving) as u32;
        counts.ready = counts.staying;
        for (id, node) in nodes.notable.iter().filter_map(|id| Some((*id, cluster.node(*id)?))) {
            if status.removals.contains_key(&node.machine()) {
                continue;
            }
            if marks::has_spot_notice(node) {
                (counts.staying, counts.ready) = (counts.staying - 1, counts.ready - 1);
                continue;
            }
            let token = cluster.instance(node.machine()).and_then(|instance| instance.token);
            let is_new = token.is_some_and(|token| status.orders.contains_key(&token));
            let lacks_resource = missing_resource(pool, node).is_some();
            counts.ready -= u32::from(!has_started(node, settings) || is_new && lacks_resource);
            counts.barred += u32::from(is_new && !lacks_resource && is_only_barred(node, settings));
            counts.unready += u32::from(is_unready(node) && !is_new);
            counts.new_and_unready += u32::from(is_unready(node) && is_new);
            if node.is_ready() && has_startup_taint(node, settings) && !is_new {
                counts.tainted.push((id, node));
            } else if lacks_resource && has_started(node, settings) && !is_new {
                counts.unequipped.push((id, node));
            }
        }
        let joined = counts.ordered.values().filter(|ordered| ordered.node.is_some()).count();
        counts.size = counts.staying + (status.orders.len() - joined + counts.strays.len() + in_doubt) as u32;
        counts
    }

    /// The nodes with no order that count as on their way for as long as they are young.
    pub(crate) fn starting(&self) -> impl Iterator<Item = &(NodeId, &'a Node)> {
        self.tainted.iter().chain(&self.unequipped)
    }
}

/// The cluster's health, if it is so poor that scaling halts.
pub(crate) fn outage(judge: Judge, node_index: &NodeIndex) -> Option<Health> {
    let Judge { cluster, settings, .. } = judge;
    let Health { unready, nodes } = node_index.health();
    let growing = cluster.pools().filter(|pool| unready > 0 && !pool.status.orders.is_empty());
    let new: u32 = growing.map(|pool| MachineCounts::of(cluster, node_index, pool, settings).new_and_unready).sum();
    let young: u32 = cluster.pools().map(|pool| young_and_unready(judge, node_index, pool)).sum();
    let unready = unready.saturating_sub(new + young);
    let halts = settings.is_too_many_unready(unready, nodes) && cluster.pools().any(|pool| pool.is_autoscaled());
    halts.then_some(Health { unready, nodes })
}

/// The unready nodes that Cluster Autoscaler takes to be still starting, though they have been Ready. A node without
/// a `providerID` was written or made to stand for one that has run for long.
pub(crate) fn young_and_unready(judge: Judge, node_index: &NodeIndex, pool: &Pool) -> u32 {
    if !judge.settings.is_upstream() {
        return 0;
    }
    let is_ordered = |node: &Node| {
        let token = judge.cluster.instance(node.machine()).and_then(|instance| instance.token);
        token.is_some_and(|token| pool.status.orders.contains_key(&token))
    };
    let is_young = |node: &Node| node.provider_id.is_some() && judge.now < node.created + Span::minutes(15);
    let nodes = node_index.pool_nodes(pool.name).notable.into_iter().filter_map(|id| judge.cluster.node(id));
    nodes.filter(|node| is_unready(node) && is_young(node) && !is_ordered(node)).count() as u32
}

/// How a pool's machines stand across its zones, for choosing where the next one goes.
pub(crate) struct ZoneCounts(FxHashMap<Option<Sym>, u32>);

impl ZoneCounts {
    pub(crate) fn of(node_index: &NodeIndex, pool: &Pool) -> ZoneCounts {
        let mut zones = ZoneCounts(node_index.pool_nodes(pool.name).by_zone.into_iter().collect());
        pool.status.orders.values().for_each(|order| zones.add(order.slot.zone));
        zones
    }

    pub(crate) fn count(&self, zone: Option<Sym>) -> u32 {
        self.0.get(&zone).copied().unwrap_or(0)
    }

    pub(crate) fn remove(&mut self, zone: Option<Sym>) {
        self.0.entry(zone).and_modify(|count| *count = count.saturating_sub(1));
    }

    pub(crate) fn add(&mut self, zone: Option<Sym>) {
        *self.0.entry(zone).or_default() += 1;
    }

    /// The indexes of the templates that can be launched, best first: in a zone that has Ready nodes, with the fewest
    /// machines, and cheap.
    pub(crate) fn rank(&self, cluster: &Cluster, node_index: &NodeIndex, templates: &[NodeTemplate]) -> Vec<usize> {
        let can_launch = |index: &usize| !cluster.is_zone_down(templates[*index].node.zone());
        let mut order: Vec<usize> = (0..templates.len()).filter(can_launch).collect();
        order.sort_by_key(|index| {
            let NodeTemplate { node, usd_per_hour, .. } = &templates[*index];
            let price = usd_per_hour.map_or(u64::MAX, |price| (price * 1e6) as u64);
            (node_index.is_down(node.zone()), self.count(node.zone()), price)
        });
        order
    }
}
