//! The account of one workload's harm: how long it lacked pods, and what they waited for.

use std::sync::Arc;

use remuda_engine::schedule::Unschedulable;
use remuda_model::{Span, Time};

/// A cause, with the scheduler's message where it has one.
pub(super) type Reason = (Delay, Option<Arc<Unschedulable>>);

/// What a missing pod waits for, from the least advanced to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Delay {
    /// Nothing replaces the pod: it is bare, its Job failed, or it tolerates the dead node for ever.
    NeverReplaced,
    DataLost,
    ControlPlane,
    Webhook,
    Quota,
    /// Its pods run, but something that it needs is down.
    Dependency,
    Noticing,
    /// The rate limit or the brake holds back the NoExecute taint.
    WaitingForTaint,
    Toleration,
    StuckTerminating,
    Finalizer,
    PodCollector,
    Stopping,
    JobBackOff,
    NoRoom,
    NewNode,
    Volume,
    CrashBackOff,
    Starting,
    /// The fault had struck, and all of its pods served.
    StillServing,
}

#[derive(Clone, Debug)]
pub struct Share {
    pub cause: Delay,
    pub time: Span,
    pub message: Option<Arc<Unschedulable>>,
}

#[derive(Clone, Debug)]
pub struct Harm {
    pub began: Time,
    pub outage: bool,
    pub down: Vec<Share>,
    pub recovery: Vec<Share>,
    /// The shares cover the time up to here. With no episode open, it is when the workload recovered.
    accounted_to: Time,
    pub(super) episode: Option<Episode>,
}

/// From the loss of a pod until the workload has its pods back.
#[derive(Clone, Debug)]
pub(super) struct Episode {
    /// The pods that served just before.
    baseline: u32,
    /// The pods that were missing already, and were not on their way.
    excused: u32,
    pub down_for: Option<Reason>,
    pub short_for: Reason,
}

impl Episode {
    pub(super) fn new(baseline: u32, excused: u32) -> Episode {
        Episode { baseline, excused, down_for: None, short_for: (Delay::Starting, None) }
    }

    /// How many pods must serve for the workload to count as recovered.
    pub(super) fn target(&self, desired: u32) -> u32 {
        desired.saturating_sub(self.excused).max(self.baseline).min(desired)
    }
}

impl Harm {
    pub(super) fn new(first_fault: Time, now: Time) -> Harm {
        let (down, recovery) = (Vec::new(), Vec::new());
        Harm { began: now, outage: false, down, recovery, accounted_to: first_fault, episode: None }
    }

    pub fn is_over(&self) -> bool {
        self.episode.is_none()
    }

    pub fn is_down(&self) -> bool {
        self.episode.as_ref().is_some_and(|episode| episode.down_for.is_some())
    }

    /// Charges the time since the last call to the reasons that held during it.
    pub(super) fn account(&mut self, now: Time) {
        let span = now - std::mem::replace(&mut self.accounted_to, now);
        match &self.episode {
            None => charge(&mut self.recovery, &(Delay::StillServing, None), span),
            Some(episode) => {
                charge(&mut self.recovery, &episode.short_for, span);
                episode.down_for.iter().for_each(|reason| charge(&mut self.down, reason, span));
            }
        }
    }

    /// Counts the recovery from now on, since what came before was no fault's doing.
    pub(super) fn restart_recovery(&mut self, now: Time) {
        self.account(now);
        self.recovery.clear();
    }
}

fn charge(shares: &mut Vec<Share>, (cause, message): &Reason, span: Span) {
    match shares.iter_mut().find(|share| share.cause == *cause) {
        _ if span <= Span::ZERO => {}
        Some(share) => share.time += span,
        None => shares.push(Share { cause: *cause, time: span, message: message.clone() }),
    }
}
