//! Persistent volumes: which pods want which, and on which nodes they are.

mod attach;
mod binding;
mod event;
pub(crate) mod reach;
mod unknown_reach;

use imbl::OrdMap;
use remuda_model::{
    Change, Cluster, CowMap, Deadlines, IdMap, Key, NodeEvent, Phase, Pod, PodId, Storage, Sym, Time, Volume, is_share,
    names,
};
use smallvec::SmallVec;

use self::attach::{Attachment, Slot, State};
use self::binding::{Binder, Zones};
pub(crate) use self::event::VolumeEvent;
use crate::machines::Machines;
use crate::{KubeletReport, Tick};

#[derive(Clone, Debug, Default)]
pub(crate) struct Volumes {
    binder: Binder,
    /// For each pod that wants its volumes.
    wants: IdMap<Pod, Vec<Want>>,
    /// The pods that are on a node, and wait for each claim to be bound.
    awaiting_claims: CowMap<Key, Vec<PodId>>,
    attachments: OrdMap<Slot, Attachment>,
    timers: Deadlines<Slot>,
    /// Those that wait for a controller which is down.
    held: imbl::OrdSet<Slot>,
    has_begun: bool,
    /// How many of the coming notices that any storage may have changed are its own, and so call for no survey.
    own_notices: usize,
    /// The pods for which something has changed.
    pub woken: Vec<PodId>,
    /// Each names a pod that wants the volume on that node, if any does.
    pub reports: Vec<KubeletReport>,
}

#[derive(Clone, Copy, Debug)]
struct Want {
    claim: Key,
    need: Need,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Need {
    Binding,
    Attachment(Slot),
    /// Its volume is never attached, or is not known and so assumed to follow the pod.
    Nothing,
}

impl Volumes {
    /// The pods that were given as running have their volumes, whether or not the input shows the attachments.
    pub(crate) fn new(cluster: &Cluster, start: Time) -> Volumes {
        let (mut volumes, storage) = (Volumes::default(), cluster.storage());
        for (node, names) in &storage.attachments {
            for volume in names.iter().filter_map(|name| storage.volume(*name)) {
                let given = Attachment { state: State::Unused, in_use: true, ..attachment(volume, start) };
                volumes.attachments.insert(Slot { volume: volume.name, node: *node }, given);
            }
        }
        for (id, pod) in cluster.pods().filter(|(_, pod)| pod.phase == Phase::Running && wants_volumes(pod)) {
            for slot in volumes.add_wants(storage, id, pod, start) {
                if let Some(given) = volumes.attachments.get_mut(&slot) {
                    (given.state, given.in_use) = (State::Attached, true);
                }
            }
        }
        volumes
    }

    pub(crate) fn step(&mut self, tick: &mut Tick, machines: &Machines) {
        let mut must_survey = tick.resync || !self.has_begun;
        if !std::mem::replace(&mut self.has_begun, true) {
            self.publish_attachments(tick.cluster);
        }
        self.binder.unknown_reach.follow_changes(tick);
        let mut claims = Vec::new();
        for change in tick.changes {
            match change {
                Change::Storage(Some(claim)) => claims.push(*claim),
                Change::Storage(None) if self.own_notices > 0 => self.own_notices -= 1,
                Change::Storage(None) => must_survey = true,
                Change::Policies => {
                    claims.extend(self.binder.selected.iter().copied());
                    std::mem::take(&mut self.held).into_iter().for_each(|slot| self.review(tick, machines, slot));
                }
                Change::Node(change) if may_free_volumes(&change.what) => {
                    claims.extend(self.binder.selected.iter().copied());
                    self.review_node(tick, machines, change.name);
                }
                _ => {}
            }
        }
        if must_survey {
            claims.extend(self.binder.survey(tick.cluster));
            claims.extend(self.awaiting_claims.keys());
        }
        let mut zones = None;
        for claim in claims {
            self.binder.review(tick, claim, zones.get_or_insert_with(Zones::default));
            self.remove_if_released(tick.cluster, claim);
            if let Some(pods) = self.awaiting_claims.get(&claim) {
                self.woken.extend(pods);
            }
        }
        while let Some(slot) = self.timers.pop_due(tick.now) {
            self.review(tick, machines, slot);
        }
    }

    pub(crate) fn next_wake(&self) -> Option<Time> {
        self.timers.earliest()
    }

    /// Brings what a pod wants up to date, also once it is gone. Safe to repeat.
    pub(crate) fn follow(&mut self, tick: &mut Tick, machines: &Machines, id: PodId) {
        let is_wanting = tick.cluster.pod(id).is_some_and(wants_volumes);
        let is_stale = |want: &Want| match want.need {
            Need::Binding => !is_unbound(tick.cluster.storage(), want.claim),
            // A trial may put a running pod on another node.
            Need::Attachment(slot) => tick.cluster.pod(id).is_some_and(|pod| pod.node != Some(slot.node)),
            Need::Nothing => false,
        };
        if self.wants.get(id).map_or(!is_wanting, |wants| is_wanting && !wants.iter().any(is_stale)) {
            return;
        }
        let dropped = self.drop_wants(id, tick.now);
        let pod = tick.cluster.pod(id).filter(|_| is_wanting);
        let added = pod.map(|pod| self.add_wants(tick.cluster.storage(), id, pod, tick.now)).unwrap_or_default();
        for slot in slots(&dropped).chain(added) {
            self.review(tick, machines, slot);
        }
        for want in dropped {
            self.remove_if_released(tick.cluster, want.claim);
        }
    }

