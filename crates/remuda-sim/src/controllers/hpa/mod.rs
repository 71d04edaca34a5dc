//! The HorizontalPodAutoscaler controller, which also keeps KEDA's limits.

mod load;
mod metrics;
mod pace;
mod replicas;

use std::sync::Arc;

use imbl::OrdMap;
use remuda_model::{
    Autoscaler, Change, Deadlines, Key, Kind, PodEvent, Severity, Span, Time, When, Workload, WorkloadId, WorkloadKey,
};

pub use self::load::Load;
use self::load::Loads;
pub(crate) use self::metrics::why_unheeded;
use self::pace::History;
use crate::machines::Machines;
use crate::{Guess, Lull, Part, Tick};

/// Owners may name each other in a ring.
const DEEPEST_TARGET: usize = 8;

/// A real one looks at every period. This one wakes only for a look that could change something.
#[derive(Clone, Debug, Default)]
pub(crate) struct PodAutoscalers {
    looks: Deadlines<WorkloadId>,
    loaded: OrdMap<WorkloadId, Loaded>,
    /// Which pods really bear load, and which nodes report it.
    machines: Machines,
    scalings: Vec<Scaled>,
}

/// A workload that a `load` step has named.
#[derive(Clone, Debug)]
struct Loaded {
    loads: Loads,
    /// Before the first such step.
    replicas_before: u32,
    history: History,
    /// Its replicas may yet change merely because time passes.
    is_moving: bool,
}

/// An autoscaler has changed a workload's replicas.
#[derive(Clone, Debug, derive_more::Display)]
#[display("{} {} scales {workload} from {from} to {to}", autoscaler.0.name(), autoscaler.1.name)]
pub struct Scaled {
    pub workload: WorkloadKey,
    pub autoscaler: (Kind, Key),
    pub from: u32,
    pub to: u32,
}

impl Part for PodAutoscalers {
    fn step(&mut self, tick: &mut Tick) {
        if tick.resync {
            out_of_limits(tick).into_iter().for_each(|id| self.looks.set(id, tick.now));
        }
        for change in tick.changes {
            if let Change::Workload(id) = change
                && is_out_of_limits(tick, *id)
            {
                self.look_soon(tick, *id);
            }
        }
        self.concerned(tick).into_iter().for_each(|id| self.look_soon(tick, id));
        while let Some(id) = self.looks.pop_due(tick.now) {
            self.look(tick, id);
        }
    }

    fn next_wake(&self) -> Option<Time> {
        self.looks.earliest()
    }

    fn has_plans(&self, _: &Lull) -> bool {
        self.loaded.values().any(|loaded| loaded.is_moving)
    }
}

impl PodAutoscalers {
    pub(crate) fn set_load(&mut self, tick: &Tick, id: WorkloadId, load: &Load) {
        let Some(replicas_before) = tick.cluster.workload(id).map(|workload| workload.replicas) else { return };
        let first =
            || Loaded { loads: Loads::default(), replicas_before, history: History::default(), is_moving: false };
        self.loaded.entry(id).or_insert_with(first).loads.set(load);
        self.look_soon(tick, id);
    }

    /// A new controller manager knows no earlier recommendation, and begins its windows with the replicas of now.
    pub(crate) fn restart(&mut self, tick: &Tick) {
        let loaded: Vec<WorkloadId> = self.loaded().collect();
        for id in out_of_limits(tick).into_iter().chain(loaded) {
            if let Some(loaded) = self.loaded.get_mut(&id) {
                loaded.history = History::default();
            }
            self.look_soon(tick, id);
        }
    }

    pub(crate) fn loaded(&self) -> impl Iterator<Item = WorkloadId> {
        self.loaded.keys().copied()
    }

    pub(crate) fn see_machines(&mut self, machines: &Machines) {
        if !self.loaded.is_empty() {
            self.machines = machines.clone();
        }
    }

    pub(crate) fn take_scalings(&mut self) -> Vec<Scaled> {
        std::mem::take(&mut self.scalings)
    }

