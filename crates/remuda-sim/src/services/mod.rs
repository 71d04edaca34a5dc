//! The cluster's own services, where they run on its nodes. While one is down, what it does is not done.

mod control_plane;
mod providers;

use std::sync::Arc;

use imbl::OrdMap;
use remuda_engine::admission::webhook;
use remuda_model::{Change, Cluster, ClusterService, NodeEvent, Severity, Span, Time, Unavailable, WorkloadKey};

use self::control_plane::ControlPlane;
use self::providers::{Duty, Provider};
use crate::kubelet::Kubelets;
use crate::{Guess, Tick};

#[derive(Clone, Debug, Default)]
pub(crate) struct Services {
    control_plane: Arc<ControlPlane>,
    managers_running: usize,
    providers: Arc<[Provider]>,
    /// The duties that are not being done, each with the workload to name if that matters.
    failing: OrdMap<Duty, Option<WorkloadKey>>,
    outages: OrdMap<(ClusterService, WorkloadKey), ClusterOutage>,
}

#[derive(Clone, Copy, Debug)]
pub struct ClusterOutage {
    pub service: ClusterService,
    pub workload: WorkloadKey,
    pub began: Time,
    /// Of the spells that are over.
    pub down: Span,
    /// When the spell that goes on began.
    pub since: Option<Time>,
}

impl Services {
    pub(crate) fn new(cluster: &Cluster, kubelets: &Kubelets, has_real_nodes: bool) -> Services {
        let found = ControlPlane::of(cluster, has_real_nodes);
        // An export came from a control plane that worked, so one that seems down is not all there is.
        let is_whole = found.failure(|node| kubelets.runs_containers(node)).is_none();
        let control_plane = Arc::new(if is_whole { found } else { ControlPlane::default() });
        Services { control_plane, providers: Provider::all(cluster).into(), ..Services::default() }
    }

    pub(crate) fn outages(&self) -> impl Iterator<Item = &ClusterOutage> {
        self.outages.values()
    }

    pub(crate) fn forget_past_outages(&mut self) {
        self.outages = self.outages.iter().filter(|(_, it)| it.since.is_some()).map(|(key, it)| (*key, *it)).collect();
    }

    /// Takes in the providers that came or went, and says whether to look at them.
    pub(crate) fn discover(&mut self, cluster: &Cluster, changes: &[Change]) -> bool {
        let is_news = |change: &Change| match change {
            Change::Policies => !self.knows_webhooks(cluster),
            Change::Workload(id) => {
                let provides = cluster.workload(*id).is_some_and(|workload| workload.profile().provides.is_some());
                provides != self.providers.iter().any(|provider| provider.has(*id))
            }
            _ => false,
        };
        let is_stale = changes.iter().any(is_news);
        if is_stale {
            self.providers = Provider::all(cluster).into();
        }
        is_stale
    }

    fn knows_webhooks(&self, cluster: &Cluster) -> bool {
        let known =
            self.providers.iter().map(|provider| provider.duty).filter(|duty| matches!(duty, Duty::Admission(_)));
        known.eq(providers::webhook_duties(cluster))
    }

    /// Says whether a controller manager was lost while the control plane lives on.
    pub(crate) fn observe(&mut self, tick: &mut Tick, kubelets: &Kubelets) -> bool {
        if self.providers.is_empty() && self.control_plane.is_absent() && self.failing.is_empty() {
            return false;
        }
        for change in tick.changes.iter().filter(|_| !self.control_plane.is_absent()).collect::<Vec<_>>() {
            if let Change::Node(change) = change
                && let (NodeEvent::Added, Some(node)) = (&change.what, tick.cluster.node(change.id))
            {
                Arc::make_mut(&mut self.control_plane).welcome(node);
            }
        }
        self.find_failures(tick, kubelets);
        let runs = |node| kubelets.runs_containers(node);
        let plane = self.control_plane.failure(runs);
        let named = self.failing.iter().filter_map(|(duty, workload)| Some((duty.service(), (*workload)?)));
        let down: Vec<_> = plane.map(|key| (ClusterService::ControlPlane, key)).into_iter().chain(named).collect();
        self.account(&down, tick.now);
        tick.cluster.set_unavailable(self.unavailable(plane.is_some()));
        let managers = self.control_plane.managers_running(runs);
        std::mem::replace(&mut self.managers_running, managers) > managers && plane.is_none()
    }

    fn find_failures(&mut self, tick: &mut Tick, kubelets: &Kubelets) {
        let mut failing = OrdMap::new();
        for provider in self.providers.iter() {
            let cluster = &*tick.cluster;
            let serves =
                |pod| cluster.pod(pod).is_some_and(|pod| pod.is_healthy()) && kubelets.really_runs(cluster, pod);
            if !provider.cohorts(cluster).iter().flat_map(|cohort| &cohort.members).any(|member| serves(member.pod)) {
                let workload = self.failing.get(&provider.duty).copied().unwrap_or_else(|| {
                    guess_at(tick, provider.duty);
                    provider.blame(tick.cluster)
                });
                failing.insert(provider.duty, workload);
            }
        }
        self.failing = failing;
    }

    fn account(&mut self, down: &[(ClusterService, WorkloadKey)], now: Time) {
        for &(service, workload) in down {
            let first = ClusterOutage { service, workload, began: now, down: Span::ZERO, since: None };
            self.outages.entry((service, workload)).or_insert(first).since.get_or_insert(now);
        }
        let ended = self.outages.iter().filter(|(key, outage)| outage.since.is_some() && !down.contains(key));
        for (key, outage) in ended.map(|(key, outage)| (*key, *outage)).collect::<Vec<_>>() {
            let down = outage.down + (now - outage.since.unwrap_or(now));
            self.outages.insert(key, ClusterOutage { down, since: None, ..outage });
        }
    }

    fn unavailable(&self, control_plane: bool) -> Unavailable {
        let mut unavailable = Unavailable { control_plane, ..Unavailable::default() };
        for duty in self.failing.keys() {
            match *duty {
                Duty::Admission(service) => _ = unavailable.webhooks.insert(service),
                Duty::Storage { driver, .. } => unavailable.drivers.extend(driver),
                Duty::Autoscaler => unavailable.autoscaler = true,
                Duty::Karpenter => unavailable.karpenter = true,
                Duty::Dns => {}
            }
        }
        unavailable
    }
}

/// Notes what is not known of an outage that begins, for each workload that it may hold up.
fn guess_at(tick: &mut Tick, duty: Duty) {
    let cluster = tick.cluster.clone();
    match duty {
        Duty::Admission(service) => {
            for hook in cluster.policies().webhooks().filter(|hook| hook.service == service && hook.is_conditional) {
                let text = format!("the matchConditions of the webhook {} are taken to hold for its pods", hook.name);
                let guess = Guess::of_leaving("matchConditions", Severity::Stuck, text);
                let minded = cluster.cohorts().filter(|cohort| webhook::minds(&cluster, hook, &cohort.shape));
                minded.for_each(|cohort| tick.guess(cohort.owner, guess.clone()));
            }
        }
        Duty::Storage { driver: None, .. } => {
            let text = "a CSI controller is down, and nothing tells whether it is that of its volumes";
            let guess = Guess::of_replacement("csiController", Severity::Stuck, text);
            let with_claims = cluster.cohorts().filter(|cohort| !cohort.shape.claims.is_empty());
            with_claims.for_each(|cohort| tick.guess(cohort.owner, guess.clone()));
        }
        _ => {}
    }
}
