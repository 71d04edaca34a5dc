//! The engine with no simulator around it, for what only a live cluster does: restarts, stale views and lost writes.

use remuda_engine::{Action, Enabled, Engine, Settings, Turn};
use remuda_model::{Cluster, Instance, InstanceState, Node, Pod, Span, Time};

const CONTROLLERS: Enabled = Enabled { scheduler: false, autoscaler: false, ..Enabled::ALL };

pub(crate) struct Bench {
    cluster: Cluster,
    engine: Engine,
    settings: Settings,
    start: Time,
    now: Time,
    actions: Vec<(Span, Action)>,
}

impl Bench {
    pub(crate) fn new(cluster: &[String], settings: &str) -> Bench {
        let loaded = remuda_load::load_text("cluster.yaml", &cluster.concat(), &Default::default()).unwrap();
        let mut bench = Bench {
            cluster: loaded.cluster,
            engine: Engine::new(CONTROLLERS, 0),
            settings: Settings::default(),
            start: loaded.start,
            now: loaded.start,
            actions: Vec::new(),
        };
        let settings = remuda_document::parse("settings.yaml", &format!("{{{settings}}}")).unwrap();
        assert_eq!(bench.settings.read(settings[0].root()), []);
        bench.resync();
        bench
    }

    pub(crate) fn run_to(&mut self, seconds: i64) -> &mut Bench {
        let end = self.start + Span::seconds(seconds);
        self.settle(false);
        while let Some(wake) = self.engine.next_wake().filter(|wake| *wake <= end) {
            assert!(wake > self.now, "the engine asked to wake in the past");
            self.now = wake;
            self.settle(false);
        }
        self.now = end;
        self
    }

    /// Lets time pass while the engine does not run, and then gives it a whole view again.
    pub(crate) fn stall_to(&mut self, seconds: i64) -> &mut Bench {
        self.now = self.start + Span::seconds(seconds);
        self.resync()
    }

    pub(crate) fn restart(&mut self) -> &mut Bench {
        self.engine = Engine::new(CONTROLLERS, 0);
        self.resync()
    }

    pub(crate) fn edit_home(&mut self, edit: impl FnOnce(&mut Node, Time)) -> &mut Bench {
        let (home, now) = (self.cluster.node_id("home".into()).unwrap(), self.now);
        self.cluster.update_node(home, |node| edit(node, now));
        self
    }

    pub(crate) fn edit_pod(&mut self, edit: impl FnOnce(&mut Pod, Time)) -> &mut Bench {
        let (pod, now) = (self.cluster.pods().next().unwrap().0, self.now);
        self.cluster.update_pod(pod, |pod| edit(pod, now));
        self
    }

    /// What the provider says of the machine of `home`.
    pub(crate) fn set_machine(&mut self, state: InstanceState) -> &mut Bench {
        let id = self.home().machine();
        self.cluster.set_instance(Instance { id, pool: None, token: None, launched: self.start, state });
        self
    }

    pub(crate) fn home(&self) -> &Node {
        self.cluster.node_named("home".into()).unwrap()
    }

    /// When such actions were taken, in seconds.
    pub(crate) fn times(&self, wanted: impl Fn(&Action) -> bool) -> Vec<f64> {
        self.actions.iter().filter(|(_, action)| wanted(action)).map(|(at, _)| at.as_seconds()).collect()
    }

    fn resync(&mut self) -> &mut Bench {
        self.cluster.take_changes();
        self.settle(true);
        self
    }

    fn settle(&mut self, mut resync: bool) {
        for _ in 0..20 {
            let (changes, mut actions) = (self.cluster.take_changes(), Vec::new());
            let mut turn = Turn::new(&mut self.cluster, &changes, self.now, &self.settings, &mut actions);
            (turn.origin, turn.resync) = (self.start, std::mem::take(&mut resync));
            self.engine.step(&mut turn);
            self.actions.extend(actions.into_iter().map(|action| (self.now - self.start, action)));
            if self.cluster.changes().is_empty() {
                return;
            }
        }
        panic!("the engine never stops acting");
    }
}
