//! Adds NodePools to the random clusters. Their limits and budgets must hold, and consolidation must come to rest.

use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use remuda_analysis::Filter;
use remuda_engine::Action;
use remuda_engine::capacity::karpenter::ClaimAction;
use remuda_model::karpenter::{Disruption, NodeClaim, NodePool};
use remuda_model::{Cluster, CountOrPercent, Span, Time};
use remuda_sim::Witness;
use serde_json::{Value, json};

use crate::case::Case;
use crate::cluster::{Estate, object};
use crate::dice::Dice;
use crate::{SEEDS_IN_CI, Verdict, budgets, caught, demand, placement, seeds};

/// Long after the last step, and long before any node expires.
const REST_BY: Span = Span::hours(12);

fn node_pool(dice: &mut Dice, name: &str) -> Value {
    let requirement = |key: &str, values: &[&str]| json!({"key": key, "operator": "In", "values": values});
    let template = json!({"nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}, "requirements": [
        requirement("karpenter.k8s.aws/instance-family", dice.pick(&[&["m5"][..], &["c5", "r5"], &["t3", "m6i"]])),
        requirement("karpenter.sh/capacity-type", dice.pick(&[&["on-demand"][..], &["spot", "on-demand"]])),
    ]});
    let disruption = json!({"consolidateAfter": dice.pick(&["0s", "1m", "10m"]), "budgets": [{"nodes": dice.pick(&["0", "1", "2", "10%", "50%"])}],
        "consolidationPolicy": dice.pick(&["WhenEmpty", "WhenEmptyOrUnderutilized", "WhenEmptyOrUnderutilized"])});
    let labels = json!({"disk": dice.pick(&["ssd", "hdd"])});
    let spec = json!({"template": {"metadata": {"labels": labels}, "spec": template}, "disruption": disruption,
        "limits": {"cpu": dice.pick(&[4, 10, 30, 1000])}, "weight": dice.within(1..=3)});
    object("karpenter.sh/v1", "NodePool", name, json!({"spec": spec}))
}

fn case_of(seed: u64) -> Case {
    let mut dice = Dice::new(seed);
    let estate = Estate::random(&mut dice);
    let mut objects = Vec::from_iter(estate.objects.iter().filter(|it| it["kind"] != "AWSNodePool").cloned());
    objects.push(object("karpenter.k8s.aws/v1", "EC2NodeClass", "default", json!({})));
    objects.extend((0..dice.within(1..=2)).map(|number| node_pool(&mut dice, &format!("nodes{number}"))));
    let mut edited = objects.last().unwrap().clone();
    edited["spec"]["template"]["metadata"]["labels"]["edited"] = json!("yes");
    let scalable = Vec::from_iter(estate.apps.iter().filter(|app| app.is_scalable()).map(|app| app.key()));
    let step = |number: usize| {
        let at = format!("{}m", number * 7);
        match dice.within(0..=6) {
            0 => json!({"at": at, "fail": {"node": dice.pick(&estate.nodes)}}),
            1 => json!({"at": at, "apply": {"file": "edited.yaml"}}),
            _ if scalable.is_empty() => json!({"at": at, "apply": {"file": "edited.yaml"}}),
            _ => json!({"at": at, "scale": {"workload": dice.pick(&scalable), "replicas": dice.pick(&[1, 2, 8, 20])}}),
        }
    };
    let steps = (0..6).map(step).collect();
    Case { seed, objects, steps, files: [("edited.yaml".into(), vec![edited])].into(), ..Case::default() }
}

/// Karpenter plans with a DaemonSet's requests and not its labels, so it buys empty nodes for such a pod without end.
fn shuns_a_daemon_set(case: &Case) -> bool {
    let required = "/spec/template/spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution";
    let mut terms = case.objects.iter().filter_map(|it| it.pointer(required)?.as_array()).flatten();
    let is_daemon_set =
        |name: &Value| case.objects.iter().any(|it| it["kind"] == "DaemonSet" && it["metadata"]["name"] == *name);
    terms.any(|term| is_daemon_set(&term["labelSelector"]["matchLabels"]["app"]))
}

#[derive(Debug, Default)]
struct Auditor {
    /// What Karpenter has done, and when it last did any of it.
    done: Mutex<(BTreeSet<String>, Time)>,
}

