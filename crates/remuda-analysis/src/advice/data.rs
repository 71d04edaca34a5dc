//! What data a workload keeps, and whether that outlives its pods.

use remuda_model::{Cluster, Cohort, Rules, Workload, WorkloadId};

use crate::sweep::VolumeKind;
use crate::sweep::data_at_risk::volumes_on_node;

fn cohorts(cluster: &Cluster, top: WorkloadId) -> impl Iterator<Item = &Cohort> {
    cluster.family(top).into_iter().flat_map(|id| cluster.cohorts_of(id)).filter(|cohort| cohort.tally.active > 0)
}

/// An ephemeral volume's claim ends with its pod.
fn has_claim(cluster: &Cluster, cohort: &Cohort) -> bool {
    let ephemeral = cluster.workload(cohort.owner).map_or(0, |owner| owner.template.ephemeral_claims.len());
    cohort.shape.claims.len() > ephemeral
}

/// Its profile has the last word.
pub(super) fn keeps_data(cluster: &Cluster, id: WorkloadId) -> bool {
    let profile = cluster.profile_of(id);
    profile.store.unwrap_or_else(|| {
        profile.replicates.is_some() || cohorts(cluster, id).any(|it| has_claim(cluster, it)) || is_on_node(cluster, id)
    })
}

/// Whether its data is lost when its pods move, or when their nodes end.
pub(super) fn is_on_node(cluster: &Cluster, id: WorkloadId) -> bool {
    is_in_pod(cluster, id) || stores(cluster, id).any(|kind| kind == VolumeKind::Local)
}

/// Whether a new pod starts without it.
pub(super) fn is_in_pod(cluster: &Cluster, id: WorkloadId) -> bool {
    let is_store = cluster.profile_of(id).store == Some(true);
    is_store && cohorts(cluster, id).any(|cohort| !has_claim(cluster, cohort))
        || stores(cluster, id).any(|kind| kind != VolumeKind::Local)
}

fn stores(cluster: &Cluster, id: WorkloadId) -> impl Iterator<Item = VolumeKind> {
    let top = cluster.workload(id).filter(|top| top.profile().store != Some(false));
    let of_cohort = move |cohort| top.into_iter().flat_map(move |top| volumes_on_node(cluster, top, cohort));
    cohorts(cluster, id).flat_map(of_cohort).filter(|data| data.looks_like_store).map(|data| data.kind)
}

/// Whether a pod of it is made again only once the old one is known to be gone.
pub(crate) fn keeps_names(workload: &Workload) -> bool {
    matches!(workload.rules, Rules::StatefulSet(_) | Rules::LikeForLike { keeps_names: true })
}
