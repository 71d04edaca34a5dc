//! Which new pods a kubelet under pressure turns away.

use remuda_model::{Effect, Taint, names};

use super::Tenant;

/// The `status.message` of a pod that is refused under these conditions. Its reason is `Evicted`.
pub fn admission_refusal(tenant: &Tenant, conditions: &[&str]) -> Option<String> {
    let spec = &tenant.pod.shape.spec;
    let is_admitted = match conditions {
        [] => true,
        [names::MEMORY_PRESSURE] => {
            !spec.is_best_effort() || spec.tolerates(&Taint::new(names::MEMORY_PRESSURE_TAINT, Effect::NoSchedule))
        }
        _ => false,
    };
    (!is_admitted && !tenant.is_critical())
        .then(|| format!("Pod was rejected: The node had condition: [{}]. ", conditions.join(" ")))
}
