//! A loaded cluster with its settings, from which every job starts.

use std::ops::RangeInclusive;

use remuda_document::Diagnostic;
use remuda_engine::Settings;
use remuda_load::Loaded;
use remuda_sim::World;
use remuda_sim::sweep::{self, Plan, Progress, Sweep};

use crate::input::Scope;

/// How many placements a sweep may try.
pub(crate) const SEEDS: RangeInclusive<i64> = 1..=1000;

#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) loaded: Loaded,
    pub(crate) settings: Settings,
    pub(crate) seed: u64,
    pub(crate) scope: Scope,
}

impl Setup {
    /// The world at time 0.
    pub(crate) fn into_world(self) -> World {
        let mut world = World::new(self.loaded, self.settings, self.seed);
        world.set_namespace(self.scope.default_namespace());
        world
    }

    /// The plan's first seed and filter are this setup's.
    pub(crate) fn sweep(self, plan: Plan, progress: &dyn Progress) -> Result<Sweep, Diagnostic> {
        let plan = Plan { first_seed: self.seed, filter: self.scope.filter(), ..plan };
        let mut found = sweep::run(self.loaded, &self.settings, &plan, progress)?;
        let cut_short = |end| format!("each case ends at {end}, so \"never\" means not by then (--duration)");
        found.assumptions.splice(..0, plan.duration.map(cut_short));
        Ok(found)
    }
}
