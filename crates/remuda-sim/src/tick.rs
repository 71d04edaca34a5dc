//! What each part of the simulator is given each time that it runs.

use remuda_engine::Settings;
use remuda_model::{Change, Cluster, Time};

/// The simulator's parts stand in for the rest of Kubernetes, so they write straight to the cluster.
pub(crate) struct Tick<'a> {
    pub cluster: &'a mut Cluster,
    /// What changed in the round before, the part's own writes included.
    pub changes: &'a [Change],
    pub now: Time,
    /// Time 0. Periodic work keeps to ticks counted from here.
    pub origin: Time,
    /// The changes do not tell the whole story, so look at everything.
    pub resync: bool,
    /// Manifests are coming to rest before time 0: pods start and volumes attach in no time, and nothing that was
    /// given is disturbed.
    pub resting: bool,
    pub settings: &'a Settings,
}
