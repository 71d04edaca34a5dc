//! Holds the names and label values of the view's objects, and lets them go once nothing can speak of them.
//!
//! What is lent may be held only by the rows and indexes of the `Cluster`, by its changes, and by the ledger's entries.
//! Whatever else remembers such a name from one step to the next must [keep](Sym::keep) it. No name by which a pod is
//! evicted or a machine is ended is ever lent: not that of a namespace, node, machine, pool or budget. A pod's own name
//! is not interned.

use std::sync::Arc;

use remuda_model::read::{Object, Reading};
use remuda_model::{IdMap, Loan, Sym, Workload, WorkloadId};
use rustc_hash::FxHashMap;

use crate::api::Subject;

/// Reads an object. Only those that come and go with pods borrow their strings.
pub(super) fn borrowing(read: impl FnOnce() -> Reading) -> (Reading, Option<Arc<Loan>>) {
    let ((reading, may_borrow), loan) = Loan::during(|| {
        let reading = read();
        let may_borrow = match &reading.object {
            // The view notes what it bears on, and may go on showing an earlier version.
            _ if !reading.faults.is_empty() => false,
            Object::Pod(given) => {
                // It is also the name of the workload that stands for it.
                if given.owner.is_none_or(|owner| owner.is_lone_pod()) {
                    Sym::passing(&given.pod.name);
                }
                true
            }
            // A pool's status and templates outlast its nodes. Only their images and volumes pass.
            Object::Node(given) => {
                let values = given.node.labels.iter().map(|(_, value)| value);
                values.chain([given.node.name]).for_each(|text| _ = text.keep());
                true
            }
            Object::Workload(_) | Object::Service(..) => true,
            Object::Claim(_) | Object::Volume(..) | Object::Attachment(..) => true,
            _ => false,
        };
        (reading, may_borrow)
    });
    if !may_borrow {
        loan.keep();
    }
    (reading, may_borrow.then(|| Arc::new(loan)))
}

#[derive(Default)]
pub(crate) struct Loans {
    of_objects: FxHashMap<Subject, Arc<Loan>>,
    /// A workload's row may outlast the object, or the pod, that it was made from.
    of_rows: IdMap<Workload, Arc<Loan>>,
    /// Of versions that have left the view, and that its changes may still describe.
    retired: Vec<Arc<Loan>>,
}

impl Loans {
    /// For the version that the view now shows, or with `None` for an object that is gone.
    pub(super) fn set(&mut self, subject: &Subject, loan: Option<Arc<Loan>>) {
        let old = match loan {
            Some(loan) => self.of_objects.insert(subject.clone(), loan),
            None => self.of_objects.remove(subject),
        };
        self.retired.extend(old);
    }

    /// The row is made from the object as the view now shows it.
    pub(super) fn share(&mut self, subject: &Subject, row: WorkloadId) {
        if let Some(loan) = self.of(subject) {
            self.of_rows.insert(row, loan);
        }
    }

    pub(crate) fn of(&self, subject: &Subject) -> Option<Arc<Loan>> {
        self.of_objects.get(subject).cloned()
    }

    /// Only once the changes have been taken and dealt with.
    pub(crate) fn end_retired(&mut self) {
        self.retired.clear();
    }
}
