//! The parts of a PodSpec that Remuda acts on. What differs between the pods of one workload is kept out of it.

use crate::{Labels, NodeSelector, NodeTerm, Quantity, ResourceList, Selector, Span, Sym, Taint, Toleration};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodSpec {
    /// Init containers and sidecars in their order, then the main ones.
    pub containers: Vec<Container>,
    /// Pod-level `resources`, which replace the containers' sum for each resource that they name.
    pub requests: ResourceList,
    pub limits: ResourceList,
    pub overhead: ResourceList,
    pub runtime_class: Option<Sym>,
    pub priority_class: Option<Sym>,
    /// Admission fills it in.
    pub priority: Option<i32>,
    /// `preemptionPolicy: Never`.
    pub never_preempts: bool,
    /// `None` is the default scheduler.
    pub scheduler: Option<Sym>,
    pub node_selector: Labels,
    pub required_nodes: Option<NodeSelector>,
    pub preferred_nodes: Vec<Weighted<NodeTerm>>,
    pub affinity: PodAffinity,
    pub anti_affinity: PodAffinity,
    pub spread: Vec<SpreadConstraint>,
    pub tolerations: Vec<Toleration>,
    pub host_network: bool,
    /// `os.name`.
    pub os: Option<Sym>,
    pub restart_policy: RestartPolicy,
    pub termination_grace: Span,
    pub local_volumes: Vec<LocalVolume>,
    /// Fields that are set, bear on the outcome and are not modelled, such as `resourceClaims`.
    pub unmodelled: Vec<&'static str>,
}

impl PodSpec {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| toleration.tolerates(taint))
    }

    /// Whether `nodeSelector` and required node affinity both accept a node.
    pub fn selects(&self, node: Sym, labels: &Labels) -> bool {
        labels.includes(&self.node_selector)
            && self.required_nodes.as_ref().is_none_or(|required| required.matches(node, labels))
    }

    /// For a new pod like this one. It holds only what it asks for, and does not ask for what was found infeasible.
    pub fn unresized(&self) -> PodSpec {
        let mut spec = self.clone();
        for container in &mut spec.containers {
            if let Some(held) = container.held.take() {
                let lesser = |(name, asked): (Sym, Quantity)| Some((name, asked.min(held.get(&name)?)));
                container.requests = container.requests.iter().filter_map(lesser).collect();
            }
        }
        spec
    }

    /// How long its probes keep the pod from being Ready, at least.
    pub fn probe_delay(&self) -> Span {
        let (mut starts, mut ready) = (Span::ZERO, Span::ZERO);
        for container in self.containers.iter().filter(|container| container.role != Role::Init) {
            ready = ready.max(starts + container.probe_delay);
            if container.role == Role::Sidecar {
                starts += container.startup_delay;
            }
        }
        ready
    }

    pub fn is_resized(&self) -> bool {
        self.containers.iter().any(|container| container.held.is_some())
    }

    /// Every pod affinity and anti-affinity term.
    pub fn pod_terms(&self) -> impl Iterator<Item = &PodTerm> {
        let rules = [&self.affinity, &self.anti_affinity].into_iter();
        rules.flat_map(|rules| rules.required.iter().chain(rules.preferred.iter().map(|weighted| &weighted.term)))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Container {
    pub name: Sym,
    pub role: Role,
    /// With `:latest` added where it has no tag.
    pub image: Sym,
    pub requests: ResourceList,
    pub limits: ResourceList,
    /// What it takes from its node, where a resize in place makes that differ from its requests.
    pub held: Option<ResourceList>,
    /// With `hostNetwork`, all of its ports.
    pub host_ports: Vec<HostPort>,
    /// How long its startup and readiness probes keep it from being Ready, at least.
    pub probe_delay: Span,
    /// The same for its startup probe alone, which on a sidecar holds back the containers after it.
    pub startup_delay: Span,
    pub pre_stop: PreStop,
}

/// How long a `preStop` hook takes. The default is no hook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PreStop {
    pub sleep: Span,
    /// It also does something that could take any time.
    pub is_open_ended: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    Init,
    /// An init container with `restartPolicy: Always`.
    Sidecar,
    #[default]
    Main,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RestartPolicy {
    #[default]
    Always,
    OnFailure,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HostPort {
    pub port: u16,
    /// `TCP` where none is given.
    pub protocol: Sym,
    /// `None` for no address, or `0.0.0.0`.
    pub ip: Option<Sym>,
}

impl HostPort {
    pub fn conflicts_with(&self, other: &HostPort) -> bool {
        (self.port, self.protocol) == (other.port, other.protocol)
            && (self.ip.is_none() || other.ip.is_none() || self.ip == other.ip)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Weighted<T> {
    pub weight: i32,
    pub term: T,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodAffinity {
    pub required: Vec<PodTerm>,
    pub preferred: Vec<Weighted<PodTerm>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodTerm {
    pub selector: Option<Selector>,
    /// With no `namespace_selector` either, the term means its own pod's namespace.
    pub namespaces: Vec<Sym>,
    pub namespace_selector: Option<Selector>,
    pub topology_key: Sym,
    /// Admission folds these two into `selector`, and empties them.
    pub match_label_keys: Vec<Sym>,
    pub mismatch_label_keys: Vec<Sym>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SpreadConstraint {
    pub topology_key: Sym,
    pub max_skew: i32,
    /// `whenUnsatisfiable: DoNotSchedule`.
    pub hard: bool,
    pub selector: Option<Selector>,
    pub min_domains: Option<i32>,
    /// `nodeAffinityPolicy: Ignore`.
    pub ignores_affinity: bool,
    /// `nodeTaintsPolicy: Honor`.
    pub honors_taints: bool,
    /// Admission folds these into `selector`, and empties them.
    pub match_label_keys: Vec<Sym>,
}

/// A volume whose data does not follow its pod.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LocalVolume {
    pub name: Sym,
    pub medium: Medium,
    pub size_limit: Option<Quantity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Medium {
    HostPath,
    EmptyDirOnDisk,
    EmptyDirInMemory,
}
