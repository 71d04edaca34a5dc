//! Which workloads are reported and judged. The whole cluster is simulated all the same.

use std::collections::BTreeSet;

use remuda_document::{Diagnostic, nearest};
use remuda_model::{Labels, Selector, Sym, Workload, WorkloadKey, name_a_few};

use crate::World;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub namespace: Option<Sym>,
    /// It may match the workload's own labels, or those of its pods.
    pub selector: Option<Selector>,
}

impl Filter {
    fn admits(&self, key: WorkloadKey, workload: Option<&Workload>, pod_labels: Option<&Labels>) -> bool {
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

    pub(crate) fn is_open(&self) -> bool {
        self.namespace.is_none() && self.selector.is_none()
    }
}

impl World {
    /// Every workload that the filter admits, gone ones too.
    pub(crate) fn admitted(&self, filter: &Filter) -> impl Iterator<Item = WorkloadKey> {
        let all = self.recorder.health.workloads();
        all.filter(|(id, key, labels)| filter.admits(*key, self.cluster.workload(*id), *labels)).map(|(_, key, _)| key)
    }

    /// Refuses a filter that admits nothing, since a slip in it would otherwise pass every check.
    pub(crate) fn check_filter(&self, filter: &Filter) -> Result<(), Diagnostic> {
        if filter.is_open() || self.admitted(filter).next().is_some() {
            return Ok(());
        }
        let namespaces: BTreeSet<Sym> = self.admitted(&Filter::default()).map(|key| key.namespace).collect();
        Err(match filter.namespace.filter(|namespace| !namespaces.contains(namespace)) {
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
