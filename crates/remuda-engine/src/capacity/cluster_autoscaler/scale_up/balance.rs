//! Shares a scale-up among pools that are alike.

use remuda_model::{Labels, Node, POOL_LABELS, Resources, Sym, names};

use super::offer::Offer;
use crate::capacity::AutoscalerSettings;

/// Labels under these name a node's place or its pool, and say nothing of what it is.
const NAMING_PREFIXES: [&str; 5] = [
    "topology.",
    "failure-domain.",
    "alpha.eksctl.io/",
    "eks.amazonaws.com/sourceLaunchTemplate",
    "k8s.amazonaws.com/eniConfig",
];

/// How many nodes each offer gets. The winner's go one at a time to the smallest pool that is like it and helps the
/// same pods, and no pool gets more than it could use by itself.
pub(super) fn share(offers: &[Offer], winner: usize, settings: &AutoscalerSettings) -> Vec<usize> {
    let won = &offers[winner];
    let is_peer = |index: &usize| {
        let offer = &offers[*index];
        *index == winner
            || settings.balance_similar
                && offer.is_risky <= won.is_risky
                && are_alike(won, offer, settings)
                && won.runs.iter().all(|run| offer.runs.binary_search(run).is_ok())
    };
    let peers: Vec<usize> = (0..offers.len()).filter(is_peer).collect();
    let mut shares = vec![0; offers.len()];
    for _ in &won.nodes {
        let open = peers.iter().copied().filter(|index| shares[*index] < offers[*index].nodes.len());
        let size = |index: &usize| (offers[*index].pool.status.target as usize + shares[*index], *index != winner);
        if let Some(smallest) = open.min_by_key(size) {
            shares[smallest] += 1;
        }
    }
    shares
}

fn are_alike(one: &Offer, other: &Offer, settings: &AutoscalerSettings) -> bool {
    let (ours, theirs) = (&one.nodes[0].node, &other.nodes[0].node);
    // The size of an empty pool's nodes is an estimate, which may be further from a real node's than is allowed.
    let is_estimated = one.pool.status.target == 0 || other.pool.status.target == 0;
    let is_same_type = ours.instance_type().is_some_and(|kind| theirs.instance_type() == Some(kind));
    (is_estimated && is_same_type && ours.capacity.pods == theirs.capacity.pods || are_of_a_size(ours, theirs))
        && match one.pool.learning_spec().zip(other.pool.learning_spec()) {
            // What only one of them has learned yet must not set them apart.
            Some((one, other)) => {
                (one.instance_type, one.region) == (other.instance_type, other.region)
                    && telling_labels(&one.labels, settings) == telling_labels(&other.labels, settings)
            }
            None => telling_labels(&ours.labels, settings) == telling_labels(&theirs.labels, settings),
        }
}

fn are_of_a_size(ours: &Node, theirs: &Node) -> bool {
    let near = |one: i64, other: i64, share: f64| one.abs_diff(other) as f64 <= one.max(other) as f64 * share;
    let but_memory = |amounts: &Resources| Resources { memory: 0, ..amounts.clone() };
    but_memory(&ours.capacity) == but_memory(&theirs.capacity)
        && near(ours.capacity.memory, theirs.capacity.memory, 0.015)
        && near(ours.allocatable.cpu, theirs.allocatable.cpu, 0.05)
        && near(ours.allocatable.memory, theirs.allocatable.memory, 0.05)
}

fn telling_labels(labels: &Labels, settings: &AutoscalerSettings) -> Labels {
    let is_naming = |key: Sym| {
        POOL_LABELS.contains(&key.as_str())
            || key == names::HOSTNAME
            || NAMING_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
            || settings.ignored_labels.contains(&key)
    };
    labels.iter().filter(|(key, _)| !is_naming(*key)).collect()
}
