//! Stand-in kubelets. They hold the physical truth, which the engine never sees.

mod agent;
mod eviction;
mod failures;
mod gauges;
mod hooks;
mod metrics;
mod oom;
mod pods;
mod races;
mod report;
mod shutdown;
mod stats;
mod systems;
mod timing;
mod usage;

use std::sync::Arc;

use remuda_load::Loaded;
use remuda_model::{
    Change, Cluster, Deadlines, IdMap, Node, NodeChange, NodeEvent, NodeId, Phase, Pod, PodChange, PodEvent, PodId,
    Status, Time, Workload, names,
};

pub use self::agent::Detection;
pub use self::hooks::OpenHook;
pub(crate) use self::report::Wait;
pub use self::report::{KubeletEvent, KubeletReport, OomKill};
pub(crate) use self::usage::{Usage, UsageTarget, lasting_containers};

use self::eviction::Watch;
use self::oom::Crash;
use self::pods::{Arrival, PodState};
use self::usage::Usages;
use crate::controllers::volumes::Volumes;
use crate::machines::Machines;
use crate::{Lull, Part, Tick};

#[derive(Clone, Debug, Default)]
pub(crate) struct Kubelets {
    machines: Machines,
    /// The nodes whose arrival has been seen.
    known: IdMap<Node, ()>,
    volumes: Volumes,
    systems: systems::Systems,
    pod_states: IdMap<Pod, PodState>,
    timers: Deadlines<PodId>,
    crashes: IdMap<Pod, Crash>,
    /// When, and in which round, a pod of each workload was last refused.
    refusals: IdMap<Workload, (Time, u64)>,
    round: u64,
    /// Time 0 has come.
    is_running: bool,
    usages: Usages,
    watches: IdMap<Node, Arc<Watch>>,
    is_watching: bool,
    passes: Deadlines<NodeId>,
    status_updates: Deadlines<NodeId>,
    open_hooks: hooks::OpenHooks,
    shutdowns: shutdown::Shutdowns,
    agents: agent::Agents,
    physical_changes: Vec<PodId>,
    reports: Vec<KubeletReport>,
}

impl Part for Kubelets {
    fn step(&mut self, tick: &mut Tick) {
        self.round += 1;
        self.volumes.step(tick, &self.machines);
        self.follow_changes(tick);
        if tick.resync || !(self.is_running || tick.resting) {
            self.look_at_everything(tick);
        }
        self.is_running = !tick.resting;
        loop {
            for pod in std::mem::take(&mut self.volumes.woken) {
                self.physical_changes.push(pod);
                self.tend(tick, pod, Arrival::Unchecked);
            }
            if tick.resting {
                break;
            } else if let Some(pod) = self.timers.pop_due(tick.now) {
                self.timer_rang(tick, pod);
            } else if let Some(node) = self.status_updates.pop_due(tick.now) {
                self.update_status(tick, node);
            } else if let Some(node) = self.passes.pop_due(tick.now) {
                self.pass(tick, node);
            } else if !self.advance_a_shutdown(tick) {
                break;
            }
        }
    }

    fn next_wake(&self) -> Option<Time> {
        let own = [self.timers.earliest(), self.passes.earliest(), self.status_updates.earliest()];
        own.into_iter()
            .chain([self.shutdowns.next_wake(), self.volumes.next_wake()])
            .flatten()
            .min()
            .filter(|_| self.is_running)
    }

    fn has_plans(&self, lull: &Lull) -> bool {
        self.shutdowns.next_wake().is_some()
            || self.next_pressure_change().is_some() && !lull.outlasts(lull.settings.pressure.longest_wait())
    }
}

impl Kubelets {
    pub(crate) fn new(loaded: &Loaded) -> Kubelets {
        let mut kubelets = Kubelets { volumes: Volumes::new(&loaded.cluster, loaded.start), ..Kubelets::default() };
        kubelets.systems = systems::Systems::seen_in(&loaded.cluster);
        for (id, node) in loaded.cluster.nodes() {
            kubelets.machines.add(node);
            kubelets.known.insert(id, ());
        }
        let is_in_motion =
            |pod: &Pod| pod.node.is_some() && (pod.leaving.is_some() || !pod.ready && !pod.is_finished());
        for (id, _) in loaded.cluster.pods().filter(|(_, pod)| is_in_motion(pod)) {
            kubelets.pod_states.insert(id, PodState::Given);
        }
        for id in
            loaded.stuck_pods.iter().filter(|id| loaded.cluster.pod(**id).is_some_and(|pod| pod.leaving.is_none()))
        {
            kubelets.pod_states.insert(*id, PodState::Stuck);
        }
        kubelets
    }

    pub(crate) fn machines(&self) -> &Machines {
        &self.machines
    }

    /// Whether its containers run, whatever its status says.
    pub(crate) fn really_runs(&self, cluster: &Cluster, id: PodId) -> bool {
        let pod = cluster.pod(id).filter(|pod| pod.phase == Phase::Running && (pod.ready || pod.containers_running));
        pod.and_then(|pod| pod.node).is_some_and(|node| self.machines.runs_containers(node))
    }

