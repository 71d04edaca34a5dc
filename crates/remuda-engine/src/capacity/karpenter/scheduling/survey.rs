//! The cluster as Karpenter sees it at one moment: the nodes that stay or are coming, and the room on each.

use std::rc::Rc;
use std::sync::Arc;

use remuda_model::karpenter::{NodeClaim, NodePool};
use remuda_model::{Cluster, CohortId, HostPort, Node, NodeId, Resources, Shape, Span, Sym, Taint, Time, names};
use rustc_hash::{FxHashMap, FxHashSet};

use super::needs::Needs;
use super::topology::{Counted, Group};
use crate::capacity::karpenter::KarpenterSettings;
use crate::capacity::karpenter::offerings::{Choice, Menus, ZONES};
use crate::capacity::node_index::BIRTH_TAINTS;

pub(crate) struct Survey<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) menus: &'a Menus,
    pub(crate) settings: &'a KarpenterSettings,
    pub(crate) now: Time,
    /// Those that are initialized come first.
    pub(super) hosts: Vec<Host<'a>>,
    /// By node index.
    pub(super) host_of: Vec<Option<usize>>,
    pub(super) ledger: Ledger,
    /// By menu: what the cloud could launch now.
    pub(super) launchable: Vec<Option<Choice>>,
    /// The pods that were given a host by an earlier solution, which later ones build on.
    pub(super) promised: Vec<(Arc<Shape>, usize)>,
    pub(super) groups: Vec<Group>,
    pub(super) group_index: FxHashMap<Counted, usize>,
    /// The groups that count each shape, in order. The pods of a cohort share one.
    pub(super) counted_by: FxHashMap<*const Shape, Vec<usize>>,
    /// By label: each value, with the hosts that have it.
    pub(super) hosts_by_value: FxHashMap<Sym, Rc<FxHashMap<Sym, Vec<usize>>>>,
    /// By size of pod.
    pub(super) roomy: FxHashMap<[i64; 4], Rc<[usize]>>,
    /// Whether its pods would have to wait for a node to start.
    pub(super) awaiting: FxHashMap<CohortId, bool>,
    pub(super) needs: FxHashMap<CohortId, Rc<Needs>>,
}

pub(super) struct Host<'a> {
    /// `None` until it has registered.
    pub(super) id: Option<NodeId>,
    pub(super) node: &'a Node,
    pub(super) claim: Option<&'a NodeClaim>,
    pub(super) is_initialized: bool,
    /// A pod came or left within its pool's `consolidateAfter`, so consolidation moves none to it.
    pub(super) is_settling: bool,
}

/// What a solution uses up.
#[derive(Clone, Debug, Default)]
pub(super) struct Ledger {
    /// By host: the CPU, memory, storage and pods that are free.
    pub(super) free: Vec<[i64; 4]>,
    /// By host: the extended resources and ports of the pods that it was given.
    pub(super) rare: FxHashMap<usize, (Resources, Vec<HostPort>)>,
    /// By menu: what is left of each limit.
    pub(super) headroom: Vec<Vec<(Sym, i64)>>,
}

pub(crate) fn amounts(resources: &Resources) -> [i64; 4] {
    [resources.cpu, resources.memory, resources.ephemeral_storage, resources.pods]
}

/// How much of a limit one node takes.
pub(crate) fn share_of(capacity: &Resources, limit: Sym) -> i64 {
    if limit == NodePool::NODES { 1 } else { capacity.get(&limit) }
}

impl Ledger {
    pub(super) fn charge(&mut self, host: usize, shape: &Shape) {
        let demand = &shape.demand;
        self.free[host]
            .iter_mut()
            .zip(amounts(&demand.requests))
            .for_each(|(free, taken)| *free = free.saturating_sub(taken));
        if !demand.requests.other.is_empty() || !demand.host_ports.is_empty() {
            let (resources, ports) = self.rare.entry(host).or_default();
            resources.add(&demand.requests, 1);
            ports.extend(&demand.host_ports);
        }
    }

    /// Counts a node against its pool's limits for a `sign` of 1, and out for -1.
    pub(super) fn count_node(&mut self, menu: usize, capacity: &Resources, sign: i64) {
        for (limit, left) in &mut self.headroom[menu] {
            *left = left.saturating_sub(share_of(capacity, *limit) * sign);
        }
    }
}

impl Host<'_> {
    /// Those that it will still have once it has started.
    pub(super) fn taints(&self) -> impl Iterator<Item = &Taint> {
        let startup = self.claim.filter(|_| !self.is_initialized).map(|claim| &claim.startup_taints);
        let is_passing =
            move |taint: &Taint| startup.is_some_and(|it| it.contains(taint) || BIRTH_TAINTS.contains(&&*taint.key));
        self.node.taints().filter(move |taint| !is_passing(taint))
    }
}

