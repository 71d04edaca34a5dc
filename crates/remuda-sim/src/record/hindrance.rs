//! Why a workload is short of a pod.

use remuda_engine::admission::Refusal;
use remuda_engine::schedule::reasons_by_node;
use remuda_model::{Key, Pod, PodId, PodKey, Storage, Sym, WorkloadId, WorkloadKey};

use super::{Delay, waiting};
use crate::View;
use crate::controllers::workloads::Trouble;

#[derive(Clone, Debug)]
pub struct Hindrance {
    pub obstacle: Obstacle,
    pub pod: Option<PodKey>,
    pub node: Option<Sym>,
    pub volume: Option<Sym>,
}

#[derive(Clone, Debug)]
pub enum Obstacle {
    StuckTerminating,
    Finalizer(Sym),
    /// `is_silent` is `None` if the Node that has the volume is gone.
    VolumeHeld {
        holder: Sym,
        is_silent: Option<bool>,
    },
    /// With the scheduler's reasons, once it has tried.
    NoRoom(Option<String>),
    Gated,
    TaintBraked,
    ToleratesForever,
    TiedToNode,
    BarePod,
    JobFailed(Trouble),
    NotCreated(Option<Trouble>),
    OomKilled,
    /// With the reason that an export gave.
    Crashing(Option<Sym>),
    Unfinished(Delay),
    /// The API server does not let it be bound, or taken off its node.
    Refused(Refusal),
    Dependency(WorkloadKey),
    /// With the volume that was on a node that is gone.
    DataLost(Sym),
    NoDriverOnNode(Sym),
    DriverDown(Sym),
    WrongSystem,
    /// A DaemonSet has no node left.
    NoNode,
}

impl Hindrance {
    /// `pod` is the least advanced of those that it waits for.
    pub(super) fn of(view: &View, id: WorkloadId, key: WorkloadKey, pod: Option<PodId>) -> Hindrance {
        let obstacle = if let Some(failure) = waiting::job_failure(view, id) {
            Obstacle::JobFailed(failure)
        } else if let Some(refusal) = waiting::refusal(view, id) {
            Obstacle::NotCreated(Some(refusal))
        } else if let Some(of_pod) = pod.and_then(|pod| Hindrance::of_pod(view, pod)) {
            return of_pod;
        } else {
            match waiting::without_pod(view, id, key) {
                Some(Delay::JobBackOff) => Obstacle::Unfinished(Delay::JobBackOff),
                Some(_) => Obstacle::BarePod,
                None if key.kind == "DaemonSet" && view.desired(id) == 0 => Obstacle::NoNode,
                None => Obstacle::NotCreated(None),
            }
        };
        let pod = key.is_lone_pod().then(|| PodKey { namespace: key.namespace, name: key.name.as_str().into() });
        Hindrance { obstacle, pod, node: None, volume: None }
    }

    fn of_pod(view: &View, id: PodId) -> Option<Hindrance> {
        let (pod, (_, mut obstacle)) = (view.cluster.pod(id)?, waiting::of_pod(view, id)?);
        let (mut node, mut volume) = (pod.node, None);
        match &mut obstacle {
            Obstacle::VolumeHeld { holder, .. } => {
                (node, volume) = (Some(*holder), held_volume(view.cluster.storage(), pod, *holder))
            }
            Obstacle::DataLost(name) => volume = Some(*name),
            // The verdict is that of its last try, and the nodes may have changed since.
            Obstacle::NoRoom(reasons) => {
                *reasons = view
                    .verdict(id)
                    .map(|last| reasons_by_node(view.cluster, pod).unwrap_or_else(|| last.reasons.clone()))
            }
            _ => {}
        }
        Some(Hindrance { obstacle, pod: Some(pod.key()), node, volume })
    }
}

fn held_volume(storage: &Storage, pod: &Pod, holder: Sym) -> Option<Sym> {
    let bound = |name: &Sym| storage.bound_volume(Key { namespace: pod.shape.namespace, name: *name });
    let is_there = |volume: &Sym| storage.attachments.get(&holder).is_some_and(|held| held.contains(volume));
    pod.shape.claims.iter().filter_map(bound).map(|volume| volume.name).min_by_key(|volume| !is_there(volume))
}
