//! All that like pods demand, worked out once for a survey.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use remuda_model::{CohortId, Operator, Pod, Requirement, Shape, Sym, Taint};
use rustc_hash::FxHashMap;

use super::survey::{Survey, amounts};
use super::topology::{Counted, Domain, Group, NodeFilter, Rule, Test, selects};
use super::wishes::{Wishes, volume_terms};
use crate::capacity::karpenter::offerings::{Choice, Menu};
use crate::schedule::Fit;

pub(super) struct Needs {
    pub(super) shape: Arc<Shape>,
    /// For the volumes of a pod that has any, on the nodes that are there.
    pub(super) fit: Option<Fit>,
    /// The ways for a new node to reach its volumes.
    pub(super) volumes: Vec<Vec<Requirement>>,
    pub(super) attempts: Vec<Attempt>,
}

/// One step of [`Wishes::steps`].
pub(super) struct Attempt {
    /// Less what is only preferred. These alone narrow the domains of a spread.
    pub(super) required: Vec<Requirement>,
    pub(super) of_node: Vec<Requirement>,
    /// In order, the only hosts that could meet those and have room.
    pub(super) hosts: Rc<[usize]>,
    pub(super) rules: Vec<Rule>,
    tolerates_soft_taints: bool,
    /// By menu.
    choices: Vec<OnceCell<Vec<Choice>>>,
}

impl Needs {
    pub(super) fn tolerates(&self, attempt: &Attempt, taint: &Taint) -> bool {
        attempt.tolerates_soft_taints && !taint.is_hard() || self.shape.spec.tolerates(taint)
    }

    /// What would suit the pod on a pool's menu, for each way to reach its volumes.
    pub(super) fn choices<'a>(&self, attempt: &'a Attempt, at: usize, menu: &Menu) -> &'a [Choice] {
        attempt.choices[at].get_or_init(|| {
            let is_welcome = menu.pool.taints.iter().all(|taint| self.tolerates(attempt, taint));
            let ways = self.volumes.iter().filter(|_| is_welcome);
            ways.filter_map(|way| menu.meeting(attempt.of_node.iter().chain(way)).ok()).collect()
        })
    }
}

