//! Notes the pods whose fate rests on how far the volume of an unknown provisioner reaches.

use remuda_engine::schedule::Fit;
use remuda_model::{Change, Cluster, CowMap, Key, PodEvent, PodId, Severity, Sym, Volume};

use crate::{Guess, Tick};

/// The claims whose volumes were taken to be zonal disks.
#[derive(Clone, Debug, Default)]
pub(super) struct UnknownReach(CowMap<Key, Taken>);

#[derive(Clone, Copy, Debug)]
struct Taken {
    provisioner: Sym,
    /// The node that used it first.
    home: Option<Sym>,
}

impl UnknownReach {
    pub(super) fn add(&mut self, claim: Key, provisioner: Sym, home: Option<Sym>) {
        self.0.insert(claim, Taken { provisioner, home });
    }

    pub(super) fn follow_changes(&mut self, tick: &mut Tick) {
        if self.0.is_empty() {
            return;
        }
        for change in tick.changes {
            let Change::Pod(pod) = change else { continue };
            for claim in pod.shape.claims.iter().map(|name| Key { namespace: pod.shape.namespace, name: *name }) {
                let Some(Taken { provisioner, home }) = self.0.get(&claim).copied() else { continue };
                let otherwise = match pod.what {
                    PodEvent::Bound if home.is_none() || tick.resting => {
                        self.add(claim, provisioner, pod.node);
                        continue;
                    }
                    PodEvent::Bound if pod.node != home => "may be tied to its node",
                    PodEvent::Unschedulable if !tick.resting && is_stranded(tick.cluster, pod.id, claim) => {
                        "may reach other zones"
                    }
                    _ => continue,
                };
                let text =
                    format!("a volume of the provisioner {provisioner} is taken to be a zonal disk, but {otherwise}");
                tick.guess(pod.owner, Guess::of_replacement("volumeReach", Severity::Stuck, text));
            }
        }
    }
}

/// Whether the pod would have a node if the claim's volume reached all that its class allows.
fn is_stranded(cluster: &Cluster, pod: PodId, claim: Key) -> bool {
    let storage = cluster.storage();
    let Some((pod, volume)) = cluster.pod(pod).zip(storage.bound_volume(claim)) else { return false };
    let mut trial = cluster.clone();
    // Its other volumes of the class would reach as far.
    let keys = pod.shape.claims.iter().map(|name| Key { name: *name, ..claim });
    for other in keys.filter_map(|key| storage.bound_volume(key)).filter(|other| other.class == volume.class) {
        let affinity = other.class.and_then(|name| storage.classes.get(&name)?.allowed_topologies.clone());
        trial.update_storage(None, |storage| storage.set_volume(Volume { affinity, ..other.clone() }));
    }
    let fit = Fit::new(&trial, pod);
    trial.nodes().any(|(node, _)| fit.check(&trial, node).is_ok())
}
