//! Applies a workload.

use std::sync::Arc;

use crate::read::WorkloadObject;
use crate::{Claim, Cluster, JobRules, MOST_PODS, Rules, StatefulRules, Time, Workload};

/// Smaller workloads are let in without adding up all the others.
const FEW_PODS: u64 = 100;

impl Workload {
    /// The pods that it asks for, on a cluster of this many nodes.
    pub fn wanted_pods(&self, nodes: usize) -> u64 {
        match &self.rules {
            Rules::Passive | Rules::Job(JobRules { end: Some(_), .. } | JobRules { suspended: true, .. }) => 0,
            Rules::DaemonSet { .. } => nodes as u64,
            Rules::Job(job) => job.completions.map_or(self.replicas, |all| all.min(self.replicas)).into(),
            _ => self.replicas.into(),
        }
    }

    /// Its pods, and the claims that are made for them.
    fn asks_for(&self, nodes: usize) -> [u64; 2] {
        let pods = self.wanted_pods(nodes);
        [pods, pods.saturating_mul(self.claim_templates().count() as u64)]
    }

    /// The claims that each of its pods gets for itself.
    pub fn claim_templates(&self) -> impl Iterator<Item = &Claim> {
        let of_set = if let Rules::StatefulSet(rules) = &self.rules { &rules.claim_templates[..] } else { &[] };
        of_set.iter().chain(&self.template.ephemeral_claims)
    }
}

impl Cluster {
    /// Refuses a cluster whose workloads ask for more than [`MOST_PODS`] pods or claims.
    pub fn check_pod_limit(&self) -> Result<(), String> {
        self.check_limit_with([0; 2])
    }

    /// Refuses a new or changed workload that would take the cluster past that limit.
    pub fn check_growth(&self, old: Option<&Workload>, new: &Workload) -> Result<(), String> {
        let nodes = self.node_count();
        let (before, after) = (old.map_or([0; 2], |old| old.asks_for(nodes)), new.asks_for(nodes));
        let more = [0, 1].map(|at| after[at].saturating_sub(before[at]));
        if more.iter().any(|more| *more > FEW_PODS) { self.check_limit_with(more) } else { Ok(()) }
    }

    fn check_limit_with(&self, more: [u64; 2]) -> Result<(), String> {
        for (at, what) in ["pods", "volume claims"].into_iter().enumerate() {
            let counted = || {
                let workloads = self.workloads().filter(|(_, workload)| !self.is_scaled_from_above(workload));
                workloads.map(|(_, workload)| (workload.asks_for(self.node_count())[at], workload.key))
            };
            let wanted = counted().fold(more[at], |sum, (count, _)| sum.saturating_add(count));
            if wanted > MOST_PODS.into() {
                let largest = counted().max_by_key(|(count, _)| *count).filter(|(count, _)| *count > more[at]);
                let largest = largest.map(|(count, key)| format!("; {key} asks for {count}")).unwrap_or_default();
                return Err(format!(
                    "the workloads ask for {wanted} {what} in all, which is more than Remuda's limit of {MOST_PODS}{largest}"
                ));
            }
        }
        Ok(())
    }

    pub(super) fn apply_workload(&mut self, given: &WorkloadObject, now: Time) -> Result<(), String> {
        let old = self.workload_id(&given.workload.key).and_then(|id| self.workload(id));
        let new = match old {
            Some(old) => edited(old, given)?,
            None => {
                let owner = given.owner.filter(|_| given.workload.rules == Rules::ReplicaSet);
                let owner = owner.and_then(|key| self.workload_id(&key));
                Workload { created: now, owner, ..given.workload.clone() }
            }
        };
        self.check_growth(old, &new)?;
        for claim in new.claim_templates() {
            self.assume_class(claim);
        }
        self.set_workload(new);
        Ok(())
    }
}

fn edited(old: &Workload, given: &WorkloadObject) -> Result<Workload, String> {
    let mut new = Workload {
        created: old.created,
        owner: old.owner,
        recorded_startup: old.recorded_startup,
        profile: old.profile.clone(),
        ..given.workload.clone()
    };
    if !given.sets_replicas && !matches!(old.rules, Rules::Passive) {
        new.replicas = old.replicas;
    }
    if old.implied {
        return Ok(new);
    }
    let is_same_template = new.template.fingerprint == old.template.fingerprint;
    match (&mut new.rules, &old.rules) {
        (Rules::Job(_), _) if !is_same_template && old.selector == new.selector => {
            return Err("a Job's template cannot be changed".into());
        }
        (Rules::Job(job), Rules::Job(held)) => {
            (job.succeeded, job.failed, job.end, job.ended) = (held.succeeded, held.failed, held.end, held.ended);
            job.indexing.clone_from(&held.indexing);
            (new.selector, new.template) = (old.selector.clone(), old.template.clone());
        }
        (Rules::StatefulSet(rules), Rules::StatefulSet(held)) => {
            *rules = Arc::new(StatefulRules { claim_templates: held.claim_templates.clone(), ..**rules });
        }
        _ => {}
    }
    if new.selector != old.selector && new.key.kind != "ReplicationController" {
        return Err(format!("its selector is {}, and cannot be changed", old.selector));
    }
    if is_same_template {
        (new.template, new.broken) = (old.template.clone(), old.broken);
    }
    Ok(new)
}
