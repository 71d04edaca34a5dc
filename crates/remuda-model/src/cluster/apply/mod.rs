//! Creates or updates objects as `kubectl apply` would.

mod pod;
mod storage;
mod workload;

use crate::read::{NodeObject, Object};
use crate::{Budget, Cluster, Key, Kind, Policies, PoolPriorities, Time, pool_of};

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
            Object::Karpenter(object) => self.apply_karpenter(object, now),
            _ => self.store(object),
        }
        Ok(())
    }

    /// Puts in place an object that needs no other to make sense of it. Nodes, pods, workloads and pools do, and are
    /// left out.
    pub fn store(&mut self, object: &Object) {
        match object.clone() {
            Object::Budget(budget) => self.set_budget(budget),
            Object::Autoscaler(autoscaler) => self.set_autoscaler(autoscaler),
            Object::Namespace(name, labels) => self.set_namespace(name, &labels),
            Object::Service(key, service) => self.set_service(key, Some(service)),
            Object::Policy(key, policy) => self.update_policies(|held| held.set(key, policy)),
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
            Object::CsiNode { name, drivers, limits } => self.update_storage(None, |held| {
                held.node_drivers.insert(name, drivers);
                held.attach_limits.insert(name, limits);
            }),
            Object::Attachment(_, Some((node, volume))) => {
                self.update_storage(None, |held| held.record_attachment(node, volume))
            }
            Object::AutoscalerStatus(groups) => self.set_autoscaler_status(groups),
            Object::Karpenter(object) => self.store_karpenter(&object),
            Object::PoolPriorities(table) => self.set_pool_priorities(table),
            _ => {}
        }
    }

    /// Undoes [`Cluster::store`], and takes a Node away too. What becomes of a pod, workload, pool or attachment is
    /// for its driver to say.
    pub fn remove(&mut self, kind: Kind, key @ Key { name, .. }: Key) {
        match kind {
            Kind::Node => {
                if let Some(id) = self.node_id(name) {
                    self.remove_node(id);
                }
            }
            Kind::PodDisruptionBudget => self.remove_budget(key),
            Kind::HorizontalPodAutoscaler | Kind::ScaledObject => self.remove_autoscaler(kind, key),
            Kind::Namespace => self.remove_namespace(name),
            Kind::Service => self.set_service(key, None),
            Kind::PersistentVolumeClaim => self.update_storage(Some(key), |held| _ = held.claims.remove(&key)),
            Kind::PersistentVolume => self.update_storage(None, |held| held.remove_volume(name)),
            Kind::StorageClass => self.update_storage(None, |held| _ = held.classes.remove(&name)),
            Kind::CSIDriver => self.update_storage(None, |held| _ = held.unattached_drivers.remove(&name)),
            Kind::CSINode => self.update_storage(None, |held| {
                held.node_drivers.remove(&name);
                held.attach_limits.remove(&name);
            }),
            Kind::ConfigMap if name == PoolPriorities::CONFIG_MAP => self.set_pool_priorities(Default::default()),
            Kind::NodePool | Kind::EC2NodeClass | Kind::NodeClass | Kind::AKSNodeClass | Kind::GCENodeClass => {
                self.remove_karpenter(kind, name)
            }
            _ if Policies::KINDS.contains(&kind) => self.update_policies(|held| held.remove(kind, key)),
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
