//! On a node that joins, a rehearsal places the DaemonSet pods first. On a real one they race the pods that waited.

use std::collections::BTreeMap;

use remuda_engine::daemon::{should_start, with_daemon_tolerations};
use remuda_engine::schedule::Fit;
use remuda_model::{
    Change, Cluster, NodeEvent, NodeId, Pod, Resources, Severity, Shape, Time, When, WorkloadId, admit, names,
};

use crate::{Guess, Part, Tick};

#[derive(Clone, Debug, Default)]
pub(crate) struct DaemonRace;

/// Like pods that wait, and how many.
struct Waiting<'a> {
    shape: &'a Shape,
    count: i64,
    fit: Fit,
}

impl Part for DaemonRace {
    fn step(&mut self, tick: &mut Tick) {
        let joined = tick.changes.iter().filter_map(|change| match change {
            Change::Node(node) if node.what == NodeEvent::Added && node.pool.is_some() => Some(node.id),
            _ => None,
        });
        let joined = Vec::from_iter(joined);
        if joined.is_empty() || tick.cluster.daemon_sets().next().is_none() {
            return;
        }
        let text = "its pod on a new node is taken to come first, but waiting pods could fill the node \
            before it; a higher priority would make that sure";
        let guess = Guess { topic: "daemonRace", when: When::Always, worst: Severity::Stuck, text: text.into() };
        losers(tick.cluster, &joined).into_iter().for_each(|owner| tick.guess(owner, guess.clone()));
    }

    fn next_wake(&self) -> Option<Time> {
        None
    }
}

fn losers(cluster: &Cluster, joined: &[NodeId]) -> Vec<WorkloadId> {
    let mut cohorts: BTreeMap<_, (&Pod, i64)> = BTreeMap::new();
    for (id, pod) in cluster.unbound_pods().filter(|(_, pod)| pod.unschedulable && pod.pinned_to.is_none()) {
        cohorts.entry(cluster.cohort_of(id)).or_insert((pod, 0)).1 += 1;
    }
    let waiting =
        cohorts.into_values().map(|(pod, count)| Waiting { shape: &pod.shape, count, fit: Fit::new(cluster, pod) });
    let waiting = Vec::from_iter(waiting);
    let daemons = cluster.daemon_sets().filter_map(|(owner, set)| {
        let template = with_daemon_tolerations(&set.template);
        Some((owner, admit(cluster, set.key.namespace, &template).ok()?, template))
    });
    let (daemons, mut losers) = (Vec::from_iter(daemons), Vec::new());
    for (id, node) in joined.iter().filter_map(|id| Some((*id, cluster.node(*id)?))) {
        let rivals = Vec::from_iter(waiting.iter().filter(|pods| pods.fit.check(cluster, id).is_ok()));
        let due = || daemons.iter().filter(|(.., template)| should_start(template, node));
        for (owner, shape, _) in due().filter(|(owner, ..)| !losers.contains(owner)).collect::<Vec<_>>() {
            let (priority, mut free) = (shape.priority(), node.allocatable.clone());
            let equals = rivals.iter().filter(|pods| pods.shape.priority() >= priority);
            let Some(highest) = equals.clone().map(|pods| pods.shape.priority()).max() else { continue };
            // Those that outrank every rival get their room whenever they come. The others may yet come before it.
            let others = due().filter(|(other, it, _)| other != owner && it.priority() >= priority);
            let (first, later): (Vec<_>, Vec<_>) = others.partition(|(_, it, _)| it.priority() > highest);
            first.iter().for_each(|(_, it, _)| free.add(&it.demand.requests, -1));
            let mut unraced = free.clone();
            equals.for_each(|pods| {
                let count = how_many(&pods.shape.demand.requests, &free).min(pods.most_on_a_node());
                free.add(&pods.shape.demand.requests, -count);
            });
            for room in [&mut free, &mut unraced] {
                later.iter().for_each(|(_, it, _)| room.add(&it.demand.requests, -1));
            }
            if how_many(&shape.demand.requests, &free) == 0 && how_many(&shape.demand.requests, &unraced) > 0 {
                losers.push(*owner);
            }
        }
    }
    losers
}

impl Waiting<'_> {
    fn most_on_a_node(&self) -> i64 {
        let shuns_its_like = self
            .shape
            .spec
            .anti_affinity
            .required
            .iter()
            .any(|term| term.selector.as_ref().is_some_and(|selector| selector.matches(&self.shape.labels)));
        if shuns_its_like || !self.shape.demand.host_ports.is_empty() { 1 } else { self.count }
    }
}

fn how_many(requests: &Resources, free: &Resources) -> i64 {
    let standard = [names::CPU, names::MEMORY, names::EPHEMERAL_STORAGE, names::PODS].into_iter();
    let asked =
        standard.chain(requests.other.iter().map(|(name, _)| name.as_str())).filter(|name| requests.get(name) > 0);
    asked.map(|name| free.get(name).max(0) / requests.get(name)).min().unwrap_or(0)
}
