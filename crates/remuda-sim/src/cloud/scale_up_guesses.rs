//! What a scale-up takes for granted.

use remuda_engine::capacity::PoolReport;
use remuda_engine::{Action, Report};
use remuda_model::{Cluster, Key, NodeSelector, Pod, Severity, Sym, names};

use crate::{Guess, Tick};

pub(crate) fn note_scale_up(tick: &mut Tick, action: &Action) {
    let Action::Report(Report::Pool(PoolReport::ScaleUp { pool: name, pods, .. })) = action else { return };
    let cluster = &*tick.cluster;
    let Some(pool) = cluster.pool(*name) else { return };
    let spans_zones = pool.templates.iter().any(|it| it.node.zone() != pool.templates[0].node.zone());
    let is_blind = tick.settings.autoscaler.is_upstream() && spans_zones && !pool.is_zonal();
    if !pool.autoscaler_assumed && !is_blind {
        return;
    }
    let mut guesses = Vec::new();
    for pod in pods.iter().filter_map(|key| cluster.pod(cluster.pod_id(key)?)) {
        let survives = cluster.tally(pod.owner).healthy > 0 && cluster.profile_of(pod.owner).min_serving.is_none();
        let worst = if survives { Severity::Stuck } else { Severity::Outage };
        if pool.autoscaler_assumed {
            let text = format!(
                "pool {name} is taken to grow, but the input shows no autoscaler for it, and eksctl installs none; \
            if there is one, give --pool {name}={}:{}",
                pool.min, pool.max
            );
            guesses.push((pod.owner, Guess::of_replacement("noAutoscaler", worst, text)));
        }
        if is_blind && minds_zone(cluster, pod) {
            let text = format!(
                "pool {name} spans zones, and Cluster Autoscaler grows it only if the one node that it \
            happens to copy is in a zone that suits"
            );
            guesses.push((pod.owner, Guess::of_replacement("copiedZone", worst, text)));
        }
    }
    guesses.into_iter().for_each(|(owner, guess)| tick.guess(owner, guess));
}

fn minds_zone(cluster: &Cluster, pod: &Pod) -> bool {
    let (shape, spec) = (&pod.shape, &pod.shape.spec);
    let is_zonal = |key: Sym| key == names::BETA_ZONE || key.starts_with("topology.") && key.ends_with("/zone");
    let names_zone = |nodes: &NodeSelector| nodes.0.iter().flat_map(|term| &term.labels.0).any(|it| is_zonal(it.key));
    let mut volumes = shape
        .claims
        .iter()
        .filter_map(|name| cluster.storage().bound_volume(Key { namespace: shape.namespace, name: *name }));
    spec.node_selector.iter().any(|(key, _)| is_zonal(key))
        || spec.required_nodes.as_ref().is_some_and(names_zone)
        || spec.spread.iter().any(|rule| rule.hard && is_zonal(rule.topology_key))
        || spec.affinity.required.iter().chain(&spec.anti_affinity.required).any(|term| is_zonal(term.topology_key))
        || volumes.any(|volume| volume.affinity.as_ref().is_some_and(names_zone))
}
