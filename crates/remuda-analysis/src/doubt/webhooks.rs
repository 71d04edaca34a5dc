//! Fail-closed webhooks whose pods cannot be found.

use std::collections::BTreeSet;

use remuda_engine::admission::webhook;
use remuda_model::{Doubt, Scope, Severity, When};
use remuda_sim::View;

pub(super) fn doubts(view: &View) -> Vec<Doubt> {
    let cluster = view.cluster;
    let unplaced = cluster.policies().webhooks().filter(|webhook| cluster.service(webhook.service).is_none());
    let doubt = |hook: &remuda_model::Webhook| {
        let minded = cluster.cohorts().filter(|cohort| webhook::minds(cluster, hook, &cohort.shape));
        let keys: BTreeSet<_> = minded.filter_map(|cohort| view.top_key(cohort.owner)).collect();
        let (name, service) = (hook.name, hook.service);
        let text = format!(
            "the webhook {name} fails closed and is taken to answer, but its Service {service} is not in the input"
        );
        let scope = (!keys.is_empty()).then(|| Scope::Workloads(Vec::from_iter(keys)))?;
        Some(Doubt::unmodelled("webhookService", text, scope).once(When::Leaving, Severity::Outage))
    };
    unplaced.filter_map(doubt).collect()
}
