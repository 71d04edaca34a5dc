//! Cuts an object down to the fields that `allowed.yaml` names.

use std::net::{IpAddr, Ipv6Addr};
use std::sync::LazyLock;

use remuda_document::{Document, Value};
use remuda_model::Sym;
use remuda_model::read::pool::check_tag;
use remuda_model::read::{
    KEPT_ANNOTATIONS, REDACTION, SNAPSHOT_CONTENTS, class_redaction, controller_flags, fingerprint, pre_stop,
    unredacted_fingerprint, volume_id,
};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use crate::api::Kind;

static ALLOWED: LazyLock<Vec<Document>> = LazyLock::new(|| {
    remuda_document::parse("allowed.yaml", include_str!("allowed.yaml")).expect("the built-in list is valid YAML")
});

/// Those that the model reads, besides [`KEPT_ANNOTATIONS`].
const ANNOTATIONS: [&str; 16] = [
    "autoscaling.keda.sh/paused",
    "autoscaling.keda.sh/paused-replicas",
    "autoscaling.keda.sh/paused-scale-in",
    "autoscaling.keda.sh/paused-scale-out",
    "controller.kubernetes.io/pod-deletion-cost",
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "karpenter.sh/nodepool-hash",
    "karpenter.sh/nodepool-hash-version",
    "kubernetes.io/config.mirror",
    "kubernetes.io/config.source",
    "pv.kubernetes.io/bind-completed",
    "storageclass.beta.kubernetes.io/is-default-class",
    "storageclass.kubernetes.io/is-default-class",
    "volume.beta.kubernetes.io/storage-class",
    "volume.kubernetes.io/selected-node",
];

/// Who may come to read a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Anyone,
    /// Addresses and volumes keep their names, so that they still match those in other files.
    ThisProcess,
}

/// Numbers what matters only for being the same in two places. A digest would not hide it: addresses can be guessed.
pub(super) struct Redactor {
    audience: Audience,
    addresses: FxHashMap<Sym, usize>,
    volumes: FxHashMap<Sym, usize>,
}

impl Redactor {
    pub(super) fn new(audience: Audience) -> Redactor {
        Redactor { audience, addresses: FxHashMap::default(), volumes: FxHashMap::default() }
    }

    pub(super) fn redacted(&mut self, kind: Kind, object: Value) -> Json {
        let rule = rule_for(ALLOWED[0].root(), kind.name());
        let mut kept = self.keep(object, rule).filter(Json::is_object).unwrap_or_else(|| json!({}));
        (kept["apiVersion"], kept["kind"]) = (kind.api_version().into(), kind.name().into());
        let containers = object.get("spec").get("template").get("spec").get("containers").items();
        for (index, container) in containers.enumerate() {
            let place = format!("/spec/template/spec/containers/{index}");
            if let Some((flags, kept)) = controller_flags(container).zip(kept.pointer_mut(&place)) {
                kept["args"] = flags.arguments().into();
            }
        }
        if kind == Kind::NodePool || !kept["metadata"].is_object() {
            return kept;
        }
        // Two objects that differ only in what was left out must still differ, and a manifest must still match its own.
        if matches!(kind, Kind::EC2NodeClass | Kind::NodeClass | Kind::AKSNodeClass | Kind::GCENodeClass) {
            kept["metadata"]["annotations"][REDACTION] =
                class_redaction(object, Document::from_json(&kept).root()).into();
        } else if let Some(template) = kept.pointer("/spec/template") {
            let changed = unredacted_fingerprint(object) ^ fingerprint(Document::from_json(template).root());
            kept["metadata"]["annotations"][REDACTION] = format!("{changed:08x}").into();
            kept["metadata"]["annotations"][SNAPSHOT_CONTENTS] = "2".into();
        }
        kept
    }

