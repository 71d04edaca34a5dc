//! A fix as a patch or a kubectl command. A command is a list of words, for no shell to read.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::Fix;
use crate::{
    CommandLine, Effect, Key, Kind, Operator, PlayedOperator, Selector, Source, SpreadConstraint, Sym, Toleration,
    Workload,
};

/// A strategic merge patch or, for a custom resource, a JSON merge patch.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Patch {
    pub kind: Sym,
    pub namespace: Sym,
    pub name: Sym,
    pub patch: Value,
    /// Where the object is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

impl Patch {
    pub fn command(&self) -> Vec<String> {
        // Only the group of a custom resource has a dot.
        let custom = Kind::called(&self.kind).filter(|kind| kind.group().contains('.'));
        let resource = custom.map_or(self.kind.to_lowercase(), |kind| format!("{}.{}", kind.plural(), kind.group()));
        let command =
            CommandLine::kubectl("patch").operand(&resource).operand(&self.name).option("-n", &self.namespace);
        let command = if custom.is_some() { command.option("--type", "merge") } else { command };
        command.option("-p", &self.patch.to_string()).words()
    }

    /// The fields as a manifest would have them, with no directive.
    pub fn fields(&self) -> Value {
        let mut fields = self.patch.clone();
        if let Some(Value::Array(list)) = fields.pointer_mut("/spec/template/spec/topologySpreadConstraints") {
            list.retain(|item| item.get("$patch").is_none());
        }
        fields
    }
}

impl Fix {
    /// For the workload as it is before this fix.
    pub fn patch(&self, workload: &Workload) -> Option<Patch> {
        let (key, spec) = (workload.key, &workload.template.spec);
        let own = |spec: Value| Patch {
            kind: key.kind,
            namespace: key.namespace,
            name: key.name,
            patch: json!({"spec": spec}),
            source: None,
        };
        let of_pods = |field: &str, list: Vec<Value>| own(json!({"template": {"spec": {field: list}}}));
        let of_budget =
            |Key { namespace, name }, spec| Patch { kind: "PodDisruptionBudget".into(), namespace, name, ..own(spec) };
        Some(match *self {
            Fix::Replicas { count, autoscaler: Some(ref autoscaler), .. } => {
                let is_kedas = autoscaler.kind == Kind::ScaledObject;
                let [min, max] =
                    if is_kedas { ["minReplicaCount", "maxReplicaCount"] } else { ["minReplicas", "maxReplicas"] };
                let limits = object([(min, count.into()), (max, (count > autoscaler.max).then_some(count).into())]);
                Patch { kind: autoscaler.kind.name().into(), name: autoscaler.key.name, ..own(limits) }
            }
            Fix::Replicas { count, .. } if workload.operator() == Some(PlayedOperator::CloudNativePg) => {
                own(json!({"instances": count}))
            }
            Fix::Replicas { count, .. } => own(json!({"replicas": count})),
            // The list is replaced whole, since merging by topology key would keep the fields of an old constraint.
            Fix::Spread(_) | Fix::SkipDeadDomains => {
                let replace = (!spec.spread.is_empty()).then(|| json!({"$patch": "replace"}));
                of_pods(
                    "topologySpreadConstraints",
                    self.edited(spec).spread.iter().map(constraint_json).chain(replace).collect(),
                )
            }
            Fix::ShortToleration => {
                of_pods("tolerations", self.edited(spec).tolerations.iter().map(toleration_json).collect())
            }
            Fix::MaxUnavailable(key, pods) => of_budget(key, json!({"minAvailable": null, "maxUnavailable": pods})),
            Fix::AlwaysAllowUnhealthy(key) => of_budget(key, json!({"unhealthyPodEvictionPolicy": "AlwaysAllow"})),
            _ => return None,
        })
    }

    /// For a fix that is no patch.
    pub fn command(&self) -> Option<Vec<String>> {
        let on_nodes = |verb| CommandLine::kubectl(verb).operand("node");
        let command = match self {
            Fix::Untaint { node, taint } => {
                on_nodes("taint").operand(node).operand(&format!("{}:{}-", taint.key, taint.effect.name()))
            }
            Fix::Uncordon { node } => CommandLine::kubectl("uncordon").operand(node),
            Fix::Label { node, key, value } => {
                on_nodes("label").operand(node).operand(&format!("{key}={value}")).flag("--overwrite")
            }
            Fix::DeletePod(pod) => {
                CommandLine::kubectl("delete").operand("pod").operand(&pod.name).option("-n", &pod.namespace)
            }
            Fix::OutOfService { label: Some((key, value)), .. } => {
                on_nodes("taint").option("--selector", &format!("{key}={value}")).operand(Fix::OUT_OF_SERVICE)
            }
            Fix::OutOfService { nodes, .. } => {
                nodes.iter().fold(on_nodes("taint"), |command, node| command.operand(node)).operand(Fix::OUT_OF_SERVICE)
            }
            _ => return None,
        };
        Some(command.words())
    }
}

/// Leaves out the fields that are null.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Object(
        fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.into(), value)).collect(),
    )
}

fn texts(syms: &[Sym]) -> Value {
    if syms.is_empty() { Value::Null } else { syms.iter().map(Sym::as_str).collect() }
}

fn toleration_json(toleration: &Toleration) -> Value {
    object([
        ("key", toleration.key.map(|key| key.as_str()).into()),
        ("operator", if toleration.value.is_some() { "Equal" } else { "Exists" }.into()),
        ("value", toleration.value.map(|value| value.as_str()).into()),
        ("effect", toleration.effect.map(Effect::name).into()),
        ("tolerationSeconds", toleration.seconds.into()),
    ])
}

fn constraint_json(constraint: &SpreadConstraint) -> Value {
    object([
        ("topologyKey", constraint.topology_key.as_str().into()),
        ("maxSkew", constraint.max_skew.into()),
        ("whenUnsatisfiable", if constraint.hard { "DoNotSchedule" } else { "ScheduleAnyway" }.into()),
        ("labelSelector", constraint.selector.as_ref().map(selector_json).into()),
        ("minDomains", constraint.min_domains.into()),
        ("nodeAffinityPolicy", constraint.ignores_affinity.then_some("Ignore").into()),
        ("nodeTaintsPolicy", constraint.honors_taints.then_some("Honor").into()),
        ("matchLabelKeys", texts(&constraint.match_label_keys)),
    ])
}

fn selector_json(selector: &Selector) -> Value {
    let (mut labels, mut expressions) = (serde_json::Map::new(), Vec::new());
    for wanted in &selector.0 {
        match wanted.values[..] {
            [value] if wanted.operator == Operator::In && !labels.contains_key(&*wanted.key) => {
                labels.insert(wanted.key.to_string(), value.as_str().into());
            }
            _ => expressions.push(object([
                ("key", wanted.key.as_str().into()),
                ("operator", format!("{:?}", wanted.operator).into()),
                ("values", texts(&wanted.values)),
            ])),
        }
    }
    object([
        ("matchLabels", (!labels.is_empty()).then_some(labels).into()),
        ("matchExpressions", (!expressions.is_empty()).then_some(expressions).into()),
    ])
}
