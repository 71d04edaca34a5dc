//! HorizontalPodAutoscalers of every version, and KEDA's ScaledObjects.

use remuda_document::{Document, Value};

use super::check::Check;
use super::fields::Fields;
use super::metadata::Metadata;
use super::workload::replicas;
use crate::CountOrPercent::{self, Count, Percent};
use crate::{Autoscaler, Behavior, Kind, Metric, MetricTarget, ScalingRules, SelectPolicy, Span, WorkloadKey, names};

static AUTOSCALER: Fields =
    Fields::open("minReplicas maxReplicas scaleTargetRef metrics behavior targetCPUUtilizationPercentage", "");
static SCALED_OBJECT: Fields = Fields::open(
    "minReplicaCount maxReplicaCount idleReplicaCount scaleTargetRef triggers advanced",
    "pollingInterval cooldownPeriod initialCooldownPeriod fallback",
);
static BEHAVIOR: Fields = Fields::open("scaleUp scaleDown", "");
static RULES: Fields = Fields::open("stabilizationWindowSeconds selectPolicy policies tolerance", "");

const DEFAULT_UTILIZATION: u32 = 80;
const KEDA_DEFAULT_MAX: u32 = 100;
const DEFAULT_PERIOD: Span = Span::seconds(15);

pub(super) fn horizontal(check: &mut Check, object: Value, metadata: &Metadata) -> Autoscaler {
    let spec = check.section(object, "spec", &AUTOSCALER);
    let min = replicas(check, spec.get("minReplicas")).unwrap_or(1).max(1);
    let max = maximum(check, spec.get("maxReplicas"), min).unwrap_or(u32::MAX);
    let written = check.section(spec, "behavior", &BEHAVIOR);
    check.section(written, "scaleUp", &RULES);
    check.section(written, "scaleDown", &RULES);
    // autoscaling/v1 shows what it has no field for as JSON in annotations.
    let [more_metrics, noted_behavior] = ["metrics", "behavior"].map(|name| {
        let text = metadata.annotation(&format!("autoscaling.alpha.kubernetes.io/{name}")).text()?;
        remuda_document::parse(name, text).ok()?.pop()
    });
    let mut metrics = check.list(spec.get("metrics"), metric);
    metrics.extend(more_metrics.iter().flat_map(|list| check.list(list.root(), metric)));
    metrics.extend(check.integer(spec.get("targetCPUUtilizationPercentage")).map(cpu_utilization));
    if metrics.is_empty() {
        // An API server fills the default in, so an export with none has had them taken out.
        metrics.push(if check.exported { Metric::Other } else { cpu_utilization(DEFAULT_UTILIZATION) });
    }
    Autoscaler {
        kind: Kind::HorizontalPodAutoscaler,
        key: metadata.key(),
        target: target(check, spec, metadata),
        min: min.min(max),
        max,
        leaves_zero: true,
        is_paused: false,
        is_exported: check.exported,
        is_kedas: metadata.owner(check).is_some_and(|owner| owner.kind == Kind::ScaledObject.name()),
        metrics,
        behavior: behavior(check, noted_behavior.as_ref().map_or(written, Document::root)),
    }
}

pub(super) fn scaled_object(check: &mut Check, object: Value, metadata: &Metadata) -> Autoscaler {
    let spec = check.section(object, "spec", &SCALED_OBJECT);
    let annotation = |name: &str| metadata.annotation(&format!("autoscaling.keda.sh/{name}"));
    let is_set = |name: &str| annotation(name).text().is_some_and(|text| !text.eq_ignore_ascii_case("false"));
    let least = replicas(check, spec.get("minReplicaCount")).unwrap_or(0);
    let max = maximum(check, spec.get("maxReplicaCount"), least).unwrap_or(KEDA_DEFAULT_MAX.max(least));
    let paused_at = replicas(check, annotation("paused-replicas"));
    let mut behavior = behavior(check, spec.get("advanced").get("horizontalPodAutoscalerConfig").get("behavior"));
    if is_set("paused-scale-in") {
        behavior.get_or_insert_with(default_behavior).down.select = SelectPolicy::Disabled;
    }
    if is_set("paused-scale-out") {
        behavior.get_or_insert_with(default_behavior).up.select = SelectPolicy::Disabled;
    }
    let is_combined = spec.get("advanced").get("scalingModifiers").exists();
    let mut metrics = check.list(spec.get("triggers"), trigger);
    metrics.extend((metrics.is_empty() || is_combined).then_some(Metric::Other));
    Autoscaler {
        kind: Kind::ScaledObject,
        key: metadata.key(),
        target: target(check, spec, metadata),
        min: paused_at.unwrap_or(least.max(1).min(max)),
        max: paused_at.unwrap_or(max),
        leaves_zero: paused_at.is_none() && (least == 0 || spec.get("idleReplicaCount").exists()),
        is_paused: paused_at.is_none() && is_set("paused"),
        is_kedas: false,
        is_exported: check.exported,
        metrics,
        behavior,
    }
}

