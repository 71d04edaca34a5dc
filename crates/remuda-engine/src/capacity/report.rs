//! What the autoscaler has to say. `Display` gives the sentence for a timeline, an Event or a log.

use std::fmt;
use std::sync::Arc;

use remuda_model::{PodKey, PoolDoubt, PoolState, RemovalReason, Span, Sym, WorkloadId, count_of, name_a_few};

#[derive(Clone, Debug, PartialEq)]
pub enum PoolReport {
    /// `pods` is empty where the pool's minimum is the cause.
    ScaleUp {
        pool: Sym,
        from: u32,
        to: u32,
        pods: Vec<PodKey>,
        losers: Vec<Passed>,
        note: Option<&'static str>,
    },
    /// `nodes` is empty where the pool's maximum, or its deletion, is the cause.
    ScaleDown {
        pool: Sym,
        from: u32,
        to: u32,
        nodes: Vec<Sym>,
    },
    State {
        pool: Sym,
        state: PoolState,
        ready: u32,
        target: u32,
    },
    /// Like pods that cause no scale-up. Each pod is reported once.
    NoScaleUp {
        pods: Vec<PodKey>,
        pools: Vec<Passed>,
    },
    /// Machines were ordered in place of others, and the target is as it was.
    Replacing {
        pool: Sym,
        machines: u32,
    },
    LaunchFailed {
        pool: Sym,
        machines: u32,
        reason: Arc<str>,
        backoff: Span,
    },
    /// A machine starts on its way out, other than by scale-down. `machine` is its node's name if it has one.
    Retiring {
        pool: Sym,
        machine: Sym,
        reason: RemovalReason,
    },
    /// `refused` is the owner of a pod whose eviction was refused, if that is why.
    ScaleDownAbandoned {
        pool: Sym,
        node: Sym,
        why: Arc<str>,
        refused: Option<WorkloadId>,
    },
    /// It keeps a machine that should go.
    Waiting {
        pool: Sym,
        why: Arc<str>,
    },
    /// A node that was waiting to go is wanted again.
    Reprieved {
        pool: Sym,
        node: Sym,
    },
    Halted {
        unready: u32,
        nodes: u32,
    },
    Resumed,
    RollFinished {
        pool: Sym,
        took: Span,
    },
}

/// Why a pool was passed over.
#[derive(Clone, Debug, PartialEq)]
pub struct Passed {
    pub pool: Sym,
    pub why: WhyNot,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WhyNot {
    Fixed(u32),
    AtMaximum(u32),
    ClusterAtMaximum(u32),
    /// It has no machines, and `scaleUpFromZero` is off.
    AtZero,
    /// Too much of the whole cluster is unready.
    Halted {
        unready: u32,
        nodes: u32,
    },
    Deleting,
    BackedOff(Arc<str>),
    Unhealthy {
        unready: u32,
        nodes: u32,
    },
    /// This node of the pool never lost its startup taint, and another would do no better.
    StuckStarting(Sym),
    NoTemplate,
    InDoubt(PoolDoubt),
    /// The scheduler's reasons against a new node of the pool.
    DoesNotFit(Arc<str>),
    /// Its priority is below this cutoff.
    Expendable(i32),
    /// It could have helped, and an expander preferred another.
    Lost {
        expander: &'static str,
        detail: Arc<str>,
    },
}

impl PoolReport {
    /// The reason of its Event: Cluster Autoscaler's, where that has one.
    pub fn reason(&self) -> &'static str {
        match self {
            PoolReport::ScaleUp { .. } => "ScaledUpGroup",
            PoolReport::ScaleDown { .. } => "ScaleDown",
            PoolReport::State { .. } => "PoolState",
            PoolReport::NoScaleUp { .. } => "NotTriggerScaleUp",
            PoolReport::Replacing { .. } => "Replacing",
            PoolReport::LaunchFailed { .. } => "FailedToScaleUpGroup",
            PoolReport::Retiring { reason: RemovalReason::Unregistered, .. } => "DeleteUnregistered",
            PoolReport::Retiring { .. } => "Retiring",
            PoolReport::ScaleDownAbandoned { .. } => "ScaleDownFailed",
            PoolReport::Waiting { .. } => "RemovalWaits",
            PoolReport::Reprieved { .. } => "RemovalCancelled",
            PoolReport::Halted { .. } => "ClusterUnhealthy",
            PoolReport::Resumed => "ClusterHealthy",
            PoolReport::RollFinished { .. } => "RollFinished",
        }
    }

    pub fn pool(&self) -> Option<Sym> {
        match self {
            PoolReport::ScaleUp { pool, .. }
            | PoolReport::ScaleDown { pool, .. }
            | PoolReport::State { pool, .. }
            | PoolReport::Replacing { pool, .. }
            | PoolReport::LaunchFailed { pool, .. }
            | PoolReport::Retiring { pool, .. }
            | PoolReport::ScaleDownAbandoned { pool, .. }
            | PoolReport::Waiting { pool, .. }
            | PoolReport::Reprieved { pool, .. }
            | PoolReport::RollFinished { pool, .. } => Some(*pool),
            PoolReport::NoScaleUp { .. } | PoolReport::Halted { .. } | PoolReport::Resumed => None,
        }
    }

    pub fn node(&self) -> Option<Sym> {
        match self {
            PoolReport::Retiring { reason: RemovalReason::Unregistered, .. } => None,
            PoolReport::Retiring { machine: node, .. }
            | PoolReport::ScaleDownAbandoned { node, .. }
            | PoolReport::Reprieved { node, .. } => Some(*node),
            _ => None,
        }
    }

