//! Settles what is still open about a machine, as the cloud does at its launch.

use std::sync::Arc;

use remuda_model::karpenter::{NodeClaim, NodePool};
use remuda_model::{Cluster, Labels, Node, NodeTemplate, PodId, Sym, Time, stable_hash};

use super::{Choice, Menu, Offering, TYPES, ZONES, price_of};

/// As in the names that the API server generates.
const NAME_LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";

#[derive(Clone, Debug)]
pub(crate) struct Launch {
    pub(crate) pool: Arc<NodePool>,
    pub(crate) template: NodeTemplate,
    /// As [`price_of`] has it.
    pub(crate) price: f64,
    /// How many types would have done.
    pub(crate) types: usize,
    pub(crate) pods: Vec<PodId>,
}

impl Menu {
    /// The cheapest type, in the zone where `nodes_in` finds the fewest. `None` only for a choice that is empty.
    pub(crate) fn launch(
        &self,
        choice: &Choice,
        pods: Vec<PodId>,
        nodes_in: impl Fn(Option<Sym>) -> usize,
    ) -> Option<Launch> {
        let (bought, types) = (self.capacity_type(choice), choice.axes[TYPES].iter());
        let is_exotic = |member: usize| self.pool.min_values.is_empty() && self.offerings[member].is_exotic();
        let rank = |member: &usize| (is_exotic(*member), price_of(&self.offerings[*member].machine, bought).to_bits());
        let (kind, zone) =
            (types.clone().min_by_key(rank)?, choice.axes[ZONES].iter().min_by_key(|it| nodes_in(self.zone(*it)))?);
        let member = |axis: usize| {
            [Some(kind), Some(zone)].get(axis).copied().unwrap_or_else(|| choice.axes[axis].iter().next())
        };
        let of_axes = self.axes.iter().enumerate().filter_map(|(axis, members)| Some(&members[member(axis)?]));
        let free = choice.free.iter().filter_map(|wanted| Some((wanted.key, choice.free_values(wanted.key).next()??)));
        let Offering { machine, size, .. } = &self.offerings[kind];
        let node = Node {
            name: "new node".into(),
            labels: of_axes.flat_map(Labels::iter).chain(free).collect(),
            annotations: self.pool.annotations.clone(),
            taints: self.pool.taints.iter().chain(&self.pool.startup_taints).map(|taint| (*taint, None)).collect(),
            capacity: size.capacity.clone(),
            allocatable: size.allocatable.clone(),
            pool: Some(self.pool.name),
            ..Node::default()
        };
        let template = NodeTemplate { node, usd_per_hour: machine.price(bought), ..NodeTemplate::default() };
        Some(Launch { pool: self.pool.clone(), template, price: price_of(machine, bought), types: types.count(), pods })
    }
}

impl Offering {
    /// Bare metal and accelerators are launched only where nothing else will do.
    fn is_exotic(&self) -> bool {
        let name = &self.machine.name;
        self.machine.gpus > 0 || name.contains("metal") || name.starts_with("inf") || name.starts_with("trn")
    }
}

impl Launch {
    pub(crate) fn claim(&self, cluster: &Cluster, now: Time) -> NodeClaim {
        let name = |attempt: u64| {
            let (hash, base) = (stable_hash(&(cluster.node_claims_made(), attempt)) >> 16, NAME_LETTERS.len() as u64);
            let suffix: String = (0..5).map(|at| NAME_LETTERS[(hash / base.pow(at) % base) as usize] as char).collect();
            Sym::from(format!("{}-{suffix}", self.pool.name))
        };
        NodeClaim {
            name: (0..).map(name).find(|name| cluster.node_claim(*name).is_none()).unwrap_or_default(),
            pool: self.pool.name,
            created: now,
            launch: Some(Arc::new(self.template.clone())),
            startup_taints: self.pool.startup_taints.clone(),
            expire_after: self.pool.expire_after,
            termination_grace: self.pool.termination_grace,
            stamp: cluster.stamp_of(&self.pool),
            last_pod_event: now,
            ..NodeClaim::default()
        }
    }
}
