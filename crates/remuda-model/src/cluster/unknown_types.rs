//! The instance types that pools are played with where the truth is not known, so that the rest can be judged.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::{Cluster, Doubt, Node, Pool, Scope, Severity, When, Workload, count_of};

impl Cluster {
    /// Gives the pool's type a guessed size and no price, if nothing tells its size. The doubt covers the workloads
    /// that could run in the pool.
    pub fn guess_instance_type(&mut self, pool: &Pool) -> Option<Doubt> {
        let (name, types) = (pool.spec.as_ref()?.instance_type, self.instance_types());
        let guess = match types.get(&name) {
            Some(known) if types.is_guess(name) => *known,
            _ if self.templates_for(pool).is_empty() => types.guess(name),
            _ => return None,
        };
        self.set_instance_types(Arc::new(types.with_guess(guess)));
        let likely = types.nearest(&name).map(|likely| format!("did you mean {likely:?}? If not, "));
        let text = format!(
            "pool {} has the unknown instance type {name:?}, taken to have {} and {}Gi \
            ({}give its size with --instance-types)",
            pool.name,
            count_of(guess.vcpu as usize, "CPU"),
            f64::from(guess.memory_mib) / 1024.0,
            likely.unwrap_or_default()
        );
        Some(Doubt::unmodelled("instanceType", text, self.workloads_of(pool)))
    }

    /// If the cloud may launch a type with less CPU or memory than the one that is played.
    pub fn doubt_of_mixed_types(&self, pool: &Pool) -> Option<Doubt> {
        let types = self.instance_types();
        let played = types.get(&pool.spec.as_ref()?.instance_type)?;
        let mut others = pool.group()?.instance_types.iter().filter_map(|name| types.get(name));
        let smaller = others.find(|it| it.vcpu < played.vcpu || it.memory_mib < played.memory_mib)?;
        let text = format!(
            "pool {} is played with {}, but may launch the smaller {} (list the smallest type first)",
            pool.name, played.name, smaller.name
        );
        Some(Doubt::unmodelled("mixedTypes", text, self.workloads_of(pool)).once(When::Replaced, Severity::Stuck))
    }

    /// Those that could run there.
    fn workloads_of(&self, pool: &Pool) -> Scope {
        let templates = self.templates_for(pool);
        let may_run = |it: &Workload| templates.iter().any(|template| would_take(&template.node, it));
        let tops =
            self.workloads().filter(|(_, it)| may_run(it)).filter_map(|(id, _)| self.workload(self.top_owner(id)));
        Scope::Workloads(Vec::from_iter(BTreeSet::from_iter(tops.map(|top| top.key))))
    }
}

/// Whatever its size and architecture.
fn would_take(node: &Node, workload: &Workload) -> bool {
    let spec = &workload.template.spec;
    let as_arm = node.labels.with(crate::names::ARCH, "arm64").with(crate::names::BETA_ARCH, "arm64");
    node.taints().all(|taint| !taint.is_hard() || spec.tolerates(taint))
        && [&node.labels, &as_arm].into_iter().any(|labels| spec.selects(node.name, labels))
}
