//! kube-scheduler's rules, written for the reader: every pod and every node is visited each time, with no index.

use std::collections::{BTreeMap, BTreeSet};

use remuda_model::*;
use remuda_model::{SchedulerProfile, ScoringStrategy};

struct Scene<'a> {
    cluster: &'a Cluster,
    pod: &'a Pod,
    spec: &'a PodSpec,
    profile: SchedulerProfile,
    nodes: Vec<&'a Node>,
    placed: Vec<(&'a Pod, &'a Node)>,
}

/// The total score of each feasible node.
pub(crate) fn scores(cluster: &Cluster, pod: &Pod) -> BTreeMap<Sym, i64> {
    let running = cluster.pods().map(|(_, pod)| pod).filter(|pod| !pod.is_finished());
    let scene = Scene {
        cluster,
        pod,
        spec: &pod.shape.spec,
        profile: cluster.scheduler_of(&pod.shape.spec).map(|profile| (**profile).clone()).unwrap_or_default(),
        nodes: cluster.nodes().map(|(_, node)| node).collect(),
        placed: running.filter_map(|pod| Some((pod, cluster.node_named(pod.node?)?))).collect(),
    };
    let feasible: Vec<&Node> = scene.nodes.iter().copied().filter(|node| scene.fits(node)).collect();
    let weight = scene.profile.weights;
    let plugins = [
        (weight.taints, scene.taint_scores(&feasible)),
        (weight.node_affinity, scene.node_affinity_scores(&feasible)),
        (weight.pod_affinity, scene.pod_affinity_scores(&feasible)),
        (weight.spread, scene.spread_scores(&feasible)),
        (weight.resources, feasible.iter().map(|node| scene.fit_score(node)).collect()),
        (weight.balance, feasible.iter().map(|node| scene.balance_score(node)).collect()),
        (weight.images, feasible.iter().map(|node| scene.image_score(node)).collect()),
    ];
    let total = |at: usize| plugins.iter().map(|(weight, scores)| weight * scores[at]).sum();
    feasible.iter().enumerate().map(|(at, node)| (node.name, total(at))).collect()
}

fn shares_domain(key: Sym, a: &Node, b: &Node) -> bool {
    a.labels.get(key).is_some() && a.labels.get(key) == b.labels.get(key)
}

fn least_and_most(raw: impl Iterator<Item = i64> + Clone) -> (i64, i64) {
    (raw.clone().min().unwrap_or(0), raw.max().unwrap_or(0))
}

