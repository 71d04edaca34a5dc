//! What a drain says as it goes.

use std::fmt;

use remuda_model::{Key, PodKey, Span, Sym, WorkloadId, count_of, name_a_few};
use strum::IntoStaticStr;

use super::{Blocker, Loss};

/// Converts into the reason of its Event.
#[derive(Clone, Debug, PartialEq, IntoStaticStr)]
pub enum DrainReport {
    #[strum(serialize = "DrainStarted")]
    Started { node: Sym, pods: usize },
    /// A warning: it evicts pods that lose something by it.
    #[strum(serialize = "DrainLoses")]
    Loses { node: Sym, loss: Loss, pods: Vec<PodKey> },
    /// It leaves these pods, since nobody has agreed to this loss.
    #[strum(serialize = "DrainLeaves")]
    Leaves { node: Sym, loss: Loss, pods: Vec<PodKey> },
    /// The node's machine is ended with these volumes on it.
    #[strum(serialize = "DrainLoses")]
    LosesVolumes { node: Sym, volumes: Vec<Sym> },
    /// It evicts nothing, since it may not cause this loss. The node stays cordoned.
    #[strum(serialize = "DrainRefused")]
    Refused { node: Sym, loss: Loss, pods: Vec<PodKey> },
    /// Once for each pod and budget. `owner` is the pod's own controller.
    EvictionBlocked { node: Sym, pod: PodKey, owner: WorkloadId, budget: Key },
    /// No waiting will help, though a change to the budget or the workload may. Once for each budget and reason.
    #[strum(serialize = "DrainStuck")]
    Stuck { node: Sym, blocker: Blocker },
    #[strum(serialize = "DrainFinished")]
    Finished { node: Sym, took: Span },
    /// It gave up, with these pods still there.
    #[strum(serialize = "DrainTimedOut")]
    TimedOut { node: Sym, after: Span, pods: Vec<PodKey> },
    /// All the other pods are gone, but the Eviction API gave an error for these.
    #[strum(serialize = "DrainFailed")]
    Failed { node: Sym, pods: Vec<PodKey> },
}

impl DrainReport {
    pub fn node(&self) -> Sym {
        match self {
            DrainReport::Started { node, .. }
            | DrainReport::Loses { node, .. }
            | DrainReport::Leaves { node, .. }
            | DrainReport::LosesVolumes { node, .. }
            | DrainReport::Refused { node, .. }
            | DrainReport::EvictionBlocked { node, .. }
            | DrainReport::Stuck { node, .. }
            | DrainReport::Finished { node, .. }
            | DrainReport::TimedOut { node, .. }
            | DrainReport::Failed { node, .. } => *node,
        }
    }
}

impl fmt::Display for DrainReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the drain of {} ", self.node())?;
        match self {
            DrainReport::Started { pods, .. } => write!(f, "begins, with {} to evict", count_of(*pods, "pod")),
            DrainReport::Loses { loss: Loss::BarePod, pods, .. } => {
                write!(f, "evicts {}, which nothing will replace; kubectl needs --force for that", name_a_few(pods))
            }
            DrainReport::Loses { loss: Loss::EmptyDirData, pods, .. } => write!(
                f,
                "deletes the emptyDir data of {}; kubectl needs --delete-emptydir-data for that",
                name_a_few(pods)
            ),
            DrainReport::Loses { loss: Loss::LocalVolume, pods, .. } => {
                write!(f, "evicts {}, whose local volume cannot follow", name_a_few(pods))
            }
            DrainReport::Leaves { node, loss, pods } => {
                let why = match loss {
                    Loss::BarePod => "which nothing would replace",
                    Loss::EmptyDirData => "whose emptyDir data would be deleted",
                    Loss::LocalVolume => "whose local volume cannot follow",
                };
                write!(f, "leaves {}, {why}; {}", name_a_few(pods), loss.advice(*node))
            }
            DrainReport::LosesVolumes { volumes, .. } => {
                write!(f, "ends its machine, and with it the local data in {}", name_a_few(volumes))
            }
            DrainReport::Refused { loss: Loss::BarePod, pods, .. } => {
                write!(f, "is refused: nothing would replace {}, and force is false", name_a_few(pods))
            }
            DrainReport::Refused { pods, .. } => {
                write!(f, "is refused: {} would lose emptyDir data, and deleteEmptyDirData is false", name_a_few(pods))
            }
            DrainReport::EvictionBlocked { pod, budget, .. } => write!(f, "waits for budget {budget} to let {pod} go"),
            DrainReport::Stuck { blocker, .. } => write!(f, "can never end: {blocker}"),
            DrainReport::Finished { took, .. } => write!(f, "is done after {took}"),
            DrainReport::TimedOut { after, pods, .. } => {
                write!(f, "times out after {after}, with {} still there", name_a_few(pods))
            }
            DrainReport::Failed { pods, .. } => write!(f, "fails, with {} still there", name_a_few(pods)),
        }
    }
}
