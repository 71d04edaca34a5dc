//! Which workloads are down because something that they need is.

use imbl::{OrdMap, OrdSet};
use remuda_model::{Cluster, IdMap, Workload, WorkloadId, WorkloadKey};

use super::Track;

#[derive(Clone, Debug, Default)]
pub(super) struct Needs {
    of: OrdMap<WorkloadId, Vec<WorkloadId>>,
    /// Each workload that is needed, and whether it had the pods to serve when last seen.
    needed: OrdMap<WorkloadId, bool>,
}

impl Needs {
    /// Takes in a workload's profile, and says whether any dependent may have to change.
    pub(super) fn follow(&mut self, cluster: &Cluster, id: WorkloadId, track: &Track) -> bool {
        let names = track.profile.as_ref().and_then(|profile| profile.needs.as_deref()).unwrap_or_default();
        let mut is_news = false;
        if names.len() != self.of.get(&id).map_or(0, Vec::len) {
            let found = names.iter().filter_map(|name| cluster.workload_called(name.key(track.key.namespace)));
            let needs: Vec<_> = found.map(|need| cluster.top_owner(need)).collect();
            needs.iter().for_each(|need| _ = self.needed.entry(*need).or_insert(true));
            is_news = self.of.insert(id, needs.clone()) != Some(needs);
        }
        is_news || self.needed.get(&id).is_some_and(|served| *served != track.has_quorum())
    }

    /// Each dependent whose lack is no longer what its track says, with what it now lacks.
    pub(super) fn review(&mut self, tracks: &IdMap<Workload, Track>) -> Vec<(WorkloadId, Option<WorkloadKey>)> {
        self.needed = self.needed.keys().map(|id| (*id, tracks.get(*id).is_none_or(Track::has_quorum))).collect();
        let lacks = self.of.keys().map(|id| (*id, self.first_down(*id).and_then(|down| Some(tracks.get(down)?.key))));
        lacks.filter(|(id, lack)| tracks.get(*id).is_some_and(|track| track.lacks != *lack)).collect()
    }

    /// Needs may go round in a ring.
    fn first_down(&self, dependent: WorkloadId) -> Option<WorkloadId> {
        let (mut seen, mut next) = (OrdSet::unit(dependent), vec![dependent]);
        while let Some(id) = next.pop() {
            for need in self.of.get(&id).into_iter().flatten().filter(|need| seen.insert(**need).is_none()) {
                if self.needed.get(need) == Some(&false) {
                    return Some(*need);
                }
                next.push(*need);
            }
        }
        None
    }
}
