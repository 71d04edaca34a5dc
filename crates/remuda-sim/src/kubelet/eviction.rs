//! The kubelet's eviction passes, on those nodes where a step has set something.

use std::sync::Arc;

use remuda_engine::lifecycle::condition_taint;
use remuda_engine::pressure::{
    Level, Monitor, PASS_PERIOD, Ranking, SHORTEST_GRACE, Shortage, Signal, StorageBreach, Tenant, admission_refusal,
    eviction_message,
};
use remuda_model::{Cause, Cluster, NodeId, PodId, Span, Status, Taint, Time};

use super::gauges::Gauges;
use super::{KubeletEvent, KubeletReport, Kubelets, Usage, UsageTarget, races};
use crate::Tick;

/// From an evicted pod's end to the next pass: the kubelet looks each second whether it is cleaned up.
const CLEAN_UP: Span = Span::seconds(1);
/// The longest that a condition was seen to trail the first eviction for it.
const REPORT_LAG: Span = Span::seconds(8);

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
    cause: Cause,
    /// Those that would go before it if the kubelet went by older measurements of volumes.
    spared: Vec<PodId>,
}

impl Watch {
    /// Those of the conditions that the kubelet has yet to report.
    pub(super) fn taints_to_come(&self) -> impl Iterator<Item = Taint> {
        self.monitor.conditions().into_iter().filter(|kind| !self.reported.contains(kind)).filter_map(condition_taint)
    }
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
        self.usages.add(target, usage, tick.now);
        for pod in pods {
            self.report_overflow(tick.cluster, pod, &usage);
            self.review_memory(tick, pod);
            if let Some(node) = tick.cluster.host(pod) {
                self.watch(tick, node);
                self.note_step(tick, node, usage.memory.is_some());
            }
        }
        Ok(())
    }

    fn report_overflow(&mut self, cluster: &Cluster, id: PodId, usage: &Usage) {
        if let Some(pod) = cluster.pod(id).filter(|_| self.really_runs(cluster, id))
            && let Some((volume, size)) = usage.overflow(&pod.shape.spec)
        {
            let what = KubeletEvent::VolumeFull { pod: pod.key(), volume, size };
            self.reports.push(KubeletReport { node: pod.node.unwrap_or_default(), pod: Some(id), what });
        }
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
        if watch.monitor.conditions() != watch.reported && self.status_updates.get(node).is_none() {
            // The two loops keep no common time. At worst the taint comes only after a replacement is bound.
            let period = tick.settings.pressure.status_period;
            let lag = if evictions.is_empty() { Span::ZERO } else { REPORT_LAG.min(period) };
            self.status_updates.set(node, tick.now.next_tick(tick.origin, period).max(tick.now + lag));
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
        let (ids, mut tenants): (Vec<_>, Vec<_>) =
            unfinished.map(|(id, pod)| (id, self.tenant(cluster, id, pod))).unzip();
        let due = watch.monitor.observe(|signal| watch.gauges.read(signal, node, &tenants, settings), tick.now);

        // What volumes hold at time 0 has been there for long.
        let measured = (tick.now - settings.volume_stats_period).max(tick.origin);
        let pods = || ids.iter().copied().zip(&tenants);
        if let Some(write) = pods().filter_map(|pod| self.next_write(cluster, pod, measured)).min() {
            self.pass_by(id, (write + settings.volume_stats_period).next_tick(tick.origin, PASS_PERIOD));
        }
        let mut as_measured: Vec<_> = pods().map(|pod| self.with_volumes_at(cluster, pod, measured)).collect();
        let over_limit = |(pod, tenant): (&PodId, &Tenant)| {
            let breach = StorageBreach::of(tenant, settings.layout).filter(|_| settings.storage_limits)?;
            let cause = Cause::Pressure {
                message: breach.to_string().into(),
                why: breach.why().into(),
                is_for_own_limit: true,
            };
            Some(Eviction { pod: *pod, grace: SHORTEST_GRACE, cause, spared: Vec::new() })
        };
        let over_limit: Vec<_> = ids.iter().zip(&as_measured).filter_map(over_limit).collect();
        let Some((threshold, reading)) = due.filter(|_| over_limit.is_empty()) else { return over_limit };

        if let Some(what) = threshold.signal.filesystem().and_then(|disk| watch.gauges.reclaim(disk, settings)) {
            self.reports.push(KubeletReport { node: node.name, pod: None, what });
            self.pass_by(id, tick.now + PASS_PERIOD);
            if watch.monitor.is_relieved(|signal| watch.gauges.read(signal, node, &tenants, settings)) {
                return Vec::new();
            }
        }
        for all in [&mut tenants, &mut as_measured] {
            for (pod, tenant) in ids.iter().zip(all) {
                self.count_idle_use(*pod, tenant, threshold.signal, settings.layout);
            }
        }
        let [ranking, late] = [&tenants, &as_measured].map(|all| Ranking::new(all, threshold.signal, settings.layout));
        let Some(first) = ranking.order().next() else { return Vec::new() };
        let why = match threshold.is_hard() {
            true => format!("{}. The threshold is hard", ranking.why_first()),
            false => format!("{}. The threshold is soft, and was met for {}", ranking.why_first(), threshold.grace),
        };
        let message = eviction_message(&tenants[first], &threshold, reading).into();
        vec![Eviction {
            pod: ids[first],
            grace: settings.pod_grace(&threshold, tenants[first].pod.shape.spec.termination_grace),
            cause: Cause::Pressure { message, why: why.into(), is_for_own_limit: false },
            spared: late.order().take_while(|index| *index != first).map(|index| ids[index]).collect(),
        }]
    }

    fn evict(&mut self, tick: &mut Tick, Eviction { pod, grace, cause, spared }: Eviction) {
        if let Some(host) = tick.cluster.host(pod) {
            self.passes.cancel(host);
        }
        spared.into_iter().for_each(|pod| races::doubt_ranking(tick, pod));
        self.kill(tick, pod, grace, cause);
    }

    fn watch(&mut self, tick: &Tick, node: NodeId) -> &mut Watch {
        let fresh = || Arc::new(Watch { monitor: Monitor::new(&tick.settings.pressure), ..Watch::default() });
        self.is_watching = true;
        Arc::make_mut(self.watches.get_or_insert_with(node, fresh))
    }
}
