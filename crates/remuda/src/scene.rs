//! A cluster at one instant, and the questions that `explain` puts to it.

use std::collections::BTreeMap;

use remuda_document::Diagnostic;
use remuda_engine::Settings;
use remuda_engine::capacity::{self, NodeExplanation, WhyNot};
use remuda_engine::schedule::{self, Explanation, Suggestion};
use remuda_model::{Cluster, NoteKind, Pod, PodId, Sym, Time};
use remuda_sim::scenario::{Named, Nodes, PodName};
use remuda_sim::{Outcome, World};

use crate::Subject;
use crate::input::Scope;
use crate::setup::Setup;

pub(crate) struct Scene {
    pub(crate) cluster: Cluster,
    settings: Settings,
    now: Time,
    scope: Scope,
    pub(crate) assumptions: Vec<String>,
    pub(crate) unmodelled: Vec<String>,
}

/// Pods are only named here, and explained one by one, since all pods by all nodes may not fit in memory.
pub(crate) enum Answer {
    Pending(Vec<PodId>),
    Pod(PodId),
    Node(NodeExplanation),
}

pub(crate) struct PodAnswer {
    pub(crate) pod: Explanation,
    pub(crate) suggestions: Vec<Suggestion>,
    /// Why each pool would not grow for it, or `None` if it would.
    pub(crate) pools: Vec<(Sym, Option<WhyNot>)>,
}

impl Answer {
    pub(crate) fn pods(&self) -> &[PodId] {
        match self {
            Answer::Pending(pods) => pods,
            Answer::Pod(pod) => std::slice::from_ref(pod),
            Answer::Node(_) => &[],
        }
    }
}

impl Scene {
    pub(crate) fn as_loaded(Setup { loaded, settings, seed, scope }: Setup) -> Scene {
        let texts = |kind| {
            loaded.notes.iter().filter(|note| note.kind.listed_as() == kind).map(|note| note.text.clone()).collect()
        };
        let (assumptions, unmodelled) = (texts(NoteKind::Assumption), texts(NoteKind::Unmodelled));
        let cluster = World::for_explaining(&loaded, &settings, seed);
        Scene { cluster, settings, now: loaded.start, scope, assumptions, unmodelled }
    }

    pub(crate) fn after(world: &World, outcome: &Outcome, scope: &Scope) -> Scene {
        Scene {
            cluster: world.cluster().clone(),
            settings: world.settings().clone(),
            now: world.now(),
            scope: scope.clone(),
            assumptions: outcome.assumptions.clone(),
            unmodelled: outcome.unmodelled.clone(),
        }
    }

    pub(crate) fn ask(&self, subject: Subject) -> Result<Answer, Diagnostic> {
        match subject {
            Subject::Pending => Ok(Answer::Pending(self.pending_pods())),
            Subject::Pod(name) => {
                let name: PodName = name.parse().map_err(Diagnostic::error)?;
                Named::from(name).find(&self.cluster, self.scope.default_namespace().into()).map(Answer::Pod)
            }
            Subject::Node(name) => {
                let found = Named::from(Nodes::Node(name.into())).find(&self.cluster)?;
                let explain = |id: &_| capacity::explain_node(&self.cluster, &self.settings, *id, self.now);
                let gone = || Diagnostic::error(format!("no node is named {name:?}"));
                found.first().and_then(explain).map(Answer::Node).ok_or_else(gone)
            }
        }
    }

    pub(crate) fn fit(&self, id: PodId) -> Option<Explanation> {
        schedule::explain(&self.cluster, id)
    }

    pub(crate) fn explain(&self, id: PodId) -> Option<PodAnswer> {
        let pod = self.fit(id)?;
        let waits = pod.feasible.is_empty() && pod.node.is_none();
        let pools = waits.then(|| capacity::explain_scale_up(&self.cluster, &self.settings, id, self.now));
        Some(PodAnswer { pod, suggestions: schedule::suggest(&self.cluster, id), pools: pools.unwrap_or_default() })
    }

    pub(crate) fn has_pods_in_scope(&self) -> bool {
        self.cluster.pods().any(|(_, pod)| self.is_in_scope(pod))
    }

    fn is_in_scope(&self, pod: &Pod) -> bool {
        self.scope.namespace.as_deref().is_none_or(|namespace| pod.shape.namespace == namespace)
            && self.scope.selector.as_ref().is_none_or(|selector| selector.matches(&pod.shape.labels))
    }

    fn pending_pods(&self) -> Vec<PodId> {
        let chosen = self.cluster.unbound_pods().filter(|(_, pod)| self.is_in_scope(pod));
        chosen.map(|(id, pod)| (pod.key(), id)).collect::<BTreeMap<_, _>>().into_values().collect()
    }
}
