//! Stands in for the kubelets of simulated machines, and for the cloud's node controller.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use remuda_document::Value;
use remuda_model::read::Sharing;
use remuda_model::{InstanceState, Span, names};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value as Json, json};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::pods::{Admits, BoundPod, has_condition};
use super::{Machine, Simulated, quarantine};
use crate::api::{ApiError, Feed, Kind, NODE_LEASES, News, Request, Subject, WatchTiming};
use crate::clock::{fine_stamp, stamp, time_of_day};

const ROUND: Duration = Duration::from_secs(1);
const WATCH_TIMING: WatchTiming = WatchTiming { round: Duration::from_secs(10), patience: Duration::from_secs(20) };
const AT_ONCE: usize = 8;
/// How long the record of a terminated machine stays, which is how long its token is honoured.
const REMEMBERED: Span = Span::hours(1);

/// What a kubelet would care about in a node or pod.
enum Watched {
    Node(WatchedNode),
    Pod(BoundPod),
}

struct WatchedNode {
    uid: String,
    provider_id: Option<String>,
    is_ready: bool,
    has_closing_taint: bool,
    is_full: bool,
}

struct Kubelets<'a> {
    cloud: &'a Simulated,
    /// By name.
    nodes: FxHashMap<String, WatchedNode>,
    /// False until a whole list has shown whether any node is real.
    knows_nodes: bool,
    is_beside_real_nodes: bool,
    pods: FxHashMap<Subject, BoundPod>,
    /// The pods that have changed since they were last seen to.
    due: FxHashSet<Subject>,
    /// The nodes whose kubelets work.
    alive: FxHashMap<String, Admits>,
    /// By node.
    renewals: FxHashMap<String, Instant>,
}

pub(super) async fn run(cloud: &Simulated) {
    let ((outbox, mut inbox), mut feeds) = (mpsc::channel(64), JoinSet::new());
    for kind in [Kind::Node, Kind::Pod] {
        let convert = move |_: &Sharing, object: Value, is_gone: bool| {
            (kind.of_object(object), watched(kind, object).filter(|_| !is_gone))
        };
        feeds.spawn(
            Feed { api: cloud.api.clone(), kind, namespace: "", timing: WATCH_TIMING, convert, outbox: outbox.clone() }
                .run(),
        );
    }
    let (nodes, knows_nodes, is_beside_real_nodes, pods, due, alive, renewals) = Default::default();
    let mut kubelets = Kubelets { cloud, nodes, knows_nodes, is_beside_real_nodes, pods, due, alive, renewals };
    let mut rounds = tokio::time::interval(ROUND);
    rounds.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            Some(news) = inbox.recv() => kubelets.note(news),
            _ = rounds.tick() => kubelets.tend_machines().await,
        }
        while let Ok(news) = inbox.try_recv() {
            kubelets.note(news);
        }
        kubelets.tend_pods().await;
    }
}

fn watched(kind: Kind, object: Value) -> Option<Watched> {
    if kind == Kind::Pod {
        return BoundPod::read(object).map(Watched::Pod);
    }
    let (has_closing_taint, is_full) = quarantine::closure(object);
    Some(Watched::Node(WatchedNode {
        uid: object.get("metadata").get("uid").text()?.into(),
        provider_id: provider_id(object).map(String::from),
        is_ready: has_condition(object, names::READY),
        has_closing_taint,
        is_full,
    }))
}

fn provider_id(node: Value<'_>) -> Option<&str> {
    node.get("spec").get("providerID").text()
}

impl WatchedNode {
    fn calls_for_quarantine(&self) -> bool {
        quarantine::calls_for_it(self.provider_id.as_deref(), self.has_closing_taint)
    }

    fn is_closed(&self) -> bool {
        self.has_closing_taint && self.is_full
    }
}

