//! Gives a pool's nodes those of its labels that a kubelet may not give itself, such as `node-role.kubernetes.io/…`.

use remuda_model::{Cluster, Node};
use serde_json::{Value as Json, json};

use crate::api::{Api, Request, Subject};
use crate::provider::kubelet_may_set;

/// `None` unless the node's machine is its pool's, and it lacks such a label.
pub(super) fn complete(cluster: &Cluster, node: &Node, api: &Api) -> Option<impl Future<Output = ()> + use<>> {
    let pool = cluster.instance(node.machine())?.pool.filter(|pool| node.pool == Some(*pool))?;
    let declared = cluster.pool(pool)?.spec.as_ref()?.labels.iter();
    let mut lacking = declared.filter(|(key, _)| !kubelet_may_set(key) && node.labels.get(*key).is_none()).peekable();
    lacking.peek()?;
    let labels: Json = lacking.map(|(key, value)| (key.as_str(), value.as_str())).collect();
    // A providerID cannot be changed, so this is refused for a later node of the same name.
    let patch = json!({"metadata": {"labels": labels}, "spec": {"providerID": &*node.machine()}});
    let (subject, api) = (Subject::node(node.name), api.clone());
    Some(async move {
        match api.send(Request::merge(subject.path(), &patch)).await {
            Ok(_) => tracing::info!(object = %subject, %labels, "gave a node the labels that its kubelet may not set"),
            Err(error) => tracing::warn!(object = %subject, %error, "could not label a node"),
        }
    })
}
