//! Random workloads, with their budgets and claims.

use serde_json::{Value, json};

use crate::cluster::{Estate, HOST, ZONE, object};
use crate::dice::Dice;
use crate::protected::SAFE_TO_EVICT;

const KINDS: [&str; 12] = [
    "Deployment",
    "Deployment",
    "Deployment",
    "Deployment",
    "StatefulSet",
    "StatefulSet",
    "ReplicaSet",
    "ReplicationController",
    "DaemonSet",
    "Job",
    "Pod",
    "Rollout",
];

/// A workload whose pods are labelled `app: NAME`.
#[derive(Clone)]
pub(crate) struct App {
    pub(crate) kind: &'static str,
    pub(crate) name: String,
    /// The workload's own comes first.
    pub(crate) objects: Vec<Value>,
}

impl App {
    pub(crate) fn random(dice: &mut Dice, number: usize, estate: &Estate) -> App {
        let mut app = App { kind: dice.pick(&KINDS), name: format!("app{number}"), objects: Vec::new() };
        let mut spec = pod_spec(dice, &app.name, estate);
        if matches!(app.kind, "Deployment" | "Pod") && dice.one_in(5) {
            spec["volumes"] = json!([{"name": "data", "persistentVolumeClaim": {"claimName": app.name}}]);
            app.objects.push(object("v1", "PersistentVolumeClaim", &app.name, claim(dice)));
        }
        let workload = app.workload(dice, spec, estate);
        app.objects.insert(0, workload);
        if app.is_scalable() && app.kind != "Job" {
            for number in 0..dice.pick(&[0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 2]) {
                app.objects.push(budget(dice, &app.name, number));
            }
        }
        app
    }

    pub(crate) fn is_scalable(&self) -> bool {
        !matches!(self.kind, "DaemonSet" | "Pod" | "Rollout")
    }

    pub(crate) fn has_template(&self) -> bool {
        matches!(self.kind, "Deployment" | "StatefulSet" | "DaemonSet")
    }

    pub(crate) fn key(&self) -> String {
        format!("default/{}/{}", self.kind, self.name)
    }

    /// A pod that it has at time 0, if the name of one is known.
    pub(crate) fn pod(&self) -> Option<String> {
        match self.kind {
            "Pod" | "Rollout" => Some(format!("default/{}", self.name)),
            "StatefulSet" => Some(format!("default/{}-0", self.name)),
            _ => None,
        }
    }

    fn workload(&self, dice: &mut Dice, pod_spec: Value, estate: &Estate) -> Value {
        let (labels, replicas) = (json!({"app": self.name}), dice.within(1..=5));
        let mut template = json!({"metadata": {"labels": labels}, "spec": pod_spec});
        if dice.one_in(6) {
            template["metadata"]["annotations"][SAFE_TO_EVICT] = json!(dice.pick(&["true", "false"]));
        }
        let mut spec = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
        match self.kind {
            "Deployment" if dice.one_in(5) => spec["strategy"] = json!({"type": "Recreate"}),
            "Deployment" if dice.one_in(20) => spec["template"]["spec"]["nodeName"] = json!(dice.pick(&estate.nodes)),
            "StatefulSet" => {
                spec["podManagementPolicy"] = json!(dice.pick(&["OrderedReady", "Parallel"]));
                if dice.one_in(2) {
                    spec["volumeClaimTemplates"] = json!([object("v1", "PersistentVolumeClaim", "data", claim(dice))]);
                }
            }
            "ReplicationController" => spec["selector"] = labels,
            "DaemonSet" => spec = json!({"selector": spec["selector"], "template": template}),
            "Job" => {
                template["spec"]["restartPolicy"] = json!(dice.pick(&["Never", "OnFailure"]));
                spec = json!({"parallelism": replicas, "completions": dice.within(1..=8), "template": template});
            }
            "Pod" => return object("v1", "Pod", &self.name, template),
            // An owner that is known only from its pod.
            "Rollout" => {
                template["metadata"]["ownerReferences"] = json!([{"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout",
                    "name": self.name, "uid": "u", "controller": true}]);
                return object("v1", "Pod", &self.name, template);
            }
            _ => {}
        }
        let api_version = match self.kind {
            "Job" => "batch/v1",
            "ReplicationController" => "v1",
            _ => "apps/v1",
        };
        object(api_version, self.kind, &self.name, json!({"spec": spec}))
    }
}

