//! One version of one object, converted once, at the edge.

use std::sync::Arc;

use remuda_document::Value;
use remuda_model::read::{Object, Reading, Sharing, pool::stored_pool, timestamp};
use remuda_model::{Loan, Pool, Reach, Sym, Time, names};

use super::{loans, pool_status, taint_times};
use crate::api::{Kind, Subject};
use crate::metrics::METRICS;

/// Keeps a pool's object until its machines are gone.
pub(crate) const FINALIZER: &str = "remuda.dev/machines";

#[derive(Clone, Debug)]
pub(crate) struct Seen {
    pub(crate) subject: Subject,
    pub(crate) uid: Arc<str>,
    pub(crate) version: u64,
    /// A lease's `renewTime`, or the last heartbeat in a node's Ready condition.
    pub(crate) beat: Option<Time>,
    pub(crate) taints_written: Option<Time>,
    /// If it has a `fault`, as much as could be read.
    pub(crate) row: Row,
    pub(crate) fault: Option<Box<ReadFault>>,
    /// Of the strings in its row. `None` if they last for good, or are those of the version in the view.
    pub(crate) loan: Option<Arc<Loan>>,
}

/// Why an object cannot be read in full.
#[derive(Clone, Debug)]
pub(crate) struct ReadFault {
    pub(crate) message: String,
    pub(crate) reach: Option<Reach>,
}

#[derive(Clone, Debug)]
pub(crate) enum Row {
    Object(Object),
    /// With its finalizers.
    Pool(Box<Pool>, Vec<String>),
    /// It exists, and has no place in the view: a lease, or another cluster's pool.
    Ignored,
    Gone,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reader {
    /// With `None`, every pool is this cluster's.
    pub(crate) cluster_name: Option<Sym>,
}

impl Reader {
    pub(crate) fn read(self, kind: Kind, sharing: &Sharing, object: Value, is_deleted: bool) -> Seen {
        let (subject, metadata) = (kind.of_object(object), object.get("metadata"));
        let (row, fault, loan) = match kind {
            _ if is_deleted => (Row::Gone, None, None),
            Kind::Lease => (Row::Ignored, None, None),
            Kind::AWSNodePool => (self.pool(object), None, None),
            _ => {
                let (Reading { object: mut read, faults, .. }, loan) =
                    loans::borrowing(|| sharing.read(Some(kind.name()), Some(kind.api_version()), object));
                // Here a pending claim may yet get a volume. One that names its own waits for nothing but that.
                if let Object::Claim(claim) = &mut read {
                    claim.stays_pending &= object.get("spec").get("volumeName").exists();
                }
                let message = faults.first().map(|first| first.diagnostic.message().into());
                let fault = message.map(|message| Box::new(ReadFault { message, reach: read.reach() }));
                (Row::Object(read), fault, loan)
            }
        };
        if fault.is_some() {
            METRICS.unreadable_objects.inc();
        }
        Seen {
            subject,
            uid: metadata.get("uid").text().unwrap_or_default().into(),
            version: metadata.get("resourceVersion").text().and_then(|text| text.parse().ok()).unwrap_or(0),
            beat: beat(kind, object),
            taints_written: (kind == Kind::Node).then(|| taint_times::last_written(object)).flatten(),
            row,
            fault,
            loan,
        }
    }

    fn pool(self, object: Value) -> Row {
        let metadata = object.get("metadata");
        let finalizers: Vec<String> =
            metadata.get("finalizers").items().filter_map(Value::text).map(From::from).collect();
        let deleting = metadata.get("deletionTimestamp").exists();
        let is_foreign =
            self.cluster_name.is_some_and(|ours| object.get("spec").get("clusterName").text() != Some(&ours));
        if is_foreign || deleting && !finalizers.iter().any(|held| held == FINALIZER) {
            return Row::Ignored;
        }
        let (pool, _) = stored_pool(object);
        let status = pool_status::read(object.get("status"));
        Row::Pool(Box::new(Pool { deleting, status, ..pool }), finalizers)
    }
}

pub(crate) fn beat(kind: Kind, object: Value) -> Option<Time> {
    match kind {
        Kind::Lease => timestamp(object.get("spec").get("renewTime")),
        Kind::Node => {
            let mut conditions = object.get("status").get("conditions").items();
            timestamp(conditions.find(|held| held.get("type").text() == Some(names::READY))?.get("lastHeartbeatTime"))
        }
        _ => None,
    }
}