    fn keep(&mut self, value: Value, rule: Value) -> Option<Json> {
        match rule.as_str() {
            _ if !value.exists() || !rule.exists() => None,
            _ if rule.as_bool() == Some(true) => Some(value.to_json()),
            _ if value.is_list() => Some(value.items().filter_map(|item| self.keep(item, rule)).collect()),
            Some("=address" | "=volume") if self.audience == Audience::ThisProcess => Some(value.to_json()),
            Some("=address") => Some(self.address(value.text()?).into()),
            Some("=volume") => Some(format!("volume-{}", number(&mut self.volumes, volume_id(value.text()?))).into()),
            Some("=annotations") => Some(whole_fields(value, is_needed_annotation)).filter(|kept| *kept != json!({})),
            Some("=image") => Some(without_credentials(value.text()?).into()),
            Some("=refusedTags") => refused_tags(value),
            Some("=sleep") => sleep(value),
            Some("=trigger") => Some(trigger(value)),
            Some(fields) => Some(whole_fields(value, |key| fields.split(' ').any(|field| field == key))),
            None => Some(
                value
                    .entries()
                    .filter_map(|(key, entry)| Some((key, self.keep(entry, rule_for(rule, key))?)))
                    .collect(),
            ),
        }
    }

    /// One that every machine has stays. The others come from the range that is set aside for documentation.
    fn address(&mut self, text: &str) -> String {
        if text.is_empty() || text.parse().is_ok_and(|ip: IpAddr| ip.is_unspecified() || ip.is_loopback()) {
            return text.into();
        }
        Ipv6Addr::from_bits(0x2001_0db8 << 96 | number(&mut self.addresses, text.into()) as u128).to_string()
    }
}

fn rule_for<'a>(rules: Value<'a>, key: &str) -> Value<'a> {
    Some(rules.get(key)).filter(|own| own.exists()).unwrap_or(rules.get("*"))
}

fn number(numbers: &mut FxHashMap<Sym, usize>, name: Sym) -> usize {
    let next = numbers.len() + 1;
    *numbers.entry(name).or_insert(next)
}

/// The API server takes any text, such as `user:password@registry/app`. No slash follows the `@` of a digest.
fn without_credentials(image: &str) -> &str {
    image.rfind('/').and_then(|slash| image[..slash].rfind('@')).map_or(image, |at| &image[at + 1..])
}

/// Only the keys that put their pool in Error, so that it is so in a rehearsal too.
fn refused_tags(tags: Value) -> Option<Json> {
    let refused = tags.entries().filter(|(key, _)| check_tag(key, "").is_err());
    Some(refused.map(|(key, _)| (key, "")).collect()).filter(|kept| *kept != json!({}))
}

fn whole_fields(map: Value, is_wanted: impl Fn(&str) -> bool) -> Json {
    map.entries().filter(|(key, _)| is_wanted(key)).map(|(key, entry)| (key, entry.to_json())).collect()
}

fn is_needed_annotation(key: &str) -> bool {
    ANNOTATIONS.contains(&key) || KEPT_ANNOTATIONS.iter().any(|prefix| key.starts_with(prefix))
}

/// The settings of a KEDA trigger may hold credentials. Those of `cpu` and `memory` are only a target.
fn trigger(trigger: Value) -> Json {
    let mut kept = whole_fields(trigger, |key| matches!(key, "type" | "metricType"));
    if matches!(trigger.get("type").text(), Some("cpu" | "memory")) {
        kept["metadata"] =
            whole_fields(trigger.get("metadata"), |key| matches!(key, "type" | "value" | "containerName"));
    }
    kept
}

/// Of a preStop hook, only how long it sleeps, and whether it does more.
fn sleep(hook: Value) -> Option<Json> {
    let hook = Some(pre_stop(hook)).filter(|hook| *hook != Default::default())?;
    let seconds = hook.sleep.as_seconds();
    Some(match hook.sleep.0 % 1000 {
        _ if hook.is_open_ended => json!({"exec": {"command": ["sh", "-c", format!("sleep {seconds}; redacted")]}}),
        0 => json!({"sleep": {"seconds": hook.sleep.0 / 1000}}),
        _ => json!({"exec": {"command": ["sleep", seconds.to_string()]}}),
    })
}

