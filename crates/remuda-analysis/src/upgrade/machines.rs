//! Adds and removes nodes as a cloud's group does.

use remuda_engine::drain;
use remuda_model::{Cause, Cluster, Node, NodeId, NodeTemplate, PodId, Span, Sym, Time};
use remuda_model::{is_agent_key, is_startup_key, is_status_key};

use super::Provider;

/// What takes a node's place. A managed pool makes it from its template, so it lacks the labels and taints that were
/// put on the old one later. With kubectl a person makes it, and is taken to copy those.
pub(super) fn successor(cluster: &Cluster, id: NodeId, provider: Provider) -> Option<NodeTemplate> {
    let old = cluster.node(id)?;
    let pool = old.pool.and_then(|name| cluster.pool(name));
    let template = pool.and_then(|pool| pool.template(old.slot()));
    let mut new = match template.filter(|_| pool.is_some_and(|pool| pool.spec.is_some())) {
        Some(declared) => declared.clone(),
        None => copy(cluster, (id, old), template.filter(|_| provider != Provider::Kubectl).map(|it| &it.node)),
    };
    new.node.taints.retain(|(it, _)| !(is_status_key(&it.key) || is_startup_key(&it.key) || is_agent_key(&it.key)));
    Some(new)
}

/// With only the labels and taints that its pool has in `common`.
fn copy(cluster: &Cluster, (id, old): (NodeId, &Node), common: Option<&Node>) -> NodeTemplate {
    let labels = old.labels.iter().filter(|(key, _)| common.is_none_or(|it| it.labels.get(*key).is_some()));
    let taints = old.taints.iter().filter(|(taint, _)| common.is_none_or(|it| it.taints().any(|held| held == taint)));
    let node = Node {
        name: old.name,
        labels: labels.collect(),
        taints: taints.copied().collect(),
        capacity: old.capacity.clone(),
        allocatable: cluster.room_for_pods((id, old)),
        kubelet_minor: old.kubelet_minor,
        pool: old.pool,
        ..Node::default()
    };
    let attach_limits = cluster.storage().attach_limits.get(&old.name).cloned().unwrap_or_default();
    NodeTemplate { node, attach_limits, usd_per_hour: None }
}

pub(super) fn successor_name(cluster: &Cluster, old: Sym) -> Sym {
    let mut names = (1..).map(|times| Sym::from(format!("{old}{}", "-new".repeat(times))));
    names.find(|name| cluster.node_id(*name).is_none()).unwrap_or_default()
}

pub(super) fn add(cluster: &mut Cluster, template: &NodeTemplate, old: Sym, now: Time) {
    let node = template.make(successor_name(cluster, old), now);
    resize_pool(cluster, node.pool, 1);
    cluster.add_made_node(template, node);
}

/// The pods that a drain takes get no more time.
pub(super) fn kill_pods(cluster: &mut Cluster, node: NodeId, now: Time) {
    let pods: Vec<PodId> = cluster.tenants(node).filter(|(_, pod)| drain::takes(cluster, pod)).map(|it| it.0).collect();
    for pod in pods {
        cluster.delete_pod(pod, Cause::Drain, Some(Span::ZERO), now);
        cluster.release_pod(pod);
    }
}

/// Its DaemonSet and mirror pods go with it, since the pod collector's taking them would read as evictions.
pub(super) fn remove(cluster: &mut Cluster, node: NodeId) {
    let own = cluster.tenants(node).filter(|(_, pod)| cluster.rules_of(pod).belongs_to_node());
    own.map(|(id, _)| id).collect::<Vec<_>>().into_iter().for_each(|pod| cluster.remove_pod(pod));
    resize_pool(cluster, cluster.node(node).and_then(|node| node.pool), -1);
    cluster.remove_node(node);
}

/// Its limits move with its size, so that it neither sheds the surge nor makes up for a node that was removed.
fn resize_pool(cluster: &mut Cluster, pool: Option<Sym>, by: i32) {
    let Some(name) = pool else { return };
    cluster.update_pool(name, |pool| {
        for size in [&mut pool.min, &mut pool.max, &mut pool.status.target] {
            *size = size.saturating_add_signed(by);
        }
    });
}
