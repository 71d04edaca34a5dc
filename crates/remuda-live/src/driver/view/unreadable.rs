//! Tells the view which objects cannot be read in full.

use remuda_model::Cluster;
use rustc_hash::FxHashSet;

use super::seen::Seen;
use crate::api::Subject;

#[derive(Default)]
pub(super) struct Unreadable(FxHashSet<Subject>);

impl Unreadable {
    pub(super) fn note(&mut self, cluster: &mut Cluster, Seen { subject, fault, .. }: &Seen) {
        match fault {
            Some(fault) if self.0.insert(subject.clone()) => {
                let error = &fault.message;
                tracing::error!(object = %subject, error, "an object cannot be read, so what it bears on is left as it is");
            }
            Some(_) => {}
            None if self.0.remove(subject) => {
                tracing::info!(object = %subject, "an unreadable object is mended or gone")
            }
            None => return,
        }
        cluster.set_unreadable(subject.to_string().into(), fault.as_ref().and_then(|fault| fault.reach));
    }
}
