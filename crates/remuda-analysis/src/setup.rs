//! A loaded cluster with its settings, from which every job starts.

use std::cmp::Reverse;

use remuda_engine::Settings;
use remuda_load::Loaded;
use remuda_model::{Doubt, count_of, name_a_few};
use remuda_sim::World;

use crate::Filter;

#[derive(Clone)]
pub struct Setup {
    pub loaded: Loaded,
    pub settings: Settings,
    pub seed: u64,
    pub filter: Filter,
}

impl Setup {
    pub fn new(mut loaded: Loaded, mut settings: Settings, seed: u64, filter: Filter) -> Setup {
        // `explain` has no world to do it. A world raises the doubts.
        settings.adopt_flags(&loaded.cluster);
        loaded.doubts.extend(skipped(&loaded));
        Setup { loaded, settings, seed, filter }
    }

    /// The world at time 0.
    pub fn into_world(self) -> World {
        let mut world = World::new(self.loaded, self.settings, self.seed);
        world.set_namespace(&self.filter.default_namespace());
        world
    }
}

fn skipped(loaded: &Loaded) -> Option<Doubt> {
    let mut kinds: Vec<_> = loaded.skipped.iter().collect();
    kinds.sort_by_key(|(_, count)| Reverse(**count));
    let (objects, files) = (loaded.skipped.values().sum(), loaded.files_without_objects);
    let kinds = name_a_few(kinds.iter().map(|(kind, count)| format!("{count} {kind}")));
    let parts = [
        (objects > 0)
            .then(|| format!("{} of kinds that Remuda does not act on ({kinds})", count_of(objects, "object"))),
        (files > 0).then(|| format!("{} with no Kubernetes objects", count_of(files, "file"))),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| Doubt::assumption(format!("skipped {}", parts.join(", and "))))
}
