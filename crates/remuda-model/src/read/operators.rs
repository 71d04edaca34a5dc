//! The custom resources of Argo Rollouts, CloudNativePG and Strimzi, as the workloads that their operators run.

use remuda_document::{Diagnostic, Document, Value};
use serde_json::{Value as Json, json};

use super::check::Check;
use super::metadata::Metadata;
use super::workload::{profile_annotations, replicas, workload};
use super::{Plan, Sharing, WorkloadObject, rules};
use crate::objects::operator::{CNPG_CLUSTER, CNPG_ROLE};
use crate::{Budget, BudgetLimit, CountOrPercent, Key, Kind, Labels, Rules, Selector, Workload, WorkloadKey};

pub(super) fn plan(check: &mut Check, kind: Kind, object: Value, metadata: &Metadata, sharing: &Sharing) -> Plan {
    let (spec, mut reader) = (object.get("spec"), Reader { check, object, metadata, sharing });
    match kind {
        Kind::Rollout if spec.get("template").get("spec").exists() => {
            let given = workload(reader.check, object, metadata, (kind.name(), Some(kind.api_version())), sharing);
            Plan { given, budgets: Vec::new(), template_of: None }
        }
        Kind::Rollout => reader.rollout_by_reference(spec),
        _ if reader.check.exported => reader.podless(kind.name()),
        Kind::Cluster => reader.postgres(spec),
        Kind::KafkaNodePool => reader.kafka_pool(spec),
        _ => reader.pod_set(spec),
    }
}

struct Reader<'a> {
    check: &'a mut Check,
    object: Value<'a>,
    metadata: &'a Metadata<'a>,
    sharing: &'a Sharing,
}

