//! The kubelet's eviction passes, on those nodes where a step has set something.

use std::sync::Arc;

use remuda_engine::pressure::{
    Level, Monitor, PASS_PERIOD, PodStats, Ranking, SHORTEST_GRACE, Shortage, Signal, StorageBreach, Tenant,
    admission_refusal, eviction_message,
};
use remuda_model::{Cause, Cluster, Leaving, NodeId, Phase, Pod, PodId, Rules, Span, Status, Time};

use super::gauges::Gauges;
use super::{KubeletReport, Kubelets, PodState, Usage, UsageTarget};
use crate::Tick;

/// From an evicted pod's end to the next pass: the kubelet looks each second whether it is cleaned up.
const CLEAN_UP: Span = Span::seconds(1);

#[derive(Clone, Debug, Default)]
pub(super) struct Watch {
    monitor: Monitor,
    pub(super) gauges: Gauges,
    last_pass: Option<Time>,
    /// The conditions that were True in its last status update.
    reported: Vec<&'static str>,
    /// No pass is made until these have stopped.
    evicting: Vec<PodId>,
}

struct Eviction {
    pod: PodId,
    grace: Span,
    message: String,
    why: String,
}

impl Kubelets {
    /// Refuses a container or volume that the pods do not have.
    pub(crate) fn set_usage(&mut self, tick: &mut Tick, target: UsageTarget, usage: Usage) -> Result<(), String> {
        let cluster = &*tick.cluster;
        let (pods, template): (Vec<PodId>, _) = match target {
            UsageTarget::Pod(id) => (vec![id], None),
            UsageTarget::Workload(id) => {
                let pods = cluster.family(id).into_iter().flat_map(|owner| cluster.pods_of(owner).map(|(pod, _)| pod));
                (pods.collect(), cluster.workload(id).map(|workload| &workload.template.spec))
            }
            UsageTarget::Node(id) => {
                self.watch(tick, id).gauges.set(&usage);
                self.note_step(tick, id, usage.memory.is_some());
                return Ok(());
            }
        };
        let first_pod = pods.first().and_then(|id| cluster.pod(*id)).map(|pod| &pod.shape.spec);
        template.filter(|spec| !spec.containers.is_empty()).or(first_pod).map_or(Ok(()), |spec| usage.check(spec))?;
        self.usages.add(target, usage);
        for pod in pods {
            self.review_memory(tick, pod);
            if let Some(node) = tick.cluster.host(pod) {
                self.watch(tick, node);
                self.note_step(tick, node, usage.memory.is_some());
            }
        }
        Ok(())
    }

    /// `None` unpins it. Evictions do not lift a pinned signal.
    pub(crate) fn pin_signal(&mut self, tick: &mut Tick, node: NodeId, signal: Signal, level: Option<Level>) {
        self.watch(tick, node).gauges.pin(signal, level);
        self.note_step(tick, node, signal.shortage() == Shortage::Memory);
    }

    fn note_step(&mut self, tick: &Tick, node: NodeId, moves_memory: bool) {
        self.wake_pass(tick, node);
        if moves_memory && tick.settings.pressure.memcg_notification && self.passes.get(node).is_some() {
            self.pass_by(node, tick.now);
        }
    }

    /// When a grace or transition period next runs out on a working node, which may end a loop of refused pods.
    pub(crate) fn next_pressure_change(&self) -> Option<Time> {
        let awake = self.watches.iter().filter(|(node, _)| self.passes.get(*node).is_some());
        awake.filter_map(|(_, watch)| watch.monitor.next_change()).min()
    }

    /// Something has happened to a pod that may move its node's signals.
    pub(super) fn note_for_pass(&mut self, tick: &Tick, pod: PodId, node: Option<NodeId>) {
        let Some(node) = node else { return };
        if self.usages.covers(tick.cluster, pod) {
            self.watch(tick, node);
        }
        self.wake_pass(tick, node);
    }

    pub(super) fn wake_pass(&mut self, tick: &Tick, node: NodeId) {
        if self.watches.get(node).is_none() || self.is_silent(tick.cluster, node) {
            return;
        }
        let watch = self.watch(tick, node);
        let was_evicting = !watch.evicting.is_empty();
        watch.evicting.retain(|pod| tick.cluster.pod(*pod).is_some_and(|pod| !pod.is_finished()));
        let due = match (was_evicting, watch.evicting.is_empty()) {
            (_, false) => return,
            (true, true) => tick.now + CLEAN_UP,
            (false, true) if watch.last_pass == Some(tick.now) => {
                (tick.now + Span(1)).next_tick(tick.origin, PASS_PERIOD)
            }
            (false, true) => tick.now.next_tick(tick.origin, PASS_PERIOD),
        };
        self.pass_by(node, due);
    }

    fn pass_by(&mut self, node: NodeId, latest: Time) {
        self.passes.set(node, self.passes.get(node).map_or(latest, |due| due.min(latest)));
    }

    pub(super) fn pressure_refusal(&self, cluster: &Cluster, id: PodId) -> Option<String> {
        let watch = self.watches.get(cluster.host(id)?)?;
        admission_refusal(&self.tenant(cluster, id, cluster.pod(id)?), &watch.monitor.conditions())
    }

