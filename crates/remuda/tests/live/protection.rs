//! What the controllers leave alone by default. The faults share a control plane, each with a pool of its own.

use serde_json::Value as Json;

use crate::objects::{host, name, pod, pod_spec, pool, taints, workload};
use crate::plane::Plane;
use crate::pools::BRISK_AUTOSCALER;
use crate::process::Controller;
use crate::{wait_for, wait_until};

const SETTINGS: &str = "{conditionRules: [{condition: KernelDeadlock, drain: true, replace: true}], \
    nodeStartup: 0s, maxPodEvictionTime: 4s, scaleDownDelayAfterFailure: 2s, scaleDownDelayTypeLocal: true, maxDrainParallelism: 5}";

#[test]
fn nothing_is_destroyed_unasked_or_for_no_gain() {
    let plane = Plane::up(&["controller-manager"], "");
    plane.install_crds();
    let settings = plane.write("settings.yaml", SETTINGS);
    let remuda = plane
        .controller(&format!("--controllers scheduler,autoscaler,remedy {BRISK_AUTOSCALER} --settings {settings}"));
    let faults = [
        ("sick", a_replacement_leaves_bare_pods_and_data_until_told as fn(&Stage)),
        ("lowered", a_lower_maximum_spares_protected_nodes),
        ("disk", a_bound_local_volume_blocks_scale_down),
        ("refused", a_scale_down_that_the_server_refuses_is_abandoned),
        ("full", no_pod_is_evicted_for_room_that_a_pending_pod_would_take),
    ];
    std::thread::scope(|scope| {
        for (name, fault) in faults {
            let (plane, remuda) = (&plane, &remuda);
            scope.spawn(move || fault(&Stage::set(plane, remuda, name)));
        }
    });
}

/// A pool that is fixed at two nodes, at first.
struct Stage<'a> {
    plane: &'a Plane,
    remuda: &'a Controller,
    pool: &'a str,
    nodes: Vec<String>,
}

impl<'a> Stage<'a> {
    fn set(plane: &'a Plane, remuda: &'a Controller, name: &'a str) -> Stage<'a> {
        plane.create([pool(name, "test", 2, 2)]);
        let mut stage = Stage { plane, remuda, pool: name, nodes: Vec::new() };
        wait_until("the pool has its nodes", || {
            plane.ready_nodes().iter().filter(|node| node.starts_with(name)).count() == 2
        });
        stage.nodes = stage.members();
        stage
    }

    fn members(&self) -> Vec<String> {
        let nodes = self.plane.list(&format!("nodes?labelSelector=remuda.dev/pool={}", self.pool));
        nodes.iter().map(|node| name(node).to_owned()).collect()
    }

    fn node(&self, index: usize) -> Json {
        self.plane.get(&format!("nodes/{}", self.nodes[index]))
    }

    fn limit(&self, min: u32, max: u32) {
        let patch = format!(r#"{{"spec":{{"minNodeCount":{min},"maxNodeCount":{max}}}}}"#);
        self.plane.kubectl(&format!("patch awsnodepool {} --type merge -p {patch}", self.pool));
    }

    /// The fields of a pod spec that keep it in the pool, and on one of its nodes while it can be.
    fn preferring(&self, index: usize) -> String {
        let node = format!("{{key: kubernetes.io/hostname, operator: In, values: [{}]}}", self.nodes[index]);
        format!(
            "schedulerName: remuda, tolerations: [], nodeSelector: {{remuda.dev/pool: {}}}, affinity: {{nodeAffinity: {{
             preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 100, preference: {{matchExpressions: [{node}]}}}}]}}}},",
            self.pool
        )
    }

    /// Starts a Deployment of one pod on a node, and returns the pod's name.
    fn run(&self, app: &str, index: usize, millicpus: u32, more: &str) -> String {
        self.plane.create([workload("Deployment", app, 1, &pod_spec(millicpus, &(self.preferring(index) + more)))]);
        wait_until("the pod runs", || self.plane.ready_pods(app) == 1);
        let pod = self.plane.pods_of(app).remove(0);
        assert_eq!(host(&pod), Some(&*self.nodes[index]));
        name(&pod).to_owned()
    }

    fn run_bare(&self, name: &str, index: usize, millicpus: u32) {
        self.plane.create([pod(name, millicpus, &format!("nodeName: {},", self.nodes[index]))]);
    }

    fn is_evicted(&self, pod: &str) -> bool {
        self.plane.done("create", "pods/eviction").iter().any(|write| write["objectRef"]["name"] == pod)
    }

    fn reason(&self) -> String {
        self.plane.pool_status(self.pool)["reason"].as_str().unwrap_or_default().to_owned()
    }
}

