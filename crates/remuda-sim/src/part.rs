//! What a stand-in for some of Kubernetes, or for the cloud, is given and must answer.

use remuda_engine::Settings;
use remuda_model::{Change, Cluster, Span, Time, WorkloadId};

use crate::{Guess, Guesses};

pub(crate) trait Part {
    fn step(&mut self, tick: &mut Tick);

    fn next_wake(&self) -> Option<Time>;

    /// Whether a wake to come could be progress, and not only another lap of a loop.
    fn has_plans(&self, _lull: &Lull) -> bool {
        self.next_wake().is_some()
    }
}

/// A time in which nothing has happened but the laps of loops.
pub(crate) struct Lull<'a> {
    pub cluster: &'a Cluster,
    pub settings: &'a Settings,
    pub now: Time,
    pub length: Span,
}

impl Lull<'_> {
    /// A loop ends a run once nothing else has happened for this long.
    pub(crate) const SHORTEST: Span = Span::minutes(1);

    /// Each lap sets some timers again. Once a whole wait has passed in the lull, those bring nothing new.
    pub(crate) fn outlasts(&self, wait: Span) -> bool {
        self.length >= wait + Lull::SHORTEST
    }
}

/// The simulator's parts stand in for the rest of Kubernetes, so they write straight to the cluster.
pub struct Tick<'a> {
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
    pub(crate) guesses: &'a mut Guesses,
}

impl Tick<'_> {
    /// Notes that what becomes of a workload now rests on something that the input does not tell.
    pub(crate) fn guess(&mut self, owner: WorkloadId, guess: Guess) {
        if let Some(top) = self.cluster.workload(self.cluster.top_owner(owner)) {
            self.guesses.note(guess, top.key);
        }
    }
}