fn target(check: &mut Check, spec: Value, metadata: &Metadata) -> WorkloadKey {
    let [kind, name] = ["kind", "name"].map(|field| check.sym(spec.get("scaleTargetRef").get(field)));
    let kind = kind.unwrap_or(Kind::Deployment.name().into());
    WorkloadKey { namespace: metadata.namespace, kind, name: name.unwrap_or_default() }
}

fn maximum(check: &mut Check, value: Value, min: u32) -> Option<u32> {
    let max = check.integer(value)?;
    if max < min {
        check.refuse(value, format!("must not be less than the minimum of {min}"));
    }
    Some(max)
}

fn cpu_utilization(percent: u32) -> Metric {
    Metric::Resource { resource: names::CPU.into(), container: None, target: MetricTarget::Utilization(percent.max(1)) }
}

fn metric(check: &mut Check, value: Value) -> Option<Metric> {
    let types = [("Resource", "resource"), ("ContainerResource", "containerResource")];
    let others = ["Pods", "Object", "External"].map(|word| (word, ""));
    let source = value.get(check.choice(value.get("type"), &[&types[..], &others].concat())?);
    // Before v2beta2 the target was not a map of its own.
    let either =
        |new: &str, old: &str| Some(source.get("target").get(new)).filter(|it| it.exists()).unwrap_or(source.get(old));
    let average = check.quantity(either("averageValue", "targetAverageValue")).filter(|amount| amount.0 > 0);
    let utilization = check.integer(either("averageUtilization", "targetAverageUtilization")).filter(|it| *it > 0);
    let target = average.map(MetricTarget::AverageValue).or(utilization.map(MetricTarget::Utilization));
    Some(match (check.sym(source.get("name")), target) {
        (Some(resource), Some(target)) => {
            Metric::Resource { resource, container: check.sym(source.get("container")), target }
        }
        _ => Metric::Other,
    })
}

fn trigger(check: &mut Check, value: Value) -> Option<Metric> {
    let Some(resource) = check.sym(value.get("type")).filter(|name| [names::CPU, names::MEMORY].contains(&&**name))
    else {
        return Some(Metric::Other);
    };
    let settings = value.get("metadata");
    let target = match value.get("metricType").text().or(settings.get("type").text()) {
        Some("Utilization") => check.integer(settings.get("value")).filter(|it| *it > 0).map(MetricTarget::Utilization),
        _ => check.quantity(settings.get("value")).filter(|amount| amount.0 > 0).map(MetricTarget::AverageValue),
    };
    let container = check.sym(settings.get("containerName"));
    Some(target.map_or(Metric::Other, |target| Metric::Resource { resource, container, target }))
}

fn default_behavior() -> Behavior {
    let rules = |window, limits: &[CountOrPercent]| ScalingRules {
        window,
        tolerance: None,
        select: SelectPolicy::Max,
        policies: limits.iter().map(|limit| (*limit, DEFAULT_PERIOD)).collect(),
    };
    Behavior { up: rules(Some(Span::ZERO), &[Count(4), Percent(100)]), down: rules(None, &[Percent(100)]) }
}

fn behavior(check: &mut Check, value: Value) -> Option<Behavior> {
    let Behavior { up, down } = default_behavior();
    check.map(value)?;
    Some(Behavior {
        up: rules(check, field(value, "scaleUp"), up),
        down: rules(check, field(value, "scaleDown"), down),
    })
}

fn rules(check: &mut Check, value: Value, usual: ScalingRules) -> ScalingRules {
    const SELECTIONS: [(&str, SelectPolicy); 3] =
        [("Max", SelectPolicy::Max), ("Min", SelectPolicy::Min), ("Disabled", SelectPolicy::Disabled)];
    let policies = check.list(field(value, "policies"), |check, policy| {
        let amount = check.integer(field(policy, "value"))?;
        let limit = check.choice(field(policy, "type"), &[("Pods", Count(amount)), ("Percent", Percent(amount))])?;
        Some((limit, check.seconds(field(policy, "periodSeconds"))?))
    });
    ScalingRules {
        window: check.seconds(field(value, "stabilizationWindowSeconds")).or(usual.window),
        tolerance: check.quantity(field(value, "tolerance")).map(|share| share.millis() as f64 / 1000.0),
        select: check.choice(field(value, "selectPolicy"), &SELECTIONS).unwrap_or(usual.select),
        policies: if policies.is_empty() { usual.policies } else { policies },
    }
}

/// In an annotation each name begins with a capital.
fn field<'a>(map: Value<'a>, name: &str) -> Value<'a> {
    map.entries().find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or(map.get(name), |(_, value)| value)
}