    pub(super) fn pass(&mut self, tick: &mut Tick, node: NodeId) {
        let Some(mut watch) = self.watches.remove(node).map(Arc::unwrap_or_clone) else { return };
        let evictions = self.decide(tick, node, &mut watch);
        if watch.monitor.conditions() != watch.reported {
            self.status_updates.set(node, tick.now.next_tick(tick.origin, tick.settings.pressure.status_period));
        }
        watch.last_pass = Some(tick.now);
        watch.evicting = evictions.iter().map(|eviction| eviction.pod).collect();
        if let Some(change) = watch.monitor.next_change().filter(|_| evictions.is_empty()) {
            self.pass_by(node, change.next_tick(tick.origin, PASS_PERIOD));
        }
        self.watches.insert(node, Arc::new(watch));
        evictions.into_iter().for_each(|eviction| self.evict(tick, eviction));
    }

    pub(super) fn update_status(&mut self, tick: &mut Tick, node: NodeId) {
        let Some(watch) = self.watches.get_mut(node).map(Arc::make_mut) else { return };
        let after = watch.monitor.conditions();
        let before = std::mem::replace(&mut watch.reported, after.clone());
        for kind in Shortage::CONDITIONS.into_iter().filter(|kind| before.contains(kind) != after.contains(kind)) {
            let status = if after.contains(&kind) { Status::True } else { Status::False };
            self.set_condition(tick, node, kind.into(), status);
        }
    }

    fn decide(&mut self, tick: &Tick, id: NodeId, watch: &mut Watch) -> Vec<Eviction> {
        let (cluster, settings) = (&*tick.cluster, &tick.settings.pressure);
        let Some(node) = cluster.node(id) else { return Vec::new() };
        let unfinished = cluster.tenants(id).filter(|(_, pod)| !pod.is_finished());
        let (ids, tenants): (Vec<_>, Vec<_>) = unfinished.map(|(id, pod)| (id, self.tenant(cluster, id, pod))).unzip();
        let due = watch.monitor.observe(|signal| watch.gauges.read(signal, node, &tenants, settings), tick.now);

        let over_limit = |(pod, tenant): (&PodId, &Tenant)| {
            let breach = StorageBreach::of(tenant).filter(|_| settings.storage_limits)?;
            Some(Eviction { pod: *pod, grace: SHORTEST_GRACE, message: breach.to_string(), why: breach.why() })
        };
        let over_limit: Vec<_> = ids.iter().zip(&tenants).filter_map(over_limit).collect();
        let Some((threshold, reading)) = due.filter(|_| over_limit.is_empty()) else { return over_limit };

        if let Some(what) = threshold.signal.filesystem().and_then(|disk| watch.gauges.reclaim(disk, settings)) {
            self.reports.push(KubeletReport { node: node.name, pod: None, what });
            self.pass_by(id, tick.now + PASS_PERIOD);
            if watch.monitor.is_relieved(|signal| watch.gauges.read(signal, node, &tenants, settings)) {
                return Vec::new();
            }
        }
        let ranking = Ranking::new(&tenants, threshold.signal, settings.layout);
        let first = ranking.order().next().map(|index| Eviction {
            pod: ids[index],
            grace: settings.pod_grace(&threshold, tenants[index].pod.shape.spec.termination_grace),
            message: eviction_message(&tenants[index], &threshold, reading),
            why: match threshold.is_hard() {
                true => format!("{}. The threshold is hard", ranking.why_first()),
                false => format!("{}. The threshold is soft, and was met for {}", ranking.why_first(), threshold.grace),
            },
        });
        first.into_iter().collect()
    }

    fn evict(&mut self, tick: &mut Tick, Eviction { pod, grace, message, why }: Eviction) {
        if let Some(host) = tick.cluster.host(pod) {
            self.passes.cancel(host);
        }
        // One that is stopping already only has less time to do it.
        if let (Some(PodState::Stopping), Some(due)) = (self.pod_states.get(pod), self.timers.get(pod)) {
            return self.timers.set(pod, due.min(tick.now + grace));
        }
        let cause = Cause::Pressure { message: message.into(), why: why.into() };
        let leaving = Arc::new(Leaving { since: tick.now, grace, cause });
        tick.cluster.update_pod(pod, |pod| pod.leaving = pod.leaving.take().or(Some(leaving)));
    }

    fn tenant<'a>(&self, cluster: &Cluster, id: PodId, pod: &'a Pod) -> Tenant<'a> {
        let stats = (pod.phase == Phase::Running).then(|| self.usages.of_pod(cluster, id));
        let stats = if self.pod_states.get(id) == Some(&PodState::BackOff) { stats.map(files_alone) } else { stats };
        Tenant { pod, is_static: *cluster.rules_of(pod) == Rules::Static, stats }
    }

    fn watch(&mut self, tick: &Tick, node: NodeId) -> &mut Watch {
        let fresh = || Arc::new(Watch { monitor: Monitor::new(&tick.settings.pressure), ..Watch::default() });
        self.is_watching = true;
        Arc::make_mut(self.watches.get_or_insert_with(node, fresh))
    }
}

/// What a pod holds while its containers are dead.
fn files_alone(mut stats: PodStats) -> PodStats {
    for used in stats.containers.iter_mut().map(|(_, used)| used).chain([&mut stats.rest]) {
        (used.memory, used.pids) = (0, 0);
    }
    stats
}
