//! What the autoscaler knows of the cloud and its kinds of machine.

use std::sync::Arc;

use imbl::OrdSet;

use super::Cluster;
use crate::{Change, CowMap, GroupLimits, InstanceTypes, Node, NodeId, NodeTemplate, PoolPriorities, Sym};

#[derive(Clone, Debug, Default)]
pub(super) struct Fleet {
    /// By pool.
    doubts: CowMap<Sym, PoolDoubt>,
    down_zones: OrdSet<Sym>,
    instance_types: Option<Arc<InstanceTypes>>,
    priorities: Option<Arc<PoolPriorities>>,
    autoscaler_status: Option<Arc<[GroupLimits]>>,
}

/// A live provider has not told which machines a pool has, or where a new one would be. So nothing is done to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PoolDoubt {
    /// The answer is on its way.
    Asked,
    /// There is none, for this reason.
    Unanswered(Arc<str>),
}

impl Cluster {
    pub fn pool_doubt(&self, pool: Sym) -> Option<&PoolDoubt> {
        self.fleet.doubts.get(&pool)
    }

    pub fn set_pool_doubt(&mut self, pool: Sym, doubt: Option<PoolDoubt>) {
        if self.pool_doubt(pool) != doubt.as_ref() {
            self.changes.push(Change::Pool(pool));
            match doubt {
                Some(doubt) => _ = self.fleet.doubts.insert(pool, doubt),
                None => _ = self.fleet.doubts.remove(&pool),
            }
        }
    }

    /// Whether the cloud launches nothing in a zone. Only a simulated one says so.
    pub fn is_zone_down(&self, zone: Option<Sym>) -> bool {
        zone.is_some_and(|zone| self.fleet.down_zones.contains(&zone))
    }

    /// Comes as a change of every pool.
    pub fn set_zone_down(&mut self, zone: Sym, is_down: bool) {
        if self.is_zone_down(Some(zone)) != is_down {
            match is_down {
                true => self.fleet.down_zones.insert(zone),
                false => self.fleet.down_zones.remove(&zone),
            };
            let changes: Vec<Change> = self.pools().map(|pool| Change::Pool(pool.name)).collect();
            self.changes.extend(changes);
            self.note_karpenter_edit();
        }
    }

    pub fn instance_types(&self) -> Arc<InstanceTypes> {
        self.fleet.instance_types.clone().unwrap_or_else(InstanceTypes::built_in)
    }

    pub fn set_instance_types(&mut self, types: Arc<InstanceTypes>) {
        self.fleet.instance_types = Some(types);
    }

    /// Adds a node that was made from `template`. Its limits on volumes come with it, and are no change of their own.
    pub fn add_made_node(&mut self, template: &NodeTemplate, node: Node) -> NodeId {
        if !template.attach_limits.is_empty() {
            self.storage.attach_limits.insert(node.name, template.attach_limits.clone());
        }
        self.set_node(node)
    }

    /// From Cluster Autoscaler's status ConfigMap.
    pub fn autoscaler_status(&self) -> Option<&[GroupLimits]> {
        self.fleet.autoscaler_status.as_deref()
    }

    pub(crate) fn set_autoscaler_status(&mut self, groups: Vec<GroupLimits>) {
        self.fleet.autoscaler_status = Some(groups.into());
    }

    /// From the ConfigMap of the `priority` expander.
    pub fn pool_priorities(&self) -> Option<&PoolPriorities> {
        self.fleet.priorities.as_deref()
    }

    pub fn set_pool_priorities(&mut self, priorities: PoolPriorities) {
        self.fleet.priorities = Some(Arc::new(priorities));
    }
}
