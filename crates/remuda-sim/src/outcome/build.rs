//! Makes the outcome of a run.

use std::sync::Arc;

use remuda_model::{Node, Pod, PodId, Sym, Time, WorkloadId, WorkloadKey};
use rustc_hash::FxHashMap;

use super::{Ending, Event, Filter, NodeOutcome, Outcome, PodOutcome, Seconds, TroubleBefore, WorkloadOutcome};
use crate::World;
use crate::scenario::Expectation;

/// The workloads that a filter admits, gone ones too, each with its `workload` in the JSON.
pub(super) struct Chosen {
    names: FxHashMap<WorkloadKey, Option<Arc<str>>>,
    is_all: bool,
}

impl Chosen {
    fn of(world: &World, filter: &Filter) -> Chosen {
        let names = world.admitted(filter).map(|key| (key, super::workload_name(key))).collect();
        Chosen { names, is_all: filter.is_open() }
    }

    pub(super) fn includes(&self, key: WorkloadKey) -> bool {
        self.is_all || self.names.contains_key(&key)
    }

    /// `None` if what is about this workload is left out.
    fn name(&self, key: Option<WorkloadKey>) -> Option<Option<Arc<str>>> {
        let Some(key) = key else { return Some(None) };
        self.names.get(&key).cloned().or_else(|| self.is_all.then(|| super::workload_name(key)))
    }
}

impl World {
    /// Looks at everything. To learn only what was harmed, [`World::harmed`] and [`World::drains`] are far cheaper.
    pub fn outcome(&self, ended_by: Ending, expect: &[Expectation], filter: &Filter) -> Outcome {
        let (chosen, health) = (Chosen::of(self, filter), &self.recorder.health);
        let is_chosen = |id: WorkloadId| health.key_of(id).is_some_and(|key| chosen.includes(key));
        let loops = self.loops().into_iter().filter(|(id, _)| is_chosen(*id));
        let budgets = self.recorder.budgets.iter().filter(|(workload, _)| chosen.includes(*workload));
        let mut trouble_before: Vec<_> = self.trouble_before().filter(|(id, _)| is_chosen(*id)).collect();
        trouble_before.sort_by(|(_, one), (_, other)| one.workload.cmp(&other.workload));
        let mut outcome = Outcome {
            timeline: self.timeline(&chosen),
            pods: self.pods(&chosen),
            nodes: by_name(self.cluster.nodes().map(|(_, node)| node_outcome(node)).collect(), |node| node.node),
            workloads: self.workloads_among(self.top_workloads(), |key| !key.is_lone_pod() && chosen.includes(key)),
            lone_pods: self.workloads_among(health.harmed(), |key| key.is_lone_pod() && chosen.includes(key)),
            pools: self.cost.finish(&self.cluster, self.now),
            trouble_before: trouble_before.into_iter().map(|(_, trouble)| trouble.clone()).collect(),
            drains: self.drains(),
            broken_budgets: budgets.map(|(_, broken)| broken.clone()).collect(),
            loops: by_name(loops.map(|(_, found)| found).collect(), |found| &found.workload),
            expectations: Vec::new(),
            assumptions: Vec::new(),
            unmodelled: Vec::new(),
            warnings: Vec::new(),
            settled: self.is_settled(),
            ended_by,
            ended_at: self.since_start(self.now),
            first_fault_at: health.first_fault().map(|at| self.since_start(at)),
        };
        let notes = self.admit_to(&mut outcome, &chosen);
        self.judge(&mut outcome, expect, &notes, &chosen);
        outcome
    }

    /// The workloads and lone pods that lost a pod which was still wanted, by name.
    pub fn harmed(&self) -> Vec<WorkloadOutcome> {
        self.workloads_among(self.recorder.health.harmed(), |_| true)
    }

    /// The workloads that were short of pods before any harm.
    pub fn trouble_before(&self) -> impl Iterator<Item = (WorkloadId, &TroubleBefore)> {
        self.recorder.health.trouble_before()
    }

    pub fn broken_budgets(&self) -> impl Iterator<Item = &super::BrokenBudget> {
        self.recorder.budgets.iter().map(|(_, broken)| broken)
    }

    /// Takes the timeline so far, so that a world that runs for long neither grows nor meets the limit on events.
    pub fn take_timeline(&mut self) -> Vec<Event> {
        let events = self.timeline(&Chosen { names: FxHashMap::default(), is_all: true });
        self.recorder.timeline.entries.clear();
        events
    }

    pub(super) fn since_start(&self, at: Time) -> Seconds {
        Seconds(at - self.origin)
    }

    pub(super) fn top_key(&self, owner: WorkloadId) -> Option<WorkloadKey> {
        self.cluster.workload(self.cluster.top_owner(owner)).map(|top| top.key)
    }

    fn top_workloads(&self) -> impl Iterator<Item = WorkloadId> {
        self.cluster.workloads().map(|(id, _)| id).filter(|id| self.cluster.top_owner(*id) == *id)
    }

    fn workloads_among(
        &self,
        ids: impl Iterator<Item = WorkloadId>,
        wanted: impl Fn(WorkloadKey) -> bool,
    ) -> Vec<WorkloadOutcome> {
        let (scene, health) = (self.scene(), &self.recorder.health);
        let ids = ids.filter(|id| health.key_of(*id).is_some_and(&wanted));
        by_name(ids.filter_map(|id| health.outcome(&scene, id)).collect(), |outcome| &outcome.workload)
    }

    fn timeline(&self, chosen: &Chosen) -> Vec<Event> {
        let entries = self.recorder.timeline.entries.iter();
        let event = |(at, entry): &(Time, crate::record::Entry)| {
            Some(Event { at: self.since_start(*at), what: entry.in_words(chosen.name(entry.workload())?)? })
        };
        entries.filter_map(event).collect()
    }

    fn pods(&self, chosen: &Chosen) -> Vec<PodOutcome> {
        let mut pods = Vec::with_capacity(self.cluster.pod_count());
        for cohort in self.cluster.cohorts() {
            let top = self.top_key(cohort.owner);
            let Some(workload) = chosen.name(top).filter(|_| top.is_some() || chosen.is_all) else { continue };
            let members = cohort.members.iter().filter_map(|member| Some((member.pod, self.cluster.pod(member.pod)?)));
            pods.extend(members.map(|(id, pod)| self.pod_outcome(id, pod, workload.clone())));
        }
        pods.sort_unstable_by(|one, other| one.pod.cmp(&other.pod));
        pods
    }

    fn pod_outcome(&self, id: PodId, pod: &Pod, workload: Option<Arc<str>>) -> PodOutcome {
        PodOutcome {
            pod: [&*pod.shape.namespace, "/", &pod.name].concat(),
            workload,
            node: pod.node.as_ref().map(Sym::as_str),
            phase: pod.phase.name(),
            ready: pod.ready,
            terminating: pod.is_terminating(),
            message: pod.is_unbound().then(|| self.verdicts.get(id).cloned()).flatten(),
        }
    }
}

fn node_outcome(node: &Node) -> NodeOutcome {
    NodeOutcome {
        node: node.name.as_str(),
        pool: node.pool.as_ref().map(Sym::as_str),
        zone: node.zone().as_ref().map(Sym::as_str),
        ready: node.ready().name(),
        taints: node.taints().map(ToString::to_string).collect(),
    }
}

fn by_name<T>(mut list: Vec<T>, name: impl Fn(&T) -> &str) -> Vec<T> {
    list.sort_by(|one, other| name(one).cmp(name(other)));
    list
}
