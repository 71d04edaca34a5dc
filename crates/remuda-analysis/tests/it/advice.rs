//! What may be advised, and in what order findings come.

use remuda_analysis::sweep::{self, Each, Fault, Options};
use remuda_analysis::{Filter, Setup};
use remuda_engine::Settings;
use serde_json::{Value, json};

use crate::pinned::{deployment, nodes, owner, service};
use crate::{matching, rehearse};

fn sweep(cluster: &str, fault: Fault) -> Value {
    let loaded = remuda_load::load_text("cluster.yaml", cluster, &Default::default()).unwrap();
    let setup = Setup::new(loaded, Settings::default(), 0, Filter::default());
    json!(sweep::run(&setup, &Options { fault, each: Each::Node, ..Options::default() }, &()).unwrap())
}

fn finding<'a>(found: &'a Value, id: &str) -> &'a Value {
    matching(found, "findings", json!({"id": id})).first().unwrap_or_else(|| panic!("no {id} in {found:#}"))
}

fn budget(app: &str, limit: &str) -> String {
    format!(
        "---\n{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {app}}}, \
         spec: {{selector: {{matchLabels: {{app: {app}}}}}, {limit}}}}}\n"
    )
}

fn with(workload: String, pod_field: &str) -> String {
    workload.replace("containers: [", &format!("{pod_field}, containers: ["))
}

/// Each of them holds two pods.
fn small_nodes(count: u32) -> String {
    nodes(count).replace("}}\n", "}, status: {allocatable: {cpu: '8', memory: 8Gi, pods: '2'}}}\n")
}

#[test]
fn a_quorum_of_one_is_advised_three_members_and_one_of_two_no_looser_budget() {
    let etcd = |on: &[u32]| owner("StatefulSet", "etcd", "etcd", on);
    let found = sweep(&(nodes(4) + &etcd(&[1])), Fault::Terminate);
    assert_eq!(finding(&found, "outage:default/StatefulSet/etcd")["remedy"]["after"]["desired"], 3);
    let found = sweep(&(nodes(4) + &etcd(&[1, 2]) + &budget("etcd", "maxUnavailable: 0")), Fault::Drain);
    let hang = finding(&found, "drainHangs:*");
    assert!(!hang["remedy"].to_string().contains("maxUnavailable") && hang["decision"].is_string(), "{hang:#}");
}

#[test]
fn a_store_in_an_empty_dir_is_neither_copied_nor_restarted_nor_let_go() {
    let redis = with(deployment("redis", "redis", &[1]), "volumes: [{name: data, emptyDir: {}}]");
    for (more, fault) in [(String::new(), Fault::Fail), (budget("redis", "minAvailable: 1"), Fault::Drain)] {
        let found = sweep(&(nodes(3) + &redis + &more), fault);
        let worst = &found["findings"][0];
        assert!(worst["remedy"].is_null() && worst["decision"].is_string(), "{worst:#}");
    }
}

#[test]
fn replicas_that_cluster_proportional_autoscaler_would_undo_are_not_advised() {
    let scaler = deployment("scaler", "cluster-proportional-autoscaler", &[2]);
    for (target, is_advised) in [("api", false), ("other", true)] {
        let scaler =
            scaler.replace("containers: [{", &format!("containers: [{{args: [--target=deployment/{target}], "));
        let found = sweep(&(nodes(3) + &deployment("api", "api", &[1]) + &scaler), Fault::Fail);
        let outage = finding(&found, "outage:default/Deployment/api");
        assert_eq!(outage["remedy"]["after"]["desired"] == 2, is_advised, "{outage:#}");
    }
}

#[test]
fn a_scaled_object_is_patched_as_the_custom_resource_that_it_is() {
    let scaler = "---\n{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: by-queue}, spec: {scaleTargetRef: {name: api}, \
        minReplicaCount: 1, maxReplicaCount: 1, triggers: [{type: rabbitmq, metadata: {}}]}}\n";
    let found = sweep(&(nodes(3) + &deployment("api", "api", &[1]) + scaler), Fault::Fail);
    let patch = r#"{"spec":{"maxReplicaCount":2,"minReplicaCount":2}}"#;
    assert_eq!(
        finding(&found, "outage:default/Deployment/api")["remedy"]["commands"],
        json!([[
            "kubectl",
            "patch",
            "scaledobjects.keda.sh",
            "by-queue",
            "-n",
            "default",
            "--type",
            "merge",
            "-p",
            patch
        ]])
    );
}