    pub(crate) fn are_ready(&self, pod: PodId) -> bool {
        let Some(wants) = self.wants.get(pod) else { return true };
        wants.iter().all(|want| match want.need {
            Need::Binding => false,
            Need::Attachment(slot) => self.attachments.get(&slot).is_some_and(|held| held.state == State::Attached),
            Need::Nothing => true,
        })
    }

    /// The other node that has a volume of this pod's.
    pub(crate) fn holder(&self, pod: PodId) -> Option<Sym> {
        slots(self.wants.get(pod)?).find_map(|slot| self.rival(slot)).map(|rival| rival.node)
    }

    fn add_wants(&mut self, storage: &Storage, id: PodId, pod: &Pod, now: Time) -> Vec<Slot> {
        let node = pod.node.unwrap_or_default();
        let want = |name: &Sym| {
            let claim = Key { namespace: pod.shape.namespace, name: *name };
            let need = match storage.bound_volume(claim).filter(|volume| is_attachable(storage, volume)) {
                Some(volume) => {
                    let slot = Slot { volume: volume.name, node };
                    let fresh = || Attachment { claim, ..attachment(volume, now) };
                    self.attachments.entry(slot).or_insert_with(fresh).users.push(id);
                    Need::Attachment(slot)
                }
                None if is_unbound(storage, claim) && pod.phase == Phase::Pending => {
                    self.awaiting_claims.entry(claim).or_default().push(id);
                    Need::Binding
                }
                None => Need::Nothing,
            };
            Want { claim, need }
        };
        let wants: Vec<Want> = pod.shape.claims.iter().map(want).collect();
        let added = slots(&wants).collect();
        self.wants.insert(id, wants);
        added
    }

    fn drop_wants(&mut self, id: PodId, now: Time) -> Vec<Want> {
        let wants = self.wants.remove(id).unwrap_or_default();
        for want in &wants {
            match want.need {
                Need::Binding => {
                    let mut others = self.awaiting_claims.remove(&want.claim).unwrap_or_default();
                    others.retain(|pod| *pod != id);
                    if !others.is_empty() {
                        self.awaiting_claims.insert(want.claim, others);
                    }
                }
                Need::Attachment(slot) => {
                    if let Some(attachment) = self.attachments.get_mut(&slot) {
                        attachment.users.retain(|pod| *pod != id);
                        attachment.unwanted_since = now;
                    }
                }
                Need::Nothing => {}
            }
        }
        wants
    }

    /// A deleted claim lasts while a pod uses it. Its volume is then of no use to anyone, retained or not.
    fn remove_if_released(&self, cluster: &mut Cluster, key: Key) {
        let claim = cluster.storage().claims.get(&key);
        let is_used = || cluster.claim_users(key).any(|user| self.wants.get(user.pod).is_some());
        if claim.is_some_and(|claim| claim.deleting) && !is_used() {
            cluster.update_storage(Some(key), |storage| {
                if let Some(volume) = storage.claims.remove(&key).and_then(|claim| claim.volume) {
                    storage.remove_volume(volume);
                }
            });
        }
    }

    fn publish_attachments(&mut self, cluster: &mut Cluster) {
        let listed = &cluster.storage().attachments;
        let is_listed = |slot: &Slot| listed.get(&slot.node).is_some_and(|volumes| volumes.contains(&slot.volume));
        let attached = self.attachments.iter().filter(|(_, held)| held.state == State::Attached).map(|(slot, _)| *slot);
        let missing: Vec<Slot> = attached.filter(|slot| !is_listed(slot)).collect();
        if !missing.is_empty() {
            self.own_notices += 1;
            cluster.update_storage(None, |storage| {
                missing.iter().for_each(|slot| storage.attachments.entry(slot.node).or_default().push(slot.volume));
            });
        }
    }
}

/// A pod that is terminating still wants them while its status shows a running container, however stale that is.
fn wants_volumes(pod: &Pod) -> bool {
    let has_stopped = pod.is_finished() || pod.is_terminating() && !pod.containers_running;
    !pod.shape.claims.is_empty() && pod.node.is_some() && !has_stopped
}

fn is_attachable(storage: &Storage, volume: &Volume) -> bool {
    volume.driver.is_some_and(|driver| !storage.unattached_drivers.contains(&driver) && !is_share(&driver))
}

fn is_unbound(storage: &Storage, claim: Key) -> bool {
    storage.claims.get(&claim).is_some_and(|claim| claim.volume.is_none())
}

fn may_free_volumes(event: &NodeEvent) -> bool {
    match event {
        NodeEvent::Added | NodeEvent::Removed(_) => true,
        NodeEvent::Condition(kind, _) => *kind == names::READY,
        NodeEvent::TaintAdded(taint) => taint.key == names::OUT_OF_SERVICE,
        _ => false,
    }
}

fn attachment(volume: &Volume, now: Time) -> Attachment {
    Attachment {
        claim: volume.claim.unwrap_or_default(),
        exclusive: !volume.modes.allows_many_nodes(),
        state: State::Wanted,
        users: SmallVec::new(),
        in_use: false,
        unwanted_since: now,
    }
}

fn slots(wants: &[Want]) -> impl Iterator<Item = Slot> {
    wants.iter().filter_map(|want| if let Need::Attachment(slot) = want.need { Some(slot) } else { None })
}
