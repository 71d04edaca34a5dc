//! The EC2 provider beside another cluster's instances, and with less than it needs to know.

use serde_json::{Value as Json, json};

use super::{FLAGS, JOIN_SCRIPT, instances, is_gone, is_provisioned, join, pool};
use crate::moto::{Described, Moto, text};
use crate::objects::{name, pod};
use crate::plane::Plane;
use crate::process::Controller;
use crate::wait_until;

const UID_TAG: &str = "remuda.dev/cluster-uid";

struct Cloud {
    moto: Moto,
    plane: Plane,
    image: String,
}

#[test]
fn on_ec2_nothing_is_done_on_a_guess() {
    let (moto, plane) = (Moto::start(), Plane::up(&["scheduler"], ""));
    plane.install_crds();
    let cloud = Cloud { image: moto.make_template(JOIN_SCRIPT, ""), moto, plane };
    a_cluster_of_the_same_name_keeps_its_instances(&cloud);
    an_instance_of_the_first_release_is_adopted_by_the_cluster_that_names_it(&cloud);
    a_node_that_only_claims_an_instance_is_left_alone(&cloud);
    an_empty_pool_is_in_its_subnets_zone(&cloud);
}

fn a_cluster_of_the_same_name_keeps_its_instances(cloud @ Cloud { moto, plane, .. }: &Cloud) {
    let theirs = ["t-1", "t-2", "t-3"].map(|token| cloud.instance("blue", token, Some("another")));
    // As if this cluster were restored from that one's backup.
    join(plane, &theirs[0], "remuda.dev/pool=blue");
    plane.create([pool("blue", "clusterName: prod, minNodeCount: 1, maxNodeCount: 1")]);
    cloud.store("blue", 1, "t-2", &theirs[2]);

    let mut autoscaler = cloud.autoscaler();
    autoscaler.wait_to_say("launch");
    let own = instances(moto, "prod", "blue", 4).remove(3);
    assert_eq!(moto.tag_of(&own, UID_TAG), Some(cloud.uid()));
    cloud.delete("blue");
    assert_eq!(moto.state_of(&own), "terminated");
    assert!(theirs.iter().all(|instance| moto.state_of(instance) == "running"));
    cloud.assert_untouched(theirs[0].id());
    autoscaler.stop();
}

fn an_instance_of_the_first_release_is_adopted_by_the_cluster_that_names_it(cloud @ Cloud { moto, plane, .. }: &Cloud) {
    let [joined, ordered, theirs] = ["t-1", "t-2", "t-3"].map(|token| cloud.instance("old", token, None));
    join(plane, &joined, "remuda.dev/pool=old");
    plane.create([pool("old", "clusterName: prod, minNodeCount: 2, maxNodeCount: 2")]);
    cloud.store("old", 2, "t-2", &theirs);
    let changes = || ["RunInstances", "TerminateInstances"].map(|action| moto.requests(action).len());
    let before = changes();

    moto.deny(&["DescribeInstances"]);
    let mut autoscaler = cloud.autoscaler();
    cloud.wait_for_error("old", "could not describe instances");
    // The policy of the first release.
    moto.deny(&["CreateTags", "DescribeSubnets"]);
    cloud.wait_for_error("old", "ec2:CreateTags");
    moto.deny(&[]);
    wait_until("the order's instance is adopted", || moto.tag_of(&ordered, UID_TAG).is_some());
    join(plane, &ordered, "remuda.dev/pool=old");
    wait_until("the pool is at rest", || is_provisioned(plane, "old", 2));
    assert_eq!(changes(), before);
    let uids = [&joined, &ordered, &theirs].map(|instance| moto.tag_of(instance, UID_TAG));
    assert_eq!(uids, [Some(cloud.uid()), Some(cloud.uid()), None]);

    cloud.delete("old");
    let states = [&joined, &ordered, &theirs].map(|instance| moto.state_of(instance));
    assert_eq!(states, ["terminated", "terminated", "running"]);
    autoscaler.stop();
}

