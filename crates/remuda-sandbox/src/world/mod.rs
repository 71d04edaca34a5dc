//! The simulated world behind the API.
//!
//! What clients write goes into a [`World`] (`admit`, `written`), and what the world does comes back as documents
//! (`publish`, `render`). No rule of Kubernetes is decided here.

mod admit;

mod causes;
mod commands;
mod events;
mod given;
mod karpenter;
mod publish;
mod virtual_clock;

mod read;
mod remote;
mod render;
mod script;
mod written;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use remuda_document::Diagnostic;
use remuda_engine::Settings;
use remuda_engine::admission;
use remuda_load::Request;
use remuda_model::karpenter::NodeClaim;
use remuda_model::{Deadlines, IdMap, Labels, Node, NodeId, Pod, PodId, Span, Sym, Time, WorkloadId, WorkloadKey};
use remuda_sim::World;
use rustc_hash::FxHashMap;
use serde_json::Value;

use self::given::Given;
use self::publish::Dirty;
pub use self::remote::{Remote, RemoteError};
use self::script::Cue;
pub use self::script::Script;
use self::virtual_clock::VirtualClock;
use crate::backend::{Backend, Usage, Via, Write, Written};
use crate::clock;
use crate::resource::Resource;
use crate::server::Server;
use crate::status::Status;
use crate::store::{Doc, Store};

/// How long the world may keep clients waiting while it catches up with the clock.
const LONGEST_TURN: Duration = Duration::from_millis(500);
/// The pause that lets them in when it cannot.
const BREATH: Duration = Duration::from_millis(20);

/// A cluster that is loaded, and not yet served.
pub struct Sandbox {
    bridge: Bridge,
    pub warnings: Vec<Diagnostic>,
}

impl Sandbox {
    /// The settings before the user's own: pods and volumes take no time but for a preStop sleep, and it is for
    /// clients to lift finalizers.
    pub fn settings() -> Settings {
        let mut settings = Settings::default();
        settings.controllers.finalizers_hold = true;
        let timings = &mut settings.timings;
        (timings.pod_startup, timings.container_exit) = (Some(Span::ZERO), Span::ZERO);
        (timings.volume_attach, timings.volume_detach, timings.job_run_time) =
            (Span::ZERO, Span::ZERO, Some(Span::ZERO));
        settings
    }

    /// `speed` is how many virtual seconds pass in a real one.
    pub fn load(request: &Request, settings: Settings, seed: u64, speed: f64) -> Result<Sandbox, Vec<Diagnostic>> {
        let (mut loaded, given) = remuda_load::load_keeping(request, Given::keep)?;
        let given: Vec<Given> = given.into_iter().flatten().collect();
        // The loader leaves quotas out, since they bind in no rehearsal.
        for quota in given.iter().filter_map(Given::quota) {
            loaded.cluster.store(&quota);
        }
        let mut warnings = std::mem::take(&mut loaded.warnings);
        warnings.extend(given::unserved(&given));
        Ok(Sandbox { bridge: Bridge::new(World::served(loaded, settings, seed), given, speed), warnings })
    }

    /// What `log` steps are read by, in place of the agent's built-in rules.
    pub fn set_monitors(&mut self, monitors: Vec<remuda_detector::Monitor>) {
        self.bridge.world.set_monitors(monitors);
    }

    /// The clock starts, and clients can connect, when this returns.
    pub fn serve(self, listen: SocketAddr) -> io::Result<Server> {
        Server::start(listen, Box::new(self.bridge))
    }
}

struct Bridge {
    world: World,
    clock: VirtualClock,
    /// From the world's times to those in documents, in whole seconds.
    offset: Span,
    /// The input's documents, until they are stored.
    given: Vec<Given>,
    /// The pods that have a document. That of a namesake, which a finalizer holds, is not theirs.
    shown: IdMap<Pod, ()>,
    /// The workloads that have a document, so that it can be found once they are gone.
    workloads: FxHashMap<WorkloadId, WorkloadKey>,
    /// For each owner that came with no template, a pod of its that has gone. The replacements are made like it.
    patterns: FxHashMap<WorkloadId, Doc>,
    /// The selectors of Services, by namespace and name.
    services: FxHashMap<Sym, BTreeMap<Sym, Labels>>,
    addresses: FxHashMap<Sym, String>,
    /// The conditions that clients have written into each node's status, which `recover` clears.
    patched: IdMap<Node, BTreeSet<Sym>>,
    /// Those that have a document, as they were when it was written.
    node_claims: BTreeMap<Sym, NodeClaim>,
    dirty: Dirty,
    /// When `minReadySeconds` next changes a workload's status.
    maturing: Deadlines<WorkloadId>,
    /// The steps still to be played, by time.
    cues: VecDeque<(Time, Cue)>,
    leases_due: Instant,
}