fn a_replacement_leaves_bare_pods_and_data_until_told(stage: &Stage) {
    let (plane, sick) = (stage.plane, &stage.nodes[0]);
    stage.run_bare("lone", 0, 100);
    let cache = stage.run("cache", 0, 100, "volumes: [{name: scratch, emptyDir: {}}],");
    let web = stage.run("web", 0, 100, "");
    let condition = r#"{"status":{"conditions":[{"type":"KernelDeadlock","status":"True"}]}}"#;
    plane.kubectl(&format!("patch node {sick} --subresource status -p {condition}"));
    wait_until("what can come back has moved", || plane.pod(&web).is_none() && plane.ready_pods("web") == 1);
    assert!(!stage.is_evicted("lone") && !stage.is_evicted(&cache));
    wait_until("the pool says why it waits", || stage.reason().contains(sick));

    plane.kubectl(&format!("annotate node {sick} remuda.dev/force=true remuda.dev/delete-emptydir-data=true"));
    wait_until("the node is replaced", || !stage.members().contains(sick));
    assert!(stage.is_evicted("lone") && stage.is_evicted(&cache));
}

fn a_lower_maximum_spares_protected_nodes(stage: &Stage) {
    let (plane, protected) = (stage.plane, &stage.nodes[0]);
    plane.kubectl(&format!("annotate node {protected} cluster-autoscaler.kubernetes.io/scale-down-disabled=true"));
    stage.run("stateless", 1, 1000, "");
    stage.limit(1, 1);
    wait_until("one node is left", || stage.members().len() == 1);
    assert_eq!(stage.members(), std::slice::from_ref(protected));

    stage.limit(0, 0);
    wait_until("the pool says why it waits", || stage.reason().contains("scale-down-disabled"));
    assert_ne!(stage.node(0)["spec"]["unschedulable"], true);
}

fn a_bound_local_volume_blocks_scale_down(stage: &Stage) {
    let (plane, holder) = (stage.plane, &stage.nodes[0]);
    plane.create([format!(
        "{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: archive}}, spec: {{capacity: {{storage: 1Gi}},
          accessModes: [ReadWriteOnce], local: {{path: /data}}, claimRef: {{namespace: default, name: archive}},
          nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [
            {{key: kubernetes.io/hostname, operator: In, values: [{holder}]}}]}}]}}}}}}}}"
    )]);
    stage.limit(1, 2);
    wait_until("one node is left", || stage.members().len() == 1);
    assert_eq!(stage.members(), std::slice::from_ref(holder));
}

/// With no grace period, the view shows the pod as gone from the moment that its eviction is asked for.
fn a_scale_down_that_the_server_refuses_is_abandoned(stage: &Stage) {
    let plane = stage.plane;
    plane.create([
        "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: pinned}, spec: {
          matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]},
          validations: [{expression: \"!request.name.startsWith('pinned')\"}]}}",
        "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: pinned},
          spec: {policyName: pinned, validationActions: [Deny]}}",
    ]);
    stage.run_bare("anchor", 1, 1100);
    let pinned = stage.run("pinned", 0, 100, "terminationGracePeriodSeconds: 0,");
    let eviction = format!(r#"{{"apiVersion":"policy/v1","kind":"Eviction","metadata":{{"name":"{pinned}"}}}}"#);
    let try_eviction = format!("create --raw /api/v1/namespaces/default/pods/{pinned}/eviction?dryRun=All -f -");
    wait_until("the policy is in force", || !plane.try_with_input(&try_eviction, &eviction).status.success());
    stage.limit(1, 2);
    let abandoned = format!("{} stays in pool refused after all", stage.nodes[0]);
    wait_until("the scale-down is abandoned", || {
        assert_eq!(stage.members().len(), 2, "the node was ended under its pod");
        !stage.remuda.said(&abandoned).is_empty()
    });
    wait_until("the node is open again", || stage.node(0)["spec"]["unschedulable"] != true);

    plane.kubectl("delete validatingadmissionpolicybinding pinned");
    wait_until("the node goes once it may", || stage.members().len() == 1 && stage.is_evicted(&pinned));
}

fn no_pod_is_evicted_for_room_that_a_pending_pod_would_take(stage: &Stage) {
    let plane = stage.plane;
    stage.run_bare("base", 1, 1100);
    let small = stage.run("small", 0, 700, "");
    plane.create([pod("big", 1500, &stage.preferring(0))]);
    wait_for("the pod waits", || {
        plane.pod("big").filter(|pod| pod["status"]["conditions"][0]["reason"] == "Unschedulable")
    });
    stage.limit(1, 2);
    // The verdict on a later pod shows that there has been a scan since.
    plane.create([pod("probe", 64_000, &stage.preferring(0))]);
    wait_until("it has scanned", || {
        !plane.list("events?fieldSelector=involvedObject.name=probe,reason=NotTriggerScaleUp").is_empty()
    });
    assert_eq!((taints(&stage.node(0)), stage.is_evicted(&small)), (vec![], false));

    plane.kubectl("delete pod big");
    wait_until("the node goes once nothing needs it", || stage.members().len() == 1);
}
