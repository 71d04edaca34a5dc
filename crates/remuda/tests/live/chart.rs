//! What the Helm chart installs, grants and refuses.

use std::collections::BTreeSet;

use remuda_document::Value;
use serde_json::{Value as Json, json};

use crate::objects::node;
use crate::plane::{Plane, ROOT, succeeded};
use crate::process::remuda;
use crate::release::helm;
use crate::wait_until;

/// Pods of these classes need a quota that covers them.
const GKE_QUOTA_RULE: &str = "
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: ResourceQuota
    configuration:
      apiVersion: apiserver.config.k8s.io/v1
      kind: ResourceQuotaConfiguration
      limitedResources:
        - resource: pods
          matchScopes:
            - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical, system-node-critical]}";

#[test]
fn it_keeps_step_with_the_binary() {
    let read = |file: &str| std::fs::read_to_string(format!("{ROOT}/charts/remuda/{file}")).unwrap();
    let mend = "remuda crds > charts/remuda/crds/awsnodepools.yaml";
    assert!(read("crds/awsnodepools.yaml") == succeeded(remuda("crds").output()), "run: {mend}");
    assert!(read("Chart.yaml").contains(concat!("\nappVersion: ", env!("CARGO_PKG_VERSION"), "\n")));
}

#[test]
fn it_installs_as_a_dry_run_that_cannot_write() {
    let rules = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&rules, GKE_QUOTA_RULE).unwrap();
    let admission = format!("--admission-control-config-file={}", rules.path().display());
    let plane = Plane::with_server_flags(&["controller-manager"], "--controllers=resourcequota-controller", &admission);
    let release = plane.release("remuda", "ops");
    let annotations = json!({"eks.amazonaws.com/role-arn": "arn:aws:iam::123456789012:role/remuda"});
    let values = json!({"controller": {"serviceAccount": {"annotations": annotations}}});
    assert!(release.install(&values, "--create-namespace").contains("This is a dry run"));
    let account = release.get("serviceaccount", "controller");
    assert!(
        annotations.as_object().unwrap().iter().all(|(key, role)| account["metadata"]["annotations"][key] == *role)
    );
    let (controller, agent) = (release.get("deployment", "controller"), release.get("daemonset", "agent"));
    let budget = release.get("poddisruptionbudget", "controller");
    assert_eq!((&controller["spec"]["replicas"], &budget["spec"]["maxUnavailable"]), (&json!(2), &json!(1)));
    assert_eq!(budget["spec"]["selector"], controller["spec"]["selector"]);
    assert_eq!(agent["spec"]["template"]["spec"]["tolerations"], json!([{"operator": "Exists"}]));
    assert_eq!(agent["spec"]["template"]["spec"]["hostPID"], true, "it would read its own namespace's pid_max");

    let is_admitted_to = |namespace: &str, workload: &Json| {
        let spec = &workload["spec"]["template"]["spec"];
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial"}, "spec": spec});
        let line = format!("create --dry-run=server --validate=false -n {namespace} -f -");
        plane.try_with_input(&line, &pod.to_string()).status.success()
    };
    wait_until("the quota admits both", || is_admitted_to("ops", &controller) && is_admitted_to("ops", &agent));
    assert!(!is_admitted_to("default", &controller), "GKE's rule is not in force");
    plane.kubectl("label namespace ops pod-security.kubernetes.io/enforce=restricted");
    wait_until("Pod Security refuses the agent", || !is_admitted_to("ops", &agent));
    assert!(is_admitted_to("ops", &controller));

    plane.create([node("worker-1", 2)]);
    let deadlock = r#"{"type":"KernelDeadlock","status":"True","lastTransitionTime":"2020-01-01T00:00:00Z"}"#;
    plane
        .kubectl(&format!(r#"patch node worker-1 --subresource status -p {{"status":{{"conditions":[{deadlock}]}}}}"#));
    let mut dry_run = release.run("deployment", "controller", "worker-1");
    dry_run.wait_to_say("would cordon worker-1");
    let container = &controller["spec"]["template"]["spec"]["containers"][0];
    for probe in ["livenessProbe", "readinessProbe"] {
        wait_until(probe, || dry_run.get(container[probe]["httpGet"]["path"].as_str().unwrap()).0 == 200);
    }
    assert_eq!((dry_run.stop(), plane.writes().len()), (Some(0), 0));

    let as_controller = format!("patch nodes --as {}", release.user("controller"));
    assert_eq!(plane.command(&format!("auth can-i {as_controller}")).output().unwrap().stdout, b"no\n");
    release.install(&json!({"controller": {"dryRun": false}}), "");
    plane.wait_until_allowed(&as_controller);
    let in_earnest = release.run("deployment", "controller", "worker-1");
    wait_until("the node is cordoned", || plane.get("nodes/worker-1")["spec"]["unschedulable"] == true);

    drop(in_earnest);
    release.helm("uninstall remuda");
    let kinds = "clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,deployments,daemonsets,quota";
    assert_eq!(plane.kubectl(&format!("get {kinds} -A -l app.kubernetes.io/name=remuda -o name")), "");
    // Pools, and so their machines, outlive the release.
    plane.kubectl("get crd awsnodepools.multicloud.cluster.gke.io");
}

fn template(settings: &str) -> std::io::Result<std::process::Output> {
    helm(&format!("template remuda charts/remuda --namespace ops --set {settings}")).output()
}

/// Each as `verb:resource`, with `@namespace` if a Role gives it, or `(some)` if it is only for some names anywhere.
fn grants(settings: &str) -> BTreeSet<String> {
    fn words<'a>(rule: Value<'a>, field: &str) -> Vec<&'a str> {
        rule.get(field).items().filter_map(Value::text).collect()
    }
    let mut grants = BTreeSet::new();
    for document in remuda_document::parse("the chart", &succeeded(template(settings))).unwrap() {
        let role = document.root();
        let place = role.get("metadata").get("namespace").text().map(|name| format!("@{name}")).unwrap_or_default();
        for rule in role.get("rules").items() {
            let place = if place.is_empty() && rule.get("resourceNames").exists() { "(some)" } else { &place };
            for verb in words(rule, "verbs") {
                grants.extend(words(rule, "resources").iter().map(|resource| format!("{verb}:{resource}{place}")));
            }
        }
    }
    grants
}

