//! Finds each pod a place: on a node that is there or coming, on a machine that is already planned, or on a new one.

use std::cmp::Reverse;
use std::rc::Rc;

use remuda_model::{Effect, NodeId, PodId, Shape, Sym, Taint, names};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::drafts::Draft;
use super::needs::{Attempt, Needs};
use super::room::has_room;
use super::survey::{Ledger, Survey, amounts};
use super::topology::{Domain, Rule, Test};
use crate::capacity::karpenter::offerings::Launch;

#[derive(Debug, Default)]
pub(crate) struct Solution {
    pub(crate) drafts: Vec<Draft>,
    /// Each with its host.
    placed: Vec<(PodId, usize)>,
    /// In runs of like pods.
    pub(crate) failed: Vec<Vec<PodId>>,
    pub(super) ledger: Ledger,
}

pub(super) struct Solver<'a, 'b> {
    pub(super) survey: &'a Survey<'b>,
    pub(super) solution: Solution,
    /// The drafts, those with the fewest pods first.
    pub(super) order: Vec<usize>,
    /// What this solution adds to each group's counts.
    counts: FxHashMap<(usize, Domain), i32>,
    /// The groups that any of its pods has a rule on.
    groups: Vec<usize>,
    spares_settling: bool,
    /// Tells one attempt of one run from the last.
    pub(super) serial: u32,
}

/// One pod's turn.
pub(super) struct Try<'a> {
    pub(super) pod: PodId,
    pub(super) needs: &'a Needs,
    pub(super) attempt: &'a Attempt,
    /// For each rule that does not go by host, the values that it allows now, the emptiest first.
    pub(super) allowed: Vec<(Rule, Vec<Sym>)>,
    /// The groups that count it.
    pub(super) counted_by: &'a [usize],
    pub(super) serial: u32,
}

impl Survey<'_> {
    /// Places pods as if the nodes in `without` were gone.
    pub(crate) fn solve(&mut self, pods: &[PodId], without: &[NodeId], spares_settling: bool) -> Solution {
        let cluster = self.cluster;
        let mut pods: Vec<_> =
            pods.iter().filter_map(|id| Some((*id, cluster.pod(*id)?, cluster.cohort_of(*id)?))).collect();
        pods.sort_by_cached_key(|(id, pod, cohort)| {
            (Reverse((pod.shape.demand.requests.cpu, pod.shape.demand.requests.memory)), *cohort, Reverse(*id))
        });
        let runs = pods.chunk_by(|one, other| one.2 == other.2);
        let mut runs: Vec<(Rc<Needs>, Vec<PodId>)> =
            runs.map(|run| (self.needs_of(run[0].2, run[0].1), run.iter().map(|(id, ..)| *id).collect())).collect();
        let attempts = runs.iter().flat_map(|(needs, _)| &needs.attempts);
        let mut groups: Vec<usize> = attempts.flat_map(|attempt| &attempt.rules).map(|rule| rule.group).collect();
        groups.sort_unstable();
        groups.dedup();
        let solution = Solution { ledger: self.ledger.clone(), ..Solution::default() };
        let counts = FxHashMap::with_capacity_and_hasher(4 * groups.len(), Default::default());
        let mut solver =
            Solver { survey: self, solution, order: Vec::new(), counts, groups, spares_settling, serial: 0 };
        without.iter().for_each(|node| solver.take_out(*node));
        // A pod that is placed may let in one that failed before it, but only through a spread or an affinity.
        let mut is_first_round = true;
        loop {
            let mut has_placed = false;
            for (needs, pods) in &mut runs {
                if !pods.is_empty() && (is_first_round || needs.attempts.iter().any(|it| !it.rules.is_empty())) {
                    has_placed |= solver.place_run(needs, pods);
                }
            }
            if !has_placed {
                break;
            }
            is_first_round = false;
        }
        Solution {
            failed: runs.into_iter().map(|(_, pods)| pods).filter(|pods| !pods.is_empty()).collect(),
            ..solver.solution
        }
    }

    /// As if no host had room, and no other pool could launch. It leaves the survey fit for nothing else.
    pub(crate) fn solve_with_pool(&mut self, pod: PodId, menu: usize) -> Solution {
        self.ledger.free.fill([0; 4]);
        self.launchable.iter_mut().enumerate().filter(|(at, _)| *at != menu).for_each(|(_, choice)| *choice = None);
        self.solve(&[pod], &[], false)
    }

    /// Makes later solutions build on one that launches nothing.
    pub(crate) fn keep(&mut self, solution: Solution) {
        let cluster = self.cluster;
        self.promised
            .extend(solution.placed.iter().filter_map(|(pod, host)| Some((cluster.pod(*pod)?.shape.clone(), *host))));
        self.ledger = solution.ledger;
        (self.groups, self.group_index, self.counted_by, self.needs) = Default::default();
    }

    /// Each pod that went to a node or a claim, with the name of that, and whether it is initialized.
    pub(crate) fn moves(&self, solution: &Solution) -> impl Iterator<Item = (PodId, Sym, bool)> {
        solution.placed.iter().map(|(pod, host)| {
            let host = &self.hosts[*host];
            (
                *pod,
                host.claim.filter(|_| host.id.is_none()).map_or(host.node.name, |claim| claim.name),
                host.is_initialized,
            )
        })
    }

    /// Where a zone is still open, it is the one in which the pool has the fewest nodes.
    pub(crate) fn launches(&self, drafts: Vec<Draft>) -> Vec<Launch> {
        let mut counts = if drafts.is_empty() { FxHashMap::default() } else { self.node_counts() };
        let launch = |draft: Draft| {
            let menu = &self.menus.all[draft.menu];
            let launch = menu
                .launch(&draft.choice, draft.pods, |zone| counts.get(&(menu.pool.name, zone)).copied().unwrap_or(0))?;
            *counts.entry((menu.pool.name, launch.template.node.zone())).or_default() += 1;
            Some(launch)
        };
        drafts.into_iter().filter_map(launch).collect()
    }
}

