//! A cluster at one instant, and the questions that `explain` puts to it.

use std::collections::BTreeMap;

use remuda_document::Diagnostic;
use remuda_engine::Settings;
use remuda_engine::capacity::{self, NodeExplanation, WhyNot};
use remuda_engine::schedule::{self, Explanation};
use remuda_model::{Cluster, Pod, PodId, Sym, Time};
use remuda_sim::World;
use remuda_sim::scenario::{Named, Nodes, PodName};

use crate::advice::{Advice, Suggestion, for_drain, suggest};
use crate::{Doubts, Filter, Outcome, Setup};

pub struct Scene {
    pub cluster: Cluster,
    settings: Settings,
    now: Time,
    filter: Filter,
    pub doubts: Doubts,
    origin: Origin,
}

/// What a drain can be played from.
enum Origin {
    Loaded(Box<Setup>),
    Run(Box<World>),
}

/// Pods are only named here, and explained one by one, since all pods by all nodes may not fit in memory.
pub enum Answer {
    Pending(Vec<PodId>),
    Pod(PodId),
    Node(NodeExplanation),
}

pub struct PodAnswer {
    pub pod: Explanation,
    pub suggestions: Vec<Suggestion>,
    /// Why each pool would not grow for it, or `None` if it would.
    pub pools: Vec<(Sym, Option<WhyNot>)>,
}

impl Answer {
    pub fn pods(&self) -> &[PodId] {
        match self {
            Answer::Pending(pods) => pods,
            Answer::Pod(pod) => std::slice::from_ref(pod),
            Answer::Node(_) => &[],
        }
    }
}

impl Scene {
    pub fn as_loaded(setup: Setup) -> Scene {
        let Setup { loaded, settings, seed, filter } = &setup;
        let (cluster, doubts) = (World::for_explaining(loaded, settings, *seed), Doubts(loaded.doubts.clone()));
        let (settings, now, filter) = (settings.clone(), loaded.start, filter.clone());
        Scene { cluster, settings, now, filter, doubts, origin: Origin::Loaded(setup.into()) }
    }

    pub fn after(world: &World, outcome: &Outcome, filter: Filter) -> Scene {
        let (cluster, settings) = (world.cluster().clone(), world.view().settings.clone());
        Scene {
            cluster,
            settings,
            now: world.now(),
            filter,
            doubts: outcome.doubts.clone(),
            origin: Origin::Run(world.clone().into()),
        }
    }

    pub fn pending(&self) -> Answer {
        let chosen = self.cluster.unbound_pods().filter(|(_, pod)| self.is_in_scope(pod));
        Answer::Pending(chosen.map(|(id, pod)| (pod.key(), id)).collect::<BTreeMap<_, _>>().into_values().collect())
    }

    pub fn pod(&self, name: &str) -> Result<Answer, Diagnostic> {
        let name: PodName = name.parse().map_err(Diagnostic::error)?;
        Named::from(name).find(&self.cluster, self.filter.default_namespace()).map(Answer::Pod)
    }

    pub fn node(&self, name: &str) -> Result<Answer, Diagnostic> {
        let found = Named::from(Nodes::Node(name.into())).find(&self.cluster)?;
        let explain = |id: &_| capacity::explain_node(&self.cluster, &self.settings, *id, self.now);
        let gone = || Diagnostic::error(format!("no node is named {name:?}"));
        found.first().and_then(explain).map(Answer::Node).ok_or_else(gone)
    }

    /// For the workloads that would hold up a drain of the node.
    pub fn drain_advice(&self, node: &NodeExplanation) -> Vec<Advice> {
        if node.can_drain() {
            return Vec::new();
        }
        let mut world = match &self.origin {
            Origin::Loaded(setup) => Setup::clone(setup).into_world(),
            Origin::Run(world) => World::clone(world),
        };
        world.start_afresh();
        for_drain(&world, node.node)
    }

    pub fn fit(&self, id: PodId) -> Option<Explanation> {
        schedule::explain(&self.cluster, id)
    }

    pub fn explain(&self, id: PodId) -> Option<PodAnswer> {
        let pod = self.fit(id)?;
        let waits = pod.feasible.is_empty() && pod.node.is_none();
        let pools = waits.then(|| capacity::explain_scale_up(&self.cluster, &self.settings, id, self.now));
        Some(PodAnswer { pod, suggestions: suggest(&self.cluster, id), pools: pools.unwrap_or_default() })
    }

    pub fn has_pods_in_scope(&self) -> bool {
        self.cluster.pods().any(|(_, pod)| self.is_in_scope(pod))
    }

    fn is_in_scope(&self, pod: &Pod) -> bool {
        self.filter.namespace.is_none_or(|namespace| pod.shape.namespace == namespace)
            && self.filter.selector.as_ref().is_none_or(|selector| selector.matches(&pod.shape.labels))
    }
}