    pub(crate) fn runs_containers(&self, node: remuda_model::Sym) -> bool {
        self.machines.runs_containers(node)
    }

    /// The attach/detach controller starts its waits anew.
    pub(crate) fn restart_volume_controller(&mut self, tick: &mut Tick) {
        self.volumes.restart(tick, &self.machines);
    }

    pub(crate) fn waits_for(&self, cluster: &Cluster, id: PodId) -> Option<Wait> {
        let pod = cluster.pod(id).filter(|pod| !pod.is_finished())?;
        if !self.machines.has_kubelet(pod.node?, cluster.host(id).is_some()) {
            return Some(Wait::SilentNode);
        }
        Some(match self.pod_states.get(id)? {
            PodState::Given | PodState::Stopping if pod.leaving.is_some() => Wait::Shutdown,
            PodState::Given | PodState::Stopping | PodState::Starting { .. } => Wait::Startup,
            PodState::AwaitingVolumes => Wait::Volume { held_by: self.volumes.holder(id) },
            PodState::Stuck => Wait::Crashing,
            PodState::WrongSystem => Wait::WrongSystem,
            PodState::BackOff => Wait::BackOff,
        })
    }

    /// The pods for which `really_runs` or `waits_for` may have changed with no sign in the cluster.
    pub(crate) fn take_physical_changes(&mut self) -> Vec<PodId> {
        std::mem::take(&mut self.physical_changes)
    }

    pub(crate) fn take_reports(&mut self) -> Vec<KubeletReport> {
        self.reports.append(&mut self.volumes.reports);
        std::mem::take(&mut self.reports)
    }

    fn follow_changes(&mut self, tick: &mut Tick) {
        let changes = tick.changes;
        for change in changes {
            if let Change::Node(change) = change {
                self.node_changed(tick, change);
            }
        }
        // Admission counts every other pod on the node, so of those that come together the last is judged first.
        for change in changes.iter().rev() {
            if let Change::Pod(PodChange { id, node: Some(_), what: PodEvent::Added, .. }) = change {
                self.tend(tick, *id, Arrival::Unchecked);
            }
        }
        for change in changes {
            if let Change::Pod(change) = change {
                self.pod_changed(tick, change);
            }
        }
    }

    fn node_changed(&mut self, tick: &mut Tick, change: &NodeChange) {
        match change.what {
            NodeEvent::Added => self.node_added(tick, change.id),
            NodeEvent::Removed(_) => {
                if tick.cluster.node_id(change.name).is_none() {
                    self.machines.outlive_node(change.name);
                }
                self.watches.remove(change.id);
                self.passes.cancel(change.id);
                self.status_updates.cancel(change.id);
                self.shutdowns.cancel(change.id);
                self.agents.forget(change.id);
            }
            NodeEvent::Condition(kind, Status::True) if kind == names::READY => self.tend_all_on(tick, change.id),
            _ => {}
        }
    }

    fn pod_changed(&mut self, tick: &mut Tick, change: &PodChange) {
        let Some(node) = change.node else { return };
        match &change.what {
            PodEvent::Bound => {
                if self.is_watching {
                    self.doubt_binding(tick, change.id);
                }
                self.tend(tick, change.id, Arrival::Scheduled)
            }
            PodEvent::Leaving(_) | PodEvent::Finished(_) => self.tend(tick, change.id, Arrival::Unchecked),
            PodEvent::Removed(_) => {
                self.forget(change.id);
                self.volumes.follow(tick, &self.machines, change.id);
            }
            _ => {}
        }
        if matches!(change.what, PodEvent::Finished(_) | PodEvent::Removed(_)) {
            self.shutdowns.note_stopped(tick, change.id, node);
        }
        if self.is_watching || !self.usages.is_empty() {
            self.note_for_pass(tick, change.id, tick.cluster.node_id(node));
        }
    }

    fn look_at_everything(&mut self, tick: &mut Tick) {
        let unknown = tick.cluster.nodes().map(|(id, _)| id).filter(|id| self.known.get(*id).is_none());
        for node in unknown.collect::<Vec<_>>() {
            self.node_added(tick, node);
        }
        let jobs_end = tick.settings.timings.job_run_time.is_some();
        let needs_care = |pod: &Pod| pod.node.is_some() && (!pod.ready || pod.leaving.is_some() || jobs_end);
        let pods = tick.cluster.pods().filter(|(_, pod)| needs_care(pod)).map(|(id, _)| id);
        for id in pods.collect::<Vec<_>>().into_iter().rev() {
            let owner = tick.cluster.pod(id).and_then(|pod| tick.cluster.workload(pod.owner));
            let names_node = owner.is_none_or(|owner| owner.template.node_name.is_some());
            self.tend(tick, id, if names_node { Arrival::Unchecked } else { Arrival::Scheduled });
        }
    }
}
