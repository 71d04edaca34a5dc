//! Gives each topmost workload its profile, and keeps that current.

use remuda_engine::Settings;
use remuda_model::{Change, Cluster, Profile, Time, WorkloadId};

use crate::{Part, Tick};

#[derive(Clone, Debug, Default)]
pub(crate) struct Profiles;

impl Part for Profiles {
    fn step(&mut self, tick: &mut Tick) {
        for change in tick.changes {
            if let Change::Workload(id) = change {
                assign(tick.cluster, tick.settings, tick.cluster.top_owner(*id));
            }
        }
    }

    fn next_wake(&self) -> Option<Time> {
        None
    }
}

pub(crate) fn assign_all(cluster: &mut Cluster, settings: &Settings) {
    let tops: Vec<_> = cluster.workloads().map(|(id, _)| id).filter(|id| cluster.top_owner(*id) == *id).collect();
    tops.into_iter().for_each(|id| assign(cluster, settings, id));
}

fn assign(cluster: &mut Cluster, settings: &Settings, id: WorkloadId) {
    let Some(workload) = cluster.workload(id) else { return };
    let profile = Profile::of(cluster, &settings.profiles.rules, workload);
    if profile != workload.profile {
        cluster.update_workload(id, |workload| workload.profile = profile);
    }
}
