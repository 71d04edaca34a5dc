//! A provider with no cloud behind it. Each machine is a ConfigMap, so that it outlives the process as a real one would.

mod kubelets;
mod pods;
mod quarantine;

use std::time::Duration;

use futures_util::future::BoxFuture;
use remuda_document::Value;
use remuda_model::read::timestamp;
use remuda_model::{
    Cluster, Instance, InstanceState, Node, NodeTemplate, PoolSpec, Span, Sym, Time, names, stable_hash,
};
use serde_json::{Value as Json, json};

use super::{Answer, Launch, Listed, NodeName, Provider, ProviderError, Site};
use crate::api::{Api, ApiError, Kind, Request, Subject};
use crate::clock::{duration, fine_stamp, time_of_day};
use crate::driver::{Options, taint_json};

const LABEL: &str = "remuda.dev/simulated-machine";
const SCHEME: &str = "simulated:///";

pub(crate) struct Simulated {
    api: Api,
    namespace: Sym,
    startup: Span,
    heartbeat: Duration,
}

/// What a machine's ConfigMap says.
struct Machine {
    subject: Subject,
    version: String,
    instance: Instance,
    /// `silent`: it runs, and its kubelet does nothing.
    is_silent: bool,
    node: String,
    /// The Node that it registers.
    registration: Json,
    ended: Option<Time>,
}

impl Simulated {
    pub(crate) fn new(api: Api, options: &Options) -> Simulated {
        let grace = options.settings.lifecycle.node_monitor_grace_period.unwrap_or(Span::seconds(50));
        let heartbeat = (duration(grace) / 5).min(Duration::from_secs(10));
        Simulated { api, namespace: options.lease_namespace, startup: options.settings.timings.node_startup, heartbeat }
    }

    fn record_of(&self, instance: &str) -> Option<Subject> {
        let id = instance.strip_prefix(SCHEME).filter(|id| remuda_model::check_name(id).is_ok())?;
        Some(Kind::ConfigMap.named(&self.namespace, &format!("remuda-machine-{id}")))
    }

    async fn machines(&self) -> Result<Vec<Machine>, ApiError> {
        let pages = self.api.pages(Kind::ConfigMap.path(&self.namespace), Some(("labelSelector", LABEL)));
        pages.read_all(Machine::read).await
    }

    async fn set_state(&self, machine: &Machine, state: &str) -> Result<(), ApiError> {
        let ended = (state == "terminated").then(|| fine_stamp(time_of_day()));
        let patch = json!({"metadata": {"resourceVersion": machine.version}, "data": {"state": state, "ended": ended}});
        self.api.send(Request::merge(machine.subject.path(), &patch)).await.map(drop)
    }

    async fn switch_off(&self, instance: Sym, state: &str) -> Result<(), ProviderError> {
        let foreign = || ProviderError::Refused(format!("{instance} is not a simulated machine"));
        let found = self.api.get(&self.record_of(&instance).ok_or_else(foreign)?).await?;
        match found.and_then(|record| Machine::read(record.root())) {
            Some(machine) if !machine.instance.state.is_gone() => Ok(self.set_state(&machine, state).await?),
            _ => Ok(()),
        }
    }
}

impl Provider for Simulated {
    /// The record is named after the token, so the API server refuses a second.
    fn launch<'a>(&'a self, launch: &'a Launch) -> Answer<'a, Instance> {
        Box::pin(async move {
            let (hash, now) = (stable_hash(&launch.token), time_of_day());
            let id = format!("{SCHEME}i-{hash:016x}");
            let unreadable = || ProviderError::Refused(format!("the record of {id} is not a machine's"));
            let subject = self.record_of(&id).ok_or_else(unreadable)?;
            // A node's name is also a label's value, which has at most 63 characters.
            let stem = launch.pool[..launch.pool.floor_char_boundary(52)].trim_end_matches(['.', '-']);
            let node = launch.template.make(format!("{stem}-{:010x}", hash >> 24).into(), now);
            let record = json!({
                "metadata": {"name": &*subject.key.name, "labels": {LABEL: "true", names::POOL: &*launch.pool}},
                "data": {
                    "instance": id, "token": &*launch.token, "launched": fine_stamp(now), "state": "pending",
                    "node": &*node.name, "registration": registration(&node, &id).to_string(),
                },
            });
            let reply = match self.api.send(Request::post(Kind::ConfigMap.path(&self.namespace), &record)).await {
                Err(error) if error.code() == Some(409) => self.api.send(Request::get(subject.path())).await,
                reply => reply,
            };
            Ok(Machine::read(reply?.document()?.root()).ok_or_else(unreadable)?.instance)
        })
    }

    fn list(&self, _: Site) -> Answer<'_, Vec<Listed>> {
        let listed = |Machine { instance, node, .. }| Listed {
            instance,
            node: NodeName::Exactly(node.into()),
            is_unclaimed: false,
        };
        Box::pin(async move { Ok(self.machines().await?.into_iter().map(listed).collect()) })
    }

    fn may_own(&self, machine: &str) -> bool {
        machine.starts_with(SCHEME)
    }

    fn amend(&self, cluster: &Cluster, spec: &PoolSpec, template: &mut NodeTemplate) {
        quarantine::amend(cluster, spec, template);
    }

    fn stop(&self, _: Site, instance: Sym) -> Answer<'_, ()> {
        Box::pin(self.switch_off(instance, "stopped"))
    }

    fn terminate(&self, _: Site, instance: Sym) -> Answer<'_, ()> {
        Box::pin(self.switch_off(instance, "terminated"))
    }

    fn tend(&self) -> BoxFuture<'_, ()> {
        Box::pin(kubelets::run(self))
    }
}

impl Machine {
    fn read(record: Value) -> Option<Machine> {
        let (metadata, data) = (record.get("metadata"), record.get("data"));
        let word = data.get("state").text()?;
        let state = match word {
            "pending" => InstanceState::Pending,
            "stopped" => InstanceState::Stopped,
            "terminated" => InstanceState::Terminated,
            _ => InstanceState::Running,
        };
        let instance = Instance {
            id: data.get("instance").text().filter(|id| id.starts_with(SCHEME))?.into(),
            pool: metadata.get("labels").get(names::POOL).text().map(Sym::from),
            token: data.get("token").text().map(Sym::from),
            launched: timestamp(data.get("launched"))?,
            state,
        };
        Some(Machine {
            subject: Kind::ConfigMap.of_object(record),
            version: metadata.get("resourceVersion").text()?.into(),
            instance,
            is_silent: word == "silent",
            node: data.get("node").text().filter(|name| remuda_model::check_name(name).is_ok())?.into(),
            registration: serde_json::from_str(data.get("registration").text()?).unwrap_or_default(),
            ended: timestamp(data.get("ended")),
        })
    }
}

/// Without conditions, which its kubelet adds.
fn registration(node: &Node, instance: &str) -> Json {
    json!({
        "metadata": {
            "name": &*node.name,
            "labels": node.labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect::<Json>(),
        },
        "spec": {"providerID": instance, "taints": node.taints.iter().map(taint_json).collect::<Json>()},
        "status": {
            "capacity": node.capacity.quantities().collect::<Json>(),
            "allocatable": node.allocatable.quantities().collect::<Json>(),
            "nodeInfo": {"kubeletVersion": format!("v1.{}.0", node.kubelet_minor.unwrap_or(34))},
        },
    })
}
