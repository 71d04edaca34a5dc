//! Where a DaemonSet runs. Its controller and the autoscaler's template nodes both ask.

use std::sync::Arc;

use remuda_model::{Effect, Node, PodSpec, Template, Toleration, names};

/// A DaemonSet's template with the tolerations that its controller gives every pod, ready for admission.
pub fn with_daemon_tolerations(template: &Template) -> Template {
    let mut spec = PodSpec::clone(&template.spec);
    let lasting = [names::NOT_READY, names::UNREACHABLE].map(|key| Toleration::exists(key, Effect::NoExecute));
    let conditions =
        [names::DISK_PRESSURE_TAINT, names::MEMORY_PRESSURE_TAINT, names::PID_PRESSURE_TAINT, names::UNSCHEDULABLE];
    let conditions = conditions.into_iter().chain(spec.host_network.then_some(names::NETWORK_UNAVAILABLE_TAINT));
    for added in lasting.into_iter().chain(conditions.map(|key| Toleration::exists(key, Effect::NoSchedule))) {
        // The template's own toleration of the same taint is replaced, time limit and all.
        match spec.tolerations.iter_mut().find(|own| Toleration { seconds: None, ..**own } == added) {
            Some(own) => *own = added,
            None => spec.tolerations.push(added),
        }
    }
    Template { spec: Arc::new(spec), ..template.clone() }
}

/// Whether a pod should be started on the node. `template` has the daemon tolerations. Room is the scheduler's affair.
pub fn should_start(template: &Template, node: &Node) -> bool {
    may_stay(template, node) && node.taints().all(|taint| !taint.is_hard() || template.spec.tolerates(taint))
}

/// Whether a pod that is there already is left there.
pub fn may_stay(template: &Template, node: &Node) -> bool {
    template.node_name.is_none_or(|name| name == node.name)
        && template.spec.selects(node.name, &node.labels)
        && node.taints().all(|taint| taint.effect != Effect::NoExecute || template.spec.tolerates(taint))
}
