//! Access reviews. The holder of the token may do anything; whoever it impersonates may do what RBAC grants.

use serde_json::{Value, json};

use super::{Call, Reply, Request};
use crate::json::Json;
use crate::resource::Resource;
use crate::status::Status;
use crate::store::{Key, Store};

const MASTERS: &str = "system:masters";
const ROLES: Resource = Resource("roles.rbac.authorization.k8s.io");
const CLUSTER_ROLES: Resource = Resource("clusterroles.rbac.authorization.k8s.io");
const BINDINGS: Resource = Resource("rolebindings.rbac.authorization.k8s.io");
const CLUSTER_BINDINGS: Resource = Resource("clusterrolebindings.rbac.authorization.k8s.io");

struct User<'a> {
    name: &'a str,
    groups: Vec<String>,
}

impl<'a> User<'a> {
    fn of(request: &'a Request) -> User<'a> {
        let name = request.header("impersonate-user");
        let mut groups: Vec<String> = request.headers("impersonate-group").map(String::from).collect();
        if name.is_empty() {
            groups.push(MASTERS.to_owned());
        } else if let Some((namespace, _)) =
            name.strip_prefix("system:serviceaccount:").and_then(|it| it.split_once(':'))
        {
            groups.extend(["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")]);
        }
        groups.push("system:authenticated".to_owned());
        User { name: if name.is_empty() { "admin" } else { name }, groups }
    }

    fn is(&self, subject: &Value, binding_namespace: &str) -> bool {
        let name = subject.text("name");
        match subject.text("kind") {
            "Group" => self.groups.iter().any(|group| group == name),
            "ServiceAccount" => {
                let namespace = subject.at("namespace").as_str().unwrap_or(binding_namespace);
                self.name == format!("system:serviceaccount:{namespace}:{name}")
            }
            _ => self.name == name,
        }
    }

    fn rules(&self, namespace: &str, store: &Store) -> Vec<Value> {
        if self.groups.iter().any(|group| group == MASTERS) {
            return vec![
                json!({"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}),
                json!({"verbs": ["*"], "nonResourceURLs": ["*"]}),
            ];
        }
        let mut rules = vec![json!({
            "verbs": ["create"], "apiGroups": ["authorization.k8s.io", "authentication.k8s.io"],
            "resources": ["selfsubjectaccessreviews", "selfsubjectrulesreviews", "selfsubjectreviews"],
        })];
        for binding in
            store.list(CLUSTER_BINDINGS, None).chain(store.list(BINDINGS, Some(namespace))).map(|doc| doc.value())
        {
            if binding.list("subjects").iter().any(|subject| self.is(subject, namespace)) {
                let (roles, scope) =
                    if binding.text("roleRef.kind") == "Role" { (ROLES, namespace) } else { (CLUSTER_ROLES, "") };
                if let Some(role) = store.get(roles, &Key::new(scope, binding.text("roleRef.name"))) {
                    rules.extend_from_slice(role.value().list("rules"));
                }
            }
        }
        rules
    }

    /// `act` is a review's `resourceAttributes` or `nonResourceAttributes`.
    fn may(&self, act: &Value, store: &Store) -> bool {
        self.rules(act.text("namespace"), store).iter().any(|rule| grants(rule, act))
    }
}

fn grants(rule: &Value, act: &Value) -> bool {
    let lists = |key: &str, wanted: &str| rule.texts(key).iter().any(|listed| *listed == "*" || *listed == wanted);
    if let Some(path) = act.at("path").as_str() {
        let covers = |url: &&str| url.strip_suffix('*').map_or(*url == path, |prefix| path.starts_with(prefix));
        return lists("verbs", act.text("verb")) && rule.texts("nonResourceURLs").iter().any(covers);
    }
    let names_it = |resource: &str| match act.text("subresource") {
        "" => lists("resources", resource),
        subresource => lists("resources", &format!("{resource}/{subresource}")),
    };
    lists("verbs", act.text("verb"))
        && lists("apiGroups", act.text("group"))
        && (names_it(act.text("resource")) || names_it("*"))
        && (!rule.has("resourceNames") || rule.texts("resourceNames").contains(&act.text("name")))
}

pub(super) fn authorize(call: &Call<'_>, store: &Store) -> Result<(), Status> {
    let (user, verb, group, plural) = (User::of(call.request), call.verb(), call.api.group(), call.api.plural());
    let act = json!({
        "verb": verb, "group": group, "resource": plural, "subresource": call.subresource,
        "namespace": call.namespace, "name": call.name,
    });
    if user.may(&act, store) {
        return Ok(());
    }
    let scope =
        call.scope().map_or("at the cluster scope".to_owned(), |namespace| format!("in the namespace {namespace:?}"));
    let resource = format!("{plural}/{}", call.subresource);
    let why = format!(
        "User {:?} cannot {verb} resource {:?} in API group {group:?} {scope}",
        user.name,
        resource.trim_end_matches('/')
    );
    Err(match call.name {
        "" => Status::new(403, "Forbidden", format!("{} is forbidden: {why}", call.api.resource)),
        name => Status::forbidden(call.api.resource, name, why),
    })
}

pub(super) fn review(call: &Call<'_>, store: &Store) -> Result<Reply, Status> {
    let mut review = call.body()?;
    let (me, spec) = (User::of(call.request), review.at("spec"));
    let act = spec.get("resourceAttributes").unwrap_or(spec.at("nonResourceAttributes"));
    let status = match call.api.kind.as_str() {
        "SelfSubjectReview" => json!({"userInfo": {"username": me.name, "groups": me.groups}}),
        "SelfSubjectAccessReview" => json!({"allowed": me.may(act, store)}),
        "SelfSubjectRulesReview" => {
            let rules = me.rules(spec.text("namespace"), store).into_iter();
            let (paths, resources): (Vec<_>, Vec<_>) = rules.partition(|rule| rule.has("nonResourceURLs"));
            json!({"resourceRules": resources, "nonResourceRules": paths, "incomplete": false})
        }
        "TokenReview" => json!({"user": {}, "error": "a Remuda sandbox issues no tokens"}),
        _ => {
            let user =
                User { name: spec.text("user"), groups: spec.texts("groups").into_iter().map(String::from).collect() };
            json!({"allowed": user.may(act, store)})
        }
    };
    review.set("status", status);
    Ok(Reply::json(201, &review))
}