impl Witness for Auditor {
    fn see(&self, before: &Cluster, actions: &[Action], now: Time) {
        if let Err(why) = self.check_turn(before, actions, now) {
            resume_unwind(Box::new(why));
        }
    }
}

impl Auditor {
    fn check_turn(&self, before: &Cluster, actions: &[Action], now: Time) -> Verdict {
        let mut cluster = before.clone();
        for action in actions {
            self.check(&cluster, action, now)?;
            action.apply(&mut cluster, now);
        }
        cluster.node_pools().try_for_each(|pool| check_limit(&cluster, pool))
    }

    fn check(&self, cluster: &Cluster, action: &Action, now: Time) -> Verdict {
        let claim = match action {
            Action::Bind { pod, node } => return placement::check_bind(cluster, *pod, *node, false),
            Action::Evict { pod, .. } => return budgets::check_eviction(cluster, *pod),
            Action::NodeClaim(ClaimAction::Store(claim)) => claim,
            _ => return Ok(()),
        };
        let (verdict, deed) = match (cluster.node_claim(claim.name), &claim.departure) {
            (None, _) => (Ok(()), "Launch".to_owned()),
            (Some(NodeClaim { departure: None, .. }), Some(it))
                if matches!(it.reason, Disruption::Consolidation | Disruption::Drift) =>
            {
                (check_budget(cluster, claim), format!("{:?}", it.reason))
            }
            _ => return Ok(()),
        };
        let mut done = self.done.lock().unwrap();
        done.0.insert(deed);
        done.1 = now;
        verdict
    }
}

/// As upstream, a replacement is launched while the nodes that it replaces are still there, and those do not count.
fn check_limit(cluster: &Cluster, pool: &NodePool) -> Verdict {
    let cpu = |claim: &NodeClaim| match &claim.launch {
        Some(launch) => launch.node.capacity.cpu,
        None => claim.node.and_then(|name| cluster.node_named(name)).map_or(0, |node| node.capacity.cpu),
    };
    let staying = cluster.node_claims().filter(|it| it.pool == pool.name && it.departure.is_none());
    let (used, limit) = (staying.map(cpu).sum::<i64>(), pool.limits.get("cpu"));
    demand!(used <= limit.unwrap().millis(), "{} has {used}m of CPU, which is past its limit", pool.name);
    Ok(())
}

fn check_budget(cluster: &Cluster, going: &NodeClaim) -> Verdict {
    let claims = Vec::from_iter(cluster.node_claims().filter(|it| it.pool == going.pool && it.is_initialized));
    let allowed = match cluster.node_pool(going.pool).unwrap().budgets[0].nodes {
        CountOrPercent::Count(count) => count,
        CountOrPercent::Percent(percent) => (claims.len() as u32 * percent).div_ceil(100),
    };
    let gone = claims.iter().filter(|it| it.departure.is_some()).count() as u32;
    demand!(gone < allowed, "{} is disrupted beside {gone} others, and the budget is {allowed}", going.name);
    Ok(())
}

fn judge(case: &Case) -> Verdict<BTreeSet<String>> {
    let (auditor, (mut world, scenario)) = (Arc::new(Auditor::default()), caught(|| case.set_up())?);
    world.set_witness(auditor.clone());
    let start = world.now();
    caught(|| {
        remuda_analysis::play(&mut world, &scenario, &Filter::default()).unwrap();
        world.advance_to(world.now().max(start + REST_BY) + Span::hours(1));
    })?;
    let (done, last) = auditor.done.lock().unwrap().clone();
    demand!(last < start + REST_BY, "Karpenter is still at work after {}", last - start);
    Ok(done)
}

#[test]
fn node_pools_keep_to_their_limits_and_budgets_and_come_to_rest() {
    let seeds = seeds();
    let is_long = seeds.end - seeds.start >= SEEDS_IN_CI;
    let seeds = seeds.into_par_iter().filter(|seed| !is_long || seed.is_multiple_of(5));
    let seeds = seeds.filter(|seed| !shuns_a_daemon_set(&case_of(*seed)));
    let verdicts: Vec<_> =
        seeds.map(|seed| judge(&case_of(seed)).map_err(|why| format!("REMUDA_SEED={seed}: {why}"))).collect();
    let failures = Vec::from_iter(verdicts.iter().filter_map(|verdict| verdict.clone().err()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    let done: BTreeSet<String> = verdicts.into_iter().flatten().flatten().collect();
    assert!(!is_long || done.len() == 3, "Karpenter did only {done:?}");
}
