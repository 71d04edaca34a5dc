//! The limits on the CPUs and memory of the whole cluster.

use remuda_model::{Node, Resources};

use crate::capacity::AutoscalerSettings;
use crate::capacity::removal::blockers::Judge;

const GI: i64 = 1 << 30;

/// In millicores and bytes, of the nodes that are staying or on their way.
#[derive(Clone, Copy)]
pub(crate) struct Totals([i64; 2]);

impl Totals {
    /// `None` while the settings leave the limits so wide that no node need be visited.
    pub(crate) fn of(judge: Judge) -> Option<Totals> {
        let (settings, usual) = (judge.settings, AutoscalerSettings::default());
        if (settings.cores_total, settings.memory_total) == (usual.cores_total, usual.memory_total) {
            return None;
        }
        let (cluster, mut sum) = (judge.cluster, Resources::default());
        let is_leaving = |node: &Node| {
            node.pool
                .and_then(|pool| cluster.pool(pool))
                .is_some_and(|it| it.status.removals.contains_key(&node.machine()))
        };
        let is_ordered = |node: &Node| {
            let order = |token| cluster.pool(node.pool?)?.status.orders.get(&token);
            cluster.instance(node.machine()).and_then(|instance| order(instance.token?)).is_some()
        };
        let nodes = cluster.nodes().map(|(_, node)| node).filter(|node| !is_leaving(node) && !is_ordered(node));
        let coming =
            cluster.pools().flat_map(|pool| pool.status.orders.values().filter_map(|it| pool.template(it.slot)));
        nodes.chain(coming.map(|template| &template.node)).for_each(|node| sum.add(&node.capacity, 1));
        Some(Totals([sum.cpu, sum.memory]))
    }

    /// How many more such nodes stay within the maximums.
    pub(super) fn room_for(self, node: &Node, settings: &AutoscalerSettings) -> u32 {
        let most =
            [i64::from(settings.cores_total.max) * 1000, i64::from(settings.memory_total.max).saturating_mul(GI)];
        let each = [node.capacity.cpu, node.capacity.memory];
        let room = (0..2).map(|at| most[at].saturating_sub(self.0[at]).max(0) / each[at].max(1)).min();
        room.and_then(|room| room.try_into().ok()).unwrap_or(u32::MAX)
    }

    /// `None` if that would be below a minimum.
    pub(crate) fn without(self, node: &Node, settings: &AutoscalerSettings) -> Option<Totals> {
        let left = [self.0[0] - node.capacity.cpu, self.0[1] - node.capacity.memory];
        let least =
            [i64::from(settings.cores_total.min) * 1000, i64::from(settings.memory_total.min).saturating_mul(GI)];
        (left[0] >= least[0] && left[1] >= least[1]).then_some(Totals(left))
    }
}
