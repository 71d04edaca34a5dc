//! Stand-ins for the instance types that pools name and the catalog lacks, so that the rest can be judged.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::{Cluster, Doubt, Node, Pool, Scope, Workload, count_of};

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
        let templates = self.templates_for(pool);
        let may_run = |it: &Workload| templates.iter().any(|template| would_take(&template.node, it));
        let tops =
            self.workloads().filter(|(_, it)| may_run(it)).filter_map(|(id, _)| self.workload(self.top_owner(id)));
        let likely = types.nearest(&name).map(|likely| format!("did you mean {likely:?}? If not, "));
        let text = format!(
            "pool {} has the unknown instance type {name:?}, taken to have {} and {}Gi \
            ({}give its size with --instance-types)",
            pool.name,
            count_of(guess.vcpu as usize, "CPU"),
            f64::from(guess.memory_mib) / 1024.0,
            likely.unwrap_or_default()
        );
        let about: BTreeSet<_> = tops.map(|top| top.key).collect();
        Some(Doubt::unmodelled("instanceType", text, Scope::Workloads(Vec::from_iter(about))))
    }
}

/// Whatever its size and architecture.
fn would_take(node: &Node, workload: &Workload) -> bool {
    let spec = &workload.template.spec;
    let as_arm = node.labels.with(crate::names::ARCH, "arm64").with(crate::names::BETA_ARCH, "arm64");
    node.taints().all(|taint| !taint.is_hard() || spec.tolerates(taint))
        && [&node.labels, &as_arm].into_iter().any(|labels| spec.selects(node.name, labels))
}
