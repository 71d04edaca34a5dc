//! Why a pod does not fit a node.

use std::borrow::Cow;
use std::fmt;

use remuda_model::{HostPort, Sym, Taint, format_amount, names};

/// In the order in which kube-scheduler finds them. Claims are named within the pod's namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rejection {
    /// Remuda's own: it cannot read this object, so it cannot tell whether the pod fits.
    Unreadable(Sym),
    /// The `matchFields` of its node affinity contradict each other.
    ConflictingNames,
    ClaimMissing(Sym),
    ClaimDeleting(Sym),
    /// The claim binds by itself, and has not.
    ClaimUnbound(Sym),
    /// Its node affinity names other nodes.
    NotNamed,
    Cordoned,
    Untolerated(Taint),
    SelectorMismatch {
        key: Sym,
        wanted: Sym,
    },
    AffinityMismatch,
    PortTaken(HostPort),
    TooLittle {
        resource: &'static str,
        wanted: i64,
        free: i64,
        allocatable: i64,
    },
    ClaimInUse(Sym),
    TooManyVolumes {
        driver: Sym,
        limit: u32,
    },
    VolumeElsewhere(Sym),
    NoVolume(Sym),
    WrongVolumeZone(Sym),
    MissingTopologyLabel(Sym),
    Skew {
        key: Sym,
        skew: i32,
        max_skew: i32,
    },
    /// Each of these three has the topology key.
    NoCompanion(Sym),
    Avoids(Sym),
    Repelled(Sym),
}

impl Rejection {
    /// Upstream's name for the rule.
    pub fn plugin(&self) -> &'static str {
        use Rejection::*;
        match self {
            Unreadable(_) => "Unreadable",
            Cordoned => "NodeUnschedulable",
            Untolerated(_) => "TaintToleration",
            ConflictingNames | NotNamed | SelectorMismatch { .. } | AffinityMismatch => "NodeAffinity",
            PortTaken(_) => "NodePorts",
            TooLittle { .. } => "NodeResourcesFit",
            ClaimMissing(_) | ClaimInUse(_) => "VolumeRestrictions",
            TooManyVolumes { .. } => "NodeVolumeLimits",
            ClaimDeleting(_) | ClaimUnbound(_) | VolumeElsewhere(_) | NoVolume(_) => "VolumeBinding",
            WrongVolumeZone(_) => "VolumeZone",
            MissingTopologyLabel(_) | Skew { .. } => "PodTopologySpread",
            NoCompanion(_) | Avoids(_) | Repelled(_) => "InterPodAffinity",
        }
    }

    /// Whether taking other pods off the node might cure it.
    pub(crate) fn is_curable(&self) -> bool {
        use Rejection::*;
        match self {
            TooLittle { resource, wanted, allocatable, .. } => *resource == names::PODS || wanted <= allocatable,
            PortTaken(_) | ClaimInUse(_) | TooManyVolumes { .. } | Skew { .. } | Avoids(_) | Repelled(_) => true,
            _ => false,
        }
    }

    /// Whether it comes from the pods of a whole domain. These are the last that a node is checked for.
    pub(super) fn is_of_topology(&self) -> bool {
        use Rejection::*;
        matches!(self, MissingTopologyLabel(_) | Skew { .. } | NoCompanion(_) | Avoids(_) | Repelled(_))
    }

    /// kube-scheduler reports a node's first reason alone, except that these two plugins give all of theirs.
    pub(super) fn is_reported_with(&self, first: &Rejection) -> bool {
        use Rejection::*;
        matches!((first, self), (TooLittle { .. }, TooLittle { .. }) | (VolumeElsewhere(_), NoVolume(_)))
    }

    /// kube-scheduler's own words.
    pub(super) fn upstream_reason(&self) -> Cow<'static, str> {
        use Rejection::*;
        Cow::Borrowed(match self {
            Unreadable(_) => "node(s) had an object that Remuda cannot read",
            ConflictingNames => "pod affinity terms conflict",
            ClaimMissing(claim) => return format!("persistentvolumeclaim {claim:?} not found").into(),
            ClaimDeleting(claim) => return format!("persistentvolumeclaim {claim:?} is being deleted").into(),
            ClaimUnbound(_) => "pod has unbound immediate PersistentVolumeClaims",
            NotNamed => "node(s) didn't satisfy plugin(s) [NodeAffinity]",
            Cordoned => "node(s) were unschedulable",
            Untolerated(_) => "node(s) had untolerated taint(s)",
            SelectorMismatch { .. } | AffinityMismatch => "node(s) didn't match Pod's node affinity/selector",
            PortTaken(_) => "node(s) didn't have free ports for the requested pod ports",
            TooLittle { resource: names::PODS, .. } => "Too many pods",
            TooLittle { resource: names::CPU, .. } => "Insufficient cpu",
            TooLittle { resource: names::MEMORY, .. } => "Insufficient memory",
            TooLittle { resource, .. } => return format!("Insufficient {resource}").into(),
            ClaimInUse(_) => {
                "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by \
                 another pod"
            }
            TooManyVolumes { .. } => "node(s) exceed max volume count",
            VolumeElsewhere(_) => "node(s) didn't match PersistentVolume's node affinity",
            NoVolume(_) => "node(s) didn't find available persistent volumes to bind",
            WrongVolumeZone(_) => "node(s) had no available volume zone",
            MissingTopologyLabel(_) => "node(s) didn't match pod topology spread constraints (missing required label)",
            Skew { .. } => "node(s) didn't match pod topology spread constraints",
            NoCompanion(_) => "node(s) didn't match pod affinity rules",
            Avoids(_) => "node(s) didn't match pod anti-affinity rules",
            Repelled(_) => "node(s) didn't satisfy existing pods anti-affinity rules",
        })
    }

    /// How far off the node is, to compare it with others that have the same [`Rejection::gist`].
    pub fn shortfall(&self) -> i64 {
        match self {
            Rejection::TooLittle { wanted, free, .. } => (1000.0 * (1.0 - *free as f64 / *wanted as f64)) as i64,
            Rejection::Skew { skew, .. } => i64::from(*skew),
            _ => 0,
        }
    }

    /// The cause without the figures that differ from node to node, for folding like nodes together.
    pub fn gist(&self) -> String {
        match self {
            Rejection::TooLittle { resource, wanted, .. } if *resource != names::PODS => {
                format!("less than {} {resource} free", format_amount(resource, *wanted))
            }
            Rejection::TooLittle { .. } => "full: it holds as many pods as it may".into(),
            Rejection::Skew { key, max_skew, .. } => format!("the spread over {key} would exceed maxSkew {max_skew}"),
            _ => self.to_string(),
        }
    }
}

