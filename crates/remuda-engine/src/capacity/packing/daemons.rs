//! The DaemonSet pods that a node in a trial would get.

use std::cmp::Reverse;
use std::sync::Arc;

use remuda_model::{Cluster, NodeId, Pod, Shape, Template, Time, WorkloadId, admit};

use crate::daemon;
use crate::schedule::Fit;

#[derive(Debug, PartialEq)]
struct Daemon {
    owner: WorkloadId,
    template: Template,
    shape: Arc<Shape>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Daemons(Arc<[Daemon]>);

impl Daemons {
    pub(crate) fn of(cluster: &Cluster) -> Daemons {
        let daemons = cluster.daemon_sets().filter_map(|(owner, set)| {
            let template = daemon::with_daemon_tolerations(&set.template);
            Some(Daemon { owner, shape: admit(cluster, set.key.namespace, &template).ok()?, template })
        });
        let mut daemons: Vec<Daemon> = daemons.collect();
        // Where not all fit, the scheduler gives the room to the highest priority.
        daemons.sort_by_key(|daemon| Reverse(daemon.shape.priority()));
        Daemons(daemons.into())
    }

    pub(crate) fn shapes(&self) -> impl Iterator<Item = &Arc<Shape>> {
        self.0.iter().map(|daemon| &daemon.shape)
    }

    /// Adds each that the node lacks and has room for.
    pub(crate) fn start_on(&self, trial: &mut Cluster, id: NodeId, now: Time) {
        for Daemon { owner, template, shape } in self.0.iter() {
            let Some(node) = trial.node(id).filter(|node| daemon::should_start(template, node)) else { continue };
            let pod = Pod::new(format!("{} on {}", owner.index(), node.name), shape.clone(), *owner, now);
            let is_there = trial.tenants(id).any(|(_, tenant)| tenant.owner == *owner);
            if !is_there && Fit::new(trial, &pod).check(trial, id).is_ok() {
                trial.add_pod(Pod { node: Some(node.name), ..pod });
            }
        }
    }
}
