//! The EC2 provider, with a real API server and moto. The tests play the kubelets.

mod ownership;
mod templates;

use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use serde_json::json;

use crate::guards::kubeconfig_for;
use crate::moto::{Described, Moto, REGION, text};
use crate::objects::{host, pod};
use crate::plane::Plane;
use crate::process::{Controller, remuda};
use crate::{wait_for, wait_until};

const FLAGS: &str = "--controllers autoscaler --provider aws --set scanInterval=1s --set scaleDownUnneededTime=2s \
    --set scaleDownDelayAfterAdd=2s --set nodeDeleteDelayAfterTaint=1s --set unremovableNodeRecheckTimeout=2s";
const JOIN_SCRIPT: &str = "#!/bin/bash\nset -e\n/etc/eks/bootstrap.sh ours --kubelet-extra-args \"--v=2\"\n";
const KEY: &str = "arn:aws:kms:eu-west-1:123456789012:key/nodes";

/// Of m5.large, which has 2 CPUs.
fn pool(name: &str, fields: &str) -> String {
    format!(
        "{{apiVersion: multicloud.cluster.gke.io/v1, kind: AWSNodePool,
          metadata: {{name: {name}, annotations: {{remuda.dev/launch-template: nodes}}}},
          spec: {{region: {REGION}, instanceType: m5.large, {fields}}}}}"
    )
}

/// Registers a Ready node that is named after the instance. `labels` are as in `--node-labels`.
fn join(plane: &Plane, instance: &Described, labels: &str) {
    let labels: serde_json::Value = labels.split(',').map(|label| label.split_once('=').unwrap()).collect();
    let node = json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": instance.id(), "labels": labels},
        "spec": {"providerID": instance.provider_id()},
        "status": {
            "capacity": {"cpu": 2, "memory": "8Gi", "pods": 58},
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    });
    plane.create([node.to_string()]);
    // As the node controller would.
    plane.kubectl(&format!("taint node {} node.kubernetes.io/not-ready-", instance.id()));
}

/// With the labels that its user data gives the kubelet.
fn boot(plane: &Plane, moto: &Moto, instance: &Described) {
    let user_data = moto.user_data(instance);
    join(plane, instance, user_data.split_once("--node-labels=").unwrap().1.split([' ', '"']).next().unwrap());
}

fn is_provisioned(plane: &Plane, pool: &str, nodes: usize) -> bool {
    let status = plane.pool_status(pool);
    status["state"] == "Provisioned" && status["targetNodeCount"] == nodes
}

fn is_gone(plane: &Plane, pool: &str) -> bool {
    plane.kubectl(&format!("get awsnodepool {pool} --ignore-not-found")).is_empty()
}

/// Waits until the pool has just so many.
#[track_caller]
fn instances(moto: &Moto, cluster: &str, pool: &str, count: usize) -> Vec<Described> {
    let look = || Some(moto.running(cluster, pool)).filter(|running| running.len() == count);
    wait_for(&format!("{pool} has {count} instances"), look)
}

/// Instances that each lack something of being the pool `general`'s.
fn make_bystanders(moto: &Moto, image: &str) -> Vec<Described> {
    let tags = [
        &[("Name", "pet")][..],
        &[("remuda.dev/pool", "general")],
        &[("remuda.dev/cluster", "ours")],
        &[("remuda.dev/cluster", "theirs"), ("remuda.dev/pool", "general")],
    ];
    tags.map(|tags| moto.run(image, tags)).into()
}