impl Kubelets<'_> {
    fn note(&mut self, (kind, news): (Kind, News<(Subject, Option<Watched>)>)) {
        match (kind, news) {
            (Kind::Node, News::Listing) => (self.nodes, self.alive, self.knows_nodes) = Default::default(),
            (Kind::Node, News::Listed) => self.knows_nodes = true,
            (_, News::Listing) => self.pods.clear(),
            (_, News::Objects(objects)) => {
                objects.into_iter().for_each(|(subject, watched)| self.see(subject, watched))
            }
            _ => {}
        }
    }

    fn see(&mut self, subject: Subject, watched: Option<Watched>) {
        match watched {
            Some(Watched::Node(node)) => {
                // No pod starts until the next round has closed the nodes.
                if node.calls_for_quarantine() && !self.is_beside_real_nodes {
                    self.alive.clear();
                }
                self.nodes.insert(subject.key.name.to_string(), node);
            }
            Some(Watched::Pod(pod)) => {
                self.due.insert(subject.clone());
                self.pods.insert(subject, pod);
            }
            None if subject.kind == Kind::Node => {
                self.nodes.remove(&*subject.key.name);
                self.alive.remove(&*subject.key.name);
            }
            None => _ = self.pods.remove(&subject),
        }
    }

    /// One that merely has its name is not.
    fn node_of(&self, machine: &Machine) -> Option<&WatchedNode> {
        self.nodes.get(&machine.node).filter(|node| node.provider_id.as_deref() == Some(&machine.instance.id))
    }

    fn admits(&self, machine: &Machine) -> Admits {
        match self.is_beside_real_nodes {
            false => Admits::All,
            true if quarantine::opts_in(&machine.registration) => Admits::Volunteers,
            true => Admits::Nobody,
        }
    }

    async fn tend_machines(&mut self) {
        if !self.knows_nodes {
            return;
        }
        let Ok(machines) = self.cloud.machines().await.inspect_err(complain) else { return self.alive.clear() };
        let was_alone = !self.is_beside_real_nodes;
        self.is_beside_real_nodes = self.nodes.values().any(WatchedNode::calls_for_quarantine);
        if was_alone && self.is_beside_real_nodes {
            let key = quarantine::OPT_IN;
            tracing::warn!(
                "the cluster has real nodes, so simulated ones take no pods unless their pool has the taint {key}"
            );
        }
        let works = |machine: &&Machine| machine.instance.state == InstanceState::Running && !machine.is_silent;
        let serving = machines.iter().filter(works).filter_map(|machine| {
            let (node, admits) = (self.node_of(machine)?, self.admits(machine));
            // Pods are sent away only once they cannot come back.
            (admits != Admits::Nobody || node.is_closed()).then(|| (machine.node.clone(), admits))
        });
        let alive: FxHashMap<String, Admits> = serving.collect();
        if alive != self.alive {
            let is_affected = |(_, pod): &(&Subject, &BoundPod)| alive.get(&pod.node) != self.alive.get(&pod.node);
            self.due.extend(self.pods.iter().filter(is_affected).map(|(subject, _)| subject.clone()));
            self.alive = alive;
        }
        self.renewals.retain(|_, last| last.elapsed() + ROUND / 2 < self.cloud.heartbeat);
        let chores: Vec<_> = machines.iter().map(|machine| self.tend(machine)).collect();
        let outcomes: Vec<_> = stream::iter(chores).buffered(AT_ONCE).collect().await;
        for (machine, outcome) in machines.iter().zip(outcomes) {
            if outcome.inspect_err(complain).is_ok() && works(&machine) {
                self.renewals.entry(machine.node.clone()).or_insert_with(Instant::now);
            }
        }
    }

    async fn tend(&self, machine: &Machine) -> Result<(), ApiError> {
        let (node, watched, now) = (Kind::Node.named("", &machine.node), self.node_of(machine), time_of_day());
        if self.admits(machine) == Admits::Nobody && watched.is_some_and(|watched| !watched.is_closed()) {
            self.close(machine, &node).await?;
        }
        let request = match (&machine.instance.state, watched) {
            (InstanceState::Pending, _) if now >= machine.instance.launched + self.cloud.startup => {
                return self.register(machine, &node).await;
            }
            // A Node that is deleted takes its machine with it.
            (InstanceState::Running, None) if self.read_node(machine, &node).await?.is_none() => {
                return self.cloud.set_state(machine, "terminated").await;
            }
            (InstanceState::Running, _) if machine.is_silent => return Ok(()),
            (InstanceState::Running, Some(WatchedNode { is_ready: false, uid, .. })) => {
                self.renew(&machine.node).await?;
                let patch = json!({"metadata": {"uid": uid}, "status": {"conditions": healthy()}});
                Request::merge_by_key(format!("{}/status", node.path()), &patch)
            }
            (InstanceState::Running, _) if !self.renewals.contains_key(&machine.node) => {
                return self.renew(&machine.node).await;
            }
            (InstanceState::Terminated, Some(WatchedNode { is_ready: false, uid, .. })) => {
                Request::delete(node.path(), &json!({"preconditions": {"uid": uid}}))
            }
            (InstanceState::Terminated, None) if machine.ended.is_some_and(|ended| now - ended > REMEMBERED) => {
                Request::delete(machine.subject.path(), &json!({}))
            }
            _ => return Ok(()),
        };
        self.cloud.api.send(request).await.map(drop)
    }

    /// As the server has it now, if it is this machine's.
    async fn read_node(&self, machine: &Machine, node: &Subject) -> Result<Option<Json>, ApiError> {
        let found = self.cloud.api.get(node).await?;
        Ok(found
            .filter(|found| provider_id(found.root()) == Some(&machine.instance.id))
            .map(|own| own.root().to_json()))
    }

    async fn close(&self, machine: &Machine, node: &Subject) -> Result<(), ApiError> {
        let Some(mut held) = self.read_node(machine, node).await? else { return Ok(()) };
        quarantine::close(&mut held);
        let (api, metadata) = (&self.cloud.api, &held["metadata"]);
        let taints = json!({"metadata": {"resourceVersion": metadata["resourceVersion"]}, "spec": held["spec"]});
        api.send(Request::merge(node.path(), &taints)).await?;
        let room =
            json!({"metadata": {"uid": metadata["uid"]}, "status": {"allocatable": held["status"]["allocatable"]}});
        api.send(Request::merge(format!("{}/status", node.path()), &room)).await.map(drop)
    }

    async fn register(&self, machine: &Machine, node: &Subject) -> Result<(), ApiError> {
        let (api, mut registration) = (&self.cloud.api, machine.registration.clone());
        let Some(status) = registration.get_mut("status").and_then(Json::as_object_mut) else { return Ok(()) };
        status.insert("conditions".into(), healthy());
        if self.admits(machine) == Admits::Nobody {
            quarantine::close(&mut registration);
        }
        match api.send(Request::post(Kind::Node.path(""), &registration)).await {
            Err(error) if error.code() == Some(409) => {}
            reply => _ = reply?,
        }
        // Admission taints it not-ready, and this control plane may have nobody to lift that. If another's edit gets in
        // first, the machine is still pending in the next round.
        let Some(made) = self.read_node(machine, node).await? else { return Ok(()) };
        let version = &made["metadata"]["resourceVersion"];
        let patch = json!({"metadata": {"resourceVersion": version}, "spec": registration["spec"]});
        api.send(Request::merge(node.path(), &patch)).await?;
        self.renew(&machine.node).await?;
        self.cloud.set_state(machine, "running").await
    }

    async fn renew(&self, node: &str) -> Result<(), ApiError> {
        let (api, renewed) = (&self.cloud.api, fine_stamp(time_of_day()));
        let spec = json!({"holderIdentity": node, "leaseDurationSeconds": 40, "renewTime": renewed});
        match api.send(Request::merge(Kind::Lease.named(NODE_LEASES, node).path(), &json!({"spec": spec}))).await {
            Err(error) if error.code() == Some(404) => {
                // The lease is collected with its Node.
                let Some(owner) = api.get(&Kind::Node.named("", node)).await? else { return Ok(()) };
                let uid = owner.root().get("metadata").get("uid").text();
                let owners = json!([{"apiVersion": "v1", "kind": "Node", "name": node, "uid": uid}]);
                let lease = json!({"metadata": {"name": node, "ownerReferences": owners}, "spec": spec});
                api.send(Request::post(Kind::Lease.path(NODE_LEASES), &lease)).await.map(drop)
            }
            reply => reply.map(drop),
        }
    }

    async fn tend_pods(&mut self) {
        let chore = |subject: Subject| {
            let pod = self.pods.get(&subject)?;
            let request = pod.needs(&subject, *self.alive.get(&pod.node)?)?;
            Some((subject, self.cloud.api.send(request)))
        };
        let (pods, sent): (Vec<_>, Vec<_>) = std::mem::take(&mut self.due).into_iter().filter_map(chore).unzip();
        let outcomes: Vec<_> = stream::iter(sent).buffered(AT_ONCE).collect().await;
        for (pod, outcome) in pods.into_iter().zip(outcomes) {
            if outcome.inspect_err(complain).is_err_and(|error| error.is_passing()) {
                self.due.insert(pod);
            }
        }
    }
}

fn healthy() -> Json {
    let now = stamp(time_of_day());
    let kinds = [names::READY, names::MEMORY_PRESSURE, names::DISK_PRESSURE, names::PID_PRESSURE];
    let condition = |kind| {
        json!({
            "type": kind, "status": if kind == names::READY { "True" } else { "False" }, "reason": "Simulated",
            "message": "a simulated kubelet says so", "lastHeartbeatTime": now, "lastTransitionTime": now,
        })
    };
    kinds.into_iter().map(condition).collect()
}

/// Losing a race is no fault.
fn complain(error: &ApiError) {
    if !matches!(error.code(), Some(404 | 409)) {
        tracing::warn!(%error, "a simulated kubelet failed");
    }
}
