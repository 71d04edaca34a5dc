//! Webhooks and quotas, where the recordings do not reach: what is said of them, and what stays sure.

use serde_json::{Value, json};

use crate::pinned::{deployment, nodes, service};
use crate::{matching, rehearse, workload};

const WEB: &str = "default/Deployment/web";

fn webhook(rule: &str, more: &str) -> String {
    format!(
        "---\n{{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {{name: policy}}, \
         webhooks: [{{name: policy.example.com, clientConfig: {{service: {{namespace: default, name: policy}}}}, \
         rules: [{{apiGroups: ['*'], apiVersions: ['*'], {rule}}}], {more}}}]}}\n"
    )
}

fn lose_the_webhook(webhook: &str, steps: &str) -> Value {
    let cluster = nodes(3) + &deployment("policy", "policy", &[1]) + &deployment("web", "web", &[1, 2]);
    let spec =
        format!("{{steps: [{{fail: {{node: n1}}}}, {steps}], expect: [{{workload: deploy/web, recoversWithin: 7m}}]}}");
    rehearse(&(cluster + &service("policy", "ClusterIP") + webhook), &spec)
}

#[test]
fn a_webhook_that_is_down_stops_the_recovery_at_whichever_request_it_matches() {
    let cases = [
        ("operations: [CREATE], resources: [pods]", true),
        ("operations: ['*'], resources: ['*']", true),
        ("operations: [CREATE], resources: ['*/binding']", true),
        ("operations: [DELETE], resources: [pods]", true),
        ("operations: [UPDATE], resources: [nodes]", true),
        ("operations: [UPDATE], resources: [nodes/status]", true),
        ("operations: [CREATE], resources: [pods], scope: Cluster", false),
        ("operations: [UPDATE], resources: [pods]", false),
        ("operations: [CONNECT], resources: [pods/exec]", false),
        ("operations: [CREATE], resources: [ingresses]", false),
    ];
    for (rule, holds) in cases {
        let outcome = lose_the_webhook(&webhook(rule, ""), "");
        let (reason, result) = if holds { (json!("webhook"), "fail") } else { (Value::Null, "pass") };
        assert_eq!(workload(&outcome, WEB)["harm"]["stuck"]["reason"], reason, "{rule}");
        assert_eq!(outcome["expectations"][0]["result"], result, "{rule}");
        assert_eq!(
            matching(&outcome, "clusterOutages", json!({"service": "admission"})).len(),
            usize::from(holds),
            "{rule}"
        );
    }
}

#[test]
fn each_request_is_made_again_once_the_webhook_is_back() {
    let elsewhere = "objectSelector: {matchExpressions: [{key: app, operator: NotIn, values: [policy]}]}";
    // The policy's own pod is replaced after 5m55s, and with that the deletion that was refused at 5m50s goes through.
    let outcome = lose_the_webhook(&webhook("operations: [DELETE], resources: [pods]", elsewhere), "");
    assert_eq!(workload(&outcome, WEB)["recoveredAfter"], 360.0);
    // A ReplicaSet that was first refused at 350 s tries at 5.115 s after that, its tenth try.
    let outcome = lose_the_webhook(&webhook("operations: [CREATE], resources: [pods]", elsewhere), "");
    assert_eq!(workload(&outcome, WEB)["recoveredAfter"], 360.115);
    let outcome = lose_the_webhook(
        &webhook("operations: [CREATE], resources: [pods/binding]", ""),
        "{at: 10m, recover: {node: n1}}",
    );
    assert_eq!(
        workload(&outcome, WEB)["recoveredAfter"],
        Value::Null,
        "its own pod is gone, and the new one is never bound"
    );
}

#[test]
fn what_is_not_known_of_a_webhook_makes_the_answer_unsure() {
    let on_pods = "operations: [CREATE], resources: [pods]";
    let conditional = lose_the_webhook(&webhook(on_pods, "matchConditions: [{name: some, expression: 'true'}]"), "");
    let without_service =
        lose_the_webhook(&webhook(on_pods, "").replace("default, name: policy", "other, name: policy"), "");
    for outcome in [conditional, without_service] {
        assert_eq!(outcome["expectations"][0]["result"], "inconclusive", "{}", outcome["expectations"]);
    }
    let at_url = webhook(on_pods, "")
        .replace("service: {namespace: default, name: policy}", "url: 'https://policy.example.com'");
    assert_eq!(lose_the_webhook(&at_url, "")["expectations"][0]["result"], "pass");
}

#[test]
fn a_drain_names_the_webhook_or_quota_that_holds_it_up() {
    let outcome = lose_the_webhook(
        &webhook("operations: [CREATE], resources: [pods/eviction]", ""),
        "{at: 1s, drain: {node: n2}}",
    );
    assert_eq!(
        (&outcome["drains"][0]["state"], &outcome["drains"][0]["blockers"][0]["reason"]),
        (&json!("failed"), &json!("webhook"))
    );

    let rationed = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 1}}}\n\
        ---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 1, selector: {}}}\n";
    let outcome =
        rehearse(&(nodes(2) + &deployment("web", "web", &[1, 1]) + rationed), "{steps: [{drain: {node: n1}}]}");
    assert_eq!(
        (&outcome["drains"][0]["state"], &outcome["drains"][0]["blockers"][0]["reason"]),
        (&json!("blocked"), &json!("quota"))
    );
}
