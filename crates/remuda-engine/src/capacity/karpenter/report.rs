//! What Karpenter has to say. `Display` gives the words.

use std::fmt;

use remuda_model::karpenter::{BudgetReason, DO_NOT_DISRUPT};
use remuda_model::{CapacityType, Key, Node, PodKey, Requirement, Span, Sym, Taint, count_of, name_a_few};

/// A variant's name is the reason of its Event.
#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
pub enum Decision {
    /// `types` is how many would have done. `pods` is empty for a static pool.
    Launched {
        claim: Sym,
        machine: Machine,
        types: usize,
        pods: Vec<PodKey>,
    },
    LaunchFailed {
        claim: Sym,
    },
    #[strum(serialize = "DisruptionTerminating")]
    Disrupts {
        nodes: Vec<Sym>,
        why: Motive,
        replacements: Vec<Machine>,
    },
    /// Its replacement did not come.
    DisruptionAbandoned {
        node: Sym,
    },
    #[strum(serialize = "DisruptionBlocked")]
    Blocked {
        node: Sym,
        why: Obstacle,
    },
    #[strum(serialize = "FailedDraining")]
    Waits {
        node: Sym,
        why: Obstacle,
    },
    /// It keeps replacing nodes, and the cluster gets no cheaper.
    ConsolidationCircles,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Machine {
    pub instance_type: Sym,
    pub capacity_type: CapacityType,
    pub zone: Option<Sym>,
}

/// Why nodes go. `Display` is a clause.
#[derive(Clone, Debug, PartialEq, derive_more::Display)]
pub enum Motive {
    #[display("no pod needs the room")]
    Empty,
    /// With what it saves in dollars an hour, if every price is known.
    #[display("the pods fit on less{}", _0.map(|saved| format!(", which saves ${saved:.3} an hour")).unwrap_or_default())]
    Underutilized(Option<f64>),
    #[display("it has drifted: {_0}")]
    Drifted(Drift),
    #[display("it has expired, after {_0}")]
    Expired(Span),
    #[display("the pool has more than its replicas")]
    Excess,
    #[display("its NodePool is gone")]
    Orphaned,
}

#[derive(Clone, Debug, PartialEq, derive_more::Display)]
pub enum Drift {
    #[display("its NodeClaim says so")]
    Recorded,
    #[display("its NodePool's template has changed")]
    Template,
    #[display("its node class has changed")]
    NodeClass,
    #[display("it no longer meets {_0}")]
    Requirement(Requirement),
}

/// Why a node is not disrupted, or its drain does not end. `Display` is a clause about the node.
#[derive(Clone, Debug, PartialEq, derive_more::Display)]
pub enum Obstacle {
    #[display("it is on its way out already")]
    Leaving,
    #[display("it has not finished starting")]
    Uninitialized,
    #[display("it is annotated {DO_NOT_DISRUPT}")]
    Annotated,
    #[display("pods that are waiting are about to land on it")]
    Nominated,
    #[display("{_0} is annotated {DO_NOT_DISRUPT}")]
    DoNotDisrupt(PodKey),
    #[display("{_0} is under budget {_1}, which allows no disruption")]
    PodBudget(PodKey, Key),
    #[display("{_0} is under several budgets, and the Eviction API accepts only one")]
    ManyBudgets(PodKey),
    #[display("its NodePool is static")]
    Static,
    #[display("its NodePool has consolidateAfter: Never")]
    ConsolidationOff,
    #[display("its NodePool consolidates only empty nodes")]
    OnlyWhenEmpty,
    #[display("a pod came or left too recently, and consolidateAfter has {_0} to run")]
    Settling(Span),
    #[display("its instance type has no price")]
    Unpriced,
    #[display("its NodePool's budgets allow no disruption now for the reason {_0}")]
    Budget(BudgetReason),
    #[display("{_0} fits on no other node, nor on a new one")]
    Stranded(PodKey),
    #[display("{_0} would move to {_1}, which has not finished starting")]
    AwaitsNode(PodKey, Sym),
    #[display("its pods would need {_0} new nodes")]
    NeedsSeveral(usize),
    #[display("its pods do not all fit on other nodes, and no cheaper type holds the rest")]
    NothingCheaper,
    #[display("the cheaper types do not meet minValues for {_0}")]
    MinValues(Sym),
    #[display("only spot would replace it, and spotToSpotConsolidation is off")]
    SpotToSpotOff,
    #[display("replacing a spot node takes 15 cheaper types, and there are {_0}")]
    FewSpotTypes(usize),
    #[display("the saving is too small for the disruption, under the policy Balanced")]
    NotWorthIt,
}

/// Why a NodePool launches nothing for a pod. `Display` follows the pool's name.
#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display)]
pub enum Misfit {
    #[display("is static, and does not grow for pods")]
    Static,
    #[display("launches no node of a name that the pod's affinity asks for")]
    NamesNodes,
    #[display("has the taint {_0}, which the pod does not tolerate")]
    Taint(Taint),
    #[display("has requirements that no instance type meets")]
    NoTypes,
    #[display("launches no node with {_0}")]
    Requirement(Requirement),
    #[display("launches no node that could have the pod's volumes")]
    Volumes,
    #[display("has no instance type that holds the pod beside its DaemonSets")]
    TooLarge,
    #[display("gets no machines from the cloud")]
    SoldOut,
    #[display("has no zone that is up and suits the pod")]
    ZoneDown,
    /// With the amount, unless the limit is Remuda's own.
    #[display("would pass its limit on {_0}{}", _1.as_ref().map(|amount| format!(" of {amount}")).unwrap_or_default())]
    Limit(Sym, Option<String>),
    #[display("has fewer than {_1} values of {_0} that suit the pod, which minValues asks for")]
    MinValues(Sym, u32),
    #[display("launches no node where the pod's spread and affinity rules allow it")]
    Topology,
}

impl Machine {
    pub(super) fn of(node: &Node) -> Machine {
        Machine {
            instance_type: node.instance_type().unwrap_or_default(),
            capacity_type: node.capacity_type(),
            zone: node.zone(),
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.instance_type, self.capacity_type)?;
        self.zone.map_or(Ok(()), |zone| write!(f, " in {zone}"))
    }
}

impl Decision {
    pub fn node(&self) -> Option<Sym> {
        match self {
            Decision::Disrupts { nodes, .. } if nodes.len() == 1 => Some(nodes[0]),
            Decision::DisruptionAbandoned { node } | Decision::Blocked { node, .. } | Decision::Waits { node, .. } => {
                Some(*node)
            }
            _ => None,
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Decision::Launched { claim, machine, types, pods } => {
                write!(f, "Karpenter launches {claim}, of type {machine}")?;
                match (types, pods.len()) {
                    (_, 0) => write!(f, ", to keep the pool's replicas"),
                    (1, _) => write!(f, ": the only type that holds {}", name_a_few(pods)),
                    _ => write!(f, ": the cheapest of {} that hold {}", count_of(*types, "type"), name_a_few(pods)),
                }
            }
            Decision::LaunchFailed { claim } => write!(f, "Karpenter gives up on {claim}, whose machine never joined"),
            Decision::Disrupts { nodes, why, replacements } if replacements.is_empty() => {
                write!(f, "Karpenter removes {}, since {why}", name_a_few(nodes))
            }
            Decision::Disrupts { nodes, why, replacements } => {
                write!(f, "Karpenter replaces {} with {}, since {why}", name_a_few(nodes), name_a_few(replacements))
            }
            Decision::DisruptionAbandoned { node } => write!(f, "{node} stays after all, since its replacement did not start"),
            Decision::Blocked { node, why } => write!(f, "{node} has drifted, and stays, since {why}"),
            Decision::Waits { node, why } => write!(f, "the drain of {node} waits, since {why}"),
            Decision::ConsolidationCircles => f.write_str(
                "consolidation goes round in circles, as kube-scheduler does not put pods where Karpenter expects; it is not played again until a workload or NodePool changes",
            ),
        }
    }
}
