//! Applies a Pod.

use crate::read::PodObject;
use crate::{Cluster, MOST_PODS, Pod, PodId, PodSpec, Shape, Time, Toleration};

impl Cluster {
    pub(super) fn apply_pod(&mut self, given: &PodObject, now: Time) -> Result<(), String> {
        let (shape, verdict) = given.admitted(self.policies());
        verdict?;
        if let Some(id) = self.pod_id(&given.pod.key()) {
            return self.edit_pod(id, &given.pod, &shape);
        }
        if self.pod_count() >= MOST_PODS as usize {
            return Err(format!("the cluster is at Remuda's limit of {MOST_PODS} pods"));
        }
        given.own_claims().for_each(|claim| self.apply_claim(&claim));
        let owner = given.owner.filter(|key| !key.is_lone_pod()).and_then(|key| self.workload_id(&key));
        let owner = owner.unwrap_or_else(|| self.set_workload(given.lone_workload(now)));
        let revision = self.workload(owner).map_or(0, |owner| owner.template.fingerprint);
        let Pod { node, pinned_to, gated, deletion_cost, finalizers, .. } = given.pod;
        let new = Pod::new(given.pod.name.clone(), shape, owner, now);
        self.add_pod(Pod {
            node,
            bound: node.map(|_| now),
            pinned_to,
            gated,
            deletion_cost,
            finalizers,
            revision,
            ..new
        });
        Ok(())
    }

    fn edit_pod(&mut self, id: PodId, given: &Pod, shape: &Shape) -> Result<(), String> {
        let Some(old) = self.pod(id) else { return Ok(()) };
        let kept = |held: &Toleration| {
            shape.spec.tolerations.iter().any(|new| Toleration { seconds: held.seconds, ..*new } == *held)
        };
        let is_allowed = fixed_part(&old.shape.spec, old.gated) == fixed_part(&shape.spec, old.gated)
            && old.shape.spec.tolerations.iter().all(kept)
            && given.node.is_none_or(|node| old.node == Some(node))
            && given.gated <= old.gated;
        if !is_allowed {
            return Err(
                "it exists, and only its labels, annotations, images, gates and added tolerations can change; \
                        delete it first"
                    .into(),
            );
        }
        let claims = old.shape.claims.clone();
        let mut spec = PodSpec::clone(&shape.spec);
        spec.containers.iter_mut().zip(&old.shape.spec.containers).for_each(|(new, old)| new.held = old.held.clone());
        let shape = Shape::new(shape.namespace, shape.labels.clone(), shape.annotations.clone(), spec.into(), claims);
        self.update_pod(id, |pod| {
            (pod.shape, pod.gated, pod.deletion_cost) = (shape, given.gated, given.deletion_cost)
        });
        self.edit_finalizers(id, |held| held.foreign = given.finalizers.foreign);
        Ok(())
    }
}

/// What no update may change. A pod that is still gated may change where it wants to run.
fn fixed_part(spec: &PodSpec, gated: bool) -> PodSpec {
    let mut fixed = PodSpec { tolerations: Vec::new(), ..spec.clone() };
    fixed.containers.iter_mut().for_each(|container| (container.image, container.held) = Default::default());
    if gated {
        (fixed.node_selector, fixed.required_nodes, fixed.preferred_nodes) = Default::default();
    }
    fixed
}
