//! Beside other autoscalers, and beside other Remuda processes.

use serde_json::{Value as Json, json};

use crate::objects::pool;
use crate::plane::Plane;
use crate::process::{Controller, remuda};
use crate::{wait_for, wait_until};

const AUTOSCALER: &str = "--controllers autoscaler --provider simulated --set scanInterval=1s --set nodeStartup=0s";
const NODE_POOLS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodepools.karpenter.sh}
spec:
  group: karpenter.sh
  scope: Cluster
  names: {kind: NodePool, plural: nodepools}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]";

/// In the namespace `elsewhere`.
fn lease(name: &str, holder: &str, minutes_ago: i64) -> String {
    let renewed = format!("{:.6}", jiff::Timestamp::now() - jiff::SignedDuration::from_mins(minutes_ago));
    let spec = json!({"holderIdentity": holder, "renewTime": renewed, "leaseDurationSeconds": 3600});
    let metadata = json!({"name": name, "namespace": "elsewhere"});
    json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}).to_string()
}

#[test]
fn it_never_acts_beside_a_rival() {
    let plane = &Plane::up(&[], "");
    plane.install_crds();
    plane.kubectl("create namespace elsewhere");
    one_leads_whatever_the_lease_namespaces(plane);
    a_lease_of_the_first_release_counts_anywhere(plane);
    the_autoscaler_does_not_start_beside_another(plane);
    the_autoscaler_holds_still_for_one_that_comes_later(plane);
}

/// Whether it leads, once that is decided.
fn leads(controller: &Controller) -> bool {
    wait_for("it leads or stands by", || {
        let is_ready = controller.get("/readyz").0 == 200;
        is_ready.then(|| !controller.said("leading").is_empty())
    })
}

fn one_leads_whatever_the_lease_namespaces(plane: &Plane) {
    let release = plane.release("remuda", "ops");
    release.install(
        &json!({"controller": {"dryRun": false}, "agent": {"enabled": false}}),
        "--create-namespace --skip-crds",
    );
    let mut of_chart = release.run("deployment", "controller", "");
    wait_until("the chart's leads", || of_chart.is_acting());
    let by_hand = ["", "--lease-namespace elsewhere"]
        .map(|flag| Controller::start(&plane.kubeconfig(), &format!("--controllers remedy {flag}")));
    assert_eq!(by_hand.each_ref().map(leads), [false, false]);
    of_chart.stop();
    wait_until("another takes over", || by_hand.iter().any(Controller::is_acting));
    assert_eq!(by_hand.iter().filter(|controller| leads(controller)).count(), 1);
}

/// That release holds its lease in one namespace, and looks in no other.
fn a_lease_of_the_first_release_counts_anywhere(plane: &Plane) {
    plane.create([lease("remuda-scheduler-remuda", "released", 0)]);
    let scheduler = plane.controller("--controllers scheduler");
    assert!(!leads(&scheduler));
    let hand_to = |holder: &str| {
        let patch = json!({"spec": {"holderIdentity": holder, "leaseDurationSeconds": 3600}});
        plane.kubectl(&format!("patch lease remuda-scheduler-remuda -n elsewhere --type merge -p {patch}"));
    };
    hand_to("");
    wait_until("it takes over", || scheduler.is_acting());
    let taken = plane.get("/apis/coordination.k8s.io/v1/namespaces/elsewhere/leases/remuda-scheduler-remuda");
    assert_ne!(taken["spec"]["holderIdentity"], "", "a replica of that release could lead");
    hand_to("released");
    scheduler.wait_to_say("the leases are lost");
    plane.kubectl("delete leases --all -n elsewhere");
}

fn the_autoscaler_does_not_start_beside_another(plane: &Plane) {
    plane.create([NODE_POOLS]);
    wait_until("NodePools are served", || plane.command("get nodepools").output().unwrap().status.success());
    let status = "{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status, namespace: elsewhere}}";
    let signs = [
        (lease("cluster-autoscaler", "a", 0), "Cluster Autoscaler"),
        (lease("renamed", "ops-aws-cluster-autoscaler-6d9f7-x2x4z", 0), "Cluster Autoscaler"),
        (status.into(), "Cluster Autoscaler"),
        (lease("karpenter-leader-election", "a", 0), "Karpenter"),
        ("{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: managed}}".into(), "Karpenter"),
    ];
    let line = format!("controller --kubeconfig {} {AUTOSCALER}", plane.account(AUTOSCALER));
    for (sign, rival) in signs {
        plane.create([&sign]);
        let (status, said) = Controller::spawn(&mut remuda(&line)).wait_to_end();
        assert!(status == Some(2) && said.contains(&format!("{rival} is at work")), "{sign}: {said}");
        assert!(plane.try_with_input("delete --wait=false -f -", &format!("---\n{sign}")).status.success());
    }
}

fn the_autoscaler_holds_still_for_one_that_comes_later(plane: &Plane) {
    // What rivals leave behind does not count.
    plane.create([lease("cluster-autoscaler", "a", 60), pool("general", "test", 1, 3)]);
    let autoscaler = plane.controller(AUTOSCALER);
    wait_until("the pool has a machine", || plane.machines().len() == 1);
    let holds_still = |why: &str| {
        let has_reason = |entry: &Json| entry["reason"].as_str().is_some_and(|reason| reason.contains(why));
        wait_until(why, || autoscaler.said("the autoscaler holds still").iter().any(has_reason));
        wait_until("it is not ready", || !autoscaler.is_acting());
    };

    plane.create([lease("karpenter-leader-election", "a", 0)]);
    holds_still("elsewhere/Lease/karpenter-leader-election");
    plane.kubectl(r#"patch awsnodepool general --type merge -p {"spec":{"minNodeCount":2}}"#);
    let requests = || {
        let metrics = autoscaler.get("/metrics").1;
        let line =
            metrics.lines().find(|line| line.starts_with(r#"remuda_api_requests_total{method="GET",code="200"}"#));
        line.unwrap().rsplit(' ').next().unwrap().parse::<u32>().unwrap()
    };
    let before = requests();
    wait_until("its watches have been renewed", || requests() > before + 30);
    assert_eq!(plane.machines().len(), 1);
    plane.kubectl("delete lease karpenter-leader-election -n elsewhere");
    wait_until("it goes on", || plane.machines().len() == 2);

    let roles =
        plane.list("/apis/rbac.authorization.k8s.io/v1/clusterroles?labelSelector=app.kubernetes.io/name=remuda");
    for mut role in roles {
        (role["apiVersion"], role["kind"]) = ("rbac.authorization.k8s.io/v1".into(), "ClusterRole".into());
        role["rules"].as_array_mut().unwrap().retain(|rule| rule["resources"] != json!(["configmaps"]));
        assert!(plane.try_with_input("replace -f -", &role.to_string()).status.success());
    }
    holds_still("forbidden");
}
