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
#[derive(Clone, Debug)]
pub(super) struct Revisions {
    /// The newest template, with its `controller-revision-hash`.
    pub latest: Arc<Template>,
    /// A StatefulSet puts its name before the hash.
    named: bool,
}

impl Revisions {
    pub(super) fn new(visit: &Visit, named: bool) -> Revisions {
        let mut revisions = Revisions { latest: visit.workload.template.clone(), named };
        revisions.label_latest(visit);
        revisions
    }

    pub(super) fn follow(&mut self, visit: &Visit) {
        self.latest = visit.workload.template.clone();
        self.label_latest(visit);
    }

    pub(super) fn is_latest(&self, pod: &Pod) -> bool {
        pod.revision == self.latest.fingerprint
    }

    /// Exported pods keep their real hash, and new ones must share it for `matchLabelKeys` to group them.
    fn label_latest(&mut self, visit: &Visit) {
        let peer = visit.cluster().pods_of(visit.id).find(|(_, pod)| self.is_latest(pod));
        let hash = peer.and_then(|(_, pod)| pod.shape.labels.get(REVISION_LABEL)).unwrap_or_else(|| {
            let hash = hash_label(self.latest.fingerprint);
            Sym::from(if self.named { format!("{}-{hash}", visit.workload.key.name) } else { hash })
        });
        let labels = self.latest.labels.with(REVISION_LABEL, hash);
        Arc::make_mut(&mut self.latest).labels = labels;
    }
}
