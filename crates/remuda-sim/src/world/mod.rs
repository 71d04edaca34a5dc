//! A whole simulated cluster, as one value.

mod clock;
mod control;
mod drains;
mod load;
mod outages;
mod parts;
mod rest;
mod script;
mod served;
mod step_words;
mod steps;

use crate::cloud::note_scale_up;
use crate::profiles;
use crate::services::Services;
use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_engine::schedule::Serves;
use remuda_engine::{Action, Enabled, Settings};
use remuda_load::{Context, Loaded};
use remuda_model::{Change, Cluster, Doubt, PodId, Span, Sym, Time, WorkloadId};

pub use self::clock::Ending;
use self::control::Control;
pub use self::control::{Driver, Witness};
pub use self::drains::DrainStatus;
use self::parts::Parts;
use self::rest::Rest;
use crate::controllers::workloads::Workloads;
use crate::kubelet::Kubelets;
use crate::record::{Account, CostMeter, Event, Record};
use crate::view::Verdicts;
use crate::{Guesses, Tick, View};

/// A clone shares its storage with the original, so trying a failure is a clone, a step and a run.
#[derive(Clone, Debug)]
pub struct World {
    cluster: Cluster,
    settings: Arc<Settings>,
    origin: Time,
    now: Time,
    control: Control,
    parts: Parts,
    services: Services,
    cost: CostMeter,
    record: Record,
    verdicts: Verdicts,
    doubts: Arc<Vec<Doubt>>,
    context: Arc<Context>,
    guesses: Guesses,
    /// The topmost workloads that were brought to rest before time 0, and were not found running.
    manifests: Arc<[WorkloadId]>,
    warnings: Arc<Vec<Diagnostic>>,
    /// For the names in steps that have none.
    namespace: Sym,
    /// Pods that began or ceased to run since the last round, with no change in the cluster.
    physical: Vec<PodId>,
    rounds: u64,
    tap: Option<served::Tap>,
    /// The limit that it met. Its clock stands still from then on.
    halted: Option<Ending>,
}

impl World {
    /// The world at time 0, once that instant has settled.
    pub fn new(loaded: Loaded, settings: Settings, seed: u64) -> World {
        World::scheduling(loaded, settings, seed, Serves::All)
    }

    fn scheduling(loaded: Loaded, mut settings: Settings, seed: u64, serves: Serves) -> World {
        let (mut workloads, mut kubelets) = (Workloads::new(seed), Kubelets::new(&loaded));
        let Loaded { mut cluster, start, mut doubts, warnings, manifests, has_real_nodes, context, .. } = loaded;
        doubts.extend(settings.adopt_flags(&cluster));
        profiles::assign_all(&mut cluster, &settings);
        rest::forget_verdicts(&mut cluster);
        let mut guesses = Guesses::default();
        let rest = Rest {
            guesses: &mut guesses,
            cluster: &mut cluster,
            workloads: &mut workloads,
            kubelets: &mut kubelets,
            settings: &settings,
            start,
            seed,
            serves,
        };
        let is_at_rest = manifests.is_empty() || rest.bring_about(&manifests);
        rest::forget_verdicts(&mut cluster);
        let services = Services::new(&cluster, &kubelets, has_real_nodes);
        let mut world = World {
            parts: Parts::new(&cluster, kubelets, workloads),
            services,
            cost: CostMeter::new(&cluster, start),
            cluster,
            settings: Arc::new(settings),
            origin: start,
            now: start,
            control: Control::new(Enabled::ALL, seed).serving(serves),

            record: Record::default(),
            verdicts: Verdicts::default(),
            doubts: Arc::new(doubts),
            context,
            manifests: manifests.into(),
            guesses,
            warnings: Arc::new(warnings),
            namespace: "default".into(),
            physical: Vec::new(),
            rounds: 0,
            tap: None,
            halted: (!is_at_rest).then_some(Ending::EventLimit),
        };
        world.record = Record::new(&world.view());
        world.round(true);
        world.settle();
        world.write_record(Record::survey_trouble);
        world
    }

