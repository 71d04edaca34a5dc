//! Puts Karpenter's objects in the cluster, and says what is missing of them.

use std::collections::BTreeSet;

use remuda_model::karpenter::KarpenterObject;
use remuda_model::read::Object;
use remuda_model::{Cluster, ClusterService, Doubt, Profile, Scope, Severity, Sym, Time, When, name_a_few};

use crate::Request;
use crate::assemble::Input;

/// Whether a cluster with no nodes would get some. It would not if Karpenter itself needs one first.
pub(crate) fn launches_first_nodes(cluster: &Cluster, input: &Input) -> bool {
    let is_autoscaler =
        |it| Profile::of(cluster, &[], it).is_some_and(|it| it.provides == Some(ClusterService::Autoscaler));
    input.karpenter.iter().any(|object| matches!(object, KarpenterObject::NodePool(_)))
        && !cluster.workloads().any(|(_, workload)| is_autoscaler(workload))
}

/// Call it once every node and pod is in the cluster. A manifest that is laid over an export may drift its nodes.
pub(crate) fn complete(cluster: &mut Cluster, input: &Input, request: &Request, start: Time, doubts: &mut Vec<Doubt>) {
    let (mut claims, mut legacy) = (Vec::new(), BTreeSet::new());
    for object in &input.karpenter {
        match object {
            KarpenterObject::NodeClaim(claim) => claims.push(claim.clone()),
            KarpenterObject::Legacy(name) => _ = legacy.insert(*name),
            _ => cluster.store(&Object::Karpenter(object.clone())),
        }
    }
    cluster.adopt_nodes(&claims, start);
    input.karpenter_updates.iter().for_each(|object| cluster.store(&Object::Karpenter(object.clone())));
    doubts.extend(cluster.node_pool_doubts());

    let is_unknown = |name: &Sym| {
        cluster.node_pool(*name).is_none()
            && !legacy.contains(name)
            && request.pool_limits.iter().all(|it| it.0 != *name)
    };
    let missing: BTreeSet<Sym> = cluster.nodes().filter_map(|(_, node)| node.node_pool()).filter(is_unknown).collect();
    let unknown = [
        ("Karpenter before v1 is not modelled, so these pools add and remove no nodes", legacy),
        (
            "nodes are Karpenter's, but it is not known what it would launch, since `kubectl get nodepools,nodeclaims,ec2nodeclasses -o yaml` is not in the input",
            missing,
        ),
    ];
    for (text, names) in unknown.into_iter().filter(|(_, names)| !names.is_empty()) {
        let doubt = Doubt::unmodelled("karpenter", format!("{text}: {}", name_a_few(names)), Scope::Cluster);
        doubts.push(doubt.once(When::Unplaced, Severity::Outage));
    }
}