impl Reader<'_> {
    /// Only its name and its profile.
    fn podless(&mut self, kind: &str) -> Plan {
        let key = WorkloadKey::new(&self.metadata.namespace, kind, &self.metadata.name);
        let annotations = profile_annotations(self.check, self.metadata.value);
        let workload =
            Workload { annotations, replicas: 0, ..Workload::new(key, Rules::Passive, self.metadata.created) };
        let exported = self.check.exported;
        let given =
            WorkloadObject { workload, owner: None, exported, sets_replicas: true, current_label: None, rollout: None };
        Plan { given, budgets: Vec::new(), template_of: None }
    }

    fn rollout_by_reference(&mut self, spec: Value) -> Plan {
        let mut plan = self.podless(Kind::Rollout.name());
        let workload = &mut plan.given.workload;
        workload.replicas = replicas(self.check, spec.get("replicas")).unwrap_or(1);
        workload.rules = rules::read(self.check, self.object, workload.key, None);
        let reference = self.check.required(spec, "workloadRef");
        let [kind, name] = ["kind", "name"].map(|field| self.check.sym(reference.get(field)).unwrap_or_default());
        Plan { template_of: Some(WorkloadKey { kind, name, ..workload.key }), ..plan }
    }

    fn postgres(&mut self, spec: Value) -> Plan {
        let (name, affinity) = (self.metadata.name.to_string(), spec.get("affinity"));
        let instances = replicas(self.check, spec.get("instances")).unwrap_or(1);
        let topology =
            affinity.get("topologyKey").text().filter(|key| !key.is_empty()).unwrap_or(crate::names::HOSTNAME);
        let term = json!({"labelSelector": {"matchLabels": {CNPG_CLUSTER: name}}, "topologyKey": topology});
        let apart = match (affinity.get("enablePodAntiAffinity").as_bool(), affinity.get("podAntiAffinityType").text())
        {
            (Some(false), _) => Json::Null,
            (_, Some("required")) => json!({"requiredDuringSchedulingIgnoredDuringExecution": [term]}),
            _ => json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": term}]}),
        };
        let pod = json!({
            "containers": [{"name": "postgres", "image": "postgresql", "resources": spec.get("resources").to_json()}],
            "affinity": {"nodeAffinity": affinity.get("nodeAffinity").to_json(), "podAntiAffinity": apart},
            "nodeSelector": affinity.get("nodeSelector").to_json(),
            "tolerations": affinity.get("tolerations").to_json(),
            "topologySpreadConstraints": spec.get("topologySpreadConstraints").to_json(),
            "priorityClassName": spec.get("priorityClassName").to_json(),
        });
        let storage = spec.get("storage");
        let claims = vec![claim("data", storage.get("size"), storage.get("storageClass"))];
        let labels = json!({CNPG_CLUSTER: name, CNPG_ROLE: "replica"});
        let mut plan = self.stateful((Kind::Cluster, &name), (1, instances), labels, pod, claims);
        if spec.get("enablePDB").as_bool() != Some(false) {
            let over = |role| [(CNPG_CLUSTER, name.as_str()), (CNPG_ROLE, role)].into_iter().collect();
            let least = |pods| BudgetLimit::MinAvailable(CountOrPercent::Count(pods));
            plan.budgets.push(self.budget(&format!("{name}-primary"), &over("primary"), least(1)));
            plan.budgets.extend((instances > 2).then(|| self.budget(&name, &over("replica"), least(instances - 2))));
        }
        plan
    }

    fn kafka_pool(&mut self, spec: Value) -> Plan {
        let cluster = self.metadata.value.get("labels").get("strimzi.io/cluster").text().unwrap_or("kafka");
        let (all, own) = (format!("{cluster}-kafka"), spec.get("template").get("pod"));
        let has_role = |role| spec.get("roles").items().any(|given| given.text() == Some(role)).to_string();
        let labels = json!({
            "strimzi.io/cluster": cluster,
            "strimzi.io/kind": "Kafka",
            "strimzi.io/name": all,
            "strimzi.io/pool-name": self.metadata.name,
            "strimzi.io/broker-role": has_role("broker"),
            "strimzi.io/controller-role": has_role("controller"),
        });
        let mut pod =
            json!({"containers": [{"name": "kafka", "image": "kafka", "resources": spec.get("resources").to_json()}]});
        for field in ["affinity", "tolerations", "topologySpreadConstraints", "priorityClassName"] {
            pod[field] = own.get(field).to_json();
        }
        let disks = spec.get("storage").get("volumes").items().chain([spec.get("storage")]);
        let disks = disks.filter(|disk| disk.get("type").text() == Some("persistent-claim")).enumerate();
        let claims =
            disks.map(|(at, disk)| claim(&format!("data-{at}"), disk.get("size"), disk.get("class"))).collect();
        let (name, count) = (format!("{cluster}-{}", self.metadata.name), replicas(self.check, spec.get("replicas")));
        let mut plan = self.stateful((Kind::StrimziPodSet, &name), (0, count.unwrap_or(1)), labels, pod, claims);
        let over = [("strimzi.io/name", all.as_str())].into_iter().collect();
        plan.budgets.push(self.budget(&all, &over, BudgetLimit::MaxUnavailable(CountOrPercent::Count(1))));
        plan
    }

    /// It lists each pod whole. The first stands for all, with a claim of its own where that has one.
    fn pod_set(&mut self, spec: Value) -> Plan {
        let pods = spec.get("pods").items();
        let Some(first) = pods.clone().find(|pod| pod.get("spec").is_map()) else {
            return self.podless(Kind::StrimziPodSet.name());
        };
        let is_shared = |(key, value): &(&str, Value)| {
            pods.clone().all(|pod| pod.get("metadata").get("labels").get(key).text() == value.text())
        };
        let shared =
            first.get("metadata").get("labels").entries().filter(is_shared).map(|(key, value)| (key, value.to_json()));
        let mut labels: Json = shared.collect();
        labels["strimzi.io/controller-name"] = json!(self.metadata.name);
        let (lasting, others): (Vec<Value>, Vec<Value>) =
            first.get("spec").get("volumes").items().partition(|volume| volume.get("persistentVolumeClaim").exists());
        let mut pod = first.get("spec").to_json();
        pod["volumes"] = others.into_iter().map(Value::to_json).collect();
        let claims = lasting.iter().map(|volume| json!({"metadata": {"name": volume.get("name").to_json()}})).collect();
        let name = self.metadata.name.to_string();
        self.stateful((Kind::StrimziPodSet, &name), (0, pods.count() as u32), labels, pod, claims)
    }

    /// Each of these operators keeps a pod's name and claims, and waits for no other pod, as such a StatefulSet does.
    fn stateful(
        &mut self,
        (kind, name): (Kind, &str),
        (first, count): (u32, u32),
        labels: Json,
        pod: Json,
        claims: Vec<Json>,
    ) -> Plan {
        let set = Document::from_json(&json!({
            "metadata": {"name": name, "namespace": self.metadata.namespace},
            "spec": {
                "replicas": count,
                "ordinals": {"start": first},
                "podManagementPolicy": "Parallel",
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": pod},
                "volumeClaimTemplates": claims,
            },
        }));
        let own = &mut Check::new(false);
        let metadata = Metadata::read(own, set.root());
        let mut given = workload(own, set.root(), &metadata, ("StatefulSet", Some("apps/v1")), self.sharing);
        for fault in &own.faults {
            let message = format!(
                "the pods of {} {} cannot be made: {}",
                kind.name(),
                self.metadata.name,
                fault.diagnostic.message()
            );
            self.check.report(|| Diagnostic::error(message).at(self.object.get("spec").key_place()));
        }
        given.workload.key.kind = kind.name().into();
        given.workload.annotations = profile_annotations(self.check, self.metadata.value);
        Plan { given, budgets: Vec::new(), template_of: None }
    }

    fn budget(&self, name: &str, over: &Labels, limit: BudgetLimit) -> Budget {
        Budget {
            key: Key { namespace: self.metadata.namespace, name: name.into() },
            selector: Some(Selector::of(over)),
            limit: Some(limit),
            always_allows_unhealthy: false,
            recorded_allowance: None,
        }
    }
}

fn claim(name: &str, size: Value, class: Value) -> Json {
    json!({"metadata": {"name": name}, "spec": {"storageClassName": class.to_json(), "resources": {"requests": {"storage": size.to_json()}}}})
}