    /// The cluster as it was loaded, but with the pods of manifests that came without any made and placed. Every pod
    /// that was given unbound stays so.
    pub fn for_explaining(loaded: &Loaded, settings: &Settings, seed: u64) -> Cluster {
        let mut cluster = loaded.cluster.clone();
        let makes_pods = |id: &_| cluster.workload(*id).is_some_and(|workload| !workload.key.is_lone_pod());
        let manifests: Vec<_> = loaded.manifests.iter().copied().filter(makes_pods).collect();
        if !manifests.is_empty() {
            let (workloads, kubelets) = (&mut Workloads::new(seed), &mut Kubelets::new(loaded));
            let (start, serves, guesses) = (loaded.start, Serves::All, &mut Guesses::default());
            Rest { cluster: &mut cluster, workloads, kubelets, settings, guesses, start, seed, serves }
                .bring_about(&manifests);
        }
        cluster
    }

    /// The namespace of the pods and workloads that steps and expectations name without one. At first, `default`.
    pub fn set_namespace(&mut self, namespace: &str) {
        self.namespace = namespace.into();
    }

    /// What the agent on each node runs, in place of its built-in rules.
    pub fn set_monitors(&mut self, monitors: Vec<remuda_detector::Monitor>) {
        self.parts.kubelets.set_monitors(monitors);
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// Writes to the cluster from outside, as a client of its API would, and lets the instant settle.
    pub fn edit<T>(&mut self, write: impl FnOnce(&mut Cluster, Time) -> T) -> T {
        let written = write(&mut self.cluster, self.now);
        self.settle();
        written
    }

    pub fn view(&self) -> View<'_> {
        let World { cluster, settings, origin, now, control, parts, verdicts, .. } = self;
        let Parts { kubelets, workloads, cloud, .. } = parts;
        View {
            cluster,
            settings,
            origin: *origin,
            now: *now,
            engine: &control.engine,
            kubelets,
            workloads,
            cloud,
            verdicts,
        }
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Shows `keep` the timeline's entries after the first `skipped`, in order, and drops those that it turns down.
    /// Gives the length that is left.
    pub fn sift_timeline(&mut self, skipped: usize, mut keep: impl FnMut(&World, &Event) -> bool) -> usize {
        let entries = &mut self.record.timeline.entries;
        let new: Vec<_> = (skipped..entries.len()).filter_map(|_| entries.pop_back()).collect();
        let kept: Vec<_> = new.into_iter().rev().filter(|(_, event)| keep(self, event)).collect();
        self.record.timeline.entries.extend(kept);
        self.record.timeline.entries.len()
    }

    /// By pool.
    pub fn costs(&self) -> impl Iterator<Item = (Sym, Account)> {
        self.cost.accounts(self.now)
    }

    /// Those of its input, and of what steps have applied.
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn manifests(&self) -> &[WorkloadId] {
        &self.manifests
    }

    pub fn guesses(&self) -> &Guesses {
        &self.guesses
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    pub fn namespace(&self) -> Sym {
        self.namespace
    }

    /// From now on the autoscaler removes no node that is Ready.
    pub fn keep_ready_nodes(&mut self) {
        if let Some(autoscaler) = &mut self.control.engine.autoscaler {
            autoscaler.keep_ready_nodes();
        }
        self.control.karpenter.iter_mut().for_each(|karpenter| karpenter.keep_nodes());
    }

    /// Lets time pass to where every controller's period stands as it did at time 0, and starts the record afresh, so
    /// that what has happened so far is not laid to a fault that follows.
    pub fn start_afresh(&mut self) {
        if self.now > self.origin {
            self.advance_to((self.now + Span(1)).next_tick(self.origin, Span::minutes(1)));
        }
        self.services.forget_past_outages();
        if self.now > self.origin || self.record.health.harmed().next().is_some() {
            self.record = Record::new(&self.view());
            self.settle();
            self.write_record(Record::survey_trouble);
        }
    }

    /// Time 0.
    pub fn origin(&self) -> Time {
        self.origin
    }

    pub fn now(&self) -> Time {
        self.now
    }

    /// How often the controllers have run, which is the measure of a run's work.
    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// Hands the changes of the last round to every part.
    fn round(&mut self, resync: bool) {
        self.rounds += 1;
        let Record { timeline, health, .. } = &mut self.record;
        let changes = timeline.take_changes(&mut self.cluster, health, self.now);
        if let Some(tap) = &mut self.tap {
            tap.changes.extend_from_slice(&changes);
        }
        let mut physical = std::mem::take(&mut self.physical);
        physical.extend(self.parts.kubelets.take_physical_changes());
        if resync || !changes.is_empty() || !physical.is_empty() {
            self.observe_services(&changes, &physical);
        }
        self.write_record(|record, view| record.observe(view, &changes, &physical));
        self.record.take_new_loops().into_iter().for_each(|id| self.parts.workloads.slow_down(id));
        self.cost.observe(&self.cluster, &changes, self.now);
        self.parts.hpa.see_machines(self.parts.kubelets.machines());
        for turn in 0..self.parts.each().len() {
            self.act(&changes, resync, |parts, tick| parts.each_mut()[turn].step(tick));
        }
        self.act(&changes, resync, |parts, tick| {
            parts
                .spot
                .take_due(tick.now)
                .into_iter()
                .for_each(|node| parts.cloud.terminate(tick, &mut parts.kubelets, node));
        });
        // Only now, so that a webhook which is applied along with its backend lets the first pods of that through.
        if self.services.discover(&self.cluster, &changes) {
            self.observe_services(&[], &[]);
        }
        self.take_turn(&changes, resync, |control, tick| control.step(tick));
        self.physical = self.parts.kubelets.take_physical_changes();
    }

    /// Lets some parts act, and puts what they did on the timeline.
    fn act(&mut self, changes: &[Change], resync: bool, work: impl FnOnce(&mut Parts, &mut Tick)) {
        self.with_tick(changes, resync, |parts, _, tick| work(parts, tick));
        self.catch_up();
    }

    fn catch_up(&mut self) {
        self.record.note_scalings(self.parts.hpa.take_scalings(), self.now);
        self.record.note_kubelets(&self.cluster, self.parts.kubelets.take_reports(), self.now);
        self.record.timeline.catch_up(&self.cluster, &self.record.health, self.now);
    }

    /// The same for the engine, whose requests then go to the cloud.
    fn take_turn(
        &mut self,
        changes: &[Change],
        resync: bool,
        work: impl FnOnce(&mut Control, &mut Tick) -> Vec<Action>,
    ) {
        let actions = self.with_tick(changes, resync, |_, control, tick| work(control, tick));
        let Record { timeline, health, .. } = &mut self.record;
        timeline.note_turn((&self.cluster, health), &actions, &mut self.verdicts, self.now);
        self.act(changes, resync, |parts, tick| {
            for action in &actions {
                note_scale_up(tick, action);
                if let Action::Pool(action) = action {
                    parts.cloud.carry_out(tick, &mut parts.kubelets, action);
                }
            }
        });
    }

    fn with_tick<T>(
        &mut self,
        changes: &[Change],
        resync: bool,
        work: impl FnOnce(&mut Parts, &mut Control, &mut Tick) -> T,
    ) -> T {
        let World { cluster, settings, origin, now, control, parts, guesses, .. } = self;
        work(
            parts,
            control,
            &mut Tick { cluster, changes, now: *now, origin: *origin, resync, resting: false, settings, guesses },
        )
    }

    fn write_record(&mut self, work: impl FnOnce(&mut Record, &View)) {
        let mut record = std::mem::take(&mut self.record);
        work(&mut record, &self.view());
        self.record = record;
    }
}