fn a_node_that_only_claims_an_instance_is_left_alone(cloud @ Cloud { moto, plane, .. }: &Cloud) {
    let own = cloud.instance("claimed", "t-1", Some(&cloud.uid()));
    let claim = |name: &str, labels: Json| {
        let (metadata, spec) = (json!({"name": name, "labels": labels}), json!({"providerID": own.provider_id()}));
        plane.create([json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec}).to_string()]);
    };
    claim("unlabelled", json!({}));
    plane.create([pool("claimed", "clusterName: prod, minNodeCount: 1, maxNodeCount: 1")]);
    let (launches, mut autoscaler) = (moto.requests("RunInstances").len(), cloud.autoscaler());
    wait_until("the pool has been counted", || plane.pool_status("claimed")["targetNodeCount"] == 1);

    join(plane, &own, "remuda.dev/pool=claimed");
    claim("labelled", json!({"remuda.dev/pool": "claimed"}));
    wait_until("the pool is at rest", || is_provisioned(plane, "claimed", 1));
    cloud.delete("claimed");
    assert_eq!((moto.state_of(&own), moto.requests("RunInstances").len()), ("terminated".into(), launches));
    assert!(plane.list("nodes").iter().all(|node| name(node) != own.id()));
    cloud.assert_untouched("unlabelled");
    cloud.assert_untouched("labelled");
    autoscaler.stop();
}

fn an_empty_pool_is_in_its_subnets_zone(cloud @ Cloud { moto, plane, .. }: &Cloud) {
    let subnets = moto.ec2("DescribeSubnets Filter.1.Name=availability-zone Filter.1.Value.1=eu-west-1c");
    let fields =
        format!("clusterName: prod, minNodeCount: 0, maxNodeCount: 3, subnetID: {}", text(&subnets, "subnetId"));
    let pod_in = |zone: &str| pod(zone, 1200, &format!("nodeSelector: {{topology.kubernetes.io/zone: {zone}}},"));
    plane.create([pool("zonal", &fields), pod_in("eu-west-1a")]);
    let launches = moto.requests("RunInstances").len();
    moto.deny(&["DescribeSubnets"]);
    let autoscaler = cloud.autoscaler();
    let verdicts = "events?fieldSelector=involvedObject.name=eu-west-1a,reason=NotTriggerScaleUp";
    wait_until("it has scanned", || {
        assert_eq!(moto.requests("RunInstances").len(), launches);
        !plane.list(verdicts).is_empty()
    });
    cloud.wait_for_error("zonal", "ec2:DescribeSubnets");

    moto.deny(&[]);
    plane.create([pod_in("eu-west-1c")]);
    autoscaler.wait_to_say("launch");
    let orders = plane.pool_status("zonal")["intent"]["orders"].take();
    assert_eq!((&orders[0]["zone"], &orders[1]), (&json!("eu-west-1c"), &Json::Null));
    assert_eq!(text(&instances(moto, "prod", "zonal", 1)[0].0, "availabilityZone"), "eu-west-1c");
}

impl Cloud {
    fn autoscaler(&self) -> Controller {
        self.moto.controller(&self.plane.account(FLAGS), FLAGS)
    }

    fn uid(&self) -> String {
        self.plane.get("namespaces/kube-system")["metadata"]["uid"].as_str().unwrap().into()
    }

    /// Of a cluster named `prod`. The first release gave it no UID.
    fn instance(&self, pool: &str, token: &str, uid: Option<&str>) -> Described {
        let mut tags = vec![("remuda.dev/cluster", "prod"), ("remuda.dev/pool", pool), ("remuda.dev/token", token)];
        tags.extend(uid.map(|uid| (UID_TAG, uid)));
        self.moto.run(&self.image, &tags)
    }

    /// A status of the first release, with an order, and the removal of what it took for a stray.
    fn store(&self, pool: &str, target: u32, token: &str, stray: &Described) {
        let since = jiff::Timestamp::now().to_string();
        let order = json!({"token": token, "zone": "eu-west-1a", "instanceType": "m5.large", "since": since});
        let removal =
            json!({"instance": stray.provider_id(), "reason": "Unregistered", "stage": "Terminating", "since": since});
        let intent = json!({"revision": 4, "tokensUsed": 3, "orders": [order], "removals": [removal]});
        let status = json!({"status": {"state": "Resizing", "targetNodeCount": target, "intent": intent}});
        self.plane.kubectl(&format!("patch awsnodepool {pool} --subresource status --type merge -p {status}"));
    }

    fn delete(&self, pool: &str) {
        self.plane.kubectl(&format!("delete awsnodepool {pool} --wait=false"));
        wait_until("the pool is gone", || is_gone(&self.plane, pool));
    }

    #[track_caller]
    fn wait_for_error(&self, pool: &str, words: &str) {
        let has_it = |status: Json| status["state"] == "Error" && status["reason"].to_string().contains(words);
        wait_until(&format!("{pool} says {words:?}"), || has_it(self.plane.pool_status(pool)));
    }

    #[track_caller]
    fn assert_untouched(&self, node: &str) {
        assert_eq!(self.plane.writes().iter().find(|write| write["objectRef"]["name"] == node), None);
    }
}
