//! Which workloads are reported and judged. The whole cluster is simulated all the same.

use std::collections::BTreeSet;

use remuda_document::{Diagnostic, nearest};
use remuda_model::{Labels, Selector, Sym, Workload, WorkloadKey, name_a_few};
use remuda_sim::World;
use rustc_hash::FxHashSet;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub namespace: Option<Sym>,
    /// It may match the workload's own labels, or those of its pods.
    pub selector: Option<Selector>,
}

impl Filter {
    pub fn admits(&self, key: WorkloadKey, workload: Option<&Workload>, pod_labels: Option<&Labels>) -> bool {
        let own = workload.filter(|_| !key.is_lone_pod());
        let template = own.filter(|own| !own.template.labels.is_empty()).map(|own| &own.template.labels);
        let pods = template.or(pod_labels);
        let matches = |selector: &Selector| {
            // Its own labels alone would match every `key!=value`, since a workload often has none.
            pods.is_some_and(|labels| selector.matches(labels))
                || own.is_some_and(|own| {
                    selector.matches(&pods.into_iter().flat_map(Labels::iter).chain(own.labels.iter()).collect())
                })
        };
        self.namespace.is_none_or(|namespace| namespace == key.namespace) && self.selector.as_ref().is_none_or(matches)
    }

    /// What a result was narrowed to, as in `in the namespace shop, with the labels app=web`.
    pub(crate) fn narrowing(&self) -> Option<String> {
        let namespace = self.namespace.map(|namespace| format!("in the namespace {namespace}"));
        let labels = self.selector.as_ref().map(|selector| format!("with the labels {selector}"));
        Some(namespace.into_iter().chain(labels).collect::<Vec<_>>().join(", ")).filter(|words| !words.is_empty())
    }

    /// For names that come without one.
    pub fn default_namespace(&self) -> Sym {
        self.namespace.unwrap_or_else(|| "default".into())
    }

    /// Refuses a filter that admits nothing, since a slip in it would otherwise pass every check.
    pub(crate) fn choose(&self, world: &World) -> Result<Chosen, Diagnostic> {
        let tracks = || world.record().health.tracks();
        let ignored = tracks().filter(|(_, track)| track.is_ignored()).map(|(_, track)| track.key).collect();
        if self.namespace.is_none() && self.selector.is_none() {
            return Ok(Chosen { keys: None, namespace: None, ignored });
        }
        let admitted = tracks()
            .filter(|(id, track)| self.admits(track.key, world.cluster().workload(*id), track.pod_labels.as_ref()));
        let keys: FxHashSet<_> = admitted.map(|(_, track)| track.key).collect();
        if !keys.is_empty() {
            return Ok(Chosen { keys: Some(keys), namespace: self.namespace, ignored });
        }
        let namespaces: BTreeSet<Sym> = tracks().map(|(_, track)| track.key.namespace).collect();
        Err(match self.namespace.filter(|namespace| !namespaces.contains(namespace)) {
            None => Diagnostic::error("no workload has the labels that -l asks for")
                .hint("it is held against the labels of each workload and of its pods"),
            Some(namespace) => Diagnostic::error(format!("no workload is in the namespace {namespace:?}")).hint(
                match nearest(&namespace, namespaces.iter().map(Sym::as_str)) {
                    Some(likely) => format!("did you mean {likely:?}?"),
                    None => format!("there are workloads in {}", name_a_few(&namespaces)),
                },
            ),
        })
    }
}

/// The workloads that a filter admits, gone ones too.
pub(crate) struct Chosen {
    ignored: FxHashSet<WorkloadKey>,
    /// `None` is all.
    keys: Option<FxHashSet<WorkloadKey>>,
    namespace: Option<Sym>,
}

impl Chosen {
    pub(crate) fn only(self, keys: Option<&FxHashSet<WorkloadKey>>) -> Chosen {
        Chosen { keys: keys.cloned().or(self.keys), ..self }
    }

    pub(crate) fn includes(&self, key: WorkloadKey) -> bool {
        self.keys.as_ref().is_none_or(|keys| keys.contains(&key))
    }

    /// One that its profile ignores is reported, but not judged.
    pub(crate) fn judges(&self, key: WorkloadKey) -> bool {
        self.includes(key) && !self.ignores(key)
    }

    pub(crate) fn ignores(&self, key: WorkloadKey) -> bool {
        self.ignored.contains(&key)
    }

    /// Whether it might admit a workload that is not in the input. The empty namespace is one that is not known.
    pub(crate) fn may_hold(&self, namespace: Sym) -> bool {
        namespace.is_empty() || self.namespace.is_none_or(|own| own == namespace)
    }

    pub(crate) fn is_all(&self) -> bool {
        self.keys.is_none()
    }
}
