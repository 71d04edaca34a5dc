//! The nodes that Karpenter could choose to disrupt, and how many of them its budgets allow.

use remuda_model::karpenter::{BudgetReason, ConsolidationPolicy, DO_NOT_DISRUPT, NodeClaim, NodePool};
use remuda_model::{Cluster, Cohort, Node, NodeId, Pod, PodId, Sym, Time};
use rustc_hash::FxHashMap;

use crate::capacity::karpenter::offerings::{Menu, price_of};
use crate::capacity::karpenter::pods;
use crate::capacity::karpenter::report::{Drift, Obstacle};
use crate::capacity::karpenter::scheduling::{Survey, amounts};

pub(crate) struct Candidate<'a> {
    pub(crate) id: NodeId,
    pub(crate) node: &'a Node,
    pub(crate) claim: &'a NodeClaim,
    pub(crate) menu: usize,
    pub(crate) pool: &'a NodePool,
    /// Those that would need room elsewhere.
    pub(crate) pods: Vec<PodId>,
    /// The [`amounts`] that those request, each with how many do.
    pub(super) sizes: Vec<([i64; 4], i64)>,
    /// As [`price_of`] has it.
    pub(super) price: f64,
    /// What moving its pods costs, and 1 for the node itself.
    pub(super) disruption: f64,
    /// What keeps it from being chosen for any reason.
    pub(crate) of_node: Option<Obstacle>,
    /// The same, but drift overrides it where the claim has a `terminationGracePeriod`.
    pub(crate) of_pods: Option<Obstacle>,
    /// When the last `do-not-disrupt` of its pods runs out.
    pub(super) protected_until: Option<Time>,
}

/// Every node of a NodePool, those that save the most for the least disruption first.
pub(crate) fn all<'a>(survey: &Survey<'a>) -> Vec<Candidate<'a>> {
    let (cluster, menus, types, nominated) =
        (survey.cluster, survey.menus, survey.cluster.instance_types(), survey.nominated());
    let mut prices = FxHashMap::default();
    let candidates = cluster.nodes().filter_map(|(id, node)| {
        let claim = cluster.claim_of_node(node.name)?;
        let menu = menus.index_of(claim.pool)?;
        let of_node = match () {
            () if claim.departure.is_some() => Some(Obstacle::Leaving),
            () if !claim.is_initialized => Some(Obstacle::Uninitialized),
            () if node.annotations.get(DO_NOT_DISRUPT).is_some_and(|value| value == "true") => {
                Some(Obstacle::Annotated)
            }
            () => nominated.contains(&id).then_some(Obstacle::Nominated),
        };
        let price = *prices.entry((node.instance_type(), node.capacity_type())).or_insert_with_key(|(name, bought)| {
            name.and_then(|name| types.get(&name)).map_or(0.0, |machine| price_of(machine, *bought))
        });
        let tenants = cluster.pods_on(id).len();
        Some(Box::new(Candidate {
            id,
            node,
            claim,
            menu,
            pool: &menus.all[menu].pool,
            pods: Vec::with_capacity(tenants),
            sizes: Vec::with_capacity(tenants),
            price,
            disruption: 1.0,
            of_node,
            of_pods: None,
            protected_until: None,
        }))
    });
    let mut by_node = Vec::from_iter(cluster.rooms().iter().map(|_| None));
    for candidate in candidates {
        let node = candidate.id.index();
        by_node[node] = Some(candidate);
    }
    let mut cohorts = Vec::from_iter(cluster.cohorts());
    cohorts.sort_by_cached_key(|cohort| amounts(&cohort.shape.demand.requests));
    cohorts.into_iter().for_each(|cohort| add_cohort(cluster, cohort, survey.now, &mut by_node));
    let mut candidates: Vec<Box<Candidate>> = by_node.into_iter().flatten().collect();
    candidates.sort_by(|one, other| (other.price / other.disruption).total_cmp(&(one.price / one.disruption)));
    candidates.into_iter().map(|it| *it).collect()
}

fn add_cohort(cluster: &Cluster, cohort: &Cohort, now: Time, by_node: &mut [Option<Box<Candidate>>]) {
    let (tally, size) = (cohort.tally, amounts(&cohort.shape.demand.requests));
    let cost_of = |pod| pods::is_reschedulable(cluster, pod).then(|| pods::eviction_cost(pod));
    let is_free = |pod: &&Pod| pods::protected_until(pod).is_none() && pods::budget_obstacle(cluster, pod).is_none();
    // Mostly its pods are all Ready and nothing holds them back, so one stands for all.
    let is_uniform = tally.healthy == tally.pods && tally.with_deletion_cost == 0;
    let sample = cohort.members.iter().next().filter(|_| is_uniform).and_then(|member| cluster.pod(member.pod));
    let shared_cost = sample.filter(is_free).map(cost_of);
    for member in &cohort.members {
        let Some(candidate) = member.host.and_then(|host| by_node[host as usize].as_mut()) else { continue };
        let cost = shared_cost.unwrap_or_else(|| {
            let pod = cluster.pod(member.pod)?;
            candidate.note_obstacles(cluster, pod, now);
            cost_of(pod)
        });
        cost.into_iter().for_each(|cost| candidate.add_pod(member.pod, size, cost));
    }
}

