//! The cluster with some nodes gone and their pods waiting, ready to be given others.

use std::collections::BTreeSet;

use remuda_load::{FIXED_POOLS, MADE_NODES};
use remuda_model::{Cluster, Node, NodeTemplate, Pod, PodId, Rules, Sym, WorkloadId};

use super::offers::Market;
use crate::Setup;

pub(super) struct Stage {
    /// It has no nodes, and no autoscaler.
    pub setup: Setup,
    staying: Vec<Node>,
    /// The names that a new node may not take.
    taken: BTreeSet<Sym>,
}

impl Stage {
    pub(super) fn without<'a>(setup: &Setup, going: impl IntoIterator<Item = &'a Sym>) -> Stage {
        let (mut setup, going) = (setup.clone(), going.into_iter().copied().collect::<BTreeSet<Sym>>());
        let (loaded, mut owners) = (&mut setup.loaded, BTreeSet::new());
        let cluster = &mut loaded.cluster;
        let is_displaced = |pod: &Pod| !pod.is_finished() && pod.node.is_none_or(|node| going.contains(&node));
        let displaced: Vec<PodId> = cluster.pods().filter(|(_, pod)| is_displaced(pod)).map(|(id, _)| id).collect();
        for id in displaced {
            owners.extend(displace(cluster, id, &going));
            cluster.take_changes();
        }
        owners.extend(cluster.daemon_sets().map(|(id, _)| id));
        let tops: Vec<WorkloadId> = owners.iter().map(|id| cluster.top_owner(*id)).collect();
        loaded.manifests.extend(owners.into_iter().chain(tops));
        loaded.manifests.retain(|id| cluster.workload(*id).is_some());
        loaded.manifests.sort_unstable();
        loaded.manifests.dedup();
        loaded.stuck_pods.retain(|id| cluster.host(*id).is_some());
        loaded.doubts.retain(|doubt| ![MADE_NODES, FIXED_POOLS].contains(&doubt.topic));
        forget_nodes_in_storage(cluster, &going);

        let staying: Vec<Node> =
            cluster.nodes().map(|(_, node)| node).filter(|it| !going.contains(&it.name)).cloned().collect();
        cluster.dismantle();
        let taken = staying.iter().map(|node| node.name).chain(cluster.stranded_pods().map(|(name, _)| name)).collect();
        Stage { setup, staying, taken }
    }

    /// The cluster with the nodes that stay and those of a layout, and the pool of each new one.
    pub(super) fn with(&self, market: &Market, layout: &[u32]) -> (Setup, Vec<(Sym, Sym)>) {
        let (mut setup, plain) = (self.setup.clone(), NodeTemplate::default());
        let mut nodes: Vec<(Node, &NodeTemplate)> = self.staying.iter().map(|node| (node.clone(), &plain)).collect();
        let (mut number, mut pools) = (0, Vec::new());
        for (offer, count) in market.offers.iter().zip(layout) {
            let stem = offer.pool.to_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "-");
            let stem: String = stem.trim_matches('-').chars().take(50).collect();
            let numbers = std::iter::repeat_with(|| {
                number += 1;
                Sym::from(format!("{stem}-{number}"))
            });
            let names = numbers.filter(|name| !self.taken.contains(name)).take(*count as usize);
            let names = names.inspect(|name| pools.push((*name, offer.pool)));
            nodes.extend(names.map(|name| (offer.template.make(name, setup.loaded.start), &offer.template)));
        }
        // As the loader has them, so that a sweep of the written nodes places every pod where this one does.
        nodes.sort_by_key(|(node, _)| node.name);
        for (node, template) in nodes {
            setup.loaded.cluster.add_made_node(template, node);
        }
        setup.loaded.cluster.take_changes();
        (setup, pools)
    }
}

/// Makes a pod wait for a node, or takes it away if it has no future elsewhere. Gives the owner that must see to it.
fn displace(cluster: &mut Cluster, id: PodId, going: &BTreeSet<Sym>) -> Option<WorkloadId> {
    let pod = cluster.pod(id)?.clone();
    if *cluster.rules_of(&pod) == Rules::Static {
        cluster.remove_pod(id);
        cluster.remove_workload(pod.owner);
        return None;
    }
    let is_daemon = cluster.rules_of(&pod).belongs_to_node();
    if pod.is_terminating() || is_daemon && pod.node.or(pod.pinned_to).is_none_or(|node| going.contains(&node)) {
        cluster.remove_pod(id);
    } else {
        let Pod { gated, revision, finalizers, pinned_to, .. } = pod;
        let fresh = Pod::new(pod.name, pod.shape, pod.owner, pod.created);
        cluster.update_pod(id, |pod| *pod = Pod { gated, revision, finalizers, pinned_to, ..fresh });
    }
    Some(pod.owner)
}

fn forget_nodes_in_storage(cluster: &mut Cluster, going: &BTreeSet<Sym>) {
    cluster.update_storage(None, |storage| {
        for node in going {
            storage.attachments.remove(node);
            storage.attach_limits.remove(node);
            storage.node_drivers.remove(node);
        }
        for (_, claim) in storage.claims.iter_mut() {
            claim.selected_node.take_if(|node| going.contains(node));
        }
    });
}
