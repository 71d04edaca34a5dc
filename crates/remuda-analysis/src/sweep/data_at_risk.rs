//! The volumes whose data a pod leaves behind when it moves.

use std::collections::BTreeMap;

use remuda_model::{Cluster, Cohort, Key, Medium, Sym, Workload, WorkloadKey};
use serde::Serialize;

use super::placement::Placement;

/// In a volume's name, these words tell data that is meant to last, and data that is not.
const LASTING: [&str; 9] = ["data", "datadir", "pgdata", "db", "database", "storage", "store", "wal", "journal"];
const PASSING: &str = "tmp temp cache scratch shm dshm run sock socket log logs conf config certs tls token plugins \
    shared istio envoy linkerd empty";

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DataAtRisk {
    pub workload: WorkloadKey,
    /// Its name in the pod. For a local PersistentVolume, that of the claim or its template.
    pub volume: Sym,
    pub kind: VolumeKind,
    pub looks_like_store: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum VolumeKind {
    /// `kubectl drain` refuses its pod without `--delete-emptydir-data`.
    EmptyDir,
    HostPath,
    Local,
}

/// Those that look like a store's come first.
pub(crate) fn find(placement: &Placement) -> Vec<DataAtRisk> {
    let (cluster, mut found) = (placement.world.cluster(), BTreeMap::new());
    let has_volumes =
        |cohort: &&Cohort| !(cohort.shape.spec.local_volumes.is_empty() && cohort.shape.claims.is_empty());
    for cohort in cluster.cohorts().filter(has_volumes).filter(|cohort| cohort.tally.active > 0) {
        let moves = cluster.workload(cohort.owner).is_some_and(|owner| !owner.rules.belongs_to_node());
        let top =
            cluster.workload(cluster.top_owner(cohort.owner)).filter(|top| moves && placement.chosen.judges(top.key));
        let Some(top) = top else { continue };
        volumes_on_node(cluster, top, cohort).for_each(|data| _ = found.entry((top.key, data.volume)).or_insert(data));
    }
    let mut found: Vec<DataAtRisk> = found.into_values().collect();
    found.sort_by_key(|data| !data.looks_like_store);
    found
}

pub(crate) fn volumes_on_node<'a>(
    cluster: &'a Cluster,
    top: &'a Workload,
    cohort: &'a Cohort,
) -> impl Iterator<Item = DataAtRisk> + 'a {
    let of_pod = cohort.shape.spec.local_volumes.iter().map(|volume| {
        (volume.name, if volume.medium == Medium::HostPath { VolumeKind::HostPath } else { VolumeKind::EmptyDir })
    });
    of_pod.chain(local_claims(cluster, cohort).map(|name| (name, VolumeKind::Local))).map(|(volume, kind)| DataAtRisk {
        workload: top.key,
        volume,
        kind,
        looks_like_store: looks_like_store(top, cohort, volume, kind),
    })
}

fn local_claims<'a>(cluster: &'a Cluster, cohort: &'a Cohort) -> impl Iterator<Item = Sym> + 'a {
    let (storage, shape) = (cluster.storage(), &cohort.shape);
    let hosted = cohort.members.iter().find_map(|member| Some((member.pod, cluster.node_at(member.host? as usize)?.1)));
    shape.claims.iter().filter_map(move |name| {
        let (pod, node) = hosted?;
        let volume = storage.bound_volume(Key { namespace: shape.namespace, name: *name })?;
        storage.local_volumes(node).contains(&volume.name).then_some(())?;
        // A StatefulSet names a claim `TEMPLATE-POD`, and an ephemeral one is `POD-VOLUME`.
        let pod = &cluster.pod(pod)?.name;
        let stem = name.strip_suffix(&format!("-{pod}")).or_else(|| name.strip_prefix(&format!("{pod}-")));
        Some(stem.map_or(*name, Sym::from))
    })
}

fn looks_like_store(workload: &Workload, cohort: &Cohort, volume: Sym, kind: VolumeKind) -> bool {
    let words = || volume.as_str().split(['-', '.']);
    let is_in_memory =
        cohort.shape.spec.local_volumes.iter().any(|it| it.name == volume && it.medium == Medium::EmptyDirInMemory);
    let is_passing = is_in_memory
        || matches!(&*workload.key.kind, "Job" | "CronJob")
        || words().any(|word| PASSING.split_whitespace().any(|passing| passing == word));
    let has_nowhere_else = keeps_data(workload) && cohort.shape.claims.is_empty();
    !is_passing && (kind == VolumeKind::Local || has_nowhere_else || words().any(|word| LASTING.contains(&word)))
}

fn keeps_data(workload: &Workload) -> bool {
    let profile = workload.profile();
    profile.store.unwrap_or(profile.replicates == Some(true) || workload.key.kind == "StatefulSet")
}
