//! What is assumed of NodePools, and what about them is not played.

use std::collections::{BTreeMap, BTreeSet};

use crate::karpenter::{CAPACITY_TYPE, Flavor, NodePool, SPOT_SHARE};
use crate::{CloudProvider, Cluster, Doubt, PodSpec, Scope, Severity, Sym, When, WorkloadKey, name_a_few, names};

/// Karpenter knows which types have these, and the catalog does not.
const RESOURCES_BEYOND_CATALOG: [&str; 2] = ["aws.amazon.com/neuron", "vpc.amazonaws.com/"];

impl Cluster {
    /// Visits every workload.
    pub fn node_pool_doubts(&self) -> Vec<Doubt> {
        let mut doubts: Vec<Doubt> = self.node_pools().flat_map(|pool| self.unplayed_in(pool)).collect();
        let mut assume = |text: String, applies: &dyn Fn(&NodePool) -> bool| {
            let pools = name_a_few(self.node_pools().filter(|pool| applies(pool)).map(|pool| pool.name));
            doubts.extend((!pools.is_empty()).then(|| Doubt::assumption(format!("{text}: {pools}"))));
        };
        assume(
            "NodePools whose node class is not in the input get the provider's usual kubelet settings".into(),
            &|pool| self.node_class(pool).is_none(),
        );
        assume(
            "startup taints are lifted as a node joins, unless the setting startupTaintTime says when, in".into(),
            &|pool| !pool.startup_taints.is_empty(),
        );
        let text = format!(
            "spot machines with no spot_usd_per_hour in --instance-types are chosen as if they cost {:.0}% of the on-demand price, and add no cost, in",
            SPOT_SHARE * 100.0
        );
        assume(text, &|pool| pool.flavor.provider() != CloudProvider::Gcp && allows(pool, "spot"));
        doubts.extend(self.unknown_wishes());
        doubts
    }

    fn unplayed_in(&self, pool: &NodePool) -> Vec<Doubt> {
        let keys = pool.requirements.iter().map(|wanted| wanted.key).filter(|key| self.is_unknown_label(pool, key));
        let mut clauses: Vec<String> =
            keys.map(|key| format!("requires {key}, which every instance type is taken to meet")).collect();
        let unmodelled = self.node_class(pool).into_iter().flat_map(|class| &class.unmodelled);
        clauses.extend(unmodelled.map(|what| format!("has a node class with {what}, which is not played")));
        if !allows(pool, "spot") && !allows(pool, "on-demand") {
            clauses.push("launches only reserved capacity, which is not played".into());
        }
        if pool.flavor == Flavor::Other {
            clauses.push("is for a provider whose machines are not known, so those of AWS stand in".into());
        } else if self.node_class(pool).is_none() && !self.karpenter.classes.is_empty() {
            clauses.push(format!(
                "names the node class {:?}, which is not among those given; without it, it launches nothing",
                pool.class
            ));
        }
        let doubt = |clause| Doubt::unmodelled("nodePool", format!("NodePool {} {clause}", pool.name), Scope::Cluster);
        clauses.into_iter().map(|clause| doubt(clause).once(When::Unplaced, Severity::Outage)).collect()
    }

    /// What pods ask of a new node that the catalog cannot answer.
    fn unknown_wishes(&self) -> Vec<Doubt> {
        let mut users: BTreeMap<Sym, BTreeSet<WorkloadKey>> = BTreeMap::new();
        for (id, workload) in self.workloads().filter(|_| self.has_karpenter()) {
            let top = self.workload(self.top_owner(id)).map(|top| top.key);
            for wish in wishes(&workload.template.spec) {
                users.entry(wish).or_default().extend(top);
            }
        }
        let is_unknown = |wish: &Sym| {
            RESOURCES_BEYOND_CATALOG.iter().any(|name| wish.starts_with(name))
                || self.node_pools().any(|pool| self.is_unknown_label(pool, wish))
        };
        let doubt = |(wish, keys): (Sym, BTreeSet<WorkloadKey>)| {
            let text =
                format!("it is not known which of Karpenter's nodes would have {wish}, for {}", name_a_few(&keys));
            Doubt::unmodelled("nodePool", text, Scope::Workloads(Vec::from_iter(keys)))
                .once(When::Unplaced, Severity::Outage)
        };
        users.into_iter().filter(|(wish, _)| is_unknown(wish)).map(doubt).collect()
    }
}

fn allows(pool: &NodePool, bought: &str) -> bool {
    pool.requirements.iter().all(|wanted| wanted.key != CAPACITY_TYPE || wanted.accepts(Some(bought.into())))
}

/// The labels and extended resources that a pod must find on its node.
fn wishes(spec: &PodSpec) -> impl Iterator<Item = Sym> {
    let terms = spec.required_nodes.iter().flat_map(|selector| &selector.0).flat_map(|term| &term.labels.0);
    let labels = spec.node_selector.iter().map(|(key, _)| key).chain(terms.map(|wanted| wanted.key));
    let spread = spec.spread.iter().filter(|constraint| constraint.hard).map(|constraint| constraint.topology_key);
    let resources = spec.containers.iter().flat_map(|container| container.limits.iter()).map(|(name, _)| name);
    labels.chain(spread).chain(resources).filter(|key| *key != names::CPU && *key != names::MEMORY)
}
