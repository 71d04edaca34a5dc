//! ImageLocality.

use remuda_model::{Cluster, PodSpec};

use crate::schedule::filter::FULL_SCORE;

const LEAST_BYTES: i64 = 23 << 20;
const MOST_BYTES_PER_CONTAINER: i64 = 1000 << 20;

/// By node index. Empty if no node holds any of the pod's images, and so all score 0.
pub(crate) fn scores(cluster: &Cluster, spec: &PodSpec) -> Vec<i64> {
    let mut sums = Vec::new();
    for container in &spec.containers {
        let holders = cluster.image_holders(container.image);
        let Some((_, bytes)) = holders.first() else { continue };
        let worth = (*bytes as f64 * (holders.len() as f64 / cluster.node_count() as f64)) as i64;
        sums.resize(cluster.rooms().len(), 0_i64);
        holders.iter().for_each(|(node, _)| sums[node.index()] = sums[node.index()].saturating_add(worth));
    }
    let most = MOST_BYTES_PER_CONTAINER * spec.containers.len() as i64;
    sums.iter_mut()
        .for_each(|sum| *sum = FULL_SCORE * ((*sum).clamp(LEAST_BYTES, most) - LEAST_BYTES) / (most - LEAST_BYTES));
    sums
}