#[test]
fn a_pool_launches_grows_shrinks_and_goes() {
    let (moto, plane) = (Moto::start(), Plane::up(&["scheduler"], ""));
    let image =
        moto.make_template(JOIN_SCRIPT, "LaunchTemplateData.InstanceType=t3.nano LaunchTemplateData.KeyName=old");
    let subnets = moto.ec2("DescribeSubnets Filter.1.Name=availability-zone Filter.1.Value.1=eu-west-1c");
    let group = moto.ec2("CreateSecurityGroup GroupName=nodes GroupDescription=nodes");
    let (subnet, group) = (text(&subnets, "subnetId"), text(&group, "groupId"));
    moto.call("iam", "CreateInstanceProfile InstanceProfileName=workers");
    let bystanders = make_bystanders(&moto, &image);
    // Idle, and labelled as the pool's. Only its instance says otherwise.
    join(&plane, &bystanders[1], "remuda.dev/pool=general");
    plane.install_crds();
    plane.kubectl("create secret generic proxy --from-literal httpsProxy=http://proxy.example:3128");
    plane.create([pool(
        "general",
        &format!(
            "clusterName: ours, minNodeCount: 1, maxNodeCount: 4, subnetID: {subnet}, securityGroupIDs: [{group}],
             keyName: ops, iamInstanceProfile: workers, tags: {{team: shop}}, maxPodsPerNode: 58, proxySecretName: proxy,
             rootVolume: {{sizeGiB: 77, volumeType: gp3, iops: 4000, kmsKeyARN: '{KEY}'}},
             labels: {{role: web, node-role.kubernetes.io/web: ''}},
             taints: [{{key: shop, effect: PreferNoSchedule}}]"
        ),
    )]);
    let (flags, account) = (format!("{FLAGS} --cluster-name ours"), plane.account(FLAGS));

    let dry_run = moto.controller(&account, &format!("{flags} --dry-run"));
    dry_run.wait_to_say("would launch");
    drop(dry_run);
    assert!(moto.requests("RunInstances").is_empty());

    let autoscaler = moto.controller(&account, &flags);
    // moto lists an instance while it is still making it.
    autoscaler.wait_to_say("launch");
    let first = instances(&moto, "ours", "general", 1).remove(0);
    let fields = ["imageId", "instanceType", "subnetId", "keyName", "groupId"].map(|name| text(&first.0, name));
    assert_eq!(fields, [&image, "m5.large", subnet, "ops", group]);
    assert!(text(&first.0, "iamInstanceProfile").contains("instance-profile/workers"));
    let volume = moto.ec2(&format!("DescribeVolumes VolumeId.1={}", text(&first.0, "volumeId")));
    let fields = ["device", "size", "volumeType", "encrypted", "kmsKeyId"].map(|name| text(&volume, name));
    assert_eq!(fields, [text(&first.0, "rootDeviceName"), "77", "gp3", "true", KEY]);
    // moto forgets this one.
    assert!(moto.requests("RunInstances")[0].contains("BlockDeviceMapping.1.Ebs.Iops=4000"));
    for (key, value) in [("team", "shop"), ("remuda.dev/cluster", "ours"), ("remuda.dev/pool", "general")] {
        for tagged in [&first.0, &volume] {
            assert_eq!(text(tagged.split_once(&format!("<key>{key}</key>")).unwrap().1, "value"), value);
        }
    }
    let user_data = moto.user_data(&first);
    let flags =
        "--node-labels=remuda.dev/pool=general,role=web --register-with-taints=shop:PreferNoSchedule --max-pods=58";
    for wanted in [JOIN_SCRIPT, flags, "HTTPS_PROXY=\"http://proxy.example:3128\""] {
        assert!(user_data.contains(wanted), "{wanted} is not in {user_data}");
    }
    boot(&plane, &moto, &first);
    wait_until("the pool has its minimum", || is_provisioned(&plane, "general", 1));

    // Each needs more than half of a node, and the label that only the controller can set.
    let fields = "nodeSelector: {node-role.kubernetes.io/web: ''}, terminationGracePeriodSeconds: 0,";
    plane.create(["a", "b", "c"].map(|name| pod(name, 1200, fields)));
    instances(&moto, "ours", "general", 3)[1..].iter().for_each(|instance| boot(&plane, &moto, instance));
    let are_bound = || plane.list("pods").iter().all(|pod| host(pod).is_some());
    wait_until("the pool has grown", || is_provisioned(&plane, "general", 3) && are_bound());

    plane.kubectl("delete pod b c");
    let last = instances(&moto, "ours", "general", 1).remove(0);
    assert_eq!(host(&plane.pod("a").unwrap()), Some(last.id()));
    wait_until("the pool has shrunk", || is_provisioned(&plane, "general", 1) && plane.list("nodes").len() == 2);

    plane.kubectl(&format!("annotate node {} remuda.dev/force=true", last.id()));
    plane.kubectl("delete awsnodepool general --wait=false");
    wait_until("the pool is gone", || is_gone(&plane, "general"));
    assert_eq!((moto.state_of(&last), plane.done("create", "pods/eviction").len()), ("terminated".into(), 1));
    assert_eq!(["RunInstances", "TerminateInstances"].map(|action| moto.requests(action).len()), [3, 3]);
    assert!(bystanders.iter().all(|instance| moto.state_of(instance) == "running"));
    assert_eq!(plane.ready_nodes(), [bystanders[1].id()]);
    assert!(plane.writes().iter().all(|write| write["objectRef"]["name"] != bystanders[1].id()));
}

