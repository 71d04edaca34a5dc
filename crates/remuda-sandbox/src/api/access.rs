//! Who may do what. The holder of the server's token may do anything. Whoever it impersonates, and service accounts,
//! may do what RBAC grants.

use serde_json::{Value, json};

use super::{Call, Reply, Request, tokens};
use crate::json::Json;
use crate::resource::Resource;
use crate::state::State;
use crate::status::Status;
use crate::store::Store;
use crate::token::Account;

const MASTERS: &str = "system:masters";
const ROLES: Resource = Resource("roles.rbac.authorization.k8s.io");
const BINDINGS: Resource = Resource("rolebindings.rbac.authorization.k8s.io");
const CLUSTER_BINDINGS: Resource = Resource("clusterrolebindings.rbac.authorization.k8s.io");

pub(super) struct User {
    name: String,
    groups: Vec<String>,
}

impl User {
    pub(super) fn of(request: &Request) -> User {
        match (&request.account, request.header("impersonate-user")) {
            (Some(account), _) => User::of_account(account),
            (None, "") => User::named("admin".into(), vec![MASTERS.into()]),
            (None, name) => User::named(name.into(), request.headers("impersonate-group").map(String::from).collect()),
        }
    }

    pub(super) fn of_account(account: &Account) -> User {
        User::named(account.user_name(), Vec::new())
    }

    fn named(name: String, mut groups: Vec<String>) -> User {
        if let Some((namespace, _)) = name.strip_prefix("system:serviceaccount:").and_then(|it| it.split_once(':')) {
            groups.extend(["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")]);
        }
        groups.push("system:authenticated".to_owned());
        User { name, groups }
    }

    pub(super) fn to_json(&self) -> Value {
        json!({"username": self.name, "groups": self.groups})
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
        let mut rules = Vec::new();
        for binding in
            store.list(CLUSTER_BINDINGS, None).chain(store.list(BINDINGS, Some(namespace))).map(|doc| doc.value())
        {
            if binding.list("subjects").iter().any(|subject| self.is(subject, namespace)) {
                let (roles, scope) = if binding.text("roleRef.kind") == "Role" {
                    (ROLES, namespace)
                } else {
                    (Resource::CLUSTER_ROLES, "")
                };
                if let Some(role) = store.find(roles, scope, binding.text("roleRef.name")) {
                    rules.extend_from_slice(role.value().list("rules"));
                }
            }
        }
        rules
    }

    /// `act` is a review's `resourceAttributes` or `nonResourceAttributes`.
    fn may(&self, act: &Value, store: &Store) -> bool {
        self.groups.iter().any(|group| group == MASTERS)
            || self.rules(act.text("namespace"), store).iter().any(|rule| grants(rule, act))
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

/// What no role can let a service account do.
pub(super) fn confine(account: &Account, request: &Request, store: &Store) -> Result<(), Status> {
    let refusal =
        |act: &str| Err(Status::new(403, "Forbidden", format!("User {:?} cannot {act}", account.user_name())));
    if !account.exists(store) {
        Err(Status::unauthorized())
    } else if request.path.first().is_some_and(|root| root == "remuda") {
        refusal("steer the sandbox")
    } else if !request.header("impersonate-user").is_empty() {
        refusal("impersonate others")
    } else {
        Ok(())
    }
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
    let resource = resource.trim_end_matches('/');
    let why = format!("User {:?} cannot {verb} resource {resource:?} in API group {group:?} {scope}", user.name);
    Err(match call.name {
        "" => Status::new(403, "Forbidden", format!("{} is forbidden: {why}", call.api.resource)),
        name => Status::forbidden(call.api.resource, name, why),
    })
}

pub(super) fn review(call: &Call<'_>, state: &State) -> Result<Reply, Status> {
    let (mut review, store) = (call.body()?, &state.store);
    let (me, spec) = (User::of(call.request), review.at("spec"));
    let act = spec.get("resourceAttributes").unwrap_or(spec.at("nonResourceAttributes"));
    let status = match call.api.kind.as_str() {
        "SelfSubjectReview" => json!({"userInfo": me.to_json()}),
        "SelfSubjectAccessReview" => json!({"allowed": me.may(act, store)}),
        "SelfSubjectRulesReview" => {
            let rules = me.rules(spec.text("namespace"), store).into_iter();
            let (paths, resources): (Vec<_>, Vec<_>) = rules.partition(|rule| rule.has("nonResourceURLs"));
            json!({"resourceRules": resources, "nonResourceRules": paths, "incomplete": false})
        }
        "TokenReview" => tokens::review(spec, state),
        _ => {
            let groups = spec.texts("groups").into_iter().map(String::from).collect();
            json!({"allowed": User { name: spec.text("user").into(), groups }.may(act, store)})
        }
    };
    review.set("status", status);
    Ok(Reply::json(201, &review))
}
