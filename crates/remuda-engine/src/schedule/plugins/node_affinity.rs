//! NodeAffinity, which covers `nodeSelector` too.

use std::borrow::Cow;

use derive_more::Display;
use remuda_model::{Cluster, Fix, Node, NodeTerm, Operator, Pod, PodSpec, Sym};

use crate::schedule::filter::{FULL_SCORE, Filter, Flow, PASS, Reason, Site};
use crate::schedule::partition::Partition;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum NodeAffinity {
    /// The `matchFields` of its node affinity contradict each other.
    #[display("the pod's node affinity asks for two node names at once")]
    ConflictingNames,
    #[display("the pod's node affinity names another node")]
    NotNamed,
    #[display("lacks the label {key}={wanted}, which the pod selects")]
    SelectorMismatch { key: Sym, wanted: Sym },
    #[display("does not match the pod's required node affinity")]
    AffinityMismatch,
}

impl Filter for NodeAffinity {
    fn check(spec: &PodSpec, node: &Node, reject: &mut impl FnMut(Self) -> Flow) -> Flow {
        for (key, wanted) in spec.node_selector.iter().filter(|(key, wanted)| node.labels.get(*key) != Some(*wanted)) {
            reject(Self::SelectorMismatch { key, wanted })?;
        }
        match &spec.required_nodes {
            Some(required) if !required.matches(node.name, &node.labels) => reject(Self::AffinityMismatch),
            _ => PASS,
        }
    }

    /// By what the score can see, too.
    fn split(partition: &mut Partition, cluster: &Cluster, spec: &PodSpec) {
        spec.node_selector.iter().for_each(|(key, _)| partition.split_by_label(cluster, key));
        let required = spec.required_nodes.iter().flat_map(|required| &required.0);
        let preferred = spec.preferred_nodes.iter().map(|weighted| -> &NodeTerm { &weighted.term });
        partition.split_by_terms(cluster, required.chain(preferred));
    }
}

impl Reason for NodeAffinity {
    fn plugin(&self) -> &'static str {
        "NodeAffinity"
    }

    fn upstream_message(&self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::ConflictingNames => "pod affinity terms conflict",
            Self::NotNamed => "node(s) didn't satisfy plugin(s) [NodeAffinity]",
            Self::SelectorMismatch { .. } | Self::AffinityMismatch => {
                "node(s) didn't match Pod's node affinity/selector"
            }
        })
    }

    fn cure(&self, Site { pod, node, edits_node, .. }: &Site) -> Option<Fix> {
        // A node's zone, architecture or name is not changed by relabelling it.
        let is_editable = |key: Sym| !key.contains("kubernetes.io/") || key.starts_with("node-role.");
        let label =
            |(key, value)| (*edits_node && is_editable(key)).then_some(Fix::Label { node: node.name, key, value });
        match *self {
            Self::SelectorMismatch { key, wanted } => label((key, wanted)).or(Some(Fix::DropSelector { key })),
            Self::AffinityMismatch => missing_label(pod, node).and_then(label).or(Some(Fix::DropNodeAffinity)),
            Self::ConflictingNames | Self::NotNamed => pod.pinned_to.is_none().then_some(Fix::DropNodeAffinity),
        }
    }
}

/// The only nodes worth a look, if every required term names its nodes.
pub(crate) fn named_nodes(pod: &Pod) -> Option<Vec<Sym>> {
    if let Some(node) = pod.pinned_to {
        return Some(vec![node]);
    }
    let terms = &pod.shape.spec.required_nodes.as_ref().filter(|required| !required.0.is_empty())?.0;
    let mut named = Vec::new();
    for term in terms {
        let lists = || term.names.iter().filter(|field| field.operator == Operator::In).map(|field| &field.values);
        named.extend(lists().next()?.iter().filter(|name| lists().all(|list| list.contains(name))));
    }
    named.sort_unstable();
    named.dedup();
    Some(named)
}

pub(crate) fn raw_score(spec: &PodSpec, node: &Node) -> i64 {
    let met = spec.preferred_nodes.iter().filter(|preferred| preferred.term.matches(node.name, &node.labels));
    met.map(|preferred| i64::from(preferred.weight)).sum()
}

pub(crate) fn score(raw: i64, most: i64) -> i64 {
    (FULL_SCORE * raw).checked_div(most).unwrap_or(0)
}

/// A label that the pod's first node affinity term wants and the node lacks.
fn missing_label(pod: &Pod, node: &Node) -> Option<(Sym, Sym)> {
    let term = pod.shape.spec.required_nodes.as_ref()?.0.first()?;
    let unmet = term.labels.0.iter().find(|wanted| !wanted.matches(&node.labels))?;
    let value = unmet.values.first().copied().unwrap_or_default();
    matches!(unmet.operator, Operator::In | Operator::Exists).then_some((unmet.key, value))
}
