//! What the API server does to a new pod, in its order.

mod limit_range;
mod runtime_class;

use std::sync::Arc;

use crate::{
    Cluster, Effect, Labels, Operator, PodSpec, Policies, PriorityClass, Requirement, ResourceList, Selector, Shape,
    Sym, Template, Toleration, names, system_priority,
};

const DEFAULT_TOLERATION_SECONDS: i64 = 300;

/// The shape of a pod made from `template`, or why the API server would refuse it. Admitting the result changes nothing.
///
/// A priority class or runtime class that is not known is taken to exist, and to add nothing.
pub fn admit(cluster: &Cluster, namespace: Sym, template: &Template) -> Result<Arc<Shape>, String> {
    let (spec, verdict) = admitted_spec(cluster.policies(), namespace, &template.labels, &template.spec);
    verdict?;
    Ok(Shape::new(namespace, template.labels.clone(), template.annotations.clone(), spec, template.claims.clone()))
}

/// The spec with all that admission adds, even if it would then refuse the pod.
pub(crate) fn admitted_spec(
    policies: &Policies,
    namespace: Sym,
    labels: &Labels,
    given: &Arc<PodSpec>,
) -> (Arc<PodSpec>, Result<(), String>) {
    let mut spec = PodSpec::clone(given);
    copy_limits_to_requests(&mut spec);
    let within_limits = limit_range::apply(policies, namespace, &mut spec);
    set_priority(policies, &mut spec);
    add_default_tolerations(&mut spec);
    let suits_runtime = runtime_class::apply(policies, &mut spec);
    fold_label_keys(&mut spec, labels);
    (if spec == **given { given.clone() } else { Arc::new(spec) }, within_limits.and(suits_runtime))
}

fn copy_limits_to_requests(spec: &mut PodSpec) {
    for container in &mut spec.containers {
        container.requests.merge(&container.limits, |request, _| request);
    }
    if !spec.limits.is_empty() {
        let containers = PodSpec { containers: spec.containers.clone(), ..PodSpec::default() };
        let summed = containers.total(&ResourceList::default(), |container| container.requests.clone());
        let summed = summed.iter().filter(|(name, _)| *name == names::CPU || *name == names::MEMORY).collect();
        spec.requests.merge(&summed, |request, _| request);
        spec.requests.merge(&spec.limits, |request, _| request);
    }
}

impl Policies {
    /// One that was given, or one of the two that always exist.
    pub fn priority_class(&self, name: Sym) -> Option<PriorityClass> {
        let system = system_priority(&name).map(|value| PriorityClass { value, ..PriorityClass::default() });
        system.or_else(|| self.priority_classes.get(&name).copied())
    }
}

fn set_priority(policies: &Policies, spec: &mut PodSpec) {
    if spec.priority.is_some() {
        return;
    }
    let defaults = policies.priority_classes.iter().filter(|(_, class)| class.global_default);
    spec.priority_class = spec.priority_class.or(defaults.min_by_key(|(_, class)| class.value).map(|(name, _)| *name));
    let class = spec.priority_class.and_then(|name| policies.priority_class(name)).unwrap_or_default();
    spec.priority = Some(class.value);
    spec.never_preempts |= class.never_preempts;
}

fn add_default_tolerations(spec: &mut PodSpec) {
    for key in [crate::sym!(names::NOT_READY), crate::sym!(names::UNREACHABLE)] {
        // The value is not looked at, so a toleration that can never match still holds the default off.
        let speaks_of_it = |own: &Toleration| {
            own.key.is_none_or(|own| own == key) && own.effect.is_none_or(|effect| effect == Effect::NoExecute)
        };
        if !spec.tolerations.iter().any(speaks_of_it) {
            let seconds = Some(DEFAULT_TOLERATION_SECONDS);
            spec.tolerations.push(Toleration { key: Some(key), value: None, effect: Some(Effect::NoExecute), seconds });
        }
    }
}

/// Turns `matchLabelKeys` and `mismatchLabelKeys` into requirements on the values that the pod itself has.
pub(crate) fn fold_label_keys(spec: &mut PodSpec, labels: &Labels) {
    let fold = |selector: &mut Option<Selector>, keys: &mut Vec<Sym>, operator| {
        for key in std::mem::take(keys) {
            if let (Some(selector), Some(value)) = (selector.as_mut(), labels.get(key))
                && let requirement = (Requirement { key, operator, values: vec![value] })
                && !selector.0.contains(&requirement)
            {
                selector.0.push(requirement);
            }
        }
    };
    for rules in [&mut spec.affinity, &mut spec.anti_affinity] {
        for term in rules.required.iter_mut().chain(rules.preferred.iter_mut().map(|weighted| &mut weighted.term)) {
            fold(&mut term.selector, &mut term.match_label_keys, Operator::In);
            fold(&mut term.selector, &mut term.mismatch_label_keys, Operator::NotIn);
        }
    }
    for constraint in &mut spec.spread {
        fold(&mut constraint.selector, &mut constraint.match_label_keys, Operator::In);
    }
}