#[cfg(test)]
mod tests {
    use remuda_model::read::{self, Object};

    use super::*;

    fn read(kind: Kind, object: Value) -> Object {
        read::object(Some(kind.name()), Some(kind.api_version()), object).unwrap()
    }

    fn redacted(kind: Kind, object: Value) -> Json {
        Redactor::new(Audience::ThisProcess).redacted(kind, object)
    }

    #[test]
    fn handles_and_addresses_go_and_those_that_were_the_same_still_are() {
        let mut redactor = Redactor::new(Audience::Anyone);
        let mut saved = |kind, text: &str| {
            let kept = redactor.redacted(kind, remuda_document::parse("a", &format!("--- {text}")).unwrap()[0].root());
            assert!(!kept.to_string().contains("10.1.") && !kept.to_string().contains("hunter2"), "{kept}");
            read(kind, Document::from_json(&kept).root())
        };
        let sources = [
            "csi: {driver: nfs, volumeHandle: '10.1.2.3#hunter2#a'}",
            "csi: {driver: nfs, volumeHandle: '10.1.2.3#hunter2#b'}",
            "azureDisk: {diskURI: /subscriptions/hunter2/disks/hunter2}",
            "vsphereVolume: {volumePath: '[store] hunter2.vmdk'}",
        ];
        let ids = sources.map(|source| {
            match saved(Kind::PersistentVolume, &format!("{{metadata: {{name: a}}, spec: {{{source}}}}}")) {
                Object::Volume(_, Some(id)) => id,
                other => panic!("{other:?}"),
            }
        });
        assert_eq!(std::collections::BTreeSet::from(ids).len(), 4);
        let node =
            "{metadata: {name: a}, status: {volumesAttached: [{name: 'kubernetes.io/csi/nfs^10.1.2.3#hunter2#b'}]}}";
        assert!(matches!(saved(Kind::Node, node), Object::Node(given) if given.attached == [ids[1]]));

        let [one, same, other, any] = ["10.1.0.1", "10.1.0.1", "10.1.0.2", "0.0.0.0"].map(|ip| {
            let container = format!("{{image: 'me:hunter2@example.com/web', ports: [{{hostPort: 80, hostIP: {ip}}}]}}");
            match saved(Kind::Pod, &format!("{{metadata: {{name: a}}, spec: {{containers: [{container}]}}}}")) {
                Object::Pod(given) => given.pod.shape.demand.host_ports[0],
                other => panic!("{other:?}"),
            }
        });
        assert_eq!([same, other, any].map(|port| port.conflicts_with(&one)), [true, false, true]);
    }

    #[test]
    fn karpenters_objects_read_the_same_without_their_secrets() {
        let text = "
kind: EC2NodeClass
metadata: {name: default}
spec:
  userData: join --token hunter2
  role: hunter2
  tags: {owner: hunter2}
  amiSelectorTerms: [{alias: bottlerocket@latest}]
  subnetSelectorTerms: [{id: subnet-hunter2}]
  kubelet: {maxPods: 30, clusterDNS: [hunter2], kubeReserved: {cpu: 1}}
  blockDeviceMappings: [{deviceName: /dev/xvdb, ebs: {volumeSize: 90Gi, kmsKeyID: hunter2}}]
status: {subnets: [{id: subnet-hunter2, zone: us-east-1a, zoneID: use1-az4}]}
---
kind: NodePool
metadata: {name: default, annotations: {karpenter.sh/nodepool-hash: '1', karpenter.sh/nodepool-hash-version: v3}}
spec:
  limits: {cpu: 10}
  disruption: {consolidateAfter: 1m, budgets: [{nodes: '2'}]}
  template:
    metadata: {labels: {team: a}, annotations: {note: hunter2}}
    spec: {expireAfter: 1h, nodeClassRef: {group: karpenter.k8s.aws, name: default}}
---
kind: NodeClaim
metadata: {name: default-a, labels: {karpenter.sh/nodepool: default}}
spec: {expireAfter: 1h, terminationGracePeriod: 5m}
status: {nodeName: a, conditions: [{type: Drifted, status: 'True', message: hunter2}]}
";
        let documents = remuda_document::parse("karpenter.yaml", text).unwrap();
        assert_eq!(documents.len(), 3);
        for object in documents.iter().map(Document::root) {
            let kind = Kind::called(object.get("kind").text().unwrap()).unwrap();
            let kept = Redactor::new(Audience::Anyone).redacted(kind, object);
            assert!(!kept.to_string().contains("hunter2"), "{kept}");
            assert_eq!(read(kind, Document::from_json(&kept).root()), read(kind, object));
        }
    }