    /// The reason of the Event that each of its pods gets.
    pub fn reason_for_pods(&self) -> &'static str {
        if let PoolReport::ScaleUp { .. } = self { "TriggeredScaleUp" } else { self.reason() }
    }

    /// The pods that it is about.
    pub fn pods(&self) -> &[PodKey] {
        match self {
            PoolReport::ScaleUp { pods, .. } | PoolReport::NoScaleUp { pods, .. } => pods,
            _ => &[],
        }
    }
}

impl fmt::Display for PoolReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |count: &u32, noun| count_of(*count as usize, noun);
        match self {
            PoolReport::ScaleUp { pool, from, to, pods, .. } if pods.is_empty() => {
                write!(f, "pool {pool} grows from {from} to its minimum of {to}")
            }
            PoolReport::ScaleUp { pool, from, to, pods, losers, note } => {
                write!(f, "pool {pool} grows from {from} to {to} for {}", name_a_few(pods))?;
                losers.iter().try_for_each(|loser| write!(f, "; {loser}"))?;
                note.map_or(Ok(()), |note| write!(f, " ({note})"))
            }
            PoolReport::ScaleDown { pool, from, to, nodes } => match nodes.len() {
                0 => write!(f, "pool {pool} shrinks from {from} to {to}, the most that it may now have"),
                1 => write!(f, "pool {pool} shrinks from {from} to {to}: {} is not needed", nodes[0]),
                _ => write!(f, "pool {pool} shrinks from {from} to {to}: {} are not needed", name_a_few(nodes)),
            },
            PoolReport::State { pool, state: PoolState::Error(why), ready, target } => {
                write!(
                    f,
                    "pool {pool} cannot grow, with {} for a target of {target}: {why}",
                    counted(ready, "Ready node")
                )
            }
            PoolReport::State { pool, state, ready, target } => {
                write!(
                    f,
                    "pool {pool} is {}, with {} for a target of {target}",
                    state.name(),
                    counted(ready, "Ready node")
                )
            }
            PoolReport::NoScaleUp { pods, pools } if pools.is_empty() => {
                write!(f, "there is no pool to grow for {}", name_a_few(pods))
            }
            PoolReport::NoScaleUp { pods, pools } => {
                let reasons: Vec<String> = pools.iter().map(Passed::to_string).collect();
                write!(f, "no pool grows for {}: {}", name_a_few(pods), reasons.join("; "))
            }
            PoolReport::Replacing { pool, machines } => {
                write!(f, "pool {pool} launches {}", counted(machines, "replacement machine"))
            }
            PoolReport::LaunchFailed { pool, machines, reason, backoff } => {
                write!(f, "pool {pool} did not get {}: {reason}. It backs off for {backoff}", counted(machines, "node"))
            }
            PoolReport::Retiring { pool, machine, reason } => match reason {
                RemovalReason::Unneeded => write!(f, "{machine} is not needed in pool {pool}"),
                RemovalReason::Excess => write!(f, "{machine} is more than pool {pool} may have"),
                RemovalReason::Roll => write!(f, "{machine} is next in the roll of pool {pool}"),
                RemovalReason::Replace => write!(f, "pool {pool} replaces {machine}"),
                RemovalReason::Unregistered => write!(f, "pool {pool} ends {machine}, which has no Node"),
            },
            PoolReport::Waiting { pool, why } => write!(f, "pool {pool} waits: {why}"),
            PoolReport::Reprieved { pool, node } => write!(f, "{node} stays in pool {pool} after all"),
            PoolReport::ScaleDownAbandoned { pool, node, why, .. } => {
                write!(f, "{node} stays in pool {pool} after all: {why}")
            }
            PoolReport::Halted { unready, nodes } => {
                write!(f, "the autoscaler halts, since {unready} of {nodes} nodes are unready")
            }
            PoolReport::Resumed => write!(f, "the autoscaler resumes, since enough nodes are Ready"),
            PoolReport::RollFinished { pool, took } => write!(f, "the roll of pool {pool} is done, after {took}"),
        }
    }
}

impl fmt::Display for Passed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.pool, self.why)
    }
}

/// Follows the pool's name.
impl fmt::Display for WhyNot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            WhyNot::Fixed(size) => write!(f, "is fixed at {}", count_of(*size as usize, "node")),
            WhyNot::AtMaximum(max) => write!(f, "is at its maximum of {max}"),
            WhyNot::ClusterAtMaximum(max) => write!(f, "cannot grow past maxNodesTotal of {max}"),
            WhyNot::AtZero => write!(f, "has no nodes, and scaleUpFromZero is off"),
            WhyNot::Halted { unready, nodes } => {
                write!(f, "cannot grow while {unready} of the cluster's {nodes} nodes are unready")
            }
            WhyNot::Deleting => write!(f, "is being deleted"),
            WhyNot::BackedOff(reason) => write!(f, "is backing off ({reason})"),
            WhyNot::Unhealthy { unready, nodes } => write!(f, "is unhealthy, with {unready} of {nodes} nodes unready"),
            WhyNot::StuckStarting(node) => write!(f, "waits for {node} to lose its startup taint"),
            WhyNot::InDoubt(PoolDoubt::Asked) => write!(f, "waits for the list of its machines"),
            WhyNot::InDoubt(PoolDoubt::Unanswered(why)) => write!(f, "holds still ({why})"),
            WhyNot::NoTemplate => write!(f, "has an instance type that is not known"),
            WhyNot::DoesNotFit(why) => write!(f, "would not fit ({why})"),
            WhyNot::Expendable(cutoff) => write!(f, "does not grow for a priority below {cutoff}"),
            WhyNot::Lost { expander, detail } => write!(f, "lost on {expander} ({detail})"),
        }
    }
}
