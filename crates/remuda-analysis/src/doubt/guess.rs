//! What Remuda takes for granted only when a run comes to need it.

use std::collections::BTreeSet;

use remuda_engine::settings::Timings;
use remuda_model::{Cause, Cluster, Doubt, NodeEvent, NodeId, Rules, WorkloadId, WorkloadKey};
use remuda_sim::World;
use remuda_sim::record::{Delay, Event, PodFact};

use crate::filter::Chosen;

const CONTROL_PLANE_LABELS: [&str; 2] = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Guess {
    /// The controllers are played whatever befalls the nodes that they would run on.
    ControlPlane {
        down: usize,
        nodes: usize,
    },
    PodStartup,
    PodShutdown,
    VolumeTimes,
    NodeStartup,
    JobRunTime,
}

/// What guesses hang on, found once so that each case of a sweep need not look at the whole cluster.
pub(crate) struct Premises {
    control_plane: Vec<NodeId>,
    jobs: Vec<WorkloadId>,
}

impl Premises {
    pub(crate) fn of(cluster: &Cluster) -> Premises {
        let nodes =
            cluster.nodes().filter(|(_, node)| CONTROL_PLANE_LABELS.iter().any(|key| node.labels.get(*key).is_some()));
        let jobs = cluster.workloads().filter(|(_, workload)| matches!(workload.rules, Rules::Job(_)));
        Premises { control_plane: nodes.map(|(id, _)| id).collect(), jobs: jobs.map(|(id, _)| id).collect() }
    }

    pub(crate) fn guesses_used(&self, world: &World, chosen: &Chosen) -> BTreeSet<Guess> {
        let (view, record) = (world.view(), world.record());
        let (cluster, timings, defaults) = (view.cluster, &view.settings.timings, Timings::default());
        let mut used = BTreeSet::new();
        for (_, event) in &record.timeline.entries {
            used.extend(match event {
                Event::Pod(pod, PodFact::Ready) if !has_recorded_startup(cluster, pod.workload) => {
                    Some(Guess::PodStartup)
                }
                Event::Pod(pod, PodFact::Leaving(leaving)) if leaving.cause == Cause::Drain => {
                    pod.workload.is_none_or(|key| chosen.includes(key)).then_some(Guess::PodShutdown)
                }
                Event::Node(node) if node.what == NodeEvent::Added && node.pool.is_some() => Some(Guess::NodeStartup),
                _ => None,
            });
        }
        let harmed =
            record.health.harmed().filter_map(|id| record.health.track(id)).filter(|track| chosen.includes(track.key));
        for share in harmed.filter_map(|track| track.harm(view.now)).flat_map(|harm| harm.recovery) {
            used.extend(match share.cause {
                Delay::Stopping => Some(Guess::PodShutdown),
                Delay::Volume => Some(Guess::VolumeTimes),
                _ => None,
            });
        }
        used.extend(self.lost_control_plane(cluster).into_iter().chain(self.job_that_matters(world, chosen)));
        used.retain(|guess| match guess {
            Guess::ControlPlane { .. } => true,
            Guess::PodStartup => timings.pod_startup.is_none(),
            Guess::PodShutdown => timings.pod_shutdown.is_none(),
            Guess::VolumeTimes => {
                (timings.volume_attach, timings.volume_detach) == (defaults.volume_attach, defaults.volume_detach)
            }
            Guess::NodeStartup => timings.node_startup == defaults.node_startup,
            Guess::JobRunTime => timings.job_run_time.is_none(),
        });
        used
    }

    fn lost_control_plane(&self, cluster: &Cluster) -> Option<Guess> {
        let all = self.control_plane.iter().filter_map(|id| cluster.node(*id));
        let (nodes, down) = (all.clone().count(), all.filter(|node| !node.is_ready()).count());
        (down > 0 && down * 2 >= nodes).then_some(Guess::ControlPlane { down, nodes })
    }

    /// Whether a running Job was harmed, or holds room that other pods or the autoscaler could use.
    fn job_that_matters(&self, world: &World, chosen: &Chosen) -> Option<Guess> {
        let (view, cluster) = (world.view(), world.cluster());
        let is_job =
            |id: WorkloadId| cluster.workload(id).is_some_and(|workload| matches!(workload.rules, Rules::Job(_)));
        let is_harmed = || world.record().health.harmed().any(|top| cluster.family(top).into_iter().any(is_job));
        let is_room_short = || {
            let mut refused = cluster.unbound_pods().filter(|(id, _)| view.verdict(*id).is_some());
            refused.any(|(_, pod)| view.top_key(pod.owner).is_some_and(|key| chosen.includes(key)))
                || cluster.pools().any(|pool| pool.is_autoscaled())
        };
        let holds_room = || is_room_short() && self.jobs.iter().any(|id| cluster.tally(*id).active > 0);
        (!self.jobs.is_empty() && (is_harmed() || holds_room())).then_some(Guess::JobRunTime)
    }
}

fn has_recorded_startup(cluster: &Cluster, workload: Option<WorkloadKey>) -> bool {
    let family = workload.and_then(|key| cluster.workload_id(&key)).map(|id| cluster.family(id)).unwrap_or_default();
    family.into_iter().any(|id| cluster.workload(id).is_some_and(|found| found.recorded_startup.is_some()))
}

impl Guess {
    pub(crate) fn doubt(&self) -> Doubt {
        let Timings { volume_attach: attach, volume_detach: detach, node_startup, .. } = Timings::default();
        Doubt::assumption(match *self {
            Guess::ControlPlane { down, nodes } => {
                let share = if nodes == 1 { "its only node".into() } else { format!("{down} of its {nodes} nodes") };
                format!("the control plane works on with {share} down; a real one would stop, and move no pod")
            }
            Guess::PodStartup => {
                "a pod with no recorded start takes 5s plus its probes' delays to turn Ready (podStartup)".into()
            }
            Guess::PodShutdown => "a pod takes 2s plus its preStop sleep to stop (podShutdown)".into(),
            Guess::VolumeTimes => {
                format!("a volume takes {attach} to attach and {detach} to detach (volumeAttach, volumeDetach)")
            }
            Guess::NodeStartup => format!("a new node takes {node_startup} to turn Ready (nodeStartup)"),
            Guess::JobRunTime => "the pods of Jobs run on, and never finish (jobRunTime)".into(),
        })
    }
}
