//! The account of one workload's harm: how long it lacked pods, and what they waited for.

use std::sync::Arc;

use remuda_model::{Span, Time};

use crate::outcome::{Delay, Seconds, Share};

/// A cause, with the scheduler's message where it has one.
pub(super) type Reason = (Delay, Option<Arc<str>>);

#[derive(Clone, Debug)]
pub(super) struct Injury {
    pub began: Time,
    pub outage: bool,
    pub down: Vec<Share>,
    pub recovery: Vec<Share>,
    /// The shares cover the time up to here. With no episode open, it is when the workload recovered.
    accounted_to: Time,
    pub episode: Option<Episode>,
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

impl Injury {
    pub(super) fn new(first_fault: Time, now: Time) -> Injury {
        let (down, recovery) = (Vec::new(), Vec::new());
        Injury { began: now, outage: false, down, recovery, accounted_to: first_fault, episode: None }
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
        Some(share) => share.seconds.0 += span,
        None => shares.push(Share { cause: *cause, seconds: Seconds(span), message: message.clone() }),
    }
}

pub(super) fn total(shares: &[Share]) -> Seconds {
    Seconds(shares.iter().fold(Span::ZERO, |sum, share| sum + share.seconds.0))
}
