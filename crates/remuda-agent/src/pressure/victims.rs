//! Names the pods that the kubelet would evict first.

use std::path::Path;

use remuda_document::Value;
use remuda_engine::pressure::{Consumption, DiskLayout, PodStats, Ranking, Shortage, Signal, Tenant};
use remuda_model::read::{self, Object};

use super::cgroups::Cgroups;
use super::rounded;

const MOST_NAMED: usize = 3;

/// Whether any pod's share of this signal can be read here.
pub(crate) fn can_rank(cgroup: &Path, signal: Signal) -> bool {
    matches!(signal.shortage(), Shortage::Memory | Shortage::Pids) && Cgroups::at(cgroup).of_all_pods().is_some()
}

/// A sentence about the node's `pods`, which is a PodList. There is none if no pod's usage can be read.
pub fn first_to_go(pods: Value, cgroup: &Path, signal: Signal) -> Option<String> {
    let (cgroups, shortage) = (Cgroups::at(cgroup), signal.shortage());
    let groups = cgroups.of_each_pod();
    let measure = |item: Value| {
        let Ok(Object::Pod(object)) = read::object(Some("Pod"), Some("v1"), item) else { return None };
        let group = item.get("metadata").get("uid").text().and_then(|uid| groups.get(uid));
        (!object.pod.is_finished()).then(|| (object, group.and_then(|group| cgroups.usage(group, shortage))))
    };
    let measured: Vec<_> = pods.get("items").items().filter_map(measure).collect();
    measured.iter().find(|(_, used)| used.is_some())?;
    let stats =
        |used| PodStats { rest: Consumption { memory: used, pids: used, bytes: 0, inodes: 0 }, ..PodStats::default() };
    let tenants = measured.iter().map(|(object, used)| Tenant {
        pod: &object.pod,
        is_static: object.is_static,
        stats: used.map(stats),
    });
    let tenants: Vec<Tenant> = tenants.collect();
    let name = |index: usize| {
        let (pod, used) = (tenants[index].pod, measured[index].1);
        let usage = match used {
            None => "not started".into(),
            Some(used) if shortage == Shortage::Pids => format!("{used} tasks"),
            Some(used) => {
                let [used, request] = [used, pod.shape.demand.requests.memory].map(|bytes| rounded(shortage, bytes));
                format!("uses {used}, requests {request}")
            }
        };
        format!("{} ({usage})", pod.key())
    };
    let named: Vec<String> =
        Ranking::new(&tenants, signal, DiskLayout::Single).order().take(MOST_NAMED).map(name).collect();
    Some(match named.is_empty() {
        true => "Every pod here is critical, so none would go.".into(),
        false => format!("First to go: {}.", named.join(", ")),
    })
}