impl<'a> Survey<'a> {
    pub(crate) fn of(cluster: &'a Cluster, menus: &'a Menus, settings: &'a KarpenterSettings, now: Time) -> Survey<'a> {
        let host = |id, node, claim: Option<&'a NodeClaim>| {
            let wait = claim.and_then(|claim| cluster.node_pool(claim.pool)?.consolidate_after).unwrap_or(Span::ZERO);
            let is_settling = claim.is_some_and(|claim| claim.is_initialized && now < claim.last_pod_event + wait);
            let is_initialized = claim.is_none_or(|claim| claim.is_initialized);
            claim.is_none_or(|claim| claim.departure.is_none()).then_some(Host {
                id,
                node,
                claim,
                is_initialized,
                is_settling,
            })
        };
        let mut coming: Vec<_> =
            cluster.node_claims().filter_map(|claim| Some((claim, claim.launch.as_ref()?))).collect();
        coming.sort_by_key(|(claim, _)| (claim.created, claim.name));
        let there = cluster.nodes().filter_map(|(id, node)| host(Some(id), node, cluster.claim_of_node(node.name)));
        let mut hosts: Vec<Host> = there
            .chain(coming.into_iter().filter_map(|(claim, launch)| host(None, &launch.node, Some(claim))))
            .collect();
        hosts.sort_by_key(|host| !host.is_initialized);
        let mut host_of = vec![None; cluster.rooms().len()];
        for (at, id) in hosts.iter().enumerate().filter_map(|(at, host)| Some((at, host.id?))) {
            host_of[id.index()] = Some(at);
        }
        let launchable = menus.all.iter().map(|menu| {
            let mut choice = menu.allowed.clone().filter(|_| !cluster.is_sold_out(menu.pool.name))?;
            choice.axes[ZONES].retain(|zone| !cluster.is_zone_down(menu.zone(zone)));
            (!choice.axes[ZONES].is_empty()).then_some(choice)
        });
        Survey {
            cluster,
            menus,
            settings,
            now,
            ledger: ledger_of(cluster, menus, &hosts),
            hosts,
            host_of,
            launchable: launchable.collect(),
            promised: Vec::new(),
            groups: Vec::new(),
            group_index: FxHashMap::default(),
            counted_by: FxHashMap::default(),
            hosts_by_value: FxHashMap::default(),
            roomy: FxHashMap::default(),
            awaiting: FxHashMap::default(),
            needs: FxHashMap::default(),
        }
    }

    /// The nodes that pods are about to land on, by the solutions that were kept.
    pub(crate) fn nominated(&self) -> FxHashSet<NodeId> {
        self.promised.iter().filter_map(|(_, host)| self.hosts[*host].id).collect()
    }

    /// By pool and zone.
    pub(super) fn node_counts(&self) -> FxHashMap<(Sym, Option<Sym>), usize> {
        let mut counts = FxHashMap::default();
        for (host, claim) in self.hosts.iter().filter_map(|host| Some((host, host.claim?))) {
            *counts.entry((claim.pool, host.node.zone())).or_default() += 1;
        }
        counts
    }
}

fn ledger_of(cluster: &Cluster, menus: &Menus, hosts: &[Host]) -> Ledger {
    let free = |host: &Host| match host.id.map(|id| &cluster.rooms()[id.index()]) {
        Some(room) => {
            [room.cpu - room.requested_cpu, room.memory - room.requested_memory, room.free_storage, room.free_pods]
        }
        None => amounts(&host.node.allocatable),
    };
    let headroom = menus.all.iter().map(|menu| limits_of(&menu.pool)).collect();
    let mut ledger = Ledger { free: hosts.iter().map(free).collect(), rare: FxHashMap::default(), headroom };
    for (at, host) in hosts.iter().enumerate() {
        if let Some(menu) = host.claim.and_then(|claim| menus.index_of(claim.pool)) {
            ledger.count_node(menu, &host.node.capacity, 1);
        }
        // The DaemonSets' pods that have yet to come will need their room.
        for daemon in menus.daemons.iter().filter(|_| !host.is_initialized) {
            let is_there = |id| cluster.tenants(id).any(|(_, pod)| pod.shape.spec == daemon.spec);
            if daemon.spec.selects(host.node.name, &host.node.labels)
                && host.taints().all(|taint| !taint.is_hard() || daemon.spec.tolerates(taint))
                && !host.id.is_some_and(is_there)
            {
                ledger.charge(at, daemon);
            }
        }
    }
    ledger
}

/// With one on nodes always, so that no input can make millions.
pub(crate) fn limits_of(pool: &NodePool) -> Vec<(Sym, i64)> {
    let others = pool.limits.iter().filter(|(name, _)| *name != NodePool::NODES);
    let amounts =
        others.map(|(name, amount)| (name, if name == names::CPU { amount.millis() } else { amount.units() }));
    amounts.chain([(NodePool::NODES.into(), pool.most_nodes().into())]).collect()
}
