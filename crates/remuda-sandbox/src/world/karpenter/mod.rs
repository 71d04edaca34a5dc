//! Karpenter's kinds: their definitions, and what deleting one does.

mod render;

use remuda_model::karpenter::Disruption;
use remuda_model::{Kind, Sym};
use serde_json::{Value, json};

use super::Bridge;
use crate::resource::Resource;

pub(super) const NODE_POOLS: Resource = Resource("nodepools.karpenter.sh");
pub(super) const NODE_CLAIMS: Resource = Resource("nodeclaims.karpenter.sh");
/// Keeps a Node and its NodeClaim while the node is drained.
pub(super) const TERMINATION: &str = "karpenter.sh/termination";

const READY: (&str, &str) = ("Ready", r#".status.conditions[?(@.type=="Ready")].status"#);

/// The node classes of other providers are served where the input has one.
pub(super) fn definitions(is_given: impl Fn(Kind) -> bool) -> Vec<Value> {
    let of_pools =
        [("NodeClass", ".spec.template.spec.nodeClassRef.name"), ("Nodes", ".status.resources.nodes"), READY];
    let of_claims = [
        ("Type", r".metadata.labels.node\.kubernetes\.io/instance-type"),
        ("Capacity", r".metadata.labels.karpenter\.sh/capacity-type"),
        ("Zone", r".metadata.labels.topology\.kubernetes\.io/zone"),
        ("Node", ".status.nodeName"),
        READY,
    ];
    let others = [Kind::NodeClass, Kind::AKSNodeClass, Kind::GCENodeClass].into_iter().filter(|kind| is_given(*kind));
    let classes = [Kind::EC2NodeClass].into_iter().chain(others).map(|kind| definition(kind, &[]));
    [definition(Kind::NodePool, &of_pools), definition(Kind::NodeClaim, &of_claims)]
        .into_iter()
        .chain(classes)
        .collect()
}

/// The model's reader is the judge of a spec, so the schema is open.
fn definition(kind: Kind, columns: &[(&str, &str)]) -> Value {
    let columns = columns.iter().map(|(name, path)| json!({"name": name, "type": "string", "jsonPath": path}));
    let age = json!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"});
    let names = json!({
        "kind": kind.name(), "listKind": format!("{}List", kind.name()), "plural": kind.plural(),
        "singular": kind.name().to_lowercase(), "categories": ["karpenter"],
    });
    let version = json!({
        "name": kind.api_version().rsplit('/').next(), "served": true, "storage": true, "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
        "additionalPrinterColumns": Vec::from_iter(columns.chain([age])),
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{}", kind.plural(), kind.group())},
        "spec": {"group": kind.group(), "scope": "Cluster", "names": names, "versions": [version]},
    })
}

impl Bridge {
    pub(super) fn delete_node_claim(&mut self, name: Sym) {
        self.world.write(|cluster, now| cluster.delete_node_claim(name, Disruption::Deletion, now));
    }

    /// Deleting a Node of Karpenter's deletes its claim, and so ends its machine.
    pub(super) fn delete_claim_of(&mut self, node: Sym) {
        if let Some(name) = self.world.cluster().claim_of_node(node).map(|claim| claim.name) {
            self.delete_node_claim(name);
        }
    }
}
