//! A cluster at one instant, and the questions that `explain` puts to it.

mod alike;
mod folded;
mod pool;
mod workload;

use std::collections::BTreeMap;
use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_engine::Settings;
use remuda_engine::capacity::{self, NodeExplanation, WhyNot};
use remuda_engine::schedule::{self, Explanation};
use remuda_model::{Cluster, Pod, PodId, PodKey, Span, Sym, Time};
use remuda_sim::World;
use remuda_sim::scenario::{Named, NodeStep, Nodes, PodName};

pub use self::folded::{Cause, Folded, PreemptionReport, SuggestionReport, causes};
pub(crate) use self::pool::pinned_pools;
pub use self::pool::{PoolAnswer, PoolBlocker};
pub use self::workload::{Loss, Place, WorkloadAnswer};
use crate::advice::{Advice, Suggestion, for_drain, suggest};
use crate::{Doubts, Filter, Outcome, Setup};
use remuda_engine::drain::DrainOptions;
use remuda_load::{Context, Fate};
use remuda_sim::Step;

pub struct Scene {
    pub cluster: Cluster,
    settings: Settings,
    now: Time,
    filter: Filter,
    pub doubts: Doubts,
    origin: Origin,
    context: Arc<Context>,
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
    /// A pod that only Events tell of.
    Gone(PodKey, Fate),
    Node(NodeExplanation),
    Workload(WorkloadAnswer),
    Pool(PoolAnswer),
}

pub struct PodAnswer {
    pub pod: Explanation,
    pub fate: Option<Fate>,
    pub suggestions: Vec<Suggestion>,
    /// Why each pool would not grow for it, or `None` if it would.
    pub pools: Vec<(Sym, Option<WhyNot>)>,
}

impl Answer {
    pub fn pods(&self) -> &[PodId] {
        match self {
            Answer::Pending(pods) => pods,
            Answer::Pod(pod) => std::slice::from_ref(pod),
            _ => &[],
        }
    }
}

impl Scene {
    pub fn as_loaded(setup: Setup) -> Scene {
        let Setup { loaded, settings, seed, filter } = &setup;
        let (cluster, doubts) = (World::for_explaining(loaded, settings, *seed), Doubts(loaded.doubts.clone()));
        let (settings, now, filter) = (settings.clone(), loaded.start, filter.clone());
        Scene {
            cluster,
            settings,
            now,
            filter,
            doubts,
            context: loaded.context.clone(),
            origin: Origin::Loaded(setup.into()),
        }
    }

    pub fn after(world: &World, outcome: &Outcome, filter: Filter) -> Scene {
        let (cluster, settings) = (world.cluster().clone(), world.view().settings.clone());
        Scene {
            cluster,
            settings,
            now: world.now(),
            filter,
            doubts: outcome.doubts.clone(),
            context: world.context().clone(),
            origin: Origin::Run(world.clone().into()),
        }
    }

    pub fn pending(&self) -> Answer {
        let chosen = self.cluster.unbound_pods().filter(|(_, pod)| self.is_in_scope(pod));
        Answer::Pending(chosen.map(|(id, pod)| (pod.key(), id)).collect::<BTreeMap<_, _>>().into_values().collect())
    }

    pub fn pod(&self, name: &str) -> Result<Answer, Diagnostic> {
        let parts: Vec<&str> = name.split('/').filter(|part| !matches!(*part, "pod" | "pods" | "po")).collect();
        let (namespace, name) = (self.filter.default_namespace(), name.parse::<PodName>().map_err(Diagnostic::error)?);
        Named::from(name).find(&self.cluster, namespace).map(Answer::Pod).or_else(|missing| {
            let key = match parts[..] {
                [own] => PodKey::new(&namespace, own),
                [namespace, own] => PodKey::new(namespace, own),
                _ => return Err(missing),
            };
            self.context.fate(&key).map(|fate| Answer::Gone(key.clone(), fate.clone())).ok_or(missing)
        })
    }

    pub fn node(&self, name: &str) -> Result<Answer, Diagnostic> {
        let found = Named::from(Nodes::Node(name.into())).find(&self.cluster)?;
        let explain = |id: &_| capacity::explain_node(&self.cluster, &self.settings, *id, self.now);
        let gone = || Diagnostic::error(format!("no node is named {name:?}"));
        let mut node = found.first().and_then(explain).ok_or_else(gone)?;
        self.follow_drain(&mut node);
        Ok(Answer::Node(node))
    }

    /// Scale-down only asks where else a pod fits. A drain may put it elsewhere, or back on a node whose cordon it tolerates.
    fn follow_drain(&self, node: &mut NodeExplanation) {
        let start = self.world();
        let mut end = start.clone();
        end.play_steps(&[(Span(0), Step::on(Nodes::Node(node.node), NodeStep::Drain(DrainOptions::default())))], None);
        end.run_until(None);
        let (before, after, mut taken) = (start.cluster(), end.cluster(), Vec::new());
        for pod in node.pods.iter_mut().filter(|pod| pod.moves_to.is_some()) {
            let owner = before.pod_id(&pod.pod).and_then(|id| before.pod(id)).map(|old| old.owner);
            let mut new = owner.into_iter().flat_map(|owner| after.pods_of(owner));
            if let Some((id, new)) =
                new.find(|(id, new)| before.pod(*id).is_none() && new.node.is_some() && !taken.contains(id))
            {
                (pod.moves_to, pod.comes_back) = (new.node, new.node == Some(node.node));
                taken.push(id);
            }
        }
    }

    /// The cluster as a rehearsal starts from it.
    fn world(&self) -> World {
        let mut world = match &self.origin {
            Origin::Loaded(setup) => Setup::clone(setup).into_world(),
            Origin::Run(world) => World::clone(world),
        };
        world.start_afresh();
        world
    }

    /// For the workloads that would hold up a drain of the node.
    pub fn drain_advice(&self, node: &NodeExplanation) -> Vec<Advice> {
        if node.can_drain() { Vec::new() } else { for_drain(&self.world(), node.node) }
    }

    pub fn fit(&self, id: PodId) -> Option<Explanation> {
        schedule::explain(&self.cluster, id)
    }

    pub fn explain(&self, id: PodId) -> Option<PodAnswer> {
        let pod = self.fit(id)?;
        let waits = pod.feasible.is_empty() && pod.node.is_none();
        let pools = waits.then(|| capacity::explain_scale_up(&self.cluster, &self.settings, id, self.now));
        Some(PodAnswer {
            fate: self.context.fate(&pod.pod).cloned(),
            pod,
            suggestions: suggest(&self.cluster, id),
            pools: pools.unwrap_or_default(),
        })
    }

    pub fn has_pods_in_scope(&self) -> bool {
        self.cluster.pods().any(|(_, pod)| self.is_in_scope(pod))
    }

    fn is_in_scope(&self, pod: &Pod) -> bool {
        self.filter.namespace.is_none_or(|namespace| pod.shape.namespace == namespace)
            && self.filter.selector.as_ref().is_none_or(|selector| selector.matches(&pod.shape.labels))
    }
}
