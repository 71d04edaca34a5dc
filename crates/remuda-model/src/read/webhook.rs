//! Validating and mutating webhook configurations.

use remuda_document::Value;

use super::Object;
use super::check::Check;
use super::fields::Fields;
use super::selectors::selector;
use crate::{Key, Kind, Operation, Policy, Sym, Webhook};

static CONFIGURATION: Fields = Fields::open("metadata webhooks", "apiVersion kind");
static WEBHOOK: Fields = Fields::open(
    "name clientConfig failurePolicy rules namespaceSelector objectSelector matchConditions",
    "admissionReviewVersions matchPolicy reinvocationPolicy sideEffects timeoutSeconds",
);
static RULE: Fields = Fields::closed("apiGroups apiVersions operations resources scope");

/// Each with its verb, resource, subresource and scope.
const REQUESTS: [(Operation, [&str; 4]); 6] = [
    (Operation::CreatePod, ["CREATE", "pods", "", "Namespaced"]),
    (Operation::BindPod, ["CREATE", "pods", "binding", "Namespaced"]),
    (Operation::EvictPod, ["CREATE", "pods", "eviction", "Namespaced"]),
    (Operation::DeletePod, ["DELETE", "pods", "", "Namespaced"]),
    (Operation::UpdateNode, ["UPDATE", "nodes", "", "Cluster"]),
    (Operation::UpdateNodeStatus, ["UPDATE", "nodes", "status", "Cluster"]),
];

pub(super) fn configuration(
    check: &mut Check,
    (kind, api_version): (Kind, Option<&str>),
    object: Value,
    name: Sym,
) -> Object {
    check.fields(object, &CONFIGURATION);
    let fails_by_default = api_version.is_none_or(|version| !version.ends_with("/v1beta1"));
    let webhooks = check.list(object.get("webhooks"), |check, value| webhook(check, value, fails_by_default));
    let policy = match kind {
        Kind::MutatingWebhookConfiguration => Policy::MutatingWebhookConfiguration(webhooks),
        _ => Policy::ValidatingWebhookConfiguration(webhooks),
    };
    Object::Policy(Key { name, ..Key::default() }, policy)
}

/// `None` for one that no node's loss can make hold a pod back, such as one that is called at a URL.
fn webhook(check: &mut Check, value: Value, fails_by_default: bool) -> Option<Webhook> {
    check.fields(value, &WEBHOOK)?;
    let fails =
        check.choice(value.get("failurePolicy"), &[("Fail", true), ("Ignore", false)]).unwrap_or(fails_by_default);
    let rules = check.list(value.get("rules"), |check, rule| check.fields(rule, &RULE));
    let matched = REQUESTS.iter().filter(|(_, request)| rules.iter().any(|rule| matches(*rule, *request)));
    let operations: Vec<Operation> = matched.map(|(operation, _)| *operation).collect();
    let service = Some(value.get("clientConfig").get("service")).filter(|_| fails && !operations.is_empty())?;
    Some(Webhook {
        name: check.sym(value.get("name")).unwrap_or_default(),
        service: Key {
            namespace: check.sym(service.get("namespace")).unwrap_or("default".into()),
            name: check.sym(service.get("name"))?,
        },
        operations,
        namespace_selector: selector(check, value.get("namespaceSelector")).unwrap_or_default(),
        object_selector: selector(check, value.get("objectSelector")).unwrap_or_default(),
        is_conditional: !value.get("matchConditions").is_empty(),
    })
}

fn matches(rule: Value, [verb, resource, subresource, scope]: [&str; 4]) -> bool {
    let is = |given: &str, wanted: &str| given == "*" || given == wanted;
    let any = |field: &str, holds: &dyn Fn(&str) -> bool| rule.get(field).items().filter_map(Value::text).any(holds);
    let names_it = |given: &str| {
        let (own, sub) = given.split_once('/').unwrap_or((given, ""));
        is(own, resource) && is(sub, subresource)
    };
    any("operations", &|given| is(given, verb))
        && any("apiGroups", &|given| is(given, ""))
        && any("apiVersions", &|given| is(given, "v1"))
        && any("resources", &names_it)
        && rule.get("scope").text().is_none_or(|given| is(given, scope))
}