impl Solver<'_, '_> {
    fn take_out(&mut self, node: NodeId) {
        let Survey { cluster, menus, hosts, host_of, .. } = self.survey;
        let Some(at) = host_of[node.index()] else { return };
        self.solution.ledger.free[at] = [0; 4];
        if let Some(menu) = hosts[at].claim.and_then(|claim| menus.index_of(claim.pool)) {
            self.solution.ledger.count_node(menu, &hosts[at].node.capacity, -1);
        }
        for (_, pod) in cluster.tenants(node).filter(|(_, pod)| pod.is_active()) {
            self.count_on_host(&self.counting(&pod.shape), at, -1);
        }
    }

    fn counting(&self, shape: &Shape) -> SmallVec<[usize; 4]> {
        let groups = self.survey.counted_by.get(&std::ptr::from_ref(shape)).into_iter().flatten().copied();
        groups.filter(|group| self.groups.binary_search(group).is_ok()).collect()
    }

    /// Takes the pods that it places off the end of the run, and says whether there were any.
    fn place_run(&mut self, needs: &Needs, pods: &mut Vec<PodId>) -> bool {
        let (before, counted_by, first_serial) = (pods.len(), self.counting(&needs.shape), self.serial + 1);
        self.serial += needs.attempts.len() as u32;
        // For each attempt, the first host that has not refused the run for good.
        let mut firsts = vec![0; needs.attempts.len()];
        let mut place = |pod: &mut PodId| {
            needs.attempts.iter().zip(&mut firsts).zip(first_serial..).any(|((attempt, first), serial)| {
                let allowed = self.allowed_values(attempt);
                let turn = Try { pod: *pod, needs, attempt, allowed, counted_by: &counted_by, serial };
                self.place_on_host(&turn, first) || self.place_on_draft(&turn) || self.place_on_new(&turn)
            })
        };
        while pods.pop_if(&mut place).is_some() {}
        pods.len() < before
    }

    fn count(&self, group: usize, domain: Domain) -> i32 {
        let before = self.survey.groups[group].counts.get(&domain).copied().unwrap_or(0);
        before + self.counts.get(&(group, domain)).copied().unwrap_or(0)
    }