    /// The loaded workloads whose metrics or replicas the changes may bear on.
    fn concerned(&self, tick: &Tick) -> Vec<WorkloadId> {
        let mut concerned = Vec::new();
        for change in tick.changes.iter().take_while(|_| !self.loaded.is_empty()) {
            let owner = match change {
                Change::Pod(pod)
                    if !metrics::is_metrics_server(&pod.shape) && !matches!(pod.what, PodEvent::Edited(_)) =>
                {
                    pod.owner
                }
                Change::Workload(id) => *id,
                _ => return self.loaded().collect(),
            };
            if tick.cluster.workload(owner).is_none() {
                return self.loaded().collect();
            }
            let above = |id: &WorkloadId| tick.cluster.workload(*id)?.owner;
            let owners = std::iter::successors(Some(owner), above).take(DEEPEST_TARGET);
            concerned.extend(owners.filter(|id| self.loaded.contains_key(id)));
        }
        concerned
    }

    /// The look of this very instant has been taken: a real one never coincides with what it would see.
    fn look_soon(&mut self, tick: &Tick, id: WorkloadId) {
        if self.looks.get(id).is_none() {
            self.looks.set(id, (tick.now + Span(1)).next_tick(tick.origin, period(tick)));
        }
    }

    fn look(&mut self, tick: &mut Tick, id: WorkloadId) {
        let Some(workload) = tick.cluster.held_workload(id) else {
            self.loaded.remove(&id);
            return;
        };
        if let Some(loaded) = self.loaded.get_mut(&id) {
            loaded.is_moving = false;
        }
        let Some(autoscaler) = tick.cluster.autoscaler_of(workload.key).cloned() else { return };
        if tick.cluster.unavailable().control_plane {
            return;
        }
        if !workload.rules.has_replicas() {
            let text = "a workload that is known only from what it owns is not scaled, whatever its load";
            return guess(tick, id, Severity::Stuck, text);
        }
        let from = workload.replicas;
        let to = match autoscaler.within_limits(from) {
            limit if limit != from => limit,
            _ => self.follow_load(tick, id, &autoscaler, from).unwrap_or(from),
        };
        if to == from {
            return;
        }
        if let Err(why) =
            tick.cluster.check_growth(Some(&workload), &Workload { replicas: to, ..Workload::clone(&workload) })
        {
            return guess(tick, id, Severity::Stuck, format!("an autoscaler is taken to add no replica, since {why}"));
        }
        tick.cluster.update_workload(id, |workload| workload.replicas = to);
        if let Some(loaded) = self.loaded.get_mut(&id) {
            loaded.history.note_change(tick.now, from, to);
            loaded.is_moving = true;
        }
        self.scalings.push(Scaled { workload: workload.key, autoscaler: (autoscaler.kind, autoscaler.key), from, to });
    }

    fn follow_load(&mut self, tick: &mut Tick, id: WorkloadId, autoscaler: &Autoscaler, current: u32) -> Option<u32> {
        let may_be_started = autoscaler.kind == Kind::ScaledObject && autoscaler.max > 0;
        let loaded = self.loaded.get_mut(&id).filter(|_| !autoscaler.is_paused && (current > 0 || may_be_started))?;
        let recommended = metrics::recommend(tick, &self.machines, (id, autoscaler), loaded).filter(|_| current > 0);
        let Some(recommended) = recommended else {
            loaded.history.skip(tick.now - period(tick), current);
            return None;
        };
        loaded.history.resume(tick.now - period(tick), current);
        let wanted = loaded.history.follow((autoscaler, &tick.settings.controllers), (current, recommended), tick.now);
        loaded.is_moving = loaded.history.will_fade();
        if loaded.is_moving {
            self.look_soon(tick, id);
        }
        Some(wanted)
    }
}

fn guess(tick: &mut Tick, id: WorkloadId, worst: Severity, text: impl Into<Arc<str>>) {
    tick.guess(id, Guess { topic: "autoscalerMetrics", when: When::Always, worst, text: text.into() });
}

fn period(tick: &Tick) -> Span {
    tick.settings.controllers.hpa_sync_period.max(Span::seconds(1))
}

fn is_out_of_limits(tick: &Tick, id: WorkloadId) -> bool {
    tick.cluster
        .workload(id)
        .and_then(|workload| tick.cluster.autoscaler_of(workload.key)?.corrects(workload))
        .is_some()
}

fn out_of_limits(tick: &Tick) -> Vec<WorkloadId> {
    let targets = tick.cluster.autoscalers().filter_map(|it| tick.cluster.workload_id(&it.target));
    targets.filter(|id| is_out_of_limits(tick, *id)).collect()
}
