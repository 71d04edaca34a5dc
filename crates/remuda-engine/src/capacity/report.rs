//! What the autoscaler has to say. `Display` gives the sentence for a timeline, an Event or a log.

use std::fmt;
use std::sync::Arc;

use derive_more::Display;
use remuda_model::{PodKey, PoolDoubt, PoolState, RemovalReason, Span, Sym, WorkloadId, count_of, name_a_few};
use strum::IntoStaticStr;

use super::karpenter::{Decision, Misfit};

/// A variant's name is the reason of its Event, unless it is given another.
#[derive(Clone, Debug, PartialEq, IntoStaticStr)]
pub enum PoolReport {
    /// `pods` is empty where the pool's minimum is the cause.
    #[strum(serialize = "ScaledUpGroup")]
    ScaleUp {
        pool: Sym,
        from: u32,
        to: u32,
        pods: Vec<PodKey>,
        losers: Vec<Passed>,
        /// How many pools were passed over beside those.
        more_losers: usize,
        note: Option<&'static str>,
    },
    /// `nodes` is empty where the pool's maximum, or its deletion, is the cause.
    ScaleDown {
        pool: Sym,
        from: u32,
        to: u32,
        nodes: Vec<Sym>,
    },
    #[strum(serialize = "PoolState")]
    State {
        pool: Sym,
        state: PoolState,
        ready: u32,
        target: u32,
    },
    /// Like pods that cause no scale-up. Each pod is reported once.
    #[strum(serialize = "NotTriggerScaleUp")]
    NoScaleUp {
        pods: Vec<PodKey>,
        pools: Vec<Passed>,
    },
    /// Machines were ordered in place of others, and the target is as it was.
    Replacing {
        pool: Sym,
        machines: u32,
    },
    #[strum(serialize = "FailedToScaleUpGroup")]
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
    #[strum(serialize = "ScaleDownFailed")]
    ScaleDownAbandoned {
        pool: Sym,
        node: Sym,
        why: Arc<str>,
        refused: Option<WorkloadId>,
    },
    /// It keeps a machine that should go.
    #[strum(serialize = "RemovalWaits")]
    Waiting {
        pool: Sym,
        why: Arc<str>,
    },
    /// A node that was waiting to go is wanted again.
    #[strum(serialize = "RemovalCancelled")]
    Reprieved {
        pool: Sym,
        node: Sym,
    },
    #[strum(serialize = "ClusterUnhealthy")]
    Halted {
        unready: u32,
        nodes: u32,
    },
    #[strum(serialize = "ClusterHealthy")]
    Resumed,
    #[strum(serialize = "RollFinished")]
    RollFinished {
        pool: Sym,
        took: Span,
    },
    Karpenter {
        pool: Sym,
        decision: Arc<Decision>,
    },
}

/// Why a pool was passed over.
#[derive(Clone, Debug, PartialEq, Display)]
#[display("{pool} {why}")]
pub struct Passed {
    pub pool: Sym,
    pub why: WhyNot,
}

/// `Display` follows the pool's name.
#[derive(Clone, Debug, PartialEq, Display)]
pub enum WhyNot {
    #[display("is fixed at {}", count_of(*_0 as usize, "node"))]
    Fixed(u32),
    #[display("is at its maximum of {_0}")]
    AtMaximum(u32),
    #[display("cannot grow past maxNodesTotal of {_0}")]
    ClusterAtMaximum(u32),
    #[display("has no nodes, and scaleUpFromZero is off")]
    AtZero,
    #[display("cannot grow while {unready} of the cluster's {nodes} nodes are unready")]
    Halted { unready: u32, nodes: u32 },
    #[display("is being deleted")]
    Deleting,
    #[display("is backing off ({_0})")]
    BackedOff(Arc<str>),
    #[display("is unhealthy, with {unready} of {nodes} nodes unready")]
    Unhealthy { unready: u32, nodes: u32 },
    /// This node of the pool never lost its startup taint, and another would do no better.
    #[display("waits for {_0} to lose its startup taint")]
    StuckStarting(Sym),
    #[display("has an instance type that is not known")]
    NoTemplate,
    #[display("cannot grow past coresTotal or memoryTotal")]
    TotalsReached,
    #[display("has no zone that is up")]
    ZoneDown,
    #[display("{}", in_doubt(_0))]
    InDoubt(PoolDoubt),
    /// The scheduler's reasons against a new node of the pool.
    #[display("would not fit ({_0})")]
    DoesNotFit(Arc<str>),
    /// Its priority is below this cutoff.
    #[display("does not grow for a priority below {_0}")]
    Expendable(i32),
    /// It could have helped, and an expander preferred another.
    #[display("lost on {expander} ({detail})")]
    Lost { expander: &'static str, detail: Arc<str> },
    #[display("{_0}")]
    Karpenter(Misfit),
}

impl PoolReport {
    /// The reason of its Event: Cluster Autoscaler's, where that has one.
    pub fn reason(&self) -> &'static str {
        match self {
            PoolReport::Retiring { reason: RemovalReason::Unregistered, .. } => "DeleteUnregistered",
            PoolReport::Karpenter { decision, .. } => (&**decision).into(),
            _ => self.into(),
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
            | PoolReport::Karpenter { pool, .. }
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
            PoolReport::Karpenter { decision, .. } => decision.node(),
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
            PoolReport::ScaleUp { pool, from, to, pods, losers, more_losers, note } => {
                write!(f, "pool {pool} grows from {from} to {to} for {}", name_a_few(pods))?;
                losers.iter().try_for_each(|loser| write!(f, "; {loser}"))?;
                if *more_losers > 0 {
                    write!(f, "; {} passed over", count_of(*more_losers, "more pool"))?;
                }
                note.map_or(Ok(()), |note| write!(f, " ({note})"))
            }
            PoolReport::ScaleDown { pool, from, to, nodes } => match nodes.len() {
                0 => write!(f, "pool {pool} shrinks from {from} to {to}, the most that it may now have"),
                1 => write!(f, "pool {pool} shrinks from {from} to {to}: {} is not needed", nodes[0]),
                _ => write!(f, "pool {pool} shrinks from {from} to {to}: {} are not needed", name_a_few(nodes)),
            },
            PoolReport::State { pool, state, ready, target } => {
                let size = format!("with {} for a target of {target}", counted(ready, "Ready node"));
                match state {
                    PoolState::Error(why) => write!(f, "pool {pool} cannot grow, {size}: {why}"),
                    _ => write!(f, "pool {pool} is {}, {size}", state.name()),
                }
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
            PoolReport::Karpenter { decision, .. } => decision.fmt(f),
            PoolReport::Resumed => write!(f, "the autoscaler resumes, since enough nodes are Ready"),
            PoolReport::RollFinished { pool, took } => write!(f, "the roll of pool {pool} is done, after {took}"),
        }
    }
}

fn in_doubt(doubt: &PoolDoubt) -> String {
    match doubt {
        PoolDoubt::Asked => "waits for the list of its machines".into(),
        PoolDoubt::Unanswered(why) => format!("holds still ({why})"),
    }
}