    pub(super) fn add_count(&mut self, group: usize, domain: Domain, sign: i32) {
        for domain in [domain, Domain::Anywhere] {
            *self.counts.entry((group, domain)).or_default() += sign;
        }
    }

    fn count_on_host(&mut self, groups: &[usize], host: usize, sign: i32) {
        for group in groups {
            if let Some(domain) = self.survey.groups[*group].domain_of(host, self.survey.hosts[host].node) {
                self.add_count(*group, domain, sign);
            }
        }
    }

    fn allowed_values(&self, attempt: &Attempt) -> Vec<(Rule, Vec<Sym>)> {
        let rules = attempt.rules.iter().map(|rule| (*rule, &self.survey.groups[rule.group]));
        let allowed = rules.filter(|(_, group)| !group.is_by_host).map(|(rule, group)| {
            let is_open =
                |value: &&Sym| attempt.required.iter().all(|it| it.key != group.key || it.accepts(Some(**value)));
            let counts =
                group.values.iter().filter(is_open).map(|it| (self.count(rule.group, Domain::Value(*it)), *it));
            (rule, rule.allowed_values(counts.collect()))
        });
        allowed.collect()
    }

    /// Whether the rules that go by host allow this one.
    pub(super) fn may_share(&self, turn: &Try, host: usize) -> bool {
        turn.attempt.rules.iter().filter(|rule| self.survey.groups[rule.group].is_by_host).all(|rule| {
            rule.allows_host(self.count(rule.group, Domain::Host(host)), || self.count(rule.group, Domain::Anywhere))
        })
    }

    fn place_on_host(&mut self, turn: &Try, first: &mut usize) -> bool {
        let (survey, wanted) = (self.survey, amounts(&turn.needs.shape.demand.requests));
        let is_in_domain = |at: usize| {
            turn.allowed.iter().all(|(rule, values)| {
                match survey.hosts[at].node.labels.get(survey.groups[rule.group].key) {
                    Some(value) => values.contains(&value),
                    None => matches!(rule.test, Test::Avoid),
                }
            })
        };
        let (free, hosts) = (&self.solution.ledger.free, &turn.attempt.hosts);
        let untried = hosts[hosts.partition_point(|at| at < first)..].iter().copied();
        let roomy = untried.filter(|at| has_room(&free[*at], &wanted));
        let mut suited = roomy.filter(|at| self.suits(turn, *at) && self.may_share(turn, *at)).peekable();
        *first = suited.peek().copied().unwrap_or(survey.hosts.len());
        let Some(host) = suited.find(|at| is_in_domain(*at)) else { return false };
        self.solution.ledger.charge(host, &turn.needs.shape);
        self.solution.placed.push((turn.pod, host));
        self.count_on_host(turn.counted_by, host, 1);
        true
    }

    fn suits(&self, Try { needs, attempt, .. }: &Try, at: usize) -> bool {
        let (cluster, host, demand) = (self.survey.cluster, &self.survey.hosts[at], &needs.shape.demand);
        let has_extended = |(name, wanted): &(Sym, i64)| {
            let taken = host.id.and_then(|id| cluster.requested(id)).into_iter();
            let taken = taken.chain(self.solution.ledger.rare.get(&at).map(|(resources, _)| resources));
            *wanted <= host.node.allocatable.get(name) - taken.map(|it| it.get(name)).sum::<i64>()
        };
        let has_port = |port: &remuda_model::HostPort| {
            let given = self.solution.ledger.rare.get(&at).into_iter().flat_map(|(_, ports)| ports);
            !host.id.iter().flat_map(|id| cluster.host_ports(*id)).chain(given).any(|held| held.conflicts_with(port))
        };
        !(self.spares_settling && host.is_settling)
            && host.taints().all(|taint| needs.tolerates(attempt, taint))
            && (!host.node.cordoned || needs.tolerates(attempt, &Taint::new(names::UNSCHEDULABLE, Effect::NoSchedule)))
            && attempt.of_node.iter().all(|wanted| wanted.matches(&host.node.labels))
            && demand.requests.other.iter().all(has_extended)
            && demand.host_ports.iter().all(has_port)
            && needs.fit.as_ref().is_none_or(|fit| fit.has_volumes_on(cluster, host.id, host.node))
    }
}