fn writes(grants: &BTreeSet<String>) -> BTreeSet<&str> {
    let is_read = |grant: &&str| ["get:", "list:", "watch:"].iter().any(|verb| grant.starts_with(verb));
    grants.iter().map(String::as_str).filter(|grant| !is_read(grant)).collect()
}

/// That they are enough is shown by every test that runs a controller.
#[test]
fn it_grants_nothing_for_a_controller_that_is_off() {
    let every = "create:events create:leases@ops create:leases@kube-system patch:leases(some)";
    let scaling = "patch:nodes delete:nodes create:pods/eviction";
    let pools = "patch:awsnodepools patch:awsnodepools/status";
    let kubelets = "create:nodes patch:nodes/status patch:pods/status delete:pods create:leases@kube-node-lease \
        patch:leases@kube-node-lease create:configmaps@ops patch:configmaps@ops delete:configmaps@ops";
    let binding =
        "create:pods/binding patch:pods/status delete:pods patch:persistentvolumeclaims patch:persistentvolumes";
    // The controller, what it writes, and something that only others read.
    let cases = [
        ("{scheduler}", binding, "list:jobs"),
        ("{remedy},controller.provider=simulated", "patch:nodes create:pods/eviction", "list:persistentvolumes"),
        ("{node-lifecycle}", "patch:nodes patch:nodes/status patch:pods/status", "list:replicasets"),
        ("{taint-eviction}", "patch:pods/status delete:pods", "list:leases@kube-node-lease"),
        ("{autoscaler},controller.provider=aws", &format!("{scaling} {pools}"), "list:configmaps@ops"),
        ("{autoscaler},controller.provider=simulated", &format!("{scaling} {pools} {kubelets}"), "list:leases"),
        (
            "{autoscaler},controller.provider=aws,controller.poolKubeconfigSecret=pools,controller.clusterName=prod",
            scaling,
            "list:awsnodepools",
        ),
    ];
    for (controller, wanted, unread) in cases {
        let settings = format!("agent.enabled=false,controller.takeOver=true,controller.controllers={controller}");
        let (dry, real) = (grants(&settings), grants(&format!("{settings},controller.dryRun=false")));
        assert_eq!(writes(&dry), BTreeSet::new(), "{controller}");
        assert_eq!(writes(&real), every.split(' ').chain(wanted.split(' ')).collect(), "{controller}");
        assert!(!real.contains(unread) && !real.iter().any(|grant| grant.contains(":secrets")), "{controller}");
    }
    let watchful = grants("controller.controllers={autoscaler},controller.provider=aws");
    assert_eq!(
        Vec::from_iter(watchful.iter().filter(|grant| grant.contains(":configmaps"))),
        ["list:configmaps(some)"]
    );
    let of_agent = Vec::from_iter(grants("controller.enabled=false,agent.namePods=false"));
    assert_eq!(of_agent, ["create:events@default", "get:nodes", "patch:events@default", "patch:nodes/status"]);
}

#[test]
fn it_refuses_values_with_which_no_pod_could_start() {
    let cases = [
        ("controller.controllers={autoscaler}", "controller.provider: aws or simulated"),
        ("controller.controllers={taint-eviction}", "-taint-eviction-controller, and set controller.takeOver"),
        (
            "controller.controllers={autoscaler},controller.provider=aws,controller.poolKubeconfigSecret=a",
            "clusterName",
        ),
        ("controller.controllers={schedular}", "/controller/controllers/0"),
        ("controller.dryrun=false", "dryrun"),
        ("controller.dryRun=no", "/controller/dryRun"),
    ];
    for (settings, advice) in cases {
        let output = template(settings).unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && said.contains(advice), "{settings}: {said}");
    }
}