impl Candidate<'_> {
    fn add_pod(&mut self, pod: PodId, size: [i64; 4], cost: f64) {
        self.pods.push(pod);
        self.disruption += cost;
        match self.sizes.last_mut() {
            Some((last, count)) if *last == size => *count += 1,
            _ => self.sizes.push((size, 1)),
        }
    }

    fn note_obstacles(&mut self, cluster: &Cluster, pod: &Pod, now: Time) {
        if let Some(until) = pods::protected_until(pod).filter(|until| now < *until) {
            self.protected_until = self.protected_until.max(Some(until));
            self.of_pods = Some(Obstacle::DoNotDisrupt(pod.key()));
        } else if self.of_pods.is_none() {
            self.of_pods = pods::budget_obstacle(cluster, pod);
        }
    }

    /// Pods that cost nothing to move do not count.
    pub(crate) fn is_empty(&self) -> bool {
        self.disruption <= 1.0
    }

    pub(crate) fn reason(&self) -> BudgetReason {
        if self.is_empty() { BudgetReason::Empty } else { BudgetReason::Underutilized }
    }

    /// When it has been left alone for `consolidateAfter`.
    pub(super) fn ripe_at(&self) -> Option<Time> {
        self.pool.consolidate_after.map(|wait| self.claim.last_pod_event + wait)
    }

    /// All that keeps it from being tried for consolidation, bar the budgets.
    pub(crate) fn obstacles(&self, now: Time) -> impl Iterator<Item = Obstacle> {
        let of_pool = match self.ripe_at() {
            _ if self.pool.replicas.is_some() => Some(Obstacle::Static),
            None => Some(Obstacle::ConsolidationOff),
            _ if !self.is_empty() && self.pool.policy == ConsolidationPolicy::WhenEmpty => {
                Some(Obstacle::OnlyWhenEmpty)
            }
            _ if !self.is_empty() && self.price == 0.0 => Some(Obstacle::Unpriced),
            Some(ripe) => (now < ripe).then(|| Obstacle::Settling(ripe - now)),
        };
        [self.of_node.clone(), self.of_pods.clone(), of_pool].into_iter().flatten()
    }

    pub(crate) fn drift(&self, cluster: &Cluster, menu: &Menu) -> Option<Drift> {
        let (then, now) = (self.claim.stamp, cluster.stamp_of(self.pool));
        let is_unmet = |wanted: &&remuda_model::Requirement| match self.node.labels.get(wanted.key) {
            None if self.pool.flavor.describes_type(&wanted.key) => {
                let machine = self.node.instance_type().and_then(|name| cluster.instance_types().get(&name).copied());
                machine.is_some_and(|it| !menu.offers(it.name) && !wanted.matches(&self.pool.flavor.labels_of(&it)))
            }
            None if menu.is_well_known(wanted.key) => false,
            value => !wanted.accepts(value),
        };
        match () {
            () if then.template_hash != now.template_hash => Some(Drift::Template),
            () if then.class_revision != now.class_revision => Some(Drift::NodeClass),
            () if self.claim.was_drifted => Some(Drift::Recorded),
            () => self.pool.requirements.iter().find(is_unmet).cloned().map(Drift::Requirement),
        }
    }
}

/// By pool: how many more nodes may be disrupted.
pub(crate) struct Allowances(FxHashMap<Sym, u32>);

impl Allowances {
    /// Nodes that are not Ready use up the budget too.
    pub(crate) fn of(candidates: &[Candidate], reason: BudgetReason, now: Time) -> Allowances {
        let mut counts: FxHashMap<Sym, (&NodePool, u32, u32)> = FxHashMap::default();
        for it in candidates.iter().filter(|it| it.claim.is_initialized) {
            let (_, nodes, spent) = counts.entry(it.pool.name).or_insert((it.pool, 0, 0));
            *nodes += 1;
            *spent += u32::from(it.claim.departure.is_some() || !it.node.is_ready());
        }
        let left = |(pool, nodes, spent): (&NodePool, u32, u32)| {
            (pool.name, pool.allowed_disruptions(reason, nodes, now).saturating_sub(spent))
        };
        Allowances(counts.into_values().map(left).collect())
    }

    pub(crate) fn allows(&self, candidate: &Candidate) -> bool {
        self.0.get(&candidate.pool.name).is_some_and(|left| *left > 0)
    }

    /// Says whether there was one to spend.
    pub(super) fn spend(&mut self, candidate: &Candidate) -> bool {
        let left = self.0.entry(candidate.pool.name).or_default();
        left.checked_sub(1).map(|fewer| *left = fewer).is_some()
    }
}
