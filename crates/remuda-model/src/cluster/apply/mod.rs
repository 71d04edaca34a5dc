//! Creates or updates objects as `kubectl apply` would.

mod pod;
mod storage;
mod workload;

use crate::read::{NodeObject, Object};
use crate::{Budget, Cluster, Time, pool_of};

/// The pods that one cluster may hold or ask for, and likewise the claims made for them. Kubernetes itself supports 150,000.
pub const MOST_PODS: u32 = 2_000_000;
/// Kubernetes itself supports 5,000.
pub const MOST_NODES: u32 = 100_000;

impl Cluster {
    /// An object that is refused changes nothing. The status of a pod, or of a node that exists, is not applied.
    pub fn apply(&mut self, object: &Object, now: Time) -> Result<(), String> {
        match object {
            Object::Node(given) => return self.apply_node(given, now),
            Object::Pod(given) => {
                return self.apply_pod(given, now).map_err(|fault| format!("pod {}: {fault}", given.pod.key()));
            }
            Object::Workload(given) => {
                return self.apply_workload(given, now).map_err(|fault| format!("{}: {fault}", given.workload.key));
            }
            Object::Budget(budget) => self.set_budget(Budget { recorded_allowance: None, ..budget.clone() }),
            Object::Claim(claim) => self.apply_claim(claim),
            Object::Volume(volume, _) => self.apply_volume(volume),
            Object::Pools(pools) => return self.apply_pools(pools, now),
            _ => self.store(object),
        }
        Ok(())
    }

    /// Puts in place an object that needs no other to make sense of it. Nodes, pods, workloads and pools do, and are
    /// left out.
    pub fn store(&mut self, object: &Object) {
        match object.clone() {
            Object::Budget(budget) => self.set_budget(budget),
            Object::Namespace(name, labels) => self.set_namespace(name, &labels),
            Object::Service(key, selector) => self.set_service(key, selector),
            Object::PriorityClass(name, class) => {
                self.update_policies(|held| held.priority_classes.extend([(name, class)]))
            }
            Object::RuntimeClass(name, class) => {
                self.update_policies(|held| held.runtime_classes.extend([(name, class)]))
            }
            Object::LimitRange(key, range) => self.update_policies(|held| held.limit_ranges.extend([(key, *range)])),
            Object::Claim(claim) => {
                self.update_storage(Some(claim.key), |held| drop(held.claims.insert(claim.key, *claim)))
            }
            Object::Volume(volume, _) => self.update_storage(None, |held| held.set_volume(*volume)),
            Object::StorageClass(class) => {
                self.update_storage(None, |held| drop(held.classes.insert(class.name, class)))
            }
            Object::CsiDriver { name, attaches } => self.update_storage(None, |held| {
                match attaches {
                    true => held.unattached_drivers.remove(&name),
                    false => held.unattached_drivers.insert(name),
                };
            }),
            Object::CsiNode { name, limits } => {
                self.update_storage(None, |held| drop(held.attach_limits.insert(name, limits)))
            }
            Object::Attachment(_, Some((node, volume))) => {
                self.update_storage(None, |held| held.record_attachment(node, volume))
            }
            Object::PoolPriorities(table) => self.set_pool_priorities(table),
            _ => {}
        }
    }

    fn apply_node(&mut self, given: &NodeObject, now: Time) -> Result<(), String> {
        let new = given.dated(now);
        let Some(id) = self.node_id(new.name) else {
            if self.node_count() >= MOST_NODES as usize {
                return Err(format!("node {}: the cluster is at Remuda's limit of {MOST_NODES} nodes", new.name));
            }
            self.set_node(crate::Node { created: now, ..new });
            return Ok(());
        };
        self.update_node(id, |node| {
            node.labels = node.labels.iter().chain(new.labels.iter()).collect();
            node.annotations = node.annotations.iter().chain(new.annotations.iter()).collect();
            node.pool = pool_of(&node.labels).or(node.pool);
            node.cordoned |= new.cordoned;
            if given.sets_taints {
                node.taints = new.taints;
            }
        });
        Ok(())
    }
}
