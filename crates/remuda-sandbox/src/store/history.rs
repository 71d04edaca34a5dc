//! The recent changes to one resource. A watcher is only a position in them, so a slow one holds nothing back.

use std::collections::VecDeque;

use tokio::sync::watch;

use super::Doc;

const MOST_CHANGES: usize = 50_000;
const MOST_BYTES: usize = 64 << 20;

/// A creation has no `old`, and a removal no `new`.
#[derive(Clone)]
pub(crate) struct Change {
    pub(crate) version: u64,
    pub(crate) old: Option<Doc>,
    pub(crate) new: Option<Doc>,
}

impl Change {
    fn size(&self) -> usize {
        self.old.as_ref().map_or(0, |old| old.json.len())
    }
}

#[derive(Default)]
pub(crate) struct History {
    changes: VecDeque<Change>,
    /// Of the replaced documents, which nothing else keeps alive.
    bytes: usize,
    /// Changes up to this version are forgotten.
    floor: u64,
    pub(crate) latest: watch::Sender<u64>,
}

impl History {
    pub(super) fn record(&mut self, change: Change) {
        self.latest.send_replace(change.version);
        self.bytes += change.size();
        self.changes.push_back(change);
        while self.changes.len() > MOST_CHANGES || self.bytes > MOST_BYTES {
            let Some(oldest) = self.changes.pop_front() else { break };
            self.bytes -= oldest.size();
            self.floor = oldest.version;
        }
    }

    /// The changes after a version or, if some are forgotten, the oldest version that would do.
    pub(crate) fn since(&self, version: u64) -> Result<impl DoubleEndedIterator<Item = &Change>, u64> {
        if version < self.floor {
            return Err(self.floor);
        }
        Ok(self.changes.range(self.changes.partition_point(|change| change.version <= version)..))
    }
}
