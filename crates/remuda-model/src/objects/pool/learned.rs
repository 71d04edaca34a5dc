//! What real nodes have shown of a pool, where its spec could only predict.

use std::sync::Arc;

use crate::{Labels, Pool, PoolSpec, Resources, Shape, Sym, Taint, Time, stable_hash};

/// The annotation of a pool whose every new value makes the pool forget what it has learned.
pub const RETRY: &str = "remuda.dev/retry";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Learned {
    /// The [`PoolSpec::basis`] for which it holds.
    pub basis: Arc<str>,
    /// The number of the last token that was used before that basis. Machines up to it teach nothing.
    pub after_token: u64,
    /// `None` until a node has started.
    pub registration: Option<Arc<Registration>>,
    /// The node that it was learned from, which may yet lose a taint or show a resource.
    pub node: Option<Sym>,
}

/// A node of the pool, as it is once it has started.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Registration {
    pub labels: Labels,
    pub taints: Vec<Taint>,
    /// The keys of the taints that were seen to be lifted.
    pub startup_taints: Vec<Sym>,
    pub capacity: Resources,
    pub allocatable: Resources,
}

/// Nodes that were bought for like pods, none of which has landed on one yet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Purchase {
    /// The number of the first token that was used for them.
    pub first_token: u64,
    /// The zones that were asked for.
    pub zones: Vec<Sym>,
    /// When the newest of the pods was created.
    pub newest_pod: Time,
    /// How many times such a node has joined and refused them.
    pub misses: u32,
    pub state: PurchaseState,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum PurchaseState {
    #[default]
    Open,
    /// It failed in a way that the next may not.
    Failed,
    /// The pool buys no more for these pods, for this reason.
    GivenUp(Arc<str>),
}

impl PoolSpec {
    /// All that decides what its nodes register with, and that can be edited.
    pub fn basis(&self) -> String {
        let word = |word: Option<Sym>| word.map(|word| word.to_string());
        let number = |number: Option<u32>| number.map(|number| number.to_string());
        let fields = [
            ("instanceType", word(Some(self.instance_type))),
            ("launchTemplate", word(self.launch_template)),
            ("retry", word(self.retry)),
            ("region", word(Some(self.region))),
            ("subnetID", word(self.subnet)),
            ("maxPodsPerNode", number(self.max_pods)),
            ("sizeGiB", number(self.root_volume.size_gib)),
        ];
        let given = fields.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
        given.collect::<Vec<_>>().join(" ")
    }
}

impl Pool {
    /// Its spec, if it is an AWSNodePool. Only those have a launch template that Remuda cannot see into.
    pub fn learning_spec(&self) -> Option<&PoolSpec> {
        self.spec.as_deref().filter(|spec| !spec.spans_zones)
    }

    /// Whether it has been edited since it last learned.
    pub fn has_outdated_lessons(&self) -> bool {
        self.learning_spec().zip(self.status.learned.as_ref()).is_some_and(|(spec, held)| *held.basis != spec.basis())
    }

    pub fn registration(&self) -> Option<&Arc<Registration>> {
        self.status.learned.as_ref()?.registration.as_ref().filter(|_| !self.has_outdated_lessons())
    }
}

impl Shape {
    /// The same for pods that ask the same of a node, whoever owns them.
    pub fn placement_hash(&self) -> u64 {
        let spec = &self.spec;
        let of_nodes = (&spec.node_selector, &spec.required_nodes, &spec.tolerations, &self.demand.requests);
        let hash = || stable_hash(&(self.namespace, of_nodes, &spec.affinity, &spec.anti_affinity, &spec.spread));
        *self.placement_hash.get_or_init(hash)
    }
}
