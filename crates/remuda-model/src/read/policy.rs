//! Budgets, and the objects that admission reads.

use crate::Service;
use remuda_document::Value;

use super::Object;
use super::check::Check;
use super::fields::Fields;
use super::metadata::Metadata;
use super::pod_spec::never_preempts;
use super::selectors::{LABEL_OPERATORS, selector};
use super::taints::toleration;
use crate::{
    Bounds, Budget, BudgetLimit, HIGHEST_USER_PRIORITY, Key, Kind, LimitRange, Operator, Policy, PriorityClass, Quota,
    Requirement, RuntimeClass,
};

static BUDGET: Fields = Fields::closed("minAvailable maxUnavailable selector unhealthyPodEvictionPolicy");
static PRIORITY_CLASS: Fields =
    Fields::open("metadata value globalDefault preemptionPolicy", "apiVersion kind description");
static RUNTIME_CLASS: Fields = Fields::open("metadata overhead scheduling", "apiVersion kind handler");
static SCHEDULING: Fields = Fields::closed("nodeSelector tolerations");
static QUOTA: Fields = Fields::closed("hard scopes scopeSelector");
static LIMITS: Fields = Fields::closed("limits");
static LIMIT: Fields = Fields::closed("type default defaultRequest min max maxLimitRequestRatio");

/// Reads one of the kinds that [`crate::Policies`] holds.
pub(super) fn read(check: &mut Check, kind: Kind, object: Value, metadata: &Metadata) -> Object {
    let (namespaced, cluster_wide) = (metadata.key(), Key { name: metadata.name(), ..Key::default() });
    let (key, policy) = match kind {
        Kind::PriorityClass => (cluster_wide, Policy::PriorityClass(priority_class(check, object, metadata))),
        Kind::RuntimeClass => (cluster_wide, Policy::RuntimeClass(runtime_class(check, object))),
        Kind::LimitRange => (namespaced, Policy::LimitRange(Box::new(limit_range(check, object)))),
        Kind::ResourceQuota => (namespaced, Policy::ResourceQuota(quota(check, object))),
        _ => return Object::Skipped(kind.name().into()),
    };
    Object::Policy(key, policy)
}

pub(super) fn budget(check: &mut Check, object: Value, key: Key, api_version: Option<&str>) -> Budget {
    let spec = check.section(object, "spec", &BUDGET);
    let least = check.share(spec.get("minAvailable")).map(BudgetLimit::MinAvailable);
    let most = check.share(spec.get("maxUnavailable")).map(BudgetLimit::MaxUnavailable);
    if least.is_some() && most.is_some() {
        check.refuse(spec.get("maxUnavailable"), "a budget may have minAvailable or maxUnavailable, but not both");
    }
    let is_beta = api_version == Some("policy/v1beta1");
    let policy = spec.get("unhealthyPodEvictionPolicy");
    Budget {
        key,
        selector: selector(check, spec.get("selector")).filter(|selector| !(is_beta && selector.is_empty())),
        limit: least.or(most),
        always_allows_unhealthy: check.is_second(policy, ["IfHealthyBudget", "AlwaysAllow"]),
        recorded_allowance: check.integer(object.get("status").get("disruptionsAllowed")),
    }
}

fn priority_class(check: &mut Check, object: Value, metadata: &Metadata) -> PriorityClass {
    check.fields(object, &PRIORITY_CLASS);
    let value = check.integer(object.get("value")).unwrap_or(0);
    if value > HIGHEST_USER_PRIORITY && !metadata.name.starts_with("system-") {
        check.refuse(object.get("value"), format!("must not be more than {HIGHEST_USER_PRIORITY}"));
    }
    PriorityClass {
        value,
        never_preempts: never_preempts(check, object.get("preemptionPolicy")),
        global_default: check.flag(object.get("globalDefault")),
    }
}

fn runtime_class(check: &mut Check, object: Value) -> RuntimeClass {
    check.fields(object, &RUNTIME_CLASS);
    let scheduling = check.section(object, "scheduling", &SCHEDULING);
    RuntimeClass {
        overhead: check.resources(object.get("overhead").get("podFixed")),
        node_selector: check.labels(scheduling.get("nodeSelector")),
        tolerations: check.list(scheduling.get("tolerations"), toleration),
    }
}

fn limit_range(check: &mut Check, object: Value) -> LimitRange {
    let mut range = LimitRange::default();
    let items = check.section(object, "spec", &LIMITS).get("limits");
    check.list(items, |check, item| {
        check.fields(item, &LIMIT)?;
        let kind = check.required(item, "type");
        match check.text(kind).filter(|kind| !kind.contains('/'))? {
            "Container" => {
                range.container = bounds(check, item);
                range.default_limits = check.resources(item.get("default"));
                range.default_limits.merge(&range.container.max, |own, _| own);
                range.default_requests = check.resources(item.get("defaultRequest"));
                range.default_requests.merge(&range.default_limits, |own, _| own);
                range.default_requests.merge(&range.container.min, |own, _| own);
            }
            "Pod" => range.pod = bounds(check, item),
            _ => return check.choice(kind, &[("Container", ()), ("Pod", ()), ("PersistentVolumeClaim", ())]),
        }
        Some(())
    });
    range
}

fn bounds(check: &mut Check, item: Value) -> Bounds {
    let [min, max, max_limit_ratio] =
        ["min", "max", "maxLimitRequestRatio"].map(|field| check.resources(item.get(field)));
    Bounds { min, max, max_limit_ratio }
}

pub(super) fn service(check: &mut Check, spec: Value) -> Service {
    let is_exposed = matches!(spec.get("type").text(), Some("LoadBalancer" | "NodePort"));
    Service { selector: check.labels(spec.get("selector")), is_exposed }
}

fn quota(check: &mut Check, object: Value) -> Quota {
    let spec = check.section(object, "spec", &QUOTA);
    let scope = |key| Requirement { key, operator: Operator::Exists, values: Vec::new() };
    let mut scopes: Vec<Requirement> = check.syms(spec.get("scopes")).into_iter().map(scope).collect();
    scopes.extend(check.list(spec.get("scopeSelector").get("matchExpressions"), |check, item| {
        let operator = check.choice(item.get("operator"), LABEL_OPERATORS)?;
        Some(Requirement { key: check.sym(item.get("scopeName"))?, operator, values: check.syms(item.get("values")) })
    }));
    let hard_text = spec.get("hard").entries().filter_map(|(name, amount)| Some((name, amount.text()?))).collect();
    Quota { hard: check.amounts(spec.get("hard")), hard_text, scopes }
}