#[test]
fn no_crash_or_mishap_leaks_an_instance_or_buys_one_twice() {
    let (moto, plane) = (Moto::start(), Plane::up(&[], ""));
    moto.make_template(JOIN_SCRIPT, "");
    plane.install_crds();
    let account = plane.account(FLAGS);
    let start = |more: &str| {
        plane.kubectl("delete lease remuda-autoscaler -n kube-system --ignore-not-found");
        moto.controller(&account, &format!("{FLAGS} {more}"))
    };
    let wait_for_error = |pool: &str, words: &str| {
        let has_it =
            |status: serde_json::Value| status["state"] == "Error" && status["reason"].to_string().contains(words);
        wait_until(&format!("{pool} says {words:?}"), || has_it(plane.pool_status(pool)));
    };
    let one = "minNodeCount: 1, maxNodeCount: 1";
    // No pool and no flag names the cluster.
    let cluster = plane.get("namespaces/kube-system")["metadata"]["uid"].as_str().unwrap().to_owned();

    // Killed after EC2 has launched, and before it has heard so.
    plane.create(["kept", "deleted", "moved"].map(|name| pool(name, one)));
    moto.withhold_launches(true);
    let doomed = start("");
    let [kept, deleted, moved] = ["kept", "deleted", "moved"].map(|name| instances(&moto, &cluster, name, 1).remove(0));
    assert!(doomed.said("launch").is_empty());
    drop(doomed);
    moto.withhold_launches(false);
    plane.kubectl(r#"patch awsnodepool moved --type merge -p {"spec":{"region":"us-west-2"}}"#);
    plane.kubectl("delete awsnodepool deleted moved --wait=false");
    let renamed = plane.command(r#"patch awsnodepool kept --type merge -p {"spec":{"clusterName":"new"}}"#).output();
    assert!(String::from_utf8_lossy(&renamed.unwrap().stderr).contains("clusterName cannot be changed"));

    let second = start("");
    boot(&plane, &moto, &kept);
    wait_until("all is settled", || {
        is_provisioned(&plane, "kept", 1) && ["deleted", "moved"].iter().all(|name| is_gone(&plane, name))
    });
    assert_eq!(
        [&kept, &deleted, &moved].map(|instance| moto.state_of(instance)),
        ["running", "terminated", "terminated"]
    );
    assert_eq!(moto.requests("RunInstances").len(), 3);

    // Pools that cannot launch say why, and hold up no other.
    plane.create([
        pool("bare", one).replace("remuda.dev/launch-template", "example.com/note"),
        pool("secretless", &format!("{one}, proxySecretName: proxy")),
        pool("lost", &format!("{one}, subnetID: subnet-00000000")),
        pool("nowhere", one).replace(REGION, "eu west 1"),
    ]);
    wait_for_error("bare", "no annotation remuda.dev/launch-template");
    wait_for_error("secretless", "Secret default/proxy cannot be read: it does not exist");
    wait_for_error("lost", "InvalidSubnetID.NotFound");
    assert_eq!(second.wait_to_say("could not list the machines")["region"], "eu west 1");

    // Ended from outside. The node controller would then mark its Node so.
    moto.ec2(&format!("TerminateInstances InstanceId.1={}", kept.id()));
    let silent = r#"{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}"#;
    plane.kubectl(&format!("patch node {} --subresource status -p {silent}", kept.id()));
    let replacement = instances(&moto, &cluster, "kept", 1).remove(0);
    assert!(plane.list("nodes").is_empty());

    // The replacement never joins.
    drop(second);
    let _third = start("--set maxNodeProvisionTime=1s");
    wait_for_error("kept", "did not join");
    wait_until("it is ended", || moto.state_of(&replacement) == "terminated");
}

#[test]
fn without_credentials_it_says_how_to_give_them() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.local_addr().unwrap());
    let config = kubeconfig_for(&url);
    let mut command = remuda(&format!("controller {FLAGS} --kubeconfig {}", config.path().display()));
    let output = command.env("AWS_EC2_METADATA_DISABLED", "true").env("AWS_ENDPOINT_URL", &url).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(3) && said.contains("AWS_ACCESS_KEY_ID"), "{said}");
}

/// The client that Remuda builds must also serve the SDK's own calls to STS, and heed the proxy variables.
#[test]
fn a_web_identity_is_exchanged_through_the_proxy() {
    let [proxy, endpoint] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [proxy_url, url] = [&proxy, &endpoint].map(|listener| format!("http://{}", listener.local_addr().unwrap()));
    let (config, token) = (kubeconfig_for(&url), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(token.path(), "dummy").unwrap();
    let mut command = remuda(&format!("controller {FLAGS} --kubeconfig {}", config.path().display()));
    command.env("AWS_EC2_METADATA_DISABLED", "true").env("AWS_ENDPOINT_URL", &url).env("HTTP_PROXY", proxy_url);
    command
        .env("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/remuda")
        .env("AWS_WEB_IDENTITY_TOKEN_FILE", token.path());
    let _controller = Controller::spawn(&mut command);
    proxy.set_nonblocking(true).unwrap();
    let (stream, _) = wait_for("the proxy is asked", || proxy.accept().ok());
    stream.set_nonblocking(false).unwrap();
    let head: Vec<String> =
        BufReader::new(stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    assert_eq!(head[0], format!("POST {url}/ HTTP/1.1"));
    assert!(head.iter().any(|line| line.contains("api/sts")), "{head:?}");
}