fn pod_spec(dice: &mut Dice, name: &str, estate: &Estate) -> Value {
    let requests = json!({"cpu": dice.pick(&["0", "100m", "250m", "500m", "900m", "1500m"]),
        "memory": dice.pick(&["0", "256Mi", "1Gi", "3Gi"])});
    let mut container = json!({"name": "main", "image": "app:1", "resources": {"requests": requests}});
    if dice.one_in(5) {
        container["resources"]["limits"] = json!({"memory": "4Gi", "ephemeral-storage": "2Gi"});
    }
    if dice.one_in(10) {
        container["ports"] = json!([{"containerPort": 80, "hostPort": 80}]);
    }
    let mut spec = json!({"containers": [container], "tolerations": tolerations(dice),
        "terminationGracePeriodSeconds": dice.pick(&[0, 30, 30, 30, 120])});
    if dice.one_in(2) {
        spec["priorityClassName"] =
            json!(dice.pick(&["low", "low", "high", "high", "polite", "system-cluster-critical"]));
    }
    if dice.one_in(8) {
        spec["nodeSelector"] = json!({"disk": "ssd"});
    }
    if dice.one_in(10) {
        spec["volumes"] = json!([{"name": "scratch", "emptyDir": {}}]);
    }
    add_topology_rule(dice, &mut spec, name, estate);
    spec
}

fn add_topology_rule(dice: &mut Dice, spec: &mut Value, name: &str, estate: &Estate) {
    let other = if estate.apps.is_empty() || dice.one_in(2) { name.to_owned() } else { dice.pick(&estate.apps).name };
    let key = dice.pick(&[HOST, ZONE]);
    let term = json!({"topologyKey": key, "labelSelector": {"matchLabels": {"app": other}}});
    let required = "requiredDuringSchedulingIgnoredDuringExecution";
    match dice.within(0..=11) {
        0 | 1 => spec["affinity"]["podAntiAffinity"][required] = json!([term]),
        2 => spec["affinity"]["podAffinity"][required] = json!([term]),
        3 => {
            let preferred = json!([{"weight": 50, "podAffinityTerm": term}]);
            spec["affinity"]["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] = preferred;
        }
        4 => {
            let rule =
                json!({"key": ZONE, "operator": dice.pick(&["In", "NotIn"]), "values": [dice.pick(&estate.zones)]});
            spec["affinity"]["nodeAffinity"][required] = json!({"nodeSelectorTerms": [{"matchExpressions": [rule]}]});
        }
        5 | 6 => {
            spec["topologySpreadConstraints"] = json!([{"topologyKey": key, "maxSkew": dice.within(1..=2),
                "whenUnsatisfiable": dice.pick(&["DoNotSchedule", "DoNotSchedule", "ScheduleAnyway"]),
                "nodeTaintsPolicy": dice.pick(&["Honor", "Ignore"]), "labelSelector": {"matchLabels": {"app": name}}}]);
        }
        _ => {}
    }
}

fn tolerations(dice: &mut Dice) -> Value {
    let for_a_time =
        |key, seconds| json!([{"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": seconds}]);
    match dice.within(0..=15) {
        0 => json!([{"operator": "Exists"}]),
        1 | 2 => json!([{"key": "team", "operator": "Exists"}]),
        3 => for_a_time("team", dice.pick(&[0, 45])),
        4 | 5 => for_a_time("node.kubernetes.io/unreachable", 20),
        _ => json!([]),
    }
}

fn claim(dice: &mut Dice) -> Value {
    json!({"spec": {"storageClassName": dice.pick(&["zonal", "zonal", "eager", "local"]),
        "accessModes": [dice.pick(&["ReadWriteOnce", "ReadWriteOnce", "ReadWriteOncePod"])],
        "resources": {"requests": {"storage": "1Gi"}}}})
}

fn budget(dice: &mut Dice, app: &str, number: usize) -> Value {
    let amount = dice.pick(&[json!(1), json!(1), json!(2), json!("50%"), json!("34%")]);
    let spec = json!({dice.pick(&["minAvailable", "maxUnavailable"]): amount, "selector": {"matchLabels": {"app": app}},
        "unhealthyPodEvictionPolicy": dice.pick(&["IfHealthyBudget", "AlwaysAllow"])});
    object("policy/v1", "PodDisruptionBudget", &format!("{app}-{number}"), json!({"spec": spec}))
}
