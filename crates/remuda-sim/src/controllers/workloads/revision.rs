//! Which template a pod was made from.

use std::sync::Arc;

use remuda_model::{Pod, Sym, Template};

use super::batch::ALPHABET;
use super::visit::Visit;

pub(super) const REVISION_LABEL: &str = "controller-revision-hash";

/// Looks like the hashes of Kubernetes, which spell a 32-bit number digit by digit. The number is not the same.
pub(super) fn hash_label(fingerprint: u64) -> String {
    let number = (fingerprint ^ (fingerprint >> 32)) as u32;
    number.to_string().bytes().map(|digit| char::from(ALPHABET[usize::from(digit) % ALPHABET.len()])).collect()
}

/// The revisions of a StatefulSet or DaemonSet.
#[derive(Clone, Debug, Default)]
pub(super) struct Revisions {
    /// The newest template, with its `controller-revision-hash`.
    pub latest: Arc<Template>,
}

impl Revisions {
    /// Exported pods keep their real hash, and new ones must share it for `matchLabelKeys` to group them.
    /// A StatefulSet's is `named`, with its name before the hash.
    pub(super) fn new(visit: &Visit, named: bool) -> Revisions {
        let template = &visit.workload.template;
        let peer = visit.cluster().pods_of(visit.id).find(|(_, pod)| pod.revision == template.fingerprint);
        let hash = peer.and_then(|(_, pod)| pod.shape.labels.get(REVISION_LABEL)).unwrap_or_else(|| {
            let hash = hash_label(template.fingerprint);
            Sym::from(if named { format!("{}-{hash}", visit.workload.key.name) } else { hash })
        });
        let labels = template.labels.with(REVISION_LABEL, hash);
        Revisions { latest: Arc::new(Template { labels, ..Template::clone(template) }) }
    }

    pub(super) fn is_latest(&self, pod: &Pod) -> bool {
        pod.revision == self.latest.fingerprint
    }
}
