//! A new workload takes over what was orphaned by `--cascade=orphan`. ReplicaSets do so in the world itself.

use remuda_model::{Rules, Span, WorkloadId, WorkloadKey};

use super::read::REVISIONS;
use super::{Bridge, render};
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Store};

impl Bridge {
    pub(super) fn adopt_orphans(&mut self, id: WorkloadId, owner: &Doc, store: &mut Store) {
        let Some(selector) = self.world.cluster().workload(id).map(|it| it.selector.clone()) else { return };
        let resources: &[Resource] = match owner.resource {
            Resource::DEPLOYMENTS => &[Resource::REPLICA_SETS],
            Resource::STATEFUL_SETS | Resource::DAEMON_SETS => &[REVISIONS, Resource::PODS],
            _ => &[],
        };
        let is_numbered = |doc: &Doc| {
            doc.key.name.rsplit_once('-').is_some_and(|(set, it)| set == &*owner.key.name && it.parse::<u32>().is_ok())
        };
        let is_wanted = |doc: &&Doc| {
            !doc.has_owners()
                && !doc.deleting
                && selector.matches(&doc.labels)
                && ((owner.resource, doc.resource) != (Resource::STATEFUL_SETS, Resource::PODS) || is_numbered(doc))
        };
        let candidates = resources.iter().flat_map(|resource| store.list(*resource, Some(&owner.key.namespace)));
        for orphan in candidates.filter(is_wanted).cloned().collect::<Vec<_>>() {
            let reference = render::controlled_by(owner);
            store.edit(orphan.resource, &orphan.key, |document| document.push("metadata.ownerReferences", reference));
            match orphan.resource {
                Resource::PODS => self.adopt_pod(id, &orphan),
                Resource::REPLICA_SETS => self.adopt_replica_set(id, &orphan),
                _ => {}
            }
        }
    }

    fn adopt_pod(&mut self, owner: WorkloadId, doc: &Doc) {
        let Some(id) = self.pod_of(doc) else { return };
        self.world.write(|cluster, _| {
            let own_row = cluster.pod(id).filter(|pod| *cluster.rules_of(pod) == Rules::Bare).map(|pod| pod.owner);
            cluster.update_pod(id, |pod| pod.owner = owner);
            own_row.into_iter().for_each(|row| cluster.remove_workload(row));
        });
    }

    fn adopt_replica_set(&mut self, owner: WorkloadId, doc: &Doc) {
        let key = WorkloadKey::new(&doc.key.namespace, &doc.kind, &doc.key.name);
        let Some(id) = self.world.cluster().workload_id(&key) else { return };
        // Were it as young as its Deployment, on a paused clock, the world would take it to have the same template.
        self.world.write(|cluster, now| {
            cluster.update_workload(id, |set| (set.owner, set.created) = (Some(owner), set.created.min(now - Span(1))));
        });
    }
}
