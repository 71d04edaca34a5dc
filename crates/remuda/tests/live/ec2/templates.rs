//! Nodes that register as something else than their pool predicts. The test plays the kubelets of moto's instances.

use serde_json::{Value as Json, json};

use crate::moto::{Described, Moto, REGION};
use crate::objects::{host, pod};
use crate::plane::Plane;
use crate::process::Controller;
use crate::{wait_for, wait_until};

const FLAGS: &str = "--controllers scheduler,autoscaler --provider aws --set scanInterval=1s \
    --set scaleDownUnneededTime=1s --set scaleDownDelayAfterAdd=1s --set nodeDeleteDelayAfterTaint=1s";

struct Site {
    moto: Moto,
    plane: Plane,
    autoscaler: Option<Controller>,
    probes: u32,
}

#[test]
fn a_pool_believes_its_nodes() {
    let mut site = Site { moto: Moto::start(), plane: Plane::up(&[], ""), autoscaler: None, probes: 0 };
    site.moto.make_template("#!/bin/bash\n/etc/eks/bootstrap.sh ours\n", "");
    site.plane.install_crds();
    site.restart("");
    a_node_is_starting_until_its_gpu_shows(&mut site);
    an_agents_taint_costs_no_second_node(&mut site);
    a_taint_in_the_launch_template_costs_one_node(&mut site);
}

fn a_node_is_starting_until_its_gpu_shows(site: &mut Site) {
    let training = |name: &str| pod_for("gpu", name).replace("requests: {cpu: 100m}", "limits: {nvidia.com/gpu: 1}");
    site.plane.create([pool("gpu", "g4dn.xlarge"), training("first")]);
    let node = site.join("gpu", "g4dn.xlarge", json!([]));
    site.assert_ordered_after_a_scan("gpu", 1);
    assert_eq!(site.plane.pool_status("gpu")["state"], "Resizing");

    site.plane.create([training("second")]);
    wait_until("the pool grows for the second pod", || site.plane.pool_status("gpu")["targetNodeCount"] == 2);

    let gpu = json!({"nvidia.com/gpu": "1"});
    let shown = json!({"status": {"capacity": gpu, "allocatable": gpu}});
    site.plane.kubectl(&format!("patch node {node} --subresource status -p {shown}"));
    wait_until("a pod is bound", || site.plane.list("pods").iter().any(|pod| host(pod) == Some(&node)));
    site.assert_ordered_after_a_scan("gpu", 2);
    site.plane.kubectl("delete pod first second --force");
}

fn an_agents_taint_costs_no_second_node(site: &mut Site) {
    let key = "node.cilium.io/agent-not-ready";
    site.plane.create([pool("cilium", "m5.large"), pod_for("cilium", "meshed")]);
    let node = site.join("cilium", "m5.large", json!([{"key": key, "value": "true", "effect": "NoExecute"}]));
    site.assert_ordered_after_a_scan("cilium", 1);
    site.plane.kubectl(&format!("taint node {node} {key}-"));
    wait_until("the pod is bound", || host(&site.plane.pod("meshed").unwrap()) == Some(&node));
}

fn a_taint_in_the_launch_template_costs_one_node(site: &mut Site) {
    site.plane.create([pool("tainted", "m5.large"), pod_for("tainted", "web")]);
    site.join("tainted", "m5.large", json!([{"key": "dedicated", "value": "db", "effect": "NoSchedule"}]));
    site.assert_ordered_after_a_scan("tainted", 1);

    // This cuts short the wait for an agent to lift it.
    site.restart("--set maxNodeProvisionTime=1s");
    wait_until("the idle node is given back", || site.moto.running("ours", "tainted").is_empty());
    site.restart("");
    site.plane.create([pod_for("tainted", "another")]);
    let verdict = site.verdict_on("another");
    assert!(verdict.contains("dedicated=db:NoSchedule") && verdict.contains("remuda.dev/retry"), "{verdict}");
    assert_eq!(site.plane.pool_status("tainted")["targetNodeCount"], 0);

    let snapshot = site.plane.file("snapshot.json");
    site.plane
        .write("snapshot.json", &site.plane.remuda(&format!("snapshot --kubeconfig {}", site.plane.kubeconfig())));
    let explained = site.plane.remuda(&format!("explain pod/web -f {snapshot}"));
    assert!(explained.contains("dedicated=db:NoSchedule"), "{explained}");

    site.plane.kubectl("annotate awsnodepool tainted remuda.dev/retry=1");
    let node = site.join("tainted", "m5.large", json!([]));
    wait_until("the pod is bound", || host(&site.plane.pod("web").unwrap()) == Some(&node));
}

fn pool(name: &str, instance_type: &str) -> String {
    format!(
        "{{apiVersion: multicloud.cluster.gke.io/v1, kind: AWSNodePool,
          metadata: {{name: {name}, annotations: {{remuda.dev/launch-template: nodes}}}},
          spec: {{clusterName: ours, region: {REGION}, instanceType: {instance_type}, minNodeCount: 0, maxNodeCount: 6}}}}"
    )
}

fn pod_for(pool: &str, name: &str) -> String {
    pod(name, 100, &format!("schedulerName: remuda, tolerations: [], nodeSelector: {{remuda.dev/pool: {pool}}},"))
}

impl Site {
    fn restart(&mut self, more: &str) {
        if let Some(mut running) = self.autoscaler.take() {
            assert_eq!(running.stop(), Some(0));
        }
        self.autoscaler = Some(self.moto.controller(&self.plane.account(FLAGS), &format!("{FLAGS} {more}")));
    }

    /// Registers a Ready node for the pool's one instance, and returns its name.
    fn join(&self, pool: &str, instance_type: &str, taints: Json) -> String {
        // moto lists an instance before the autoscaler has heard of it.
        let launches = || self.autoscaler.as_ref().unwrap().said("launch");
        wait_until("a launch is answered", || launches().iter().any(|entry| entry.to_string().contains(pool)));
        let instance: Described = wait_for("it launches an instance", || self.moto.running("ours", pool).pop());
        let labels = json!({"remuda.dev/pool": pool, "node.kubernetes.io/instance-type": instance_type});
        let node = json!({
            "apiVersion": "v1", "kind": "Node", "metadata": {"name": instance.id(), "labels": labels},
            "spec": {"providerID": instance.provider_id(), "taints": taints},
            "status": {
                "capacity": {"cpu": 2, "memory": "8Gi", "pods": 29},
                "conditions": [{"type": "Ready", "status": "True"}],
            },
        });
        self.plane.create([node.to_string()]);
        // As the node controller would.
        self.plane.kubectl(&format!("taint node {} node.kubernetes.io/not-ready-", instance.id()));
        instance.id().to_owned()
    }

    fn verdict_on(&self, pod: &str) -> String {
        let verdicts = format!("events?fieldSelector=involvedObject.name={pod},reason=NotTriggerScaleUp");
        wait_for("it says why no pool grows", || self.plane.list(&verdicts).pop())["message"].to_string()
    }

    /// The verdict on a pod that comes later, and fits nowhere, shows that there has been a scan.
    #[track_caller]
    fn assert_ordered_after_a_scan(&mut self, pool: &str, machines: u32) {
        self.probes += 1;
        let probe = format!("probe-{}", self.probes);
        self.plane.create([pod_for("none", &probe)]);
        self.verdict_on(&probe);
        // Not its target, which a scale-down may have lowered again.
        assert_eq!(self.plane.pool_status(pool)["intent"]["tokensUsed"], machines, "{pool}");
    }
}
