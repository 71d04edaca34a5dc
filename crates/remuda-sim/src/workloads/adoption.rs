//! A ReplicaSet owns the pods that its selector matches: it adopts bare ones, and lets go of those that are relabelled.

use remuda_model::{Pod, PodEvent, PodId, Rules, Workload, WorkloadKey};

use super::agenda::Errand;
use super::visit::Visit;

pub(super) fn claim_pods(visit: &mut Visit, errand: &Errand) {
    // What was loaded has its owners already, and the selector of an owner that was never seen is only a guess.
    if errand.survey && !visit.tick.resync && !visit.workload.implied && !visit.workload.selector.is_empty() {
        adopt(visit);
        let edited = errand.pods.iter().filter(|change| matches!(change.what, PodEvent::Edited(_)));
        edited.for_each(|change| release_if_stray(visit, change.id));
    }
}

fn adopt(visit: &mut Visit) {
    let cluster = visit.cluster();
    let cohorts = cluster.cohorts_matching(Some(visit.workload.key.namespace), &visit.workload.selector).into_iter();
    let bare = cohorts.filter(|cohort| cluster.workload(cohort.owner).is_some_and(|owner| owner.rules == Rules::Bare));
    let pods = bare.flat_map(|cohort| cohort.members.iter().map(|member| (member.pod, cohort.owner)));
    let orphans: Vec<_> = pods.filter(|(pod, _)| cluster.pod(*pod).is_some_and(Pod::is_active)).collect();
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