impl Bridge {
    fn new(world: World, given: Vec<Given>, speed: f64) -> Bridge {
        Bridge {
            clock: VirtualClock::new(world.now(), speed),
            world,
            offset: Span::ZERO,
            given,
            shown: IdMap::default(),
            workloads: FxHashMap::default(),
            patterns: FxHashMap::default(),
            services: FxHashMap::default(),
            addresses: FxHashMap::default(),
            patched: IdMap::default(),
            node_claims: BTreeMap::new(),
            dirty: Dirty::default(),
            maturing: Deadlines::default(),
            cues: VecDeque::new(),
            leases_due: Instant::now(),
        }
    }

    fn stamp(&self, time: Time) -> String {
        clock::stamp(time + self.offset)
    }

    fn pod_of(&self, doc: &Doc) -> Option<PodId> {
        self.world.cluster().pod_id(&doc.key).filter(|id| self.shown.get(*id).is_some())
    }

    fn node_of(&self, doc: &Doc) -> Option<NodeId> {
        self.world.cluster().node_id(Sym::from(&*doc.key.name))
    }

    fn next_wake(&self) -> Option<Time> {
        let wakes = [self.world.next_moment(), self.maturing.earliest(), self.cues.front().map(|(at, _)| *at)];
        wakes.into_iter().flatten().min()
    }

    /// Plays one instant after another, so that watchers see each. Says whether it got there within `patience`.
    fn run_to(&mut self, target: Time, patience: Duration, store: &mut Store) -> bool {
        let began = Instant::now();
        self.publish(store);
        while let Some(wake) = self.next_wake().filter(|wake| *wake <= target) {
            if began.elapsed() > patience {
                return false;
            }
            self.world.advance_to(wake);
            self.publish(store);
            self.play_due_cues(store);
        }
        self.world.advance_to(target);
        store.now = self.now();
        true
    }
}

impl Backend for Bridge {
    fn now(&self) -> Time {
        self.world.now() + self.offset
    }

    fn start(&mut self, store: &mut Store) {
        self.store_given(store);
        self.align_clock(store, Span::ZERO);
        self.clock.set(self.world.now());
    }

    fn advance(&mut self, store: &mut Store) -> Option<Duration> {
        if !self.run_to(self.clock.due(), LONGEST_TURN, store) {
            self.clock.set(self.world.now());
            return Some(BREATH);
        }
        self.render_quotas(store);
        self.keep_out_of_the_future(store);
        let leases = self.renew_leases(store);
        let wake = self.next_wake().and_then(|wake| self.clock.wait_for(wake));
        Some(wake.map_or(leases, |wake| wake.min(leases)))
    }

    fn admit(&self, write: &Write<'_>, document: &mut Value, store: &Store) -> Result<(), Status> {
        admit::judge(self.world.cluster(), write, document, store)
    }

    fn written(&mut self, change: &Written<'_>, store: &mut Store) {
        self.take_in(change, store);
    }

    fn judge(&self, via: Via, doc: &Doc) -> Result<(), Status> {
        let Some(id) = Some(doc).filter(|doc| doc.resource == Resource::PODS).and_then(|doc| self.pod_of(doc)) else {
            return Ok(());
        };
        let request = match via {
            Via::Binding => admission::Request::Bind(id),
            Via::Eviction => admission::Request::Evict(id),
            _ => admission::Request::Delete(id),
        };
        admit::ask_the_engine(self.world.cluster(), request, doc.resource, &doc.key.name)
    }

    fn node_usage(&self, node: &Doc) -> Option<Usage> {
        let id = self.node_of(node).filter(|id| !self.world.view().is_silent(*id))?;
        Some(Usage { cpu_millis: 0, memory_bytes: self.world.view().node_memory(id) })
    }

    fn pod_usage(&self, pod: &Doc) -> Vec<(String, Usage)> {
        let containers = self.pod_of(pod).map(|id| self.world.view().pod_memory(id)).unwrap_or_default().into_iter();
        containers.map(|(name, memory_bytes)| (name.to_string(), Usage { cpu_millis: 0, memory_bytes })).collect()
    }

    fn command(&mut self, method: &str, route: &str, body: &[u8], store: &mut Store) -> Result<Value, Status> {
        self.obey(method, route, body, store)
    }
}