#[test]
fn replicas_that_fit_alone_and_not_together_come_with_nodes() {
    // Three nodes hold six pods, and four after a loss. Three workloads can have one replica more between them.
    let apps = deployment("a", "app", &[1]) + &deployment("b", "app", &[2]) + &deployment("c", "app", &[3]);
    let found = sweep(&(small_nodes(3) + &apps), Fault::Fail);
    let remedies = ["a", "b", "c"].map(|name| &finding(&found, &format!("outage:default/Deployment/{name}"))["remedy"]);
    assert!(remedies.iter().all(|it| it["cures"] == true && it["triedTogether"] == true), "{remedies:#?}");
    // All six pods need three nodes after the loss of one.
    assert_eq!(remedies.map(|remedy| remedy["spareNodes"].as_u64().unwrap()), [0, 1, 1]);
}

#[test]
fn the_taint_is_for_a_machine_that_is_off_and_holds_no_data() {
    let db = owner("StatefulSet", "db", "app", &[1, 2]);
    let cache = with(owner("StatefulSet", "cache", "redis", &[1]), "volumes: [{name: data, emptyDir: {}}]");
    for (more, fault, is_advised) in [("", "", true), ("", "podsKeepRunning: true", false), (&*cache, "", false)] {
        let outcome = rehearse(&(nodes(3) + &db + more), &format!("steps: [{{fail: {{node: n1, {fault}}}}}]"));
        assert_eq!(outcome["advice"].to_string().contains("\"taint\",\"node\",\"n1\""), is_advised, "{more} {fault}");
        assert_eq!(outcome.to_string().contains("out-of-service"), is_advised, "{more} {fault}");
    }
}

#[test]
fn what_faces_outward_comes_first_and_a_drain_that_hangs_before_a_restart() {
    let ingress = "---\n{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: site}, \
        spec: {rules: [{http: {paths: [{path: /, backend: {service: {name: c-site, port: {number: 80}}}}]}}]}}\n";
    let apps = [("a-plain", "app"), ("b-held", "app"), ("c-site", "app"), ("d-door", "app"), ("e-proxy", "traefik")];
    let apps: String = apps.iter().zip(1..).map(|((name, image), node)| deployment(name, image, &[node])).collect();
    let services = service("c-site", "ClusterIP") + &service("d-door", "LoadBalancer");
    let cluster = nodes(6) + &apps + &services + ingress + &budget("b-held", "minAvailable: 1");
    let order = |fault| {
        let found = sweep(&cluster, fault);
        let first = found["findings"].as_array().unwrap().iter().take(5);
        first
            .map(|it| it["workload"].as_str().unwrap().trim_start_matches("default/Deployment/").to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(order(Fault::Fail), ["e-proxy", "d-door", "c-site", "a-plain", "b-held"]);
    assert_eq!(order(Fault::Drain), ["b-held", "e-proxy", "d-door", "c-site", "a-plain"]);
}

#[test]
fn two_fixes_of_one_workload_never_set_its_replicas_apart() {
    // Two replicas would end the outage, and three keep the budget. The later patch must not undo the earlier.
    let cluster = nodes(4) + &deployment("web", "app", &[1]) + &deployment("other", "app", &[2, 3]);
    let shared = budget("web", "minAvailable: 3").replace("matchLabels: {app: web}", "matchLabels: {}");
    let found = sweep(&(cluster + &shared), Fault::Fail);
    let own = matching(&found, "findings", json!({"workload": "default/Deployment/web"}));
    let mut replicas: Vec<_> = own.iter().map(|it| &it["remedy"]["patches"][0]["patch"]["spec"]["replicas"]).collect();
    replicas.retain(|count| !count.is_null());
    assert!(replicas.len() == 2 && replicas[0] == replicas[1], "{own:#?}");
}

#[test]
fn a_shorter_toleration_is_no_answer_to_a_control_plane_that_is_down() {
    let server = "---\n{apiVersion: v1, kind: Pod, metadata: {name: kube-apiserver-n1, namespace: kube-system, \
                  annotations: {kubernetes.io/config.mirror: x}}, spec: {nodeName: n1, containers: [{name: main}]}}\n";
    let nodes = nodes(3).replace("{name: n1}", "{name: n1, labels: {node-role.kubernetes.io/control-plane: ''}}");
    let found = sweep(&(nodes + server + &deployment("web", "web", &[1])), Fault::Fail);
    let stuck = finding(&found, "neverRecovers:default/Deployment/web");
    assert!(!stuck["remedy"].to_string().contains("tolerationSeconds"), "{stuck:#}");
}
