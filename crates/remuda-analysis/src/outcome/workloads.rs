//! What a workload suffered, and where the time went.

use std::fmt;

use remuda_model::{Rules, Span, Sym, WorkloadId, WorkloadKey};
use remuda_sim::World;
use remuda_sim::record::{self, Delay};
use schemars::JsonSchema;
use serde::Serialize;

use super::stuck::{Obstacle, Stuck};
use super::values::{Seconds, by_name};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadOutcome {
    pub workload: WorkloadKey,
    pub desired: u32,
    /// Pods that are Ready and not terminating, as Kubernetes believes.
    pub ready: u32,
    pub min_ready: u32,
    /// Ready pods that really run, and have what they need.
    pub serving: u32,
    pub min_serving: u32,
    /// Time for which harm left it with no pod serving, or fewer than its quorum.
    pub down_seconds: Seconds,
    /// From the first fault until it has its pods back: 0 if unharmed, null if never.
    pub recovered_after: Option<Seconds>,
    /// With fewer pods serving it is down, as its profile says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quorum: Option<u32>,
    /// The built-in profile that was used for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Sym>,
    /// Its profile says that it is not to be judged.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignored: bool,
    #[serde(skip)]
    is_front_door: bool,
    #[serde(skip)]
    is_static: bool,
    /// To be down for less than this is no outage.
    #[serde(skip)]
    pub(crate) max_down: Option<Span>,
    /// Present if it lost a serving pod that was still wanted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub harm: Option<Harm>,
    /// Why it ends with too few pods, where that is not harm: a scale-up that found no room, or trouble from before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shortfall: Option<Stuck>,
    /// Pairs of a time and the pods serving from then on, starting at time 0. Absent if that never changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub serving_over_time: Vec<(Seconds, u32)>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TroubleBefore {
    /// A lone pod is `namespace/Pod/name`.
    pub workload: WorkloadKey,
    pub desired: u32,
    pub serving: u32,
    pub reason: Stuck,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Harm {
    /// When it first lost a pod.
    pub at: Seconds,
    /// It had no pod serving, or fewer than its quorum, if only for an instant.
    pub outage: bool,
    pub down_at_end: bool,
    /// Sums to `downSeconds`. In the order in which the causes first came.
    pub down: Vec<Share>,
    /// Sums to `recoveredAfter`, or to the time from the first fault to the end if it has not recovered.
    pub recovery: Vec<Share>,
    /// What it still waits for, if it has not recovered.
    pub stuck: Option<Stuck>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Share {
    #[serde(with = "DelayJson")]
    pub cause: Delay,
    pub seconds: Seconds,
    /// For `noRoom`, the scheduler's message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// What a missing pod waits for, from the least advanced to the most.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[serde(remote = "Delay")]
#[schemars(rename = "Delay")]
enum DelayJson {
    NeverReplaced,
    DataLost,
    ControlPlane,
    Webhook,
    Quota,
    Dependency,
    Noticing,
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
    StillServing,
}

impl WorkloadOutcome {
    /// By name.
    pub(crate) fn among(
        world: &World,
        ids: impl Iterator<Item = WorkloadId>,
        wanted: impl Fn(WorkloadKey) -> bool,
    ) -> Vec<WorkloadOutcome> {
        let ids = ids.filter(|id| world.record().health.key_of(*id).is_some_and(&wanted));
        by_name(ids.filter_map(|id| WorkloadOutcome::of(world, id)), |outcome| outcome.workload)
    }

    pub(crate) fn of(world: &World, id: WorkloadId) -> Option<WorkloadOutcome> {
        let (view, track) = (world.view(), world.record().health.track(id)?);
        let why_short = || Stuck::of(track.hindrance(&view, id));
        let harm = track.harm(view.now).map(|harm| Harm {
            at: Seconds::at(&view, harm.began),
            outage: harm.outage,
            down_at_end: harm.is_down(),
            stuck: (!harm.is_over()).then(why_short),
            down: harm.down.into_iter().map(Share::of).collect(),
            recovery: harm.recovery.into_iter().map(Share::of).collect(),
        });
        let total = |shares: &[Share]| Seconds(Span(shares.iter().map(|share| share.seconds.0.0).sum()));
        let is_recovered = harm.as_ref().is_none_or(|harm| harm.stuck.is_none());
        Some(WorkloadOutcome {
            workload: track.key,
            desired: if track.key.is_lone_pod() { track.wanted } else { view.desired(id) },
            ready: track.ready,
            min_ready: track.min_ready,
            serving: track.serving,
            min_serving: track.min_serving,
            down_seconds: total(harm.as_ref().map_or(&[], |harm| &harm.down)),
            recovered_after: is_recovered.then(|| total(harm.as_ref().map_or(&[], |harm| &harm.recovery))),
            quorum: track.quorum,
            profile: track.profile.as_ref().and_then(|profile| profile.built_in),
            ignored: track.is_ignored(),
            is_front_door: track.is_front_door,
            is_static: view.cluster.workload(id).is_some_and(|workload| workload.rules == Rules::Static),
            max_down: track.profile.as_ref().and_then(|profile| profile.max_down),
            harm,
            shortfall: (is_recovered && track.serving < track.wanted).then(why_short),
            serving_over_time: track.series.iter().map(|(at, serving)| (Seconds::at(&view, *at), *serving)).collect(),
        })
    }

    /// Neither a lone pod nor a Job is a service to be out. What matters of them is whether they come back.
    pub fn is_service(&self) -> bool {
        !matches!(&*self.workload.kind, "Pod" | "Job" | "CronJob")
    }

    /// A DaemonSet's or static pod goes with its node, which is no news, unless that leaves no way into the cluster.
    pub fn is_tied_to_node(&self) -> bool {
        let stuck = self.harm.as_ref().and_then(|harm| harm.stuck.as_ref());
        let is_shut = self.is_front_door && self.harm.as_ref().is_some_and(|harm| harm.outage);
        !is_shut
            && (self.is_static
                || self.workload.kind == "DaemonSet"
                || stuck.is_some_and(|stuck| stuck.reason == Obstacle::TiedToNode))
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
        let shares = self.recovery.iter().map(Share::to_string);
        match &self.stuck {
            Some(stuck) => stuck.message.clone(),
            None if self.recovery.is_empty() => "replaced at once".into(),
            None => shares.collect::<Vec<_>>().join(", "),
        }
    }
}

impl TroubleBefore {
    pub(crate) fn all(world: &World) -> impl Iterator<Item = TroubleBefore> {
        world.record().health.tracks().filter_map(|(_, track)| {
            let record::TroubleBefore { desired, serving, hindrance } = track.trouble_before.as_deref()?.clone();
            Some(TroubleBefore { workload: track.key, desired, serving, reason: Stuck::of(hindrance) })
        })
    }
}

impl Share {
    fn of(record::Share { cause, time, message }: record::Share) -> Share {
        Share { cause, seconds: Seconds(time), message: message.map(|message| message.to_string()) }
    }
}

/// As in `50s to notice`.
impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phrase = match self.cause {
            Delay::NeverReplaced => "with no replacement",
            Delay::DataLost => "with its data lost",
            Delay::ControlPlane => "for the control plane",
            Delay::Webhook => "for a webhook",
            Delay::Quota => "for room in a quota",
            Delay::Dependency => "for what it needs",
            Delay::Noticing => "to notice",
            Delay::WaitingForTaint => "waiting for the taint",
            Delay::Toleration => "toleration",
            Delay::StuckTerminating => "stuck Terminating",
            Delay::Finalizer => "for a finalizer",
            Delay::PodCollector => "for the pod collector",
            Delay::Stopping => "for the old pod to stop",
            Delay::JobBackOff => "Job back-off",
            Delay::NoRoom => "with no room",
            Delay::NewNode => "for a new node",
            Delay::Volume => "for a volume",
            Delay::CrashBackOff => "crash back-off",
            Delay::Starting => "to start",
            Delay::StillServing => "still serving",
        };
        write!(f, "{} {phrase}", self.seconds)
    }
}
