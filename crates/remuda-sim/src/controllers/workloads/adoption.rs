//! A workload adopts the orphans that its selector matches. A ReplicaSet also lets go of pods that are relabelled.

use remuda_model::{Pod, PodEvent, PodId, Rules, Span, Workload, WorkloadId, WorkloadKey};

use super::agenda::Errand;
use super::stateful_set::ordinal_of;
use super::visit::Visit;

pub(super) fn claim_pods(visit: &mut Visit, errand: &Errand) {
    // What was loaded has its owners already, and the selector of an owner that was never seen is only a guess.
    if errand.survey && !visit.tick.resync && !visit.workload.implied && !visit.workload.selector.is_empty() {
        adopt_pods(visit, |_, pod| pod.is_active());
        let edited = errand.pods.iter().filter(|change| matches!(change.what, PodEvent::Edited(_)));
        edited.for_each(|change| release_if_stray(visit, change.id));
    }
}

/// A new Deployment, StatefulSet or DaemonSet takes over what `--cascade=orphan` left.
pub(super) fn on_creation(visit: &mut Visit) {
    let is_free = |visit: &Visit, pod: &Pod| {
        !pod.is_terminating() && visit.cluster().workload(pod.owner).is_some_and(|own_row| !own_row.is_controlled)
    };
    match visit.workload.rules {
        _ if !visit.common.is_served => {}
        Rules::Deployment { .. } => adopt_replica_sets(visit),
        Rules::StatefulSet(_) => {
            adopt_pods(visit, |visit, pod| is_free(visit, pod) && ordinal_of(visit, &pod.name).is_some())
        }
        _ => adopt_pods(visit, is_free),
    }
}

fn adopt_replica_sets(visit: &mut Visit) {
    let (owner, now, Workload { key, selector, .. }) = (visit.id, visit.now(), visit.workload);
    let is_orphan =
        |set: &Workload| set.key.kind == "ReplicaSet" && set.owner.is_none() && !set.is_controlled && !set.implied;
    let sets = visit.cluster().workloads().filter(|(_, set)| set.key.namespace == key.namespace && is_orphan(set));
    let orphans: Vec<WorkloadId> = sets.filter(|(_, set)| selector.matches(&set.labels)).map(|(id, _)| id).collect();
    for id in orphans {
        // Were it as young as its Deployment, on a paused clock, it would be taken to have the same template.
        let adopt = |set: &mut Workload| (set.owner, set.created) = (Some(owner), set.created.min(now - Span(1)));
        visit.tick.cluster.update_workload(id, adopt);
    }
}

fn adopt_pods(visit: &mut Visit, is_wanted: impl Fn(&Visit, &Pod) -> bool) {
    let cluster = visit.cluster();
    let cohorts = cluster.cohorts_matching(Some(visit.workload.key.namespace), &visit.workload.selector).into_iter();
    let bare = cohorts.filter(|cohort| cluster.workload(cohort.owner).is_some_and(|owner| owner.rules == Rules::Bare));
    let pods = bare.flat_map(|cohort| cohort.members.iter().map(|member| (member.pod, cohort.owner)));
    let orphans: Vec<_> = pods.filter(|(pod, _)| cluster.pod(*pod).is_some_and(|pod| is_wanted(visit, pod))).collect();
    for (pod, own_row) in orphans {
        visit.tick.cluster.update_pod(pod, |pod| pod.owner = visit.id);
        visit.tick.cluster.remove_workload(own_row);
    }
}

fn release_if_stray(visit: &mut Visit, id: PodId) {
    let is_stray =
        |pod: &&Pod| pod.owner == visit.id && pod.is_active() && !visit.workload.selector.matches(&pod.shape.labels);
    let Some(pod) = visit.cluster().pod(id).filter(is_stray) else { return };
    let row = Workload::new(WorkloadKey::new(&pod.shape.namespace, "Pod", &pod.name), Rules::Bare, pod.created);
    let own_row = visit.tick.cluster.set_workload(row);
    visit.tick.cluster.update_pod(id, |pod| pod.owner = own_row);
}
