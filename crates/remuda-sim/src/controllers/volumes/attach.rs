//! The attach/detach controller, and the cloud's delays.

use remuda_model::{Key, PodId, Span, Sym, Time, names};
use smallvec::SmallVec;

use super::Volumes;
use super::event::{Release, VolumeEvent};
use crate::machines::Machines;
use crate::{KubeletEvent, KubeletReport, Tick};

/// How long a node that is not Ready may keep a volume that no pod wants there.
const FORCE_DETACH_AFTER: Span = Span::minutes(6);

/// A volume on a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Slot {
    pub volume: Sym,
    pub node: Sym,
}

#[derive(Clone, Debug)]
pub(super) struct Attachment {
    pub claim: Key,
    /// It can be on only one node at a time.
    pub exclusive: bool,
    pub state: State,
    /// The pods that want it here.
    pub users: SmallVec<[PodId; 2]>,
    /// The node lists it in `volumesInUse`.
    pub in_use: bool,
    pub unwanted_since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Wanted,
    /// Another node has it.
    Blocked,
    Attaching {
        until: Time,
    },
    Attached,
    /// It was exported as attached with no pod, which the export may merely lack. It stays until it is in the way.
    Unused,
    Detaching {
        until: Time,
        how: Release,
    },
}

impl Volumes {
    /// Something about the node has changed that may free its volumes.
    pub(crate) fn review_node(&mut self, tick: &mut Tick, machines: &Machines, node: Sym) {
        for volume in tick.cluster.storage().attachments.get(&node).cloned().unwrap_or_default() {
            self.review(tick, machines, Slot { volume, node });
        }
    }

    /// The wait before a volume is detached by force starts again.
    pub(crate) fn restart(&mut self, tick: &mut Tick, machines: &Machines) {
        let unwanted =
            self.attachments.iter().filter(|(_, held)| held.state == State::Attached && held.users.is_empty());
        for slot in unwanted.map(|(slot, _)| *slot).collect::<Vec<_>>() {
            if let Some(attachment) = self.attachments.get_mut(&slot) {
                attachment.unwanted_since = tick.now;
            }
            self.review(tick, machines, slot);
        }
    }

    /// Takes an attachment as far as it can go now. Safe to repeat.
    pub(super) fn review(&mut self, tick: &mut Tick, machines: &Machines, slot: Slot) {
        self.timers.cancel(slot);
        let is_reporting = !machines.is_silent(slot.node) && tick.cluster.node_id(slot.node).is_some();
        let Some(attachment) = self.attachments.get_mut(&slot) else { return };
        let is_wanted = !attachment.users.is_empty();
        if is_reporting {
            attachment.in_use = is_wanted;
        }
        let driver = || tick.cluster.storage().volume(slot.volume)?.driver;
        let down = tick.cluster.unavailable();
        if down.control_plane || !down.drivers.is_empty() && driver().is_some_and(|name| down.drivers.contains(&name)) {
            self.held.insert(slot);
            return;
        }
        let next = match attachment.state {
            State::Wanted | State::Blocked if !is_wanted => return drop(self.attachments.remove(&slot)),
            State::Wanted | State::Blocked => return self.try_to_attach(tick, machines, slot),
            State::Attaching { until } | State::Detaching { until, .. } if until > tick.now => {
                return self.timers.set(slot, until);
            }
            State::Attaching { .. } => {
                let claim = attachment.claim;
                self.report(tick, slot, VolumeEvent::Attached { claim });
                State::Attached
            }
            State::Unused if is_wanted => State::Attached,
            State::Unused => return,
            State::Attached if is_wanted => return,
            State::Attached => match self.release(tick, slot) {
                Some(how) => State::Detaching { until: after(tick, tick.settings.timings.volume_detach), how },
                None => return,
            },
            State::Detaching { how, .. } => return self.finish_detach(tick, machines, slot, how),
        };
        self.enter(slot, next);
        self.review(tick, machines, slot);
    }

