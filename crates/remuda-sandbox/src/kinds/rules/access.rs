//! Roles and their bindings.

use super::field::Field;
use crate::json::Json;

pub(super) fn check(type_name: &str, it: &Field<'_>) {
    match type_name {
        "rbac.v1.PolicyRule" => {
            it.at("verbs").require("verbs must contain at least one value");
            if !it.value.has("nonResourceURLs") {
                it.at("apiGroups").require("resource rules must supply at least one api group");
                it.at("resources").require("resource rules must supply at least one resource");
            }
        }
        "rbac.v1.RoleBinding" => check_binding(it, &["Role", "ClusterRole"]),
        "rbac.v1.ClusterRoleBinding" => check_binding(it, &["ClusterRole"]),
        _ => {}
    }
}

fn check_binding(binding: &Field<'_>, role_kinds: &[&str]) {
    binding.at("roleRef.kind").require("").one_of(role_kinds);
    binding.at("roleRef.name").require("");
    for subject in binding.at("subjects").items() {
        subject.at("name").require("");
        subject.at("kind").one_of(&["ServiceAccount", "User", "Group"]);
        if subject.value.text("kind") == "ServiceAccount" && !binding.value.has("metadata.namespace") {
            subject.at("namespace").require("");
        }
    }
}
