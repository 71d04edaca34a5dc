//! Tells when an export is only part of its cluster.

use crate::doubts::doubt_replacement;
use remuda_model::Scope;
use std::collections::BTreeSet;

use remuda_model::{Cluster, Doubt, Key, Sym, WorkloadKey, joined};
use rustc_hash::FxHashSet;

use crate::assemble::Input;

const EXPORT_ALL: &str = "kubectl get all,nodes,namespaces,pdb,pvc,pv,storageclasses,priorityclasses,runtimeclasses,\
    limitranges,resourcequotas,csidrivers,csinodes,volumeattachments,validatingwebhookconfigurations,\
    mutatingwebhookconfigurations -A -o yaml";
const OWNER_KINDS: [&str; 6] = ["DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"];

/// Call it before anything is made up for what is missing.
pub(crate) fn doubt(cluster: &Cluster, input: &Input, has_page: bool) -> Option<Doubt> {
    let mut missing = named_but_absent(cluster, input);
    missing.extend(has_page.then(|| "any pages that were not fetched of a list with a continue token".to_owned()));
    // Every cluster has Namespaces, so without them what is absent was most likely not asked for.
    if !input.has_namespaces {
        missing.extend(not_asked_for(cluster, input));
    }
    let missing = (!missing.is_empty()).then(|| joined(missing, "and"))?;
    let text = format!("the export is partial: it lacks {missing}. This gets it all: `{EXPORT_ALL}`");
    // What else is missing has a doubt of its own, for the answers that it can change.
    Some(if has_page { Doubt::unmodelled("page", text, Scope::Cluster) } else { Doubt::assumption(text) })
}

/// A snapshot from before webhooks, quotas and finalizers were played.
pub(crate) fn of_old_snapshot(cluster: &Cluster, input: &Input) -> Vec<Doubt> {
    let mut doubts = vec![Doubt::assumption(
        "an older Remuda took this snapshot, so it lacks webhooks, the limits of quotas, finalizers, the types of Services, \
         the metrics of autoscalers and the parameters of StorageClasses; `remuda snapshot` takes a new one",
    )];
    let blank: Vec<Key> =
        cluster.policies().quotas.iter().filter(|(_, it)| it.hard.is_empty()).map(|(key, _)| *key).collect();
    let keys = input.workloads.iter().map(|given| given.workload.key);
    let about = keys.filter(|key| blank.iter().any(|quota| quota.namespace == key.namespace)).collect();
    doubt_replacement(
        &mut doubts,
        ("quota", about),
        &blank,
        "ResourceQuotas that came without their limits are taken to have room",
    );
    doubts
}

/// The kinds of object that exported ones refer to.
fn named_but_absent(cluster: &Cluster, input: &Input) -> Vec<String> {
    let pods = || input.pods().filter(|given| given.exported && !given.pod.is_finished());
    let storage = cluster.storage();
    let nodes: FxHashSet<Sym> = input.nodes.iter().map(|given| given.node.name).collect();
    let workloads: FxHashSet<WorkloadKey> = input.workloads.iter().map(|given| given.workload.key).collect();
    let (mut lacks_nodes, mut kinds) = (false, BTreeSet::new());
    let mut check_owner = |owner: Option<WorkloadKey>| {
        let absent = owner.filter(|key| !workloads.contains(key) && OWNER_KINDS.contains(&key.kind.as_str()));
        kinds.extend(absent.map(|key| key.kind.as_str()));
    };
    input.workloads.iter().filter(|given| given.exported).for_each(|given| check_owner(given.owner));
    pods().for_each(|given| check_owner(given.owner));
    for pod in pods().map(|given| &given.pod) {
        let Some(node) = pod.node else { continue };
        lacks_nodes |= !nodes.contains(&node);
        for name in &pod.shape.claims {
            match storage.claims.get(&Key { namespace: pod.shape.namespace, name: *name }) {
                None => kinds.insert("PersistentVolumeClaim"),
                Some(claim) if claim.volume.is_some_and(|name| storage.volume(name).is_none()) => {
                    kinds.insert("PersistentVolume")
                }
                Some(_) => false,
            };
        }
    }
    lacks_nodes.then_some("Node").into_iter().chain(kinds).map(|kind| format!("{kind}s")).collect()
}

fn not_asked_for(cluster: &Cluster, input: &Input) -> Vec<String> {
    let namespaces: FxHashSet<Sym> =
        input.pods().filter(|given| given.exported).map(|given| given.pod.shape.namespace).collect();
    let has_workloads = input.workloads.iter().any(|given| given.exported);
    let has_nodes = input.nodes.iter().any(|given| given.exported);
    let is_export = has_workloads || has_nodes || !namespaces.is_empty();
    let only_namespace = namespaces.iter().next().filter(|_| namespaces.len() == 1);
    let missing = [
        (has_workloads && input.nodes.is_empty() && input.pods.is_empty()).then(|| "Nodes".to_owned()),
        (is_export && input.pods.is_empty()).then(|| "the Pods that take up the nodes".to_owned()),
        only_namespace.map(|namespace| format!("any Pods outside the namespace {namespace}")),
        ((has_workloads || !namespaces.is_empty()) && cluster.budgets().next().is_none())
            .then(|| "any PodDisruptionBudgets".to_owned()),
    ];
    missing.into_iter().flatten().collect()
}
