//! The changes that a remedy is made of. Each is an edit of the simulated cluster, and the patch that does the same.

use std::sync::Arc;

use remuda_model::{
    BudgetLimit, Cluster, CommandLine, CountOrPercent, Effect, Key, PodSpec, Selector, SpreadConstraint, Sym, Template,
    Toleration, Workload, WorkloadId, names, stable_hash,
};
use serde_json::{Value, json};

use super::Patch;
use super::spare::Spares;

const SHORT_TOLERATION_SECONDS: i64 = 30;

#[derive(Clone, Debug)]
pub(super) enum Measure<'a> {
    Replicas(u32),
    /// A hard constraint over this topology key.
    Spread(&'static str),
    /// `nodeTaintsPolicy: Honor` on its hard constraints, so that a dead zone is no longer a domain to keep up with.
    SkipDeadDomains,
    ShortToleration,
    MaxUnavailable(Key, u32),
    AlwaysAllowUnhealthy(Key),
    Spares(&'a Spares),
    /// Done once the node is lost, and not beforehand.
    OutOfService,
}

impl Measure<'_> {
    pub(super) fn apply(&self, cluster: &mut Cluster, id: WorkloadId) {
        let mut edit_budget = |key: Key, edit: &dyn Fn(&mut remuda_model::Budget)| {
            if let Some(mut budget) = cluster.budget(key).cloned() {
                edit(&mut budget);
                cluster.set_budget(budget);
            }
        };
        match *self {
            Measure::MaxUnavailable(key, pods) => {
                edit_budget(key, &|budget| {
                    budget.limit = Some(BudgetLimit::MaxUnavailable(CountOrPercent::Count(pods)))
                });
            }
            Measure::AlwaysAllowUnhealthy(key) => edit_budget(key, &|budget| budget.always_allows_unhealthy = true),
            Measure::Replicas(replicas) => cluster.update_workload(id, |workload| workload.replicas = replicas),
            Measure::Spares(spares) => spares.add_to(cluster),
            Measure::OutOfService => {}
            Measure::Spread(_) | Measure::SkipDeadDomains | Measure::ShortToleration => {
                cluster.update_workload(id, |workload| {
                    let spec = self.edited_spec(workload);
                    let fingerprint = stable_hash(&(workload.template.fingerprint, &spec));
                    workload.template =
                        Arc::new(Template { spec: Arc::new(spec), fingerprint, ..Template::clone(&workload.template) });
                })
            }
        }
    }

    fn edited_spec(&self, workload: &Workload) -> PodSpec {
        let mut spec = PodSpec::clone(&workload.template.spec);
        match *self {
            Measure::Spread(key) => {
                spec.spread.retain(|constraint| constraint.topology_key != key);
                spec.spread.push(SpreadConstraint {
                    topology_key: key.into(),
                    max_skew: 1,
                    hard: true,
                    selector: Some(Selector::of(&workload.template.labels)),
                    honors_taints: true,
                    // Or the pods of the old template would count, and leave the new ones uneven.
                    match_label_keys: (workload.key.kind == "Deployment")
                        .then(|| names::POD_TEMPLATE_HASH.into())
                        .into_iter()
                        .collect(),
                    ..SpreadConstraint::default()
                });
            }
            Measure::SkipDeadDomains => {
                spec.spread.iter_mut().for_each(|constraint| constraint.honors_taints |= constraint.hard)
            }
            Measure::ShortToleration => {
                let short = [names::UNREACHABLE, names::NOT_READY].map(|key| Toleration {
                    seconds: Some(SHORT_TOLERATION_SECONDS),
                    ..Toleration::exists(key, Effect::NoExecute)
                });
                spec.tolerations.retain(|own| short.iter().all(|new| (new.key, new.effect) != (own.key, own.effect)));
                // The first toleration that matches is the one that counts.
                spec.tolerations.splice(0..0, short);
            }
            _ => {}
        }
        spec
    }

    /// For the workload as it is before this measure.
    pub(super) fn patch(&self, workload: &Workload) -> Option<Patch> {
        let key = workload.key;
        let own = |spec: Value| Patch {
            kind: key.kind.as_str(),
            namespace: key.namespace.as_str(),
            name: key.name.as_str(),
            patch: json!({"spec": spec}),
        };
        let of_pods = |field: &str, list: Vec<Value>| own(json!({"template": {"spec": {field: list}}}));
        let of_budget = |key: Key, spec: Value| Patch {
            kind: "PodDisruptionBudget",
            namespace: key.namespace.as_str(),
            name: key.name.as_str(),
            patch: json!({"spec": spec}),
        };
        Some(match *self {
            Measure::Replicas(replicas) => own(json!({"replicas": replicas})),
            // The list is replaced whole, since merging by topology key would keep the fields of an old constraint.
            Measure::Spread(_) | Measure::SkipDeadDomains => {
                let constraints = self.edited_spec(workload).spread;
                let replace = (!workload.template.spec.spread.is_empty()).then(|| json!({"$patch": "replace"}));
                of_pods("topologySpreadConstraints", constraints.iter().map(constraint_json).chain(replace).collect())
            }
            Measure::ShortToleration => {
                of_pods("tolerations", self.edited_spec(workload).tolerations.iter().map(toleration_json).collect())
            }
            Measure::MaxUnavailable(key, pods) => of_budget(key, json!({"minAvailable": null, "maxUnavailable": pods})),
            Measure::AlwaysAllowUnhealthy(key) => of_budget(key, json!({"unhealthyPodEvictionPolicy": "AlwaysAllow"})),
            Measure::Spares(_) | Measure::OutOfService => return None,
        })
    }

    pub(super) fn summary(&self, workload: &Workload) -> String {
        match self {
            Measure::Replicas(replicas) if workload.key.kind == "StatefulSet" => {
                format!("run {replicas} replicas, if it can replicate")
            }
            Measure::Replicas(replicas) => format!("run {replicas} replicas"),
            Measure::Spread(key) => {
                format!("spread its pods over {}", if *key == names::ZONE { "zones" } else { "nodes" })
            }
            Measure::SkipDeadDomains => "let its spread constraint leave out tainted nodes".into(),
            Measure::ShortToleration => format!("tolerate a dead node for {SHORT_TOLERATION_SECONDS}s"),
            Measure::MaxUnavailable(budget, pods) => format!("give the budget {} maxUnavailable: {pods}", budget.name),
            Measure::AlwaysAllowUnhealthy(budget) => {
                format!("let the budget {} give up pods that are not Ready", budget.name)
            }
            Measure::Spares(spares) => format!("keep {}", spares.report.summary()),
            Measure::OutOfService => "once the machine is surely off, taint its node out-of-service".into(),
        }
    }
}

impl Patch {
    pub(super) fn command(&self) -> Vec<String> {
        let command = CommandLine::kubectl("patch").operand(&self.kind.to_lowercase()).operand(self.name);
        command.option("-n", self.namespace).option("-p", &self.patch.to_string()).words()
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
            [value] if wanted.operator == remuda_model::Operator::In && !labels.contains_key(&*wanted.key) => {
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
