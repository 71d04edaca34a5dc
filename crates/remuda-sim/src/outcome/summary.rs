//! What every rendering of a workload's harm needs to say of it.

use super::{Harm, Obstacle, WorkloadOutcome};

impl WorkloadOutcome {
    /// `Pod` for a lone pod.
    pub fn kind(&self) -> &str {
        self.workload.split('/').nth(1).unwrap_or_default()
    }

    /// A DaemonSet's or static pod goes with its node, which is no news.
    pub fn is_tied_to_node(&self) -> bool {
        let stuck = self.harm.as_ref().and_then(|harm| harm.stuck.as_ref());
        self.kind() == "DaemonSet" || stuck.is_some_and(|stuck| stuck.reason == Obstacle::TiedToNode)
    }

    /// Its desired pods or, for one that has given up as a failed Job does, the most that it had.
    pub fn wanted(&self) -> u32 {
        let most = self.serving_over_time.iter().map(|(_, serving)| *serving).max();
        most.filter(|_| self.desired == 0).unwrap_or(self.desired)
    }
}

impl Harm {
    /// What it is stuck on, or else where the time went: `50s to notice, 5m toleration, 12s to start`.
    pub fn cause(&self) -> String {
        let shares = self.recovery.iter().map(|share| format!("{} {}", share.seconds, share.cause.phrase()));
        match &self.stuck {
            Some(stuck) => without_preemption(&stuck.message).to_owned(),
            None if self.recovery.is_empty() => "replaced at once".into(),
            None => shares.collect::<Vec<_>>().join(", "),
        }
    }
}

/// kube-scheduler's message without its account of preemption, which is seldom the point.
pub fn without_preemption(message: &str) -> &str {
    message.split(" no new claims to deallocate").next().unwrap_or(message)
}
