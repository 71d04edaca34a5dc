//! NodeAffinity, which covers `nodeSelector` too.

use remuda_model::{Cluster, Node, NodeTerm, Operator, Pod, PodSpec, Sym};

use super::{FULL_SCORE, Flow, PASS, Reject};
use crate::schedule::Rejection;
use crate::schedule::partition::Partition;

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

pub(crate) fn filter(spec: &PodSpec, node: &Node, reject: &mut impl Reject) -> Flow {
    for (key, wanted) in spec.node_selector.iter().filter(|(key, wanted)| node.labels.get(*key) != Some(*wanted)) {
        reject(Rejection::SelectorMismatch { key, wanted })?;
    }
    match &spec.required_nodes {
        Some(required) if !required.matches(node.name, &node.labels) => reject(Rejection::AffinityMismatch),
        _ => PASS,
    }
}

/// By all that the filter and the score can see.
pub(crate) fn split(partition: &mut Partition, cluster: &Cluster, spec: &PodSpec) {
    spec.node_selector.iter().for_each(|(key, _)| partition.split_by_label(cluster, key));
    let required = spec.required_nodes.iter().flat_map(|required| &required.0);
    let preferred = spec.preferred_nodes.iter().map(|weighted| -> &NodeTerm { &weighted.term });
    partition.split_by_terms(cluster, required.chain(preferred));
}

pub(crate) fn raw_score(spec: &PodSpec, node: &Node) -> i64 {
    let met = spec.preferred_nodes.iter().filter(|preferred| preferred.term.matches(node.name, &node.labels));
    met.map(|preferred| i64::from(preferred.weight)).sum()
}

pub(crate) fn score(raw: i64, most: i64) -> i64 {
    (FULL_SCORE * raw).checked_div(most).unwrap_or(0)
}