impl Scene<'_> {
    fn demands_on(&self, node: &Node) -> Vec<&Demand> {
        self.placed.iter().filter(|(_, host)| host.name == node.name).map(|(pod, _)| &pod.shape.demand).collect()
    }

    fn with_pod(&self, node: &Node, amount: impl Fn(&Demand) -> i64) -> i64 {
        self.demands_on(node).into_iter().chain([&self.pod.shape.demand]).map(amount).sum()
    }

    fn tolerates(&self, node: &Node) -> bool {
        node.taints().all(|taint| taint.effect == Effect::PreferNoSchedule || self.spec.tolerates(taint))
    }

    fn fits(&self, node: &Node) -> bool {
        let wanted = &self.pod.shape.demand;
        let has = |resource: &&str| {
            wanted.requests.get(resource) == 0
                || self.with_pod(node, |demand| demand.requests.get(resource)) <= node.allocatable.get(resource)
        };
        let taken: Vec<HostPort> = self.demands_on(node).iter().flat_map(|demand| demand.host_ports.clone()).collect();
        let reaches = |name: &Sym| {
            let volume = self.cluster.storage().bound_volume(Key { namespace: self.pod.shape.namespace, name: *name });
            volume.unwrap().affinity.as_ref().unwrap().matches(node.name, &node.labels)
        };
        (!node.cordoned || self.spec.tolerates(&Taint::new(names::UNSCHEDULABLE, Effect::NoSchedule)))
            && self.tolerates(node)
            && self.spec.selects(node.name, &node.labels)
            && !wanted.host_ports.iter().any(|port| taken.iter().any(|held| held.conflicts_with(port)))
            && [names::PODS, names::CPU, names::MEMORY, names::GPU].iter().all(has)
            && self.pod.shape.claims.iter().all(reaches)
            && self.keeps_spread(node)
            && self.keeps_affinity(node)
    }

    fn includes(&self, rule: &SpreadConstraint, needed: &[SpreadConstraint], node: &Node) -> bool {
        needed.iter().all(|rule| node.labels.get(rule.topology_key).is_some())
            && (rule.ignores_affinity || self.spec.selects(node.name, &node.labels))
            && (!rule.honors_taints || self.tolerates(node))
    }

    fn count(&self, rule: &SpreadConstraint, is_there: impl Fn(&Node) -> bool) -> i64 {
        let selector = rule.selector.as_ref().filter(|selector| !selector.is_empty());
        let counts = |pod: &Pod| {
            pod.shape.namespace == self.pod.shape.namespace
                && !pod.is_terminating()
                && selector.is_some_and(|selector| selector.matches(&pod.shape.labels))
        };
        self.placed.iter().filter(|(pod, host)| counts(pod) && is_there(host)).count() as i64
    }

    fn spread_rules(&self) -> Vec<SpreadConstraint> {
        let owner = self.cluster.workload(self.pod.owner).unwrap();
        if !self.spec.spread.is_empty() || owner.rules != Rules::ReplicaSet {
            return self.spec.spread.to_vec();
        }
        let usual = [(names::HOSTNAME, 3), (names::ZONE, 5)].map(|(key, max_skew)| SpreadConstraint {
            topology_key: key.into(),
            max_skew,
            ..Default::default()
        });
        let defaults = self.profile.default_spread.clone().unwrap_or(usual.into());
        defaults.into_iter().map(|rule| SpreadConstraint { selector: Some(owner.selector.clone()), ..rule }).collect()
    }

    fn keeps_spread(&self, node: &Node) -> bool {
        let hard: Vec<_> = self.spread_rules().into_iter().filter(|rule| rule.hard).collect();
        hard.iter().all(|rule| {
            let key = rule.topology_key;
            let count =
                |value| self.count(rule, |host| host.labels.get(key) == value && self.includes(rule, &hard, host));
            let included = self.nodes.iter().filter(|node| self.includes(rule, &hard, node));
            let domains: BTreeSet<_> = included.map(|node| node.labels.get(key)).collect();
            let enough = domains.len() as i32 >= rule.min_domains.unwrap_or(1);
            let least = if enough { domains.into_iter().map(count).min().unwrap() } else { 0 };
            let itself = rule.selector.as_ref().is_some_and(|selector| selector.matches(&self.pod.shape.labels));
            node.labels.get(key).is_some()
                && count(node.labels.get(key)) + i64::from(itself) - least <= rule.max_skew.into()
        })
    }

    fn selects(&self, holder: &Pod, term: &PodTerm, other: &Pod) -> bool {
        let namespace = other.shape.namespace;
        let in_scope = match &term.namespace_selector {
            None if term.namespaces.is_empty() => namespace == holder.shape.namespace,
            None => false,
            Some(wanted) => wanted.matches(&self.cluster.namespace_labels(namespace)),
        };
        (in_scope || term.namespaces.contains(&namespace))
            && term.selector.as_ref().is_some_and(|selector| selector.matches(&other.shape.labels))
    }

    fn keeps_affinity(&self, node: &Node) -> bool {
        let wanted = &self.spec.affinity.required;
        let is_companion = |other: &Pod| wanted.iter().all(|term| self.selects(self.pod, term, other));
        let companions: Vec<&Node> =
            self.placed.iter().filter(|(pod, _)| is_companion(pod)).map(|(_, host)| *host).collect();
        let labelled = |host: &&Node| wanted.iter().any(|term| host.labels.get(term.topology_key).is_some());
        let is_first = !companions.iter().any(labelled) && is_companion(self.pod);
        let has_company = wanted.iter().all(|term| {
            node.labels.get(term.topology_key).is_some()
                && (is_first || companions.iter().any(|host| shares_domain(term.topology_key, node, host)))
        });
        let repels = |holder: &Pod, other: &Pod, host: &Node| {
            let mut terms = holder.shape.spec.anti_affinity.required.iter();
            terms.any(|term| self.selects(holder, term, other) && shares_domain(term.topology_key, node, host))
        };
        has_company
            && !self.placed.iter().any(|(other, host)| repels(self.pod, other, host) || repels(other, self.pod, host))
    }

    fn taint_scores(&self, feasible: &[&Node]) -> Vec<i64> {
        let raw = feasible.iter().map(|node| node.taints().filter(|taint| !self.spec.tolerates(taint)).count() as i64);
        let (_, most) = least_and_most(raw.clone());
        raw.map(|raw| if most == 0 { 100 } else { 100 - 100 * raw / most }).collect()
    }

    fn node_affinity_scores(&self, feasible: &[&Node]) -> Vec<i64> {
        let raw = feasible.iter().map(|node| {
            let met = self.spec.preferred_nodes.iter().filter(|liked| liked.term.matches(node.name, &node.labels));
            met.map(|liked| i64::from(liked.weight)).sum::<i64>()
        });
        let (_, most) = least_and_most(raw.clone());
        raw.map(|raw| if most == 0 { 0 } else { 100 * raw / most }).collect()
    }

    fn pod_affinity_scores(&self, feasible: &[&Node]) -> Vec<i64> {
        let raw = feasible.iter().map(|node| {
            let mut sum = 0;
            for (other, host) in &self.placed {
                let applies = |holder, term: &PodTerm, target| {
                    i32::from(self.selects(holder, term, target) && shares_domain(term.topology_key, node, host))
                };
                for (holder, target) in [(self.pod, *other), (*other, self.pod)] {
                    let spec = &holder.shape.spec;
                    for (sign, terms) in [(1, &spec.affinity.preferred), (-1, &spec.anti_affinity.preferred)] {
                        sum += terms
                            .iter()
                            .map(|liked| sign * liked.weight * applies(holder, &liked.term, target))
                            .sum::<i32>();
                    }
                }
                sum += self.profile.hard_pod_affinity_weight
                    * other.shape.spec.affinity.required.iter().map(|term| applies(other, term, self.pod)).sum::<i32>();
            }
            i64::from(sum)
        });
        let raw: Vec<i64> = raw.collect();
        let (least, most) = least_and_most(raw.iter().copied());
        let scaled =
            |raw: i64| if most == least { 0 } else { (100.0 * ((raw - least) as f64 / (most - least) as f64)) as i64 };
        raw.into_iter().map(scaled).collect()
    }

    fn spread_scores(&self, feasible: &[&Node]) -> Vec<i64> {
        let soft: Vec<_> = self.spread_rules().into_iter().filter(|rule| !rule.hard).collect();
        let are_the_systems = self.spec.spread.is_empty() && self.profile.default_spread.is_none();
        let needed = if are_the_systems { Vec::new() } else { soft.clone() };
        if soft.is_empty() {
            return vec![0; feasible.len()];
        }
        let is_scored = |node: &Node| needed.iter().all(|rule| node.labels.get(rule.topology_key).is_some());
        let term = |rule: &SpreadConstraint, node: &Node| {
            let (key, scored) = (rule.topology_key, feasible.iter().filter(|node| is_scored(node)));
            let (count, domains) = if key == names::HOSTNAME {
                (self.count(rule, |host| host.name == node.name), scored.count())
            } else {
                let count =
                    self.count(rule, |host| shares_domain(key, node, host) && self.includes(rule, &needed, host));
                (count, scored.map(|node| node.labels.get(key)).collect::<BTreeSet<_>>().len())
            };
            node.labels
                .get(key)
                .map_or(0.0, |_| count as f64 * (domains as f64 + 2.0).ln() + f64::from(rule.max_skew - 1))
        };
        let raw_of = |node: &Node| soft.iter().map(|rule| term(rule, node)).sum::<f64>().round() as i64;
        let raw: Vec<_> = feasible.iter().map(|node| is_scored(node).then(|| raw_of(node))).collect();
        let (least, most) = least_and_most(raw.iter().flatten().copied());
        raw.into_iter()
            .map(|raw| raw.map_or(0, |raw| if most == 0 { 100 } else { 100 * (most + least - raw) / most }))
            .collect()
    }

    fn fit_score(&self, node: &Node) -> i64 {
        let (mut sum, mut weights) = (0, 0);
        for (resource, weight) in &self.profile.scored_resources {
            let used = self.with_pod(node, |demand| match resource.as_str() {
                names::CPU => demand.scored_cpu,
                names::MEMORY => demand.scored_memory,
                other => demand.requests.get(other),
            });
            let all = node.allocatable.get(resource);
            if *resource != names::GPU || self.pod.shape.demand.requests.get(resource) > 0 {
                let packs = self.profile.strategy == ScoringStrategy::MostAllocated;
                sum += weight * (if packs { used.min(all) } else { (all - used).max(0) } * 100 / all);
                weights += weight;
            }
        }
        sum / weights
    }

    fn balance_score(&self, node: &Node) -> i64 {
        let (cpu, memory) = (node.allocatable.cpu, node.allocatable.memory);
        let share = |all: i64, used: i64| (used as f64 / all as f64).min(1.0);
        let gap = share(cpu, self.with_pod(node, |demand| demand.requests.cpu))
            - share(memory, self.with_pod(node, |demand| demand.requests.memory));
        let wanted = &self.pod.shape.demand.requests;
        if wanted.cpu + wanted.memory == 0 { 0 } else { ((1.0 - gap.abs() / 2.0) * 100.0) as i64 }
    }

    fn image_score(&self, node: &Node) -> i64 {
        let size = |node: &Node| {
            node.images.iter().find(|(name, _)| *name == self.spec.containers[0].image).map(|image| image.1)
        };
        let share = self.nodes.iter().filter(|node| size(node).is_some()).count() as f64 / self.nodes.len() as f64;
        let (least, most) = (23 << 20, 1000 << 20);
        100 * (((size(node).unwrap_or(0) as f64 * share) as i64).clamp(least, most) - least) / (most - least)
    }
}
