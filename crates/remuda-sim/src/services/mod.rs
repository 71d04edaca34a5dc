//! The cluster's own services, where they run on its nodes. While one is down, what it does is not done.

mod control_plane;
mod providers;

use std::collections::BTreeSet;
use std::sync::Arc;

use imbl::OrdMap;
use remuda_engine::admission::webhook;
use remuda_model::{
    Change, Cluster, ClusterService, NodeEvent, PodChange, PodEvent, PodId, Severity, Shape, Span, Sym, Time,
    Unavailable, WorkloadKey,
};
use rustc_hash::FxHashSet;

use self::control_plane::ControlPlane;
use self::providers::{Duty, Provider};
use crate::kubelet::Kubelets;
use crate::{Guess, Tick};

/// With more shapes than this to compare with each provider, it is cheaper to look at them all.
const MOST_STIRRED: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Services {
    control_plane: Arc<ControlPlane>,
    managers_running: usize,
    plane_failure: Option<WorkloadKey>,
    /// By duty.
    providers: Arc<[Provider]>,
    webhook_namespaces: Arc<FxHashSet<Sym>>,
    /// Each provider has been looked at since they were found.
    is_surveyed: bool,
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
        let mut services = Services { control_plane, ..Services::default() };
        services.set_providers(cluster);
        services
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
            self.set_providers(cluster);
        }
        is_stale
    }

    fn knows_webhooks(&self, cluster: &Cluster) -> bool {
        let known =
            self.providers.iter().map(|provider| provider.duty).filter(|duty| matches!(duty, Duty::Admission(_)));
        known.eq(providers::webhook_duties(cluster))
    }

    /// Says whether a controller manager was lost while the control plane lives on. `physical` are the pods that began or
    /// ceased to run with no change in the cluster.
    pub(crate) fn observe(&mut self, tick: &mut Tick, kubelets: &Kubelets, physical: &[PodId]) -> bool {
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
        let has_turned = self.find_failures(tick, kubelets, physical);
        let runs = |node| kubelets.runs_containers(node);
        let plane = self.control_plane.failure(runs);
        if std::mem::replace(&mut self.plane_failure, plane) != plane || has_turned {
            let named = self.failing.iter().filter_map(|(duty, workload)| Some((duty.service(), (*workload)?)));
            let down = plane.map(|key| (ClusterService::ControlPlane, key)).into_iter().chain(named).collect();
            self.account(&down, tick.now);
            tick.cluster.set_unavailable(self.unavailable(plane.is_some()));
        }
        let managers = self.control_plane.managers_running(runs);
        std::mem::replace(&mut self.managers_running, managers) > managers && plane.is_none()
    }

    /// Says whether they may differ from what they were.
    fn find_failures(&mut self, tick: &mut Tick, kubelets: &Kubelets, physical: &[PodId]) -> bool {
        let is_fresh = !std::mem::replace(&mut self.is_surveyed, true);
        let stirred = self.stirred_backends(tick, physical).filter(|_| !is_fresh);
        let mut has_turned = stirred.is_none();
        if has_turned {
            let is_provided = |duty: &Duty| self.providers.binary_search_by_key(duty, |it| it.duty).is_ok();
            self.failing = self.failing.clone().into_iter().filter(|(duty, _)| is_provided(duty)).collect();
        }
        for provider in self.providers.iter() {
            let cluster = &*tick.cluster;
            if stirred.as_ref().is_some_and(|shapes| !provider.may_have(cluster, shapes)) {
                continue;
            }
            let serves =
                |pod| cluster.pod(pod).is_some_and(|pod| pod.is_healthy()) && kubelets.really_runs(cluster, pod);
            let works = provider.cohorts(cluster).iter().flat_map(|it| &it.members).any(|member| serves(member.pod));
            if works == self.failing.contains_key(&provider.duty) {
                has_turned = true;
                if self.failing.remove(&provider.duty).is_none() {
                    guess_at(tick, provider.duty);
                    self.failing.insert(provider.duty, provider.blame(tick.cluster));
                }
            }
        }
        has_turned
    }

    /// The shapes of the pods that may have begun or ceased to serve, in namespaces with a webhook. `None` if any may.
    fn stirred_backends(&self, tick: &Tick, physical: &[PodId]) -> Option<Vec<Arc<Shape>>> {
        let (cluster, mut shapes) = (&*tick.cluster, Vec::new());
        if self.webhook_namespaces.is_empty() {
            return Some(shapes);
        }
        let shape_of = |pod: &PodId| cluster.pod(*pod).map(|pod| &pod.shape);
        let mut note = |shape: &Arc<Shape>| {
            shapes.extend(self.webhook_namespaces.contains(&shape.namespace).then(|| shape.clone()));
        };
        physical.iter().filter_map(shape_of).for_each(&mut note);
        for change in tick.changes.iter().chain(cluster.changes()) {
            match change {
                Change::Policies | Change::Pod(PodChange { what: PodEvent::Edited(_), .. }) => return None,
                Change::Pod(pod) => note(&pod.shape),
                Change::Node(node) => {
                    let pods = cluster.pods_on(node.id).iter().chain(cluster.stranded_on(node.name));
                    pods.filter_map(shape_of).for_each(&mut note);
                }
                _ => {}
            }
        }
        shapes.sort_unstable_by_key(Arc::as_ptr);
        shapes.dedup_by_key(|shape| Arc::as_ptr(shape));
        Some(shapes).filter(|shapes| shapes.len() <= MOST_STIRRED)
    }

    fn set_providers(&mut self, cluster: &Cluster) {
        (self.providers, self.is_surveyed) = (Provider::all(cluster).into(), false);
        let services =
            self.providers.iter().filter_map(|it| if let Duty::Admission(key) = it.duty { Some(key) } else { None });
        self.webhook_namespaces = Arc::new(services.map(|key| key.namespace).collect());
    }

    fn account(&mut self, down: &BTreeSet<(ClusterService, WorkloadKey)>, now: Time) {
        for &(service, workload) in down {
            let first = ClusterOutage { service, workload, began: now, down: Span::ZERO, since: None };
            self.outages.entry((service, workload)).or_insert(first).since.get_or_insert(now);
        }
        let ended = self.outages.iter().filter(|(key, outage)| outage.since.is_some() && !down.contains(*key));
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
