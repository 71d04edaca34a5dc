//! A whole simulated cluster, as one value.

mod clock;
mod control;
mod faults;
mod rest;
mod served;
mod step_words;
mod steps;

use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_engine::schedule::Serves;
use remuda_engine::{Action, Enabled, Engine, Settings};
use remuda_load::Loaded;
use remuda_model::{Change, Cluster, Note, PodId, Sym, Time};

use self::control::Control;
pub use self::control::Witness;
pub use self::faults::Fault;
use self::rest::Rest;
pub(crate) use self::steps::Misstep;
use crate::Tick;
use crate::cloud::Cloud;
use crate::collector::Collector;
use crate::cost::CostMeter;
use crate::kubelet::Kubelets;
use crate::outcome::Ending;
use crate::record::{Recorder, Scene, Verdicts};
use crate::workloads::Workloads;

/// A clone shares its storage with the original, so trying a failure is a clone, a step and a run.
#[derive(Clone, Debug)]
pub struct World {
    pub(crate) cluster: Cluster,
    pub(crate) settings: Arc<Settings>,
    pub(crate) origin: Time,
    pub(crate) now: Time,
    pub(crate) control: Control,
    pub(crate) workloads: Workloads,
    collector: Collector,
    kubelets: Kubelets,
    cloud: Cloud,
    pub(crate) cost: CostMeter,
    pub(crate) recorder: Recorder,
    pub(crate) verdicts: Verdicts,
    pub(crate) notes: Arc<Vec<Note>>,
    pub(crate) warnings: Arc<Vec<Diagnostic>>,
    /// For the names in steps that have none.
    pub(crate) namespace: Sym,
    /// Pods that began or ceased to run since the last round, with no change in the cluster.
    physical: Vec<PodId>,
    rounds: u64,
    tap: Option<served::Tap>,
    /// The limit that it met. Its clock stands still from then on.
    pub(crate) halted: Option<Ending>,
}

/// The parts of a world that a step may act on, beside a [`Tick`].
struct Parts<'a> {
    control: &'a mut Control,
    workloads: &'a mut Workloads,
    collector: &'a mut Collector,
    kubelets: &'a mut Kubelets,
    cloud: &'a mut Cloud,
}

impl World {
    /// The world at time 0, once that instant has settled.
    pub fn new(loaded: Loaded, settings: Settings, seed: u64) -> World {
        World::scheduling(loaded, settings, seed, Serves::All)
    }

    fn scheduling(loaded: Loaded, settings: Settings, seed: u64, serves: Serves) -> World {
        let (mut workloads, mut kubelets) = (Workloads::new(seed), Kubelets::new(&loaded));
        let Loaded { mut cluster, start, notes, warnings, manifests, .. } = loaded;
        rest::forget_verdicts(&mut cluster);
        let rest = Rest {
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
        let mut world = World {
            cloud: Cloud::new(&cluster),
            cost: CostMeter::new(&cluster, start),
            cluster,
            settings: Arc::new(settings),
            origin: start,
            now: start,
            control: Control::new(Enabled::ALL, seed).serving(serves),
            workloads,
            collector: Collector::default(),
            kubelets,
            recorder: Recorder::default(),
            verdicts: Verdicts::default(),
            notes: Arc::new(notes),
            warnings: Arc::new(warnings),
            namespace: "default".into(),
            physical: Vec::new(),
            rounds: 0,
            tap: None,
            halted: (!is_at_rest).then_some(Ending::EventLimit),
        };
        world.record(|recorder, scene| *recorder = Recorder::new(scene));
        world.round(true);
        world.settle();
        world.record(Recorder::survey_trouble);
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
            let (start, serves) = (loaded.start, Serves::All);
            Rest { cluster: &mut cluster, workloads, kubelets, settings, start, seed, serves }.bring_about(&manifests);
        }
        cluster
    }

    /// The namespace of the pods and workloads that steps and expectations name without one. At first, `default`.
    pub fn set_namespace(&mut self, namespace: &str) {
        self.namespace = namespace.into();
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

    pub fn engine(&self) -> &Engine {
        &self.control.engine
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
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
        let Recorder { timeline, health, .. } = &mut self.recorder;
        let changes = timeline.take_changes(&mut self.cluster, health, self.now);
        self.tap.iter_mut().for_each(|tap| tap.changes.extend_from_slice(&changes));
        let mut physical = std::mem::take(&mut self.physical);
        physical.extend(self.kubelets.take_physical_changes());
        self.record(|recorder, scene| recorder.observe(scene, &changes, &physical));
        self.recorder.take_new_loops().into_iter().for_each(|id| self.workloads.slow_down(id));
        self.cost.observe(&self.cluster, &changes, self.now);

        self.act(&changes, resync, |parts, tick| parts.kubelets.step(tick));
        self.act(&changes, resync, |parts, tick| {
            parts.cloud.step(tick);
            parts.collector.step(tick);
            parts.workloads.step(tick);
        });
        self.take_turn(&changes, resync, |control, tick| control.step(tick));
        self.physical = self.kubelets.take_physical_changes();
    }

    /// Lets some parts act, and puts what they did on the timeline.
    fn act(&mut self, changes: &[Change], resync: bool, work: impl FnOnce(Parts, &mut Tick)) {
        self.with_tick(changes, resync, work);
        self.recorder.note_kubelets(&self.cluster, self.kubelets.take_reports(), self.now);
        self.recorder.timeline.catch_up(&self.cluster, &self.recorder.health, self.now);
    }

    /// The same for the engine, whose requests then go to the cloud.
    fn take_turn(
        &mut self,
        changes: &[Change],
        resync: bool,
        work: impl FnOnce(&mut Control, &mut Tick) -> Vec<Action>,
    ) {
        let actions = self.with_tick(changes, resync, |parts, tick| work(parts.control, tick));
        let Recorder { timeline, health, .. } = &mut self.recorder;
        timeline.note_turn((&self.cluster, health), &actions, &mut self.verdicts, self.now);
        self.act(changes, resync, |parts, tick| {
            for action in &actions {
                if let Action::Pool(action) = action {
                    parts.cloud.carry_out(tick, parts.kubelets, action);
                }
            }
        });
    }

    fn with_tick<T>(&mut self, changes: &[Change], resync: bool, work: impl FnOnce(Parts, &mut Tick) -> T) -> T {
        let World { cluster, settings, origin, now, control, workloads, collector, kubelets, cloud, .. } = self;
        let mut tick = Tick { cluster, changes, now: *now, origin: *origin, resync, resting: false, settings };
        work(Parts { control, workloads, collector, kubelets, cloud }, &mut tick)
    }

    fn record(&mut self, work: impl FnOnce(&mut Recorder, &Scene)) {
        let mut recorder = std::mem::take(&mut self.recorder);
        work(&mut recorder, &self.scene());
        self.recorder = recorder;
    }

    pub(crate) fn scene(&self) -> Scene<'_> {
        Scene {
            cluster: &self.cluster,
            engine: &self.control.engine,
            kubelets: &self.kubelets,
            workloads: &self.workloads,
            verdicts: &self.verdicts,
            cloud: &self.cloud,
            origin: self.origin,
            now: self.now,
        }
    }
}
