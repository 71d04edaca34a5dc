//! The workloads that one node or zone could take down, where an upgrade has left their pods.

use remuda_model::{Cluster, Sym, WorkloadId};
use remuda_sim::World;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Crowded;
use crate::filter::Chosen;
use crate::outcome::by_name;
use crate::sweep::Each;

/// Those that were not so before come first.
pub(super) fn find(start: &World, end: &World, chosen: &Chosen) -> Vec<Crowded> {
    let zones: FxHashSet<Sym> = end.cluster().nodes().filter_map(|(_, node)| node.zone()).collect();
    let scales = [(Each::Node, end.cluster().node_count()), (Each::Zone, zones.len())];
    let tracks = end.record().health.tracks().filter(|(_, track)| {
        track.serving > 1 && chosen.judges(track.key) && !matches!(&*track.key.kind, "DaemonSet" | "Job" | "CronJob")
    });
    let crowded = tracks.filter_map(|(id, track)| {
        let needed = track.quorum.unwrap_or(1).max(1);
        scales.iter().filter(|(_, places)| *places > 1).find_map(|&(each, _)| {
            let (target, pods, serving) = fatal_crowd(end.cluster(), id, each, needed)?;
            let was_before = fatal_crowd(start.cluster(), id, each, needed).is_some();
            Some(Crowded { workload: track.key, each, target, pods, serving, was_before })
        })
    });
    let mut crowded = by_name(crowded, |it| it.workload);
    crowded.sort_by_key(|it| (it.was_before, it.each != Each::Node));
    crowded
}

/// The place whose loss would leave it fewer pods than it needs, with its pods there and in all. `None` too where a
/// lone pod is that many, since no spread would help.
fn fatal_crowd(cluster: &Cluster, id: WorkloadId, each: Each, needed: u32) -> Option<(Sym, u32, u32)> {
    let (mut counts, mut all) = (FxHashMap::<Sym, u32>::default(), 0);
    for (pod, _) in cluster.family(id).into_iter().flat_map(|id| cluster.pods_of(id)).filter(|it| it.1.is_healthy()) {
        all += 1;
        if let Some(place) = cluster.host(pod).and_then(|host| each.of(cluster.node(host)?)) {
            *counts.entry(place).or_default() += 1;
        }
    }
    let (place, pods) = counts.into_iter().max_by_key(|(place, pods)| (*pods, *place))?;
    (pods > 1 && all - pods < needed).then_some((place, pods, all))
}
