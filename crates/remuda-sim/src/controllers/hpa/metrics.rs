//! What an autoscaler's metrics ask for together, and what has to be guessed for that.

use std::sync::LazyLock;

use remuda_model::{Autoscaler, Cluster, Metric, MetricTarget, Selector, Severity, Shape, Sym, WorkloadId, admit};

use super::replicas::{Census, request};
use super::{Loaded, guess};
use crate::Tick;
use crate::kubelet::lasting_containers;
use crate::machines::Machines;

/// The labels of metrics-server's pods, in its manifests and in its chart.
static METRICS_SERVER: LazyLock<[Selector; 2]> = LazyLock::new(|| {
    ["k8s-app", "app.kubernetes.io/name"].map(|key| Selector::of(&[(key, "metrics-server")].into_iter().collect()))
});

pub(super) fn is_metrics_server(pod: &Shape) -> bool {
    METRICS_SERVER.iter().any(|selector| selector.matches(&pod.labels))
}

/// `None` if the controller could not work it out, and so changes nothing.
pub(super) fn recommend(
    tick: &mut Tick,
    machines: &Machines,
    (id, autoscaler): (WorkloadId, &Autoscaler),
    loaded: &Loaded,
) -> Option<u32> {
    let cluster = &*tick.cluster;
    let workload = cluster.workload(id)?;
    if cluster.has_rival_autoscalers(workload.key) || is_metrics_server_down(cluster, machines) {
        return None;
    }
    let (current, census) = (workload.replicas, census(cluster, machines, id));
    let usual = tick.settings.controllers.hpa_tolerance;
    let (down, up) = autoscaler.behavior.as_ref().map_or((None, None), |it| (it.down.tolerance, it.up.tolerance));
    let tolerance = 1.0 - down.unwrap_or(usual)..=1.0 + up.unwrap_or(usual);

    let (mut answers, mut unnamed, mut shares_load) = (Vec::new(), None, false);
    for metric in &autoscaler.metrics {
        let Metric::Resource { resource, container, target } = *metric else { continue };
        match loaded.loads.of(resource, container) {
            Some(load) => answers.push(census.recommend((resource, container, target), load, current, &tolerance)),
            None => unnamed = Some(resource),
        }
        shares_load |= container.is_some()
            && loaded.loads.is_of_whole_pods(resource)
            && lasting_containers(&workload.template.spec).count() > 1;
    }
    let driven = answers.iter().flatten().copied().max();
    let has_other = autoscaler.metrics.contains(&Metric::Other);
    if shares_load {
        let text = "a load step that names no container is taken to fall on the one that its autoscaler measures";
        guess(tick, id, Severity::Stuck, text);
    }
    if has_other && driven.unwrap_or(0).max(autoscaler.min) < autoscaler.max {
        let text = "an autoscaler's metrics that no load step can drive are taken to ask for the replicas that it had";
        guess(tick, id, Severity::Stuck, text);
    }
    if let Some(resource) = unnamed {
        // With no step to say otherwise it is as it was, which can only keep replicas from falling.
        let holds_up = driven.is_some_and(|it| it.max(autoscaler.min) < loaded.replicas_before);
        let text = format!("{resource} that no load step names is taken to ask for the replicas that the workload had");
        guess(tick, id, if holds_up { Severity::Degraded } else { Severity::Safe }, text);
    }
    let recommended = driven.max((has_other || unnamed.is_some()).then_some(loaded.replicas_before))?;
    // With a metric that fails, the others may add replicas, but take none away.
    (recommended >= current || answers.iter().all(Option::is_some)).then_some(recommended)
}

fn census<'a>(cluster: &'a Cluster, machines: &Machines, id: WorkloadId) -> Census<'a> {
    let mut census = Census::default();
    for (_, pod) in cluster.family(id).into_iter().flat_map(|member| cluster.pods_of(member)) {
        if pod.is_active() {
            let serves = pod.ready && pod.node.is_some_and(|node| machines.runs_containers(node));
            census.count(pod, serves, pod.node.is_some_and(|node| !machines.is_silent(node)));
        }
    }
    census
}

/// One that is not in the input is taken to run elsewhere.
fn is_metrics_server_down(cluster: &Cluster, machines: &Machines) -> bool {
    let cohorts = METRICS_SERVER.iter().flat_map(|selector| cluster.cohorts_matching(None, selector));
    let mut pods = cohorts.flat_map(|cohort| &cohort.members).filter_map(|member| cluster.pod(member.pod)).peekable();
    pods.peek().is_some()
        && !pods.any(|pod| pod.is_healthy() && pod.node.is_some_and(|node| machines.runs_containers(node)))
}

/// Why a load on this workload will not scale it as its author would expect, if that is so.
pub(crate) fn why_unheeded(cluster: &Cluster, id: WorkloadId, named: &[Sym]) -> Option<String> {
    let workload = cluster.workload(id)?;
    let Some(autoscaler) = cluster.autoscaler_of(workload.key) else {
        return Some("no HorizontalPodAutoscaler or ScaledObject scales it".into());
    };
    if cluster.has_rival_autoscalers(workload.key) {
        return Some("several autoscalers name it, so none of them acts on its metrics".into());
    }
    let shape = admit(cluster, workload.key.namespace, &workload.template).ok()?;
    let mut is_measured = false;
    for metric in &autoscaler.metrics {
        if let Metric::Resource { resource, container, target } = *metric
            && named.contains(&resource)
        {
            if matches!(target, MetricTarget::Utilization(_)) && request(&shape.spec, resource, container).is_none() {
                return Some(format!("its autoscaler needs a {resource} request in each container that it measures"));
            }
            is_measured = true;
        }
    }
    (!is_measured).then(|| "its autoscaler measures nothing that the step names".into())
}