    /// The recordings are exports of a real API server.
    #[test]
    fn an_object_reads_the_same_once_redacted() {
        let cases = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../conformance/lifecycle")).unwrap();
        let exports = cases.map(|case| case.unwrap().path().join("snapshot.json")).filter(|file| file.exists());
        let mut compared = 0;
        for export in exports {
            for object in remuda_document::read_file(&export).unwrap()[0].root().get("items").items() {
                let kind = Kind::called(object.get("kind").text().unwrap()).unwrap();
                let kept = Document::from_json(&redacted(kind, object));
                assert_eq!(read(kind, kept.root()), read(kind, object), "{}", export.display());
                compared += 1;
            }
        }
        assert!(compared > 300, "only {compared} objects");
    }

    #[test]
    fn an_autoscaler_keeps_its_targets_and_loses_its_credentials() {
        let triggers = "triggers: [{type: redis, metadata: {value: hunter2, password: hunter2}, authenticationRef: \
            {name: hunter2}}, {type: cpu, metricType: Utilization, metadata: {value: '60', key: hunter2}}], \
            advanced: {scalingModifiers: {formula: hunter2}}, minReplicaCount: 2";
        let metrics = "metrics: [{type: External, external: {metric: {name: hunter2}}}], maxReplicas: 3";
        for (kind, fields) in [(Kind::ScaledObject, triggers), (Kind::HorizontalPodAutoscaler, metrics)] {
            let text = format!("--- {{metadata: {{name: a}}, spec: {{scaleTargetRef: {{name: web}}, {fields}}}}}");
            let given = remuda_document::parse("a", &text).unwrap().remove(0);
            let kept = redacted(kind, given.root());
            assert!(!kept.to_string().contains("hunter2"), "{kept}");
            assert_eq!(read(kind, Document::from_json(&kept).root()), read(kind, given.root()));
        }
    }

    #[test]
    fn secrets_go_and_what_they_changed_stays() {
        let fields = [
            "env: [{name: PASSWORD, value: hunter2}]",
            "args: [--token=hunter2]",
            "command: [hunter2]",
            "readinessProbe: {initialDelaySeconds: 7, httpGet: {httpHeaders: [{name: Key, value: hunter2}]}}",
            "lifecycle: {preStop: {exec: {command: [sh, -c, 'logout hunter2; sleep 1.5']}}}",
            "lifecycle: {preStop: {exec: {command: [sh, -c, 'sleep 20 && logout hunter2']}}}",
            "lifecycle: {preStop: {httpGet: {path: /hunter2, port: 80}}}",
            "aFieldOfTheFuture: hunter2",
        ];
        for field in fields {
            let text = format!(
                "metadata: {{name: web, resourceVersion: '1', annotations: {{last-applied: hunter2}}}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}, annotations: {{vault: hunter2}}}}
    spec:
      volumes: [{{name: a, secret: {{secretName: hunter2}}}}, {{name: b, iscsi: {{iqn: hunter2}}}}]
      containers: [{{name: main, image: web, {field}}}]"
            );
            let given = remuda_document::parse("web", &text).unwrap().remove(0);
            let kept = redacted(Kind::Deployment, given.root());
            assert!(!kept.to_string().contains("hunter2"), "{kept}");
            let kept = Document::from_json(&kept);
            assert_eq!(read(Kind::Deployment, kept.root()), read(Kind::Deployment, given.root()), "{field}");
        }
    }
}
