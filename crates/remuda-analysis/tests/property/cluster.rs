//! Random nodes, pools and storage.

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::protected::DISABLED;
use crate::workloads::App;

pub(crate) const ZONE: &str = "topology.kubernetes.io/zone";
pub(crate) const HOST: &str = "kubernetes.io/hostname";
const ZONES: [&str; 3] = ["us-east-1a", "us-east-1b", "us-east-1c"];

/// The objects of a cluster, and the names that a step may use.
#[derive(Default)]
pub(crate) struct Estate {
    pub(crate) objects: Vec<Value>,
    pub(crate) nodes: Vec<String>,
    pub(crate) zones: Vec<&'static str>,
    pub(crate) pools: Vec<String>,
    /// The AWSNodePools.
    pub(crate) declared: Vec<Value>,
    /// The scenario's `pools`.
    pub(crate) limits: Vec<Value>,
    pub(crate) apps: Vec<App>,
    pub(crate) foreign: Vec<String>,
    pub(crate) unreadable: Vec<String>,
}

pub(crate) fn object(api_version: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    (fields["apiVersion"], fields["kind"]) = (json!(api_version), json!(kind));
    fields["metadata"]["name"] = json!(name);
    fields
}

impl Estate {
    pub(crate) fn random(dice: &mut Dice) -> Estate {
        let mut estate = Estate::default();
        estate.add_nodes(dice);
        for number in 0..dice.pick(&[0, 1, 1, 2]) {
            let pool = pool(dice, &format!("pool{number}"));
            estate.pools.push(format!("pool{number}"));
            estate.declared.push(pool.clone());
            estate.objects.push(pool);
        }
        estate.add_strangers(dice);
        estate.add_classes(dice);
        for number in 0..dice.within(2..=6) {
            let app = App::random(dice, number, &estate);
            estate.objects.extend(app.objects.clone());
            estate.apps.push(app);
        }
        estate
    }

    /// Some may be in a pool that is known only from their labels.
    fn add_nodes(&mut self, dice: &mut Dice) {
        let (count, zones) = (dice.within(1..=5), dice.within(1..=3));
        let pooled = if dice.one_in(2) { dice.within(1..=count) } else { 0 };
        self.zones = ZONES[..zones.min(count)].to_vec();
        for index in 0..count {
            let name = format!("node-{index}");
            let mut node = node(dice, &name, ZONES[index % zones]);
            if index < pooled {
                node["metadata"]["labels"]["eks.amazonaws.com/nodegroup"] = json!("found");
            }
            if dice.one_in(8) {
                node["metadata"]["annotations"][DISABLED] = json!("true");
            }
            if dice.one_in(12) {
                node["metadata"]["annotations"]["remuda.dev/delete-local-volumes"] = json!("true");
            }
            self.unreadable.extend(dice.one_in(15).then(|| name.clone()));
            self.objects.push(node);
            self.nodes.push(name);
        }
        self.pools.extend((pooled > 0).then(|| "found".to_owned()));
        if pooled > 0 && !dice.one_in(4) {
            self.limits
                .push(json!({"name": "found", "min": dice.within(0..=pooled), "max": pooled + dice.within(0..=3)}));
        }
    }

    /// Nodes that someone else made, and labelled as one of the pools'.
    fn add_strangers(&mut self, dice: &mut Dice) {
        for pool in self.pools.clone().into_iter().filter(|_| dice.one_in(4)).collect::<Vec<_>>() {
            let name = format!("foreign-to-{pool}");
            let mut node = node(dice, &name, self.zones[0]);
            node["metadata"]["labels"]["eks.amazonaws.com/nodegroup"] = json!(pool);
            self.objects.push(node);
            self.nodes.push(name.clone());
            self.foreign.push(name);
        }
    }

    fn add_classes(&mut self, dice: &mut Dice) {
        for (name, value, policy) in
            [("low", -5, "Never"), ("high", 1000, "PreemptLowerPriority"), ("polite", 500, "Never")]
        {
            let fields = json!({"value": value, "preemptionPolicy": policy});
            self.objects.push(object("scheduling.k8s.io/v1", "PriorityClass", name, fields));
        }
        for (name, provisioner, mode) in [
            ("zonal", "ebs.csi.aws.com", "WaitForFirstConsumer"),
            ("eager", "ebs.csi.aws.com", "Immediate"),
            ("local", "kubernetes.io/no-provisioner", "WaitForFirstConsumer"),
        ] {
            let fields = json!({"provisioner": provisioner, "volumeBindingMode": mode});
            self.objects.push(object("storage.k8s.io/v1", "StorageClass", name, fields));
        }
        for number in 0..dice.within(0..=3) {
            let on_node =
                json!({"matchExpressions": [{"key": HOST, "operator": "In", "values": [dice.pick(&self.nodes)]}]});
            let mut spec = json!({"storageClassName": "local", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "9Gi"},
                "local": {"path": "/data"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [on_node]}}});
            // Bound, and mounted by no pod.
            if dice.one_in(4) {
                spec["claimRef"] = json!({"namespace": "default", "name": format!("archive-{number}")});
            }
            self.objects.push(object("v1", "PersistentVolume", &format!("disk-{number}"), json!({"spec": spec})));
        }
    }
}

pub(crate) fn node(dice: &mut Dice, name: &str, zone: &str) -> Value {
    let (kind, cpu, memory) = dice.pick(&[("m5.large", "2", "8Gi"), ("m5.xlarge", "4", "16Gi")]);
    let size =
        json!({"cpu": cpu, "memory": memory, "ephemeral-storage": "100Gi", "pods": dice.pick(&["5", "110", "110"])});
    let labels =
        json!({HOST: name, ZONE: zone, "node.kubernetes.io/instance-type": kind, "disk": dice.pick(&["ssd", "hdd"])});
    let status = json!({"capacity": size, "allocatable": size, "conditions": [{"type": "Ready", "status": "True"}]});
    object(
        "v1",
        "Node",
        name,
        json!({"metadata": {"labels": labels}, "spec": {"taints": taints(dice)}, "status": status}),
    )
}

pub(crate) fn pool(dice: &mut Dice, name: &str) -> Value {
    let min = dice.within(0..=2);
    let spec = json!({"region": "us-east-1", "instanceType": dice.pick(&["m5.large", "m5.xlarge", "c5.xlarge"]),
        "minNodeCount": min, "maxNodeCount": (min + dice.within(0..=4)).max(1), "taints": taints(dice),
        "labels": {ZONE: dice.pick(&ZONES), "disk": dice.pick(&["ssd", "hdd"])}});
    object("multicloud.cluster.gke.io/v1", "AWSNodePool", name, json!({"spec": spec}))
}

fn taints(dice: &mut Dice) -> Vec<Value> {
    let effect = dice.pick(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
    dice.one_in(6).then(|| json!({"key": "team", "value": "a", "effect": effect})).into_iter().collect()
}
