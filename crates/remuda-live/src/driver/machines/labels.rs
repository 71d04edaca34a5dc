//! Gives a pool's nodes those of its labels that a kubelet may not give itself, such as `node-role.kubernetes.io/…`.
//!
//! The view shows them at once. Otherwise a pod that waits for such a label would have another machine bought.

use remuda_model::{Cluster, Labels, Node, Sym};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::ownership::RECEIPT;
use crate::api::{Api, Request, Subject};
use crate::driver::view::View;
use crate::provider::kubelet_may_set;

/// By node: the labels that it has in the view, and not yet on the server.
#[derive(Default)]
pub(crate) struct OwedLabels(FxHashMap<Sym, Labels>);

impl OwedLabels {
    /// For a node as the server has it.
    pub(crate) fn assume(&mut self, cluster: &Cluster, node: &mut Node) {
        self.0.remove(&node.name);
        if let Some(owed) = lacking(cluster, node) {
            node.labels = node.labels.iter().chain(owed.iter()).collect();
            self.0.insert(node.name, owed);
        }
    }

    /// For nodes that came before their pool or their machine.
    pub(crate) fn review(&mut self, cluster: &mut Cluster) {
        self.0.retain(|name, _| cluster.node_id(*name).is_some());
        let found: Vec<_> = cluster.nodes().filter_map(|(id, node)| Some((id, lacking(cluster, node)?))).collect();
        for (id, owed) in found {
            cluster.update_node(id, |node| {
                node.labels = node.labels.iter().chain(owed.iter()).collect();
                self.0.insert(node.name, owed);
            });
        }
    }
}

/// Writes a node's labels, and with them the receipt for its place in the pool. `None` if it has both, or if
/// writing is barred.
pub(crate) fn write_owed(view: &View, node: &Node, api: &Api) -> Option<impl Future<Output = ()> + use<>> {
    let (subject, api) = (Subject::node(node.name), api.clone());
    let owed = view.owed_labels.0.get(&node.name).filter(|_| node.pool.is_some());
    let labels: Option<Json> =
        owed.map(|owed| owed.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect());
    let receipt = view.ownership.owed_receipt(node, &view.versions);
    if labels.is_none() && receipt.is_none() || !api.may_write() {
        return None;
    }
    // A UID cannot be changed, so this is refused for a later node of the same name.
    let mut patch = json!({"metadata": {"uid": &**view.versions.uid(&subject)?}});
    if let Some(labels) = &labels {
        patch["metadata"]["labels"] = labels.clone();
    }
    if let Some(receipt) = receipt {
        patch["metadata"]["annotations"] = json!({RECEIPT: receipt});
    }
    Some(async move {
        match (api.send(Request::merge(subject.path(), &patch)).await, labels) {
            (Ok(_), Some(labels)) => {
                tracing::info!(object = %subject, %labels, "gave a node labels that its kubelet may not set");
            }
            (Ok(_), None) => {}
            (Err(error), _) => tracing::warn!(object = %subject, %error, "could not mark a node as its pool's"),
        }
    })
}

/// `None` unless the node's machine is its pool's, and it lacks such a label.
fn lacking(cluster: &Cluster, node: &Node) -> Option<Labels> {
    let pool = cluster.instance(node.machine())?.pool.filter(|pool| node.pool == Some(*pool))?;
    let declared = cluster.pool(pool)?.spec.as_ref()?.labels.iter();
    let mut lacking = declared.filter(|(key, _)| node.labels.get(*key).is_none() && !kubelet_may_set(key)).peekable();
    lacking.peek()?;
    Some(lacking.collect())
}
