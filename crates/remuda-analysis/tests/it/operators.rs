//! Argo Rollouts, CloudNativePG and Strimzi, from their custom resources alone, and operators that are not played.

use serde_json::{Value, json};

use crate::pinned::{deployment, nodes};
use crate::{matching, rehearse, workload};

fn drain_the_node_of(cluster: &str, pod: &str) -> Value {
    let node = matching(&rehearse(cluster, ""), "pods", json!({"pod": pod}))[0]["node"].clone();
    rehearse(cluster, &format!("{{steps: [{{drain: {{node: {node}}}}}], expect: [{{drainCompletes: true}}]}}"))
}

#[test]
fn a_postgres_primary_is_drained_only_once_a_replica_has_taken_over() {
    for (spec, state, took) in [
        ("instances: 2", "completed", json!(12.0)),
        ("instances: 1", "blocked", Value::Null),
        ("instances: 1, enablePDB: false", "completed", json!(2.0)),
    ] {
        let postgres = format!(
            "---\n{{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {{name: pg}}, spec: {{{spec}, storage: {{size: 1Gi}}}}}}\n"
        );
        let outcome = drain_the_node_of(&(nodes(3) + &postgres), "default/pg-1");
        // The switchover takes 10 s, which is when kubectl tries for the third time, and the pod takes 2 s to stop.
        assert_eq!(
            (&outcome["drains"][0]["state"], &outcome["drains"][0]["endedAt"]),
            (&json!(state), &took),
            "{spec}"
        );
        assert_eq!(outcome["unmodelled"], json!([]), "{spec}");
    }
}

#[test]
fn a_kafka_node_pool_has_strimzis_budget_and_its_controllers_a_quorum() {
    let kafka = "---\n{apiVersion: kafka.strimzi.io/v1beta2, kind: Kafka, metadata: {name: events}, spec: {kafka: {}}}\n\
        ---\n{apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaNodePool, metadata: {name: dual, labels: {strimzi.io/cluster: events}}, \
        spec: {replicas: 3, roles: [controller, broker], storage: {type: ephemeral}}}\n";
    let cluster = nodes(4) + kafka;
    let outcome = rehearse(&cluster, "{steps: [{drain: {node: n1}}, {drain: {node: n2}}, {drain: {node: n3}}]}");
    let pool = workload(&outcome, "default/StrimziPodSet/events-dual");
    assert_eq!((&pool["quorum"], &pool["minServing"], &pool["serving"]), (&json!(2), &json!(2), &json!(3)));
    assert_eq!(outcome["unmodelled"], json!([]));
}

#[test]
fn a_rollout_may_borrow_the_template_of_a_deployment() {
    let rollout = "---\n{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: api}, spec: {replicas: 2, \
        workloadRef: {apiVersion: apps/v1, kind: Deployment, name: api}, strategy: {blueGreen: {activeService: api}}}}\n";
    let outcome = rehearse(&(nodes(2) + rollout + &deployment("api", "api", &[])), "{steps: [{fail: {node: n1}}]}");
    let api = workload(&outcome, "default/Rollout/api");
    assert_eq!((&api["minServing"], &api["recoveredAfter"]), (&json!(1), &json!(355.0)));
}

#[test]
fn one_deployment_of_an_operator_does_not_serve_for_another() {
    let owned = |name, node| {
        let owner = format!("{{name: {name}, ownerReferences: [{{kind: ArgoCD, name: cd}}]}}, spec");
        deployment(name, name, &[node]).replace(&format!("{{name: {name}}}, spec"), &owner)
    };
    let outcome = rehearse(&(nodes(2) + &owned("server", 1) + &owned("repo", 2)), "{steps: [{fail: {node: n1}}]}");
    assert_eq!(workload(&outcome, "default/Deployment/server")["harm"]["outage"], true);
}

#[test]
fn an_unknown_operator_is_doubted_only_where_it_might_not_replace_a_pod() {
    let pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: grid-x7, ownerReferences: [{kind: Grid, name: grid}]}, \
        spec: {nodeName: n1, containers: [{name: grid}]}}\n";
    for (step, result) in [("drain", "pass"), ("fail", "inconclusive")] {
        let spec =
            format!("{{steps: [{{{step}: {{node: n1}}}}], expect: [{{workload: Grid/grid, recoversWithin: 10m}}]}}");
        assert_eq!(rehearse(&(nodes(2) + pod), &spec)["expectations"][0]["result"], result, "{step}");
    }
}
