//! A later release carries on from the pool status that an earlier one stored.

use crate::objects::name;
use crate::plane::Plane;
use crate::wait_until;

const POOL: &str = include_str!("../fixtures/v1/pool.yaml");
const ORDERED: &str = "remuda-49d56063a8683298-00000004";
const LEAVING: &str = "general-4e1858d07e";

fn store(plane: &Plane, pool: &str) {
    plane.create([pool]);
    let status = &pool[pool.find("\nstatus:").unwrap()..];
    let patch = plane.write("status.yaml", status);
    plane.kubectl(&format!("patch awsnodepool general --subresource=status --type=merge --patch-file={patch}"));
    assert!(plane.kubectl("get awsnodepool general -o yaml").ends_with(status), "the definition drops a field");
}

#[test]
fn a_stored_order_is_launched_and_a_stored_removal_is_finished() {
    let plane = Plane::up(&[], "");
    plane.install_crds();
    store(&plane, include_str!("../fixtures/v2/pool.yaml"));
    plane.kubectl(r#"patch awsnodepool general --type=merge -p {"metadata":{"finalizers":null}}"#);
    plane.kubectl("delete awsnodepool general");

    store(&plane, POOL);
    plane.create([include_str!("../fixtures/v1/pool-nodes.yaml"), include_str!("../fixtures/v1/pool-machines.yaml")]);
    // Admission adds it, and no controller manager runs to lift it.
    plane.kubectl("taint nodes --all node.kubernetes.io/not-ready-");
    // Now only the status knows of either.
    plane.kubectl("delete configmap remuda-machine-i-b4d052dc29ca36d9 -n kube-system");
    plane.kubectl(&format!("annotate node {LEAVING} remuda.dev/replace-"));

    // The order must not time out, however long ago it was stored.
    let settings = "--set scanInterval=1s --set nodeStartup=1s --set maxNodeProvisionTime=36000d";
    let _autoscaler = plane.controller(&format!("--controllers autoscaler --provider simulated {settings}"));
    wait_until("the pool is at rest without the node", || {
        plane.pool_status("general")["state"] == "Provisioned"
            && plane.list("nodes").iter().all(|node| name(node) != LEAVING)
    });
    wait_until("three nodes take pods", || plane.ready_nodes().len() == 3);
    wait_until("no machine is pending", || {
        plane.machines().iter().all(|machine| machine["data"]["state"] != "pending")
    });
    let machines = plane.machines();
    let state = |field: &str, value: &str| {
        machines.iter().find(|machine| machine["data"][field] == value).map(|machine| machine["data"]["state"].clone())
    };
    assert_eq!([state("token", ORDERED), state("node", LEAVING)], [Some("running".into()), Some("terminated".into())]);
    assert_eq!(machines.len(), 4);
}