/// In our own plain words.
impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Rejection::*;
        let near = |key: &Sym| match key.as_str() {
            names::HOSTNAME => "on this node".to_owned(),
            names::ZONE => "in this zone".to_owned(),
            _ => format!("in this {key}"),
        };
        match self {
            Unreadable(object) => write!(f, "{object} cannot be read"),
            ConflictingNames => write!(f, "the pod's node affinity asks for two node names at once"),
            ClaimMissing(claim) => write!(f, "claim {claim} does not exist"),
            ClaimDeleting(claim) => write!(f, "claim {claim} is being deleted"),
            ClaimUnbound(claim) => write!(f, "claim {claim} has no volume yet"),
            NotNamed => write!(f, "the pod's node affinity names another node"),
            Cordoned => write!(f, "cordoned"),
            Untolerated(taint) => write!(f, "untolerated taint {taint}"),
            SelectorMismatch { key, wanted } => write!(f, "lacks the label {key}={wanted}, which the pod selects"),
            AffinityMismatch => write!(f, "does not match the pod's required node affinity"),
            PortTaken(port) => write!(f, "host port {}/{} is taken", port.port, port.protocol),
            TooLittle { resource: names::PODS, allocatable, .. } => write!(f, "full: it may hold {allocatable} pods"),
            TooLittle { resource, allocatable: 0, .. } => write!(f, "has no {resource}"),
            TooLittle { resource, wanted, free, allocatable } => {
                let [short, wanted, free, all] = [wanted.saturating_sub(*free), *wanted, *free.max(&0), *allocatable]
                    .map(|amount| format_amount(resource, amount));
                write!(f, "{short} short of {resource}: the pod asks for {wanted}, and {free} of {all} is free")
            }
            ClaimInUse(claim) => write!(f, "claim {claim} is ReadWriteOncePod, and another pod has it"),
            TooManyVolumes { driver, limit } => write!(f, "can attach only {limit} volumes of {driver}"),
            VolumeElsewhere(claim) => write!(f, "cannot reach the volume of claim {claim}"),
            NoVolume(claim) => write!(f, "no volume for claim {claim} can be had here"),
            WrongVolumeZone(claim) => write!(f, "not in the zone of the volume of claim {claim}"),
            MissingTopologyLabel(key) => write!(f, "lacks the label {key}, over which the pod must spread"),
            Skew { key, skew, max_skew } => {
                write!(f, "the spread over {key} would have a skew of {skew}, and maxSkew is {max_skew}")
            }
            NoCompanion(key) => write!(f, "no pod that its affinity requires runs {}", near(key)),
            Avoids(key) => write!(f, "a pod that its anti-affinity rules out runs {}", near(key)),
            Repelled(key) => write!(f, "the anti-affinity of a pod {} rules it out", near(key)),
        }
    }
}
