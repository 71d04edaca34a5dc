//! One change that might help a pod or a workload. It can say what it is, make itself in a trial, and print its patch.

mod apply;
mod patch;

use std::fmt;
use std::sync::Arc;

pub use self::patch::Patch;
use crate::{
    Autoscaler, Key, Node, PodId, PodKey, SpreadConstraint, Sym, Taint, WorkloadId, format_amount, joined, names,
};

const SHORT_TOLERATION_SECONDS: i64 = 30;

/// Whose spec a fix edits.
#[derive(Clone, Copy, Debug)]
pub enum FixTarget {
    Pod(PodId),
    Workload(WorkloadId),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fix {
    Tolerate(Taint),
    Untaint {
        node: Sym,
        taint: Taint,
    },
    Uncordon {
        node: Sym,
    },
    Label {
        node: Sym,
        key: Sym,
        value: Sym,
    },
    DropSelector {
        key: Sym,
    },
    DropNodeAffinity,
    DropHostPort {
        port: u16,
    },
    /// For the pod as a whole, overhead included.
    LowerRequest {
        resource: &'static str,
        from: i64,
        to: i64,
    },
    /// `whenUnsatisfiable: ScheduleAnyway`.
    SoftenSpread {
        key: Sym,
    },
    RaiseMaxSkew {
        key: Sym,
        to: i32,
    },
    /// From required to preferred.
    SoftenAffinity,
    SoftenAntiAffinity {
        key: Sym,
    },
    RemoveGates,
    /// The pod that holds its claim, or whose anti-affinity keeps it away.
    DeletePod(PodKey),
    /// An empty, healthy one.
    AddNode {
        like: Sym,
    },
    /// The same, with room for each of these amounts beside its DaemonSets.
    AddBiggerNode {
        like: Sym,
        room: Vec<(&'static str, i64)>,
    },
    AddNodes {
        nodes: Arc<[Node]>,
        summary: String,
    },
    Replicas {
        count: u32,
        /// Each must join the others, as a store's or a quorum's must.
        are_members: bool,
        /// It would undo a change of the replicas, so its minimum is raised instead.
        autoscaler: Option<Arc<Autoscaler>>,
    },
    /// In place of any other constraint over its topology key. It does all that [`Fix::SkipDeadDomains`] does.
    Spread(SpreadConstraint),
    /// `nodeTaintsPolicy: Honor` on its hard constraints, so that a dead zone is no longer a domain to keep up with.
    SkipDeadDomains,
    ShortToleration,
    MaxUnavailable(Key, u32),
    AlwaysAllowUnhealthy(Key),
    /// Done once the nodes are lost, and not beforehand. `label` selects just those.
    OutOfService {
        nodes: Vec<Sym>,
        label: Option<(Sym, Sym)>,
    },
}

impl Fix {
    pub const OUT_OF_SERVICE: &str = "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute";

    /// Whether both set one field of a workload, and this one goes further. The later patch would undo the earlier.
    pub fn outdoes(&self, other: &Fix) -> bool {
        match (self, other) {
            (Fix::Replicas { count, .. }, Fix::Replicas { count: other, .. }) => count > other,
            (Fix::MaxUnavailable(budget, pods), Fix::MaxUnavailable(other, fewer)) => budget == other && pods > fewer,
            _ => matches!((self, other), (Fix::Spread(_), Fix::SkipDeadDomains)),
        }
    }

    /// Whether it changes a workload's template, so that all its pods are made anew.
    pub fn restarts_pods(&self) -> bool {
        matches!(self, Fix::Spread(_) | Fix::SkipDeadDomains | Fix::ShortToleration)
    }

    /// The name of the node that [`Fix::AddNode`] adds.
    pub fn twin_name(node: Sym) -> Sym {
        format!("{node}-twin").into()
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fix::Tolerate(Taint { key, value, effect }) => {
                let test = if value.is_empty() { "operator: Exists".into() } else { format!("value: {value:?}") };
                write!(f, "give the pod the toleration {{key: {key}, {test}, effect: {}}}", effect.name())
            }
            Fix::Untaint { node, taint } => write!(f, "take the taint {taint} off {node}"),
            Fix::Uncordon { node } => write!(f, "uncordon {node}"),
            Fix::Label { node, key, value } => write!(f, "label {node} {key}={value}"),
            Fix::DropSelector { key } => write!(f, "take {key} out of the pod's nodeSelector"),
            Fix::DropNodeAffinity => write!(f, "drop the pod's required node affinity"),
            Fix::DropHostPort { port } => write!(f, "give up host port {port}"),
            Fix::LowerRequest { resource, from, to } => {
                let [from, to] = [from, to].map(|amount| format_amount(resource, *amount));
                write!(f, "lower the pod's {resource} request from {from} to {to}")
            }
            Fix::SoftenSpread { key } => write!(f, "set whenUnsatisfiable: ScheduleAnyway on the spread over {key}"),
            Fix::RaiseMaxSkew { key, to } => write!(f, "raise maxSkew to {to} on the spread over {key}"),
            Fix::SoftenAffinity => write!(f, "make the pod's required pod affinity preferred"),
            Fix::SoftenAntiAffinity { key } => write!(f, "make the pod's required anti-affinity over {key} preferred"),
            Fix::RemoveGates => write!(f, "remove the pod's schedulingGates"),
            Fix::DeletePod(pod) => write!(f, "delete pod {pod}"),
            Fix::AddNode { like } => write!(f, "add a healthy node like {like}"),
            Fix::AddNodes { summary, .. } => write!(f, "keep {summary}"),
            Fix::AddBiggerNode { like, room } => {
                let room =
                    room.iter().map(|(resource, amount)| format!("{} {resource}", format_amount(resource, *amount)));
                write!(f, "add a bigger node, like {like} but with {} free", joined(room.collect(), "and"))
            }
            Fix::Replicas { count, autoscaler: Some(_), .. } => {
                write!(f, "raise its autoscaler's minimum to {count} replicas")
            }
            Fix::Replicas { count, are_members: true, .. } => {
                write!(f, "run {count} replicas, joined as members of one cluster")
            }
            Fix::Replicas { count, .. } => write!(f, "run {count} replicas"),
            Fix::Spread(over) if over.topology_key == names::ZONE => write!(f, "spread its pods over zones"),
            Fix::Spread(_) => write!(f, "spread its pods over nodes"),
            Fix::SkipDeadDomains => {
                write!(f, "set nodeTaintsPolicy: Honor, so that its spread leaves out tainted nodes")
            }
            Fix::ShortToleration => write!(f, "tolerate a dead node for {SHORT_TOLERATION_SECONDS}s"),
            Fix::MaxUnavailable(budget, pods) => write!(f, "give the budget {} maxUnavailable: {pods}", budget.name),
            Fix::AlwaysAllowUnhealthy(budget) => {
                write!(f, "let the budget {} give up pods that are not Ready", budget.name)
            }
            Fix::OutOfService { .. } => write!(f, "once the machine is surely off, taint its node out-of-service"),
        }
    }
}
