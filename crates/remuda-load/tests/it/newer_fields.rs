//! Fields of a pod's spec that Kubernetes 1.34 does not have.

use remuda_model::{Scope, WorkloadKey};

use crate::{EXPORTED, load, node, pod, workload};

#[test]
fn a_newer_field_puts_its_own_workload_in_doubt() {
    let cases = [
        ("", "schedulingGroup: {podGroupName: gang}", true),
        ("", "workloadRef: {name: training, podGroup: workers}", true),
        ("", "schedulingGroup: {}", false),
        ("", "imagePullPolicy: Always", false),
        (EXPORTED, "schedulingGroup: {podGroupName: gang}", true),
        (EXPORTED, "inventedLater: true", true),
        (EXPORTED, "hostUsers: false", false),
    ];
    for (metadata, field, is_doubted) in cases {
        let loaded = load(&[&node("n1"), &workload("Deployment", metadata, "", field), &pod("name: other", "", "")]);
        let name = field.split(':').next().unwrap();
        let scopes: Vec<_> =
            loaded.doubts.iter().filter(|it| it.text.contains(name)).map(|it| it.scope.clone()).collect();
        let own = Scope::Workloads(vec![WorkloadKey::new("default", "Deployment", "web")]);
        assert_eq!(scopes, Vec::from_iter(is_doubted.then_some(own)), "{metadata} {field}");
    }
}
