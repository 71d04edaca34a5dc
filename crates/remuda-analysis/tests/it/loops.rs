//! A run that would go round for ever names its loop, and ends soon.

use crate::manifests::{budget, deployment, nodes, owner, pod_spec};
use crate::rehearse;

pub(crate) const POOL: &str = "---\n{apiVersion: multicloud.cluster.gke.io/v1, kind: AWSNodePool, metadata: {name: spare}, \
    spec: {region: us-east-1, instanceType: m5.large, minNodeCount: 0, maxNodeCount: 2}}\n";

#[test]
fn a_loop_ends_the_run_whatever_it_keeps_stirring() {
    let tied = deployment("web", 1, &pod_spec(1, "nodeName: worker-1"));
    let stubborn = owner("StatefulSet", "db", "replicas: 2", &pod_spec(3, "tolerations: [{operator: Exists}]"));
    let hog = deployment("hog", 1, "{containers: [{name: main, image: app:1}]}");
    let full_disk = "{signal: {node: worker-1, name: nodefs.available, value: 50Mi}}";
    let cases = [
        ("nodeName of a node that is gone", nodes(2) + &tied, "{delete: {node: worker-1}}".to_owned(), "gc", 150),
        ("the autoscaler looks again on each lap", nodes(1) + &tied + POOL, full_disk.into(), "refusal", 30),
        (
            "a drain asks again on each lap",
            nodes(2) + &stubborn + &budget("db", 2),
            format!("{full_disk}, {{at: 1m, drain: {{node: worker-2}}}}"),
            "refusal",
            30,
        ),
        (
            "nodes are bought for it and given back",
            POOL.replace("maxNodeCount: 2", "maxNodeCount: 5") + &hog,
            "{usage: {workload: deploy/hog, memory: 20Gi}}".into(),
            "pressure",
            240,
        ),
    ];
    for (case, cluster, steps, by, within_minutes) in cases {
        let outcome = rehearse(&cluster, &format!("{{steps: [{steps}]}}"));
        assert_eq!((&outcome["endedBy"], &outcome["loops"][0]["by"]), (&"loop".into(), &by.into()), "{case}");
        let minutes = outcome["endedAt"].as_f64().unwrap() / 60.0;
        assert!(minutes <= f64::from(within_minutes), "{case}: {minutes} minutes");
    }
}