impl Survey<'_> {
    pub(super) fn needs_of(&mut self, cohort: CohortId, pod: &Pod) -> Rc<Needs> {
        if let Some(known) = self.needs.get(&cohort) {
            return known.clone();
        }
        let (cluster, shape) = (self.cluster, &pod.shape);
        let mut repelling = Vec::new();
        for other in cluster.cohorts_minding(shape).map(|cohort| &cohort.shape) {
            for term in
                other.spec.anti_affinity.required.iter().filter(|it| selects(cluster, it, other.namespace, shape))
            {
                if !repelling.contains(&(term, other.namespace)) {
                    repelling.push((term, other.namespace));
                }
            }
        }
        let repelled = |(term, home): (&remuda_model::PodTerm, Sym)| {
            self.rule(Counted::Repelling(term.clone(), home), Test::Avoid, shape)
        };
        let repelled: Vec<Rule> = repelling.into_iter().map(repelled).collect();
        let has_soft_taints = self.menus.all.iter().flat_map(|menu| &menu.pool.taints).any(|taint| !taint.is_hard());
        let steps = Wishes::steps(shape, !self.settings.ignores_preferences, has_soft_taints);
        let attempts = steps.into_iter().map(|wishes| Attempt {
            hosts: self
                .hosts_meeting(&wishes.of_node())
                .unwrap_or_else(|| self.roomy_hosts(amounts(&shape.demand.requests))),
            of_node: wishes.of_node(),
            rules: [self.rules_of(&wishes, shape), repelled.clone()].concat(),
            required: wishes.required,
            tolerates_soft_taints: wishes.tolerates_soft_taints,
            choices: vec![OnceCell::new(); self.menus.all.len()],
        });
        let needs = Rc::new(Needs {
            attempts: attempts.collect(),
            fit: (!shape.claims.is_empty()).then(|| Fit::new(cluster, pod)),
            volumes: volume_terms(cluster, shape),
            shape: shape.clone(),
        });
        self.needs.insert(cohort, needs.clone());
        needs
    }

    /// `None` if they demand no label.
    fn hosts_meeting(&mut self, wanted: &[Requirement]) -> Option<Rc<[usize]>> {
        let demands = wanted.iter().filter(|it| it.operator == Operator::In);
        let having = |it: &Requirement| {
            let by_value = self.hosts_by_value(it.key);
            Vec::from_iter(it.values.iter().filter_map(|value| by_value.get(value)).flatten().copied())
        };
        let mut hosts = demands.map(having).min_by_key(Vec::len)?;
        hosts.sort_unstable();
        Some(hosts.into())
    }

    fn hosts_by_value(&mut self, key: Sym) -> Rc<FxHashMap<Sym, Vec<usize>>> {
        let index = || {
            let mut by_value = FxHashMap::<Sym, Vec<usize>>::default();
            for (at, host) in self.hosts.iter().enumerate() {
                host.node.labels.get(key).into_iter().for_each(|value| by_value.entry(value).or_default().push(at));
            }
            Rc::new(by_value)
        };
        self.hosts_by_value.entry(key).or_insert_with(index).clone()
    }

    fn rules_of(&mut self, wishes: &Wishes, shape: &Shape) -> Vec<Rule> {
        let (spec, namespace) = (&shape.spec, shape.namespace);
        let has_affinity = !spec.node_selector.is_empty() || spec.required_nodes.is_some();
        let spreads = wishes.spread.iter().map(|it| {
            let (by_affinity, by_taints) = (has_affinity && !it.ignores_affinity, it.honors_taints);
            let only_on = (by_affinity || by_taints).then(|| NodeFilter { spec: spec.clone(), by_affinity, by_taints });
            let counted = Counted::Spread { key: it.topology_key, namespace, selector: it.selector.clone(), only_on };
            (counted, Test::Spread { max_skew: it.max_skew, min_domains: it.min_domains.unwrap_or(1) })
        });
        let terms = [(&wishes.affinity, Test::Join), (&wishes.anti_affinity, Test::Avoid)].into_iter();
        let terms = terms
            .flat_map(|(terms, test)| terms.iter().map(move |it| (Counted::Selected((*it).clone(), namespace), test)));
        spreads.chain(terms).map(|(counted, test)| self.rule(counted, test, shape)).collect()
    }

    fn rule(&mut self, counted: Counted, test: Test, shape: &Shape) -> Rule {
        let counts_itself = counted.includes(self.cluster, shape);
        let group = self.group_index.get(&counted).copied().unwrap_or_else(|| {
            let group = self.count(counted.clone(), shape);
            self.groups.push(group);
            self.group_index.insert(counted, self.groups.len() - 1);
            self.groups.len() - 1
        });
        Rule { group, test, counts_itself }
    }

    fn count(&mut self, counted: Counted, subject: &Shape) -> Group {
        let (cluster, mut group) = (self.cluster, Group::new(counted, Vec::new()));
        if !group.is_by_host {
            group.values = self.values_of(&group.counted);
        }
        let cohorts = group.counted.cohorts(cluster, subject);
        for cohort in &cohorts {
            let groups = self.counted_by.entry(Arc::as_ptr(&cohort.shape)).or_default();
            if groups.last() != Some(&self.groups.len()) {
                groups.push(self.groups.len());
            }
        }
        let running = cohorts.iter().flat_map(|it| it.members.lasting_hosts()).filter_map(|node| self.host_of[node]);
        let promised =
            self.promised.iter().filter(|(shape, _)| group.counted.includes(cluster, shape)).map(|(_, host)| *host);
        let domains: Vec<Domain> =
            running.chain(promised).filter_map(|host| group.domain_of(host, self.hosts[host].node)).collect();
        group.counts.insert(Domain::Anywhere, domains.len() as i32);
        domains.into_iter().for_each(|domain| *group.counts.entry(domain).or_default() += 1);
        group
    }

    /// A zone that is down is among them, so a spread can wait for it in vain.
    fn values_of(&mut self, counted: &Counted) -> Vec<Sym> {
        let by_value = self.hosts_by_value(counted.key());
        let (key, filter, hosts) = (counted.key(), counted.filter(), &self.hosts);
        let tolerates = |menu: &&Menu| {
            filter.is_none_or(|it| {
                !it.by_taints || menu.pool.taints.iter().all(|taint| !taint.is_hard() || it.spec.tolerates(taint))
            })
        };
        let menus = self.menus.all.iter().filter(tolerates).filter(|menu| menu.pool.replicas.is_none());
        let mut values: Vec<Sym> =
            menus.filter_map(|menu| Some(menu.values(menu.allowed.as_ref()?, key))).flatten().collect();
        let is_counted =
            |having: &[usize]| filter.is_none_or(|it| having.iter().any(|host| it.admits(hosts[*host].node)));
        let more = by_value.iter().filter(|(value, having)| !values.contains(value) && is_counted(having));
        values.extend(Vec::from_iter(more.map(|(value, _)| *value)));
        values.sort_unstable();
        values.dedup();
        values
    }
}
