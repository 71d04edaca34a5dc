//! Custom resources whose operators are played: what they would run, or what they add to the pods that were found.

use std::sync::Arc;

use remuda_model::read::{Plan, WorkloadObject};
use remuda_model::{Cluster, Rules, Workload, WorkloadId, WorkloadKey};
use rustc_hash::FxHashSet;

use crate::assemble::Input;

/// Makes a workload of each one that has nothing below it in the input.
pub(crate) fn add_unstarted(cluster: &mut Cluster, input: &mut Input) {
    if input.plans.is_empty() {
        return;
    }
    let owners = input.pods().map(|given| given.owner).chain(input.workloads.iter().map(|given| given.owner));
    let running: FxHashSet<WorkloadKey> = owners.flatten().collect();
    for mut plan in std::mem::take(&mut input.plans) {
        let lender = plan.template_of.and_then(|key| input.workloads.iter().find(|given| given.workload.key == key));
        let workload = &mut plan.given.workload;
        if let Some(WorkloadObject { workload: lender, .. }) = lender {
            (workload.template, workload.selector) = (lender.template.clone(), lender.selector.clone());
        }
        if running.contains(&workload.key) {
            input.plans.push(plan);
        } else if !workload.template.spec.containers.is_empty() {
            for budget in plan.budgets {
                if cluster.budget(budget.key).is_none() {
                    cluster.set_budget(budget);
                }
            }
            input.workloads.push(plan.given);
        } else if !plan.given.exported {
            input.operated.push(workload.key);
        }
    }
}

/// Gives the others' stand-ins what their objects say. Returns the Rollouts that a manifest changes.
pub(crate) fn join_running(cluster: &mut Cluster, input: &Input) -> Vec<WorkloadId> {
    let mut changed = Vec::new();
    for Plan { given, .. } in &input.plans {
        let Some(id) = cluster.workload_id(&given.workload.key) else { continue };
        cluster.update_workload(id, |found| found.annotations = given.workload.annotations.clone());
        let sets = cluster.children(id).iter().filter_map(|child| cluster.workload(*child));
        let in_use: Vec<&Workload> = sets.filter(|set| set.replicas > 0).collect();
        // One that is midway through a canary stays there.
        let (&Rules::Deployment { rolling, progress_deadline, .. }, [set]) = (&given.workload.rules, &in_use[..])
        else {
            continue;
        };
        let is_exported = input.workloads.iter().any(|other| other.exported && other.workload.key == set.key);
        let is_laid_over = is_exported && !given.exported && !given.workload.template.spec.containers.is_empty();
        let rolls = is_laid_over && set.template.fingerprint != given.workload.template.fingerprint;
        let template = Arc::clone(if rolls { &given.workload.template } else { &set.template });
        let replicas = if given.sets_replicas { given.workload.replicas } else { set.replicas };
        changed.extend((rolls || is_laid_over && replicas != set.replicas).then_some(id));
        let rules = Rules::Deployment { rolling, paused: !rolls, progress_deadline };
        cluster.update_workload(id, |found| {
            (found.rules, found.template, found.replicas, found.implied) = (rules, template, replicas, false)
        });
    }
    changed
}
