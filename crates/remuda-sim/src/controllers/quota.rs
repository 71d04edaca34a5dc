//! The quota controller's recount. A pod that goes frees its share at once. One that outstays its grace period, as on
//! a silent node, does so only at the next recount, which is taken to be as late as it can be.

use remuda_model::{Change, Deadlines, Key, Pod, PodEvent, PodId, Time};

use crate::{Part, Tick};

#[derive(Clone, Debug, Default)]
pub(crate) struct QuotaRecount(Deadlines<PodId>);

impl Part for QuotaRecount {
    fn step(&mut self, tick: &mut Tick) {
        if !tick.cluster.policies().quotas.is_empty() {
            self.follow(tick);
        }
        let due: Vec<PodId> = std::iter::from_fn(|| self.0.pop_due(tick.now)).collect();
        if !due.is_empty() {
            tick.cluster.stop_charging(due);
        }
    }

    fn next_wake(&self) -> Option<Time> {
        self.0.earliest()
    }
}

impl QuotaRecount {
    fn follow(&mut self, tick: &Tick) {
        if tick.resync {
            tick.cluster.pods().for_each(|(id, pod)| self.watch(tick, id, pod));
        }
        for change in tick.changes {
            let Change::Pod(change) = change else { continue };
            match (&change.what, tick.cluster.pod(change.id)) {
                (PodEvent::Leaving(_), Some(pod)) => self.watch(tick, change.id, pod),
                (PodEvent::Removed(_) | PodEvent::Finished(_), _) => self.0.cancel(change.id),
                _ => {}
            }
        }
    }

    fn watch(&mut self, tick: &Tick, id: PodId, pod: &Pod) {
        if let Some(leaving) = pod.leaving.as_ref().filter(|_| pod.is_terminating() && !pod.is_finished())
            && Key::within(&tick.cluster.policies().quotas, pod.shape.namespace).next().is_some()
        {
            // Upstream adds the grace period to `deletionTimestamp`, which holds it already.
            self.0.set(id, leaving.since + leaving.grace + leaving.grace + tick.settings.timings.quota_sync_period);
        }
    }
}
