//! Logs each action once, in place of doing it.
//!
//! Nothing is written, so the next news of an object undoes its action in the view, and the engine decides it again.

use std::time::{Duration, Instant};

use remuda_model::stable_hash;
use rustc_hash::FxHashMap;

use super::description::Description;
use crate::driver::view::versions::Versions;

/// An action that has not come up for this long is news again.
const MEMORY: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(crate) struct DryRun {
    last_decided: FxHashMap<u64, Instant>,
}

impl DryRun {
    pub(crate) fn log(&mut self, description: &Description, versions: &Versions) {
        let uid = description.subject.as_ref().and_then(|subject| versions.uid(subject));
        // A pod is bound once, even if a second look prefers another node.
        let what = if description.action == "bind" { "" } else { &description.what };
        if self.last_decided.len() == self.last_decided.capacity() {
            self.last_decided.retain(|_, last| last.elapsed() < MEMORY);
            self.last_decided.reserve(self.last_decided.len());
        }
        let last = self.last_decided.insert(stable_hash(&(description.action, uid, what)), Instant::now());
        if last.is_none_or(|last| last.elapsed() >= MEMORY) {
            description.log_dry_run();
        }
    }
}
