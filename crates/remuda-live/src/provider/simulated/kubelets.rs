//! Stands in for the kubelets of simulated machines, and for the cloud's node controller. Pods start and stop at once.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use remuda_document::Value;
use remuda_model::read::Sharing;
use remuda_model::{InstanceState, Span, names};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value as Json, json};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::{Machine, Simulated};
use crate::api::{ApiError, Feed, Kind, NODE_LEASES, News, Pace, Request, Subject};
use crate::clock::{fine_stamp, stamp, time_of_day};

const ROUND: Duration = Duration::from_secs(1);
const PACE: Pace = Pace { round: Duration::from_secs(10), patience: Duration::from_secs(20) };
const AT_ONCE: usize = 8;
/// How long the record of a terminated machine stays, which is how long its token is honoured.
const REMEMBERED: Span = Span::hours(1);

/// What a kubelet would care about in a node or pod.
enum Sight {
    Node {
        is_ready: bool,
    },
    /// One that is to be started or stopped.
    Pod {
        uid: String,
        node: String,
        is_leaving: bool,
        started: Option<String>,
    },
}

struct Kubelets<'a> {
    cloud: &'a Simulated,
    sights: FxHashMap<Subject, Sight>,
    /// The nodes whose kubelets work.
    alive: FxHashSet<String>,
    /// By node.
    renewals: FxHashMap<String, Instant>,
}

pub(super) async fn run(cloud: &Simulated) {
    let ((outbox, mut inbox), mut feeds) = (mpsc::channel(64), JoinSet::new());
    for kind in [Kind::Node, Kind::Pod] {
        let convert = move |_: &Sharing, object: Value, is_gone: bool| {
            (kind.of_object(object), sight(kind, object).filter(|_| !is_gone))
        };
        feeds.spawn(
            Feed { api: cloud.api.clone(), kind, namespace: "", pace: PACE, convert, outbox: outbox.clone() }.run(),
        );
    }
    let (sights, alive, renewals) = Default::default();
    let mut kubelets = Kubelets { cloud, sights, alive, renewals };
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

fn sight(kind: Kind, object: Value) -> Option<Sight> {
    let (metadata, status) = (object.get("metadata"), object.get("status"));
    let says_ready =
        |held: Value| (held.get("type").text(), held.get("status").text()) == (Some(names::READY), Some("True"));
    let is_ready = status.get("conditions").items().any(says_ready);
    if kind == Kind::Node {
        return Some(Sight::Node { is_ready });
    }
    let is_leaving = metadata.get("deletionTimestamp").exists();
    let has_work = match is_leaving {
        true => metadata.get("deletionGracePeriodSeconds").as_i64() != Some(0),
        false => !is_ready && !matches!(status.get("phase").text(), Some("Succeeded" | "Failed")),
    };
    let (uid, node) = (metadata.get("uid").text()?.into(), object.get("spec").get("nodeName").text()?.into());
    has_work.then(|| Sight::Pod { uid, node, is_leaving, started: status.get("startTime").text().map(String::from) })
}

impl Kubelets<'_> {
    fn note(&mut self, (kind, news): (Kind, News<(Subject, Option<Sight>)>)) {
        match news {
            News::Listing => self.sights.retain(|subject, _| subject.kind != kind),
            News::Objects(objects) => objects.into_iter().for_each(|(subject, sight)| match sight {
                Some(sight) => _ = self.sights.insert(subject, sight),
                None => _ = self.sights.remove(&subject),
            }),
            _ => {}
        }
    }

    async fn tend_machines(&mut self) {
        let Ok(machines) = self.cloud.machines().await.inspect_err(complain) else { return self.alive.clear() };
        let works = |machine: &&Machine| machine.instance.state == InstanceState::Running && !machine.is_silent;
        self.alive = machines.iter().filter(works).map(|machine| machine.node.clone()).collect();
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
        let (api, node, now) = (&self.cloud.api, Kind::Node.named("", &machine.node), time_of_day());
        let is_ready = self.sights.get(&node).map(|sight| matches!(sight, Sight::Node { is_ready: true }));
        let request = match (&machine.instance.state, is_ready) {
            (InstanceState::Pending, _) if now >= machine.instance.launched + self.cloud.startup => {
                return self.register(machine, &node).await;
            }
            // A Node that is deleted takes its machine with it.
            (InstanceState::Running, None) if api.get(&node).await?.is_none() => {
                return self.cloud.set_state(machine, "terminated").await;
            }
            (InstanceState::Running, _) if machine.is_silent => return Ok(()),
            (InstanceState::Running, Some(false)) => {
                self.renew(&machine.node).await?;
                Request::merge_by_key(format!("{}/status", node.path()), &json!({"status": {"conditions": healthy()}}))
            }
            (InstanceState::Running, _) if !self.renewals.contains_key(&machine.node) => {
                return self.renew(&machine.node).await;
            }
            (InstanceState::Terminated, Some(false)) => Request::delete(node.path(), &json!({})),
            (InstanceState::Terminated, None) if machine.ended.is_some_and(|ended| now - ended > REMEMBERED) => {
                Request::delete(machine.subject.path(), &json!({}))
            }
            _ => return Ok(()),
        };
        api.send(request).await.map(drop)
    }

    async fn register(&self, machine: &Machine, node: &Subject) -> Result<(), ApiError> {
        let api = &self.cloud.api;
        let mut registration: Json = serde_json::from_str(&machine.registration).unwrap_or_default();
        let Some(status) = registration.get_mut("status").and_then(Json::as_object_mut) else { return Ok(()) };
        status.insert("conditions".into(), healthy());
        match api.send(Request::post(Kind::Node.path(""), &registration)).await {
            Err(error) if error.code() == Some(409) => {}
            reply => _ = reply?,
        }
        // Admission taints it not-ready, and this control plane may have nobody to lift that. If another's edit gets in
        // first, the machine is still pending in the next round.
        let Some(made) = api.get(node).await? else { return Ok(()) };
        let version = made.root().get("metadata").get("resourceVersion").text();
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
        let alive = &self.alive;
        let is_ours = |_: &Subject, sight: &mut Sight| matches!(sight, Sight::Pod { node, .. } if alive.contains(node));
        let pods: Vec<(Subject, Sight)> = self.sights.extract_if(is_ours).collect();
        let requests: Vec<_> = pods.iter().filter_map(|(pod, sight)| pod_request(pod, sight)).collect();
        let sent: Vec<_> = requests.into_iter().map(|request| self.cloud.api.send(request)).collect();
        let outcomes: Vec<_> = stream::iter(sent).buffered(AT_ONCE).collect().await;
        for ((pod, sight), outcome) in pods.into_iter().zip(outcomes) {
            if outcome.inspect_err(complain).is_err_and(|error| error.is_passing()) {
                self.sights.insert(pod, sight);
            }
        }
    }
}

fn pod_request(pod: &Subject, sight: &Sight) -> Option<Request> {
    let Sight::Pod { uid, is_leaving, started, .. } = sight else { return None };
    if *is_leaving {
        return Some(Request::delete(pod.path(), &json!({"gracePeriodSeconds": 0, "preconditions": {"uid": uid}})));
    }
    let now = stamp(time_of_day());
    let conditions = ["Initialized", "ContainersReady", names::READY]
        .map(|kind| json!({"type": kind, "status": "True", "lastTransitionTime": now}));
    let status = json!({"phase": "Running", "startTime": started.as_ref().unwrap_or(&now), "conditions": conditions});
    Some(Request::merge_by_key(format!("{}/status", pod.path()), &json!({"metadata": {"uid": uid}, "status": status})))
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
