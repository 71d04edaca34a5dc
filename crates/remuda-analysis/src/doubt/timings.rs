//! The usual times that a run came to use, where no setting or export gave the real ones.

use std::collections::BTreeSet;

use remuda_engine::settings::Timings;
use remuda_model::{Cause, Cluster, Doubt, NodeEvent, Rules, WorkloadId, WorkloadKey};
use remuda_sim::World;
use remuda_sim::record::{Delay, Event, PodFact};

use crate::filter::Chosen;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Timing {
    PodStartup,
    PodShutdown,
    VolumeTimes,
    NodeStartup,
    JobRunTime,
}

/// What their use hangs on, found once so that each case of a sweep need not look at the whole cluster.
pub(crate) struct Premises {
    jobs: Vec<WorkloadId>,
}

impl Premises {
    pub(crate) fn of(cluster: &Cluster) -> Premises {
        let jobs = cluster.workloads().filter(|(_, workload)| matches!(workload.rules, Rules::Job(_)));
        Premises { jobs: jobs.map(|(id, _)| id).collect() }
    }

    pub(crate) fn timings_used(&self, world: &World, chosen: &Chosen) -> BTreeSet<Timing> {
        let (view, record) = (world.view(), world.record());
        let (cluster, timings, defaults) = (view.cluster, &view.settings.timings, Timings::default());
        let mut used = BTreeSet::new();
        for (_, event) in &record.timeline.entries {
            used.extend(match event {
                Event::Pod(pod, PodFact::Ready) if !has_recorded_startup(cluster, pod.workload) => {
                    Some(Timing::PodStartup)
                }
                Event::Pod(pod, PodFact::Leaving(leaving)) if leaving.cause == Cause::Drain => {
                    pod.workload.is_none_or(|key| chosen.includes(key)).then_some(Timing::PodShutdown)
                }
                Event::Node(node) if node.what == NodeEvent::Added && node.pool.is_some() => Some(Timing::NodeStartup),
                _ => None,
            });
        }
        let harmed =
            record.health.harmed().filter_map(|id| record.health.track(id)).filter(|track| chosen.includes(track.key));
        for share in harmed.filter_map(|track| track.harm(view.now)).flat_map(|harm| harm.recovery) {
            used.extend(match share.cause {
                Delay::Stopping => Some(Timing::PodShutdown),
                Delay::Volume => Some(Timing::VolumeTimes),
                _ => None,
            });
        }
        used.extend(self.job_that_matters(world, chosen));
        used.retain(|timing| match timing {
            Timing::PodStartup => timings.pod_startup.is_none(),
            Timing::PodShutdown => timings.pod_shutdown.is_none() && timings.container_exit == defaults.container_exit,
            Timing::VolumeTimes => {
                (timings.volume_attach, timings.volume_detach) == (defaults.volume_attach, defaults.volume_detach)
            }
            Timing::NodeStartup => timings.node_startup == defaults.node_startup,
            Timing::JobRunTime => timings.job_run_time.is_none(),
        });
        used
    }

    /// Whether a running Job was harmed, or holds room that other pods or the autoscaler could use.
    fn job_that_matters(&self, world: &World, chosen: &Chosen) -> Option<Timing> {
        let (view, cluster) = (world.view(), world.cluster());
        let is_job =
            |id: WorkloadId| cluster.workload(id).is_some_and(|workload| matches!(workload.rules, Rules::Job(_)));
        let is_harmed = || world.record().health.harmed().any(|top| cluster.family(top).into_iter().any(is_job));
        let is_room_short = || {
            let mut refused = cluster.unbound_pods().filter(|(id, _)| view.verdict(*id).is_some());
            refused.any(|(_, pod)| view.top_key(pod.owner).is_some_and(|key| chosen.includes(key)))
                || cluster.is_autoscaled()
        };
        let holds_room = || is_room_short() && self.jobs.iter().any(|id| cluster.tally(*id).active > 0);
        (!self.jobs.is_empty() && (is_harmed() || holds_room())).then_some(Timing::JobRunTime)
    }
}

fn has_recorded_startup(cluster: &Cluster, workload: Option<WorkloadKey>) -> bool {
    let family = workload.and_then(|key| cluster.workload_id(&key)).map(|id| cluster.family(id)).unwrap_or_default();
    family.into_iter().any(|id| {
        cluster.workload(id).is_some_and(|found| found.recorded_startup.or(found.profile().startup).is_some())
    })
}

impl Timing {
    pub(crate) fn doubt(&self) -> Doubt {
        let Timings { volume_attach: attach, volume_detach: detach, node_startup, .. } = Timings::default();
        Doubt::assumption(match *self {
            Timing::PodStartup => {
                "a pod with no recorded start takes 5s plus its probes' delays to turn Ready (podStartup)".into()
            }
            Timing::PodShutdown => "a pod takes 2s plus its preStop sleep to stop (podShutdown)".into(),
            Timing::VolumeTimes => {
                format!("a volume takes {attach} to attach and {detach} to detach (volumeAttach, volumeDetach)")
            }
            Timing::NodeStartup => format!("a new node takes {node_startup} to turn Ready (nodeStartup)"),
            Timing::JobRunTime => "the pods of Jobs run on, and never finish (jobRunTime)".into(),
        })
    }
}
