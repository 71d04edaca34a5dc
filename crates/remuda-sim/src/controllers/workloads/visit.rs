//! What a controller has to hand while it reconciles one workload.

use super::requeue::Requeue;
use std::sync::Arc;

use remuda_engine::admission::{self, Refusal, Request};
use remuda_model::{Cause, Cluster, Pod, PodId, Shape, Span, Time, Workload, WorkloadId};

use super::throttle::Throttle;
use super::{Common, Trouble};
use crate::Tick;

pub(super) struct Visit<'a, 't> {
    pub tick: &'a mut Tick<'t>,
    pub common: &'a mut Common,
    pub id: WorkloadId,
    /// As it was when the visit began.
    pub workload: &'a Workload,
}

impl Visit<'_, '_> {
    pub(super) fn cluster(&self) -> &Cluster {
        self.tick.cluster
    }

    pub(super) fn now(&self) -> Time {
        self.tick.now
    }

    /// Asks for another visit. Each visit starts with no timer, and keeps the earliest that it asks for.
    pub(super) fn wake_at(&mut self, time: Time) {
        if time > self.now() && self.common.timers.get(self.id).is_none_or(|set| time < set) {
            self.common.timers.set(self.id, time);
        }
    }

    /// Whether the time has come. If not, there is another visit when it does.
    pub(super) fn reached(&mut self, time: Time) -> bool {
        self.wake_at(time);
        time <= self.now()
    }

    /// When a healthy pod has been Ready for `minReadySeconds`. Those that were Ready before time 0 have.
    pub(super) fn available_at(&self, pod: &Pod) -> Option<Time> {
        let from_before = || pod.ready_changed <= self.tick.origin && !self.common.made_at_origin.contains(&pod.name);
        let must_wait = self.workload.min_ready > Span::ZERO && !from_before();
        pod.is_healthy().then(|| if must_wait { pod.ready_changed + self.workload.min_ready } else { self.now() })
    }

    pub(super) fn is_available(&self, pod: &Pod) -> bool {
        self.available_at(pod).is_some_and(|time| time <= self.now())
    }

    /// The earliest time at which it may make pods.
    pub(super) fn next_batch(&self) -> Time {
        let throttle = |id: WorkloadId| self.common.throttles.get(id).copied().unwrap_or_default();
        let in_loop = throttle(self.id).is_slow || throttle(self.cluster().top_owner(self.id)).is_slow;
        throttle(self.id).next_batch(in_loop).unwrap_or(self.now())
    }

    pub(super) fn note_batch(&mut self) {
        self.common.throttles.get_or_insert_with(self.id, Throttle::default).note_batch(self.tick);
    }

    /// If not, the workload is in trouble until a pod is let through.
    pub(super) fn may_create(&mut self, name: &Arc<str>, shape: &Shape) -> bool {
        let refusal = match admission::judge(self.cluster(), Request::Create(shape)) {
            Err(refusal) => Some(self.requeue(refusal)),
            Ok(()) => self.backing_off(),
        };
        let is_admitted = refusal.is_none();
        self.set_trouble(refusal.map(|refusal| Trouble::Refused { pod: Some(name.clone()), refusal }));
        is_admitted
    }

    fn requeue(&mut self, refusal: Refusal) -> Refusal {
        let first_refused = self.common.requeues.get(&self.id).map_or(self.now(), |earlier| earlier.first_refused);
        self.common.requeues.insert(self.id, Requeue { first_refused, refusal: refusal.clone(), prompted: None });
        refusal
    }

    /// The last refusal, until it is time to try again.
    fn backing_off(&mut self) -> Option<Refusal> {
        let requeue = self.common.requeues.get(&self.id)?.clone();
        if !self.reached(requeue.next_try(&self.workload.rules, self.now())) {
            return Some(requeue.refusal);
        }
        self.common.requeues.remove(&self.id);
        None
    }

    pub(super) fn delete(&mut self, pod: PodId) {
        self.delete_for(pod, Cause::Owner);
    }

    pub(super) fn delete_for(&mut self, pod: PodId, cause: Cause) {
        if let Err(refusal) = admission::delete(self.tick.cluster, pod, cause, None, self.tick.now) {
            self.set_trouble(Some(Trouble::Refused { pod: None, refusal }));
        }
    }

    pub(super) fn set_trouble(&mut self, trouble: Option<Trouble>) {
        // Looking first spares a clone the copy that changing nothing would make.
        if self.common.troubles.get(&self.id) != trouble.as_ref() {
            match trouble {
                Some(trouble) => self.common.troubles.insert(self.id, trouble),
                None => self.common.troubles.remove(&self.id),
            };
        }
    }
}
