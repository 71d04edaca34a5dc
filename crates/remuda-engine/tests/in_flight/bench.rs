//! A small cluster, and a script that plays the engine, the API server and the watch against a ledger.

use std::sync::Arc;

use remuda_engine::Action;
use remuda_engine::capacity::PoolAction;
use remuda_engine::in_flight::{self, Decision, Failure, Ledger, Reply, RequestId, Target};
use remuda_model::*;

/// Actions are written as `evict web`. A request is named by its actions, or as `read web`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    Decide(&'static str),
    /// The same, by the autoscaler.
    Scale(&'static str),
    /// All that the ledger lets go now, in order.
    Sends(&'static [&'static str]),
    Succeeds(&'static str),
    Fails(&'static str, Failure),
    /// The watch shows this action as done.
    Shows(&'static str),
    /// The watch shows this pod as it was at first.
    ShowsOld(&'static str),
    ShowsGone(&'static str),
    /// A list of the pool's machines: how many it has, and how many milliseconds ago it was asked for.
    Lists(usize, i64),
    /// The objects that the view may take since this was last asked. One with a `!` had writes dropped.
    Settles(&'static [&'static str]),
    WaitMillis(i64),
    GoesStale,
}

#[derive(Clone)]
struct Version(Cluster, Target);

impl in_flight::Object for Version {
    fn pod(&self) -> Option<&Pod> {
        if let Target::Pod(key) = &self.1 { self.0.pod(self.0.pod_id(key)?) } else { None }
    }

    fn claim(&self) -> Option<&Claim> {
        if let Target::Claim(key) = &self.1 { self.0.storage().claims.get(key) } else { None }
    }
}

struct View(Cluster);

impl in_flight::View for View {
    type Object = Version;

    fn cluster(&self) -> &Cluster {
        &self.0
    }

    fn recall(&self, before: &Cluster, target: &Target) -> Option<Version> {
        Some(Version(before.clone(), target.clone()))
    }
}

struct Bench {
    start: Cluster,
    view: View,
    ledger: Ledger<Version, &'static str>,
    sent: Vec<(String, RequestId)>,
    now: Time,
}

pub(crate) fn play(cases: &[(&str, &[Step])]) {
    fn is_a_plain_value(_: &(impl Clone + Send + Sync)) {}
    for (case, steps) in cases {
        let (start, view) = (cluster(), View(cluster()));
        let mut bench = Bench { start, view, ledger: Ledger::default(), sent: Vec::new(), now: Time(0) };
        is_a_plain_value(&bench.ledger);
        for (index, step) in steps.iter().enumerate() {
            bench.take(*step, &format!("{case}: step {index}, {step:?}"));
        }
    }
}

/// `a` and `b` are nodes of the pool `general`. `web` and `brief` run on `a`, and `brief` has no grace period. `new`,
/// `loner` and `db` wait. `loner` has anti-affinity, and `db` mounts the claim `data`.
fn cluster() -> Cluster {
    let mut cluster = Cluster::default();
    cluster.set_pool(Pool { name: "general".into(), spec: Some(Arc::default()), deleting: true, ..Pool::default() });
    for name in ["a", "b"] {
        cluster.set_node(Node { name: name.into(), pool: Some("general".into()), ..Node::default() });
    }
    cluster.update_storage(None, |storage| {
        storage.claims.insert(data(), Claim { key: data(), ..Claim::default() });
        storage.set_volume(Volume { name: "disk".into(), ..Volume::default() });
    });
    let owner =
        cluster.set_workload(Workload::new(WorkloadKey::new("shop", "ReplicaSet", "all"), Rules::Bare, Time(0)));
    for name in ["web", "brief", "new", "loner", "db"] {
        let termination_grace = Span::seconds(if name == "brief" { 0 } else { 30 });
        let mut spec = PodSpec { termination_grace, ..PodSpec::default() };
        if name == "loner" {
            let (selector, topology_key) = (Some(Selector::default()), names::ZONE.into());
            spec.anti_affinity.required.push(PodTerm { selector, topology_key, ..PodTerm::default() });
        }
        let claims = if name == "db" { vec![data().name] } else { Vec::new() };
        let shape =
            Shape::new("shop".into(), Labels::default(), Labels::default(), spec.into(), claims.into_iter().collect());
        let node = ["web", "brief"].contains(&name).then(|| "a".into());
        cluster.add_pod(Pod { node, ..Pod::new(name, shape, owner, Time(0)) });
    }
    cluster
}

fn data() -> Key {
    Key { namespace: "shop".into(), name: "data".into() }
}

fn pod_key(name: &str) -> PodKey {
    PodKey { namespace: "shop".into(), name: name.into() }
}

fn name_of(target: &Target) -> &str {
    match target {
        Target::Pod(key) => &key.name,
        Target::Node(name)
        | Target::Volume(name)
        | Target::Claim(Key { name, .. })
        | Target::Pool(Key { name, .. }) => name,
    }
}

impl Bench {
    fn action(&self, words: &str) -> Action {
        let pod = |name| self.start.pod_id(&pod_key(name)).unwrap();
        let node = |name: &str| self.start.node_id(name.into()).unwrap();
        let pool = "general".into();
        match words.split(' ').collect::<Vec<_>>()[..] {
            ["bind", name, host] => Action::Bind { pod: pod(name), node: node(host) },
            ["mark", name] => Action::MarkUnschedulable { pod: pod(name), message: Default::default() },
            ["evict", name] => Action::Evict { pod: pod(name), cause: Cause::Drain, grace: None },
            ["cordon", name] => Action::Cordon { node: node(name), cordoned: true },
            ["annotate", name] => Action::Annotate { node: node(name), key: "k".into(), value: Some("v".into()) },
            ["silence", name] => Action::MarkNodeUnknown { node: node(name) },
            ["select", host] => Action::SelectNode { claim: data(), node: Some(host.into()) },
            ["give", volume] => Action::BindVolume { claim: data(), volume: volume.into() },
            ["record", _] => Action::Pool(PoolAction::Record { pool, status: Arc::default() }),
            ["launch", token] => Action::Pool(PoolAction::Launch { pool, token: token.into(), slot: Slot::default() }),
            ["end", name] => {
                Action::Pool(PoolAction::Terminate { pool, instance: name.into(), node: Some(node(name)) })
            }
            ["release"] => Action::Pool(PoolAction::Release { pool }),
            _ => panic!("{words} is no action"),
        }
    }

    fn take(&mut self, step: Step, place: &str) {
        let now = self.now;
        match step {
            Step::Decide(words) | Step::Scale(words) => {
                let (action, before) = (self.action(words), self.view.0.clone());
                action.apply(&mut self.view.0, now);
                let by_autoscaler = matches!(step, Step::Scale(_));
                self.ledger.record(action, words, &Decision { before: &before, view: &self.view, now, by_autoscaler });
            }
            Step::Sends(expected) => assert_eq!(self.send(), expected, "{place}"),
            Step::Succeeds(name) => {
                let id = self.take_sent(name, place);
                let has_object = !name.starts_with("bind") && !name.starts_with("evict");
                let answer = has_object.then(|| Version(self.start.clone(), id.target.clone()));
                self.ledger.conclude(id, Reply::Done(answer), now);
            }
            Step::Fails(name, failure) => {
                let id = self.take_sent(name, place);
                assert!(self.ledger.conclude(id, Reply::Failed(failure, Span::ZERO), now).is_empty(), "{place}");
            }
            Step::Shows(words) => {
                let (action, mut truth) = (self.action(words), self.start.clone());
                action.apply(&mut truth, now);
                action.apply(&mut self.view.0, now);
                let target =
                    action.pod().map_or(Target::Claim(data()), |id| Target::Pod(self.start.pod(id).unwrap().key()));
                self.ledger.observe(&target, Version(truth, target.clone()));
            }
            Step::ShowsOld(pod) => {
                let target = Target::Pod(pod_key(pod));
                let shown = self.ledger.observe(&target, Version(self.start.clone(), target.clone()));
                assert!(shown.is_none(), "{place}: it is not held back");
            }
            Step::ShowsGone(pod) => self.ledger.observe_deletion(&Target::Pod(pod_key(pod))),
            Step::Lists(machines, age) => self.ledger.observe_machines("general".into(), machines > 0, now - Span(age)),
            Step::Settles(expected) => {
                let settled = self.ledger.take_settled();
                let names = settled
                    .iter()
                    .map(|it| name_of(&it.target).to_owned() + if it.has_dropped_writes { "!" } else { "" });
                let mut names: Vec<String> = names.collect();
                names.sort();
                assert_eq!(names, expected, "{place}");
            }
            Step::WaitMillis(millis) => self.now = now + Span(millis),
            Step::GoesStale => self.ledger.drop_unsent(),
        }
    }

    fn send(&mut self) -> Vec<String> {
        let mut names = Vec::new();
        self.ledger.review(&self.view.0, self.now);
        while let Some(id) = self.ledger.next_request(&self.view.0, self.now) {
            let notes: Vec<&str> = self.ledger.request(&id).unwrap().writes.iter().map(|write| write.note).collect();
            let name = if notes.is_empty() { format!("read {}", name_of(&id.target)) } else { notes.join(", ") };
            names.push(name.clone());
            self.sent.push((name, id));
        }
        while let Some((_, call)) = self.ledger.next_call(self.now) {
            names.push(call.note.into());
        }
        names
    }

    fn take_sent(&mut self, name: &str, place: &str) -> RequestId {
        self.sent.remove(self.sent.iter().position(|(sent, _)| sent == name).expect(place)).1
    }
}