    /// The other node that keeps a volume from this one.
    pub(super) fn rival(&self, slot: Slot) -> Option<Slot> {
        self.attachments.get(&slot).filter(|attachment| attachment.exclusive)?;
        let holds = |state| !matches!(state, State::Wanted | State::Blocked);
        self.slots_of(slot.volume).find(|(other, held)| *other != slot && holds(held.state)).map(|(other, _)| other)
    }

    fn slots_of(&self, volume: Sym) -> impl Iterator<Item = (Slot, &Attachment)> {
        let from_first = self.attachments.range(Slot { volume, node: Sym::default() }..);
        from_first.take_while(move |(slot, _)| slot.volume == volume).map(|(slot, attachment)| (*slot, attachment))
    }

    fn try_to_attach(&mut self, tick: &mut Tick, machines: &Machines, slot: Slot) {
        let Some((claim, state)) = self.attachments.get(&slot).map(|held| (held.claim, held.state)) else { return };
        let Some(rival) = self.rival(slot) else {
            self.enter(slot, State::Attaching { until: after(tick, tick.settings.timings.volume_attach) });
            tick.cluster.update_storage(Some(claim), |storage| storage.record_attachment(slot.node, slot.volume));
            return self.review(tick, machines, slot);
        };
        if state == State::Wanted {
            self.enter(slot, State::Blocked);
            if self.attachments.get(&rival).is_some_and(|held| held.state == State::Unused) {
                self.enter(rival, State::Attached);
            }
            self.review(tick, machines, rival);
            if self.rival(slot).is_some() {
                self.report(tick, slot, VolumeEvent::MultiAttach { claim, held_by: rival.node });
            }
        }
    }

    /// Whether an unwanted volume may be detached now. If that is only a matter of time, sets its timer.
    fn release(&mut self, tick: &Tick, slot: Slot) -> Option<Release> {
        let attachment = self.attachments.get(&slot)?;
        let node = tick.cluster.node_named(slot.node);
        let deadline = attachment.unwanted_since + FORCE_DETACH_AFTER;
        if !attachment.in_use {
            Some(Release::Unmounted)
        } else if node.is_some_and(|node| node.has_taint(names::OUT_OF_SERVICE, None)) {
            Some(Release::OutOfService)
        } else if tick.settings.timings.disable_force_detach {
            None
        } else if tick.now < deadline {
            self.timers.set(slot, deadline);
            None
        } else {
            node.is_none_or(|node| !node.is_ready()).then_some(Release::TimedOut)
        }
    }

    fn finish_detach(&mut self, tick: &mut Tick, machines: &Machines, slot: Slot, how: Release) {
        let Some((claim, exclusive)) = self.attachments.get(&slot).map(|held| (held.claim, held.exclusive)) else {
            return;
        };
        self.report(tick, slot, VolumeEvent::Detached { claim, how });
        self.enter(slot, State::Wanted);
        // Under an attach limit, any pod may have been waiting for the place.
        let is_limited = tick.cluster.storage().attach_limits.contains_key(&slot.node);
        self.own_notices += usize::from(is_limited);
        tick.cluster.update_storage((!is_limited).then_some(claim), |storage| {
            let volumes = storage.attachments.entry(slot.node).or_default();
            volumes.retain(|volume| *volume != slot.volume);
            if volumes.is_empty() {
                storage.attachments.remove(&slot.node);
            }
        });
        let waiting = if exclusive { self.slots_of(slot.volume).map(|(slot, _)| slot).collect() } else { vec![slot] };
        for slot in waiting {
            self.review(tick, machines, slot);
        }
    }

    fn enter(&mut self, slot: Slot, state: State) {
        if let Some(attachment) = self.attachments.get_mut(&slot) {
            attachment.state = state;
            self.woken.extend(&attachment.users);
        }
    }

    fn report(&mut self, tick: &Tick, slot: Slot, what: VolumeEvent) {
        if !tick.resting {
            let pod = self.attachments.get(&slot).and_then(|attachment| attachment.users.first().copied());
            self.reports.push(KubeletReport { node: slot.node, pod, what: KubeletEvent::Volume(what) });
        }
    }
}

fn after(tick: &Tick, delay: Span) -> Time {
    if tick.resting { tick.now } else { tick.now + delay }
}
