//! Makes pods from a template, with their names and claims.

use std::sync::Arc;

use remuda_engine::admission::Refusal;
use remuda_model::{
    Claim, Cluster, Finalizers, Key, Labels, Pod, PodId, PodKey, Rules, Shape, Span, Stamp, Sym, Template, admit,
};

use super::Trouble;
use super::visit::Visit;

/// Twice what workloads may ask for, since surges and finished pods come on top.
const MOST_PODS_AT_ONCE: u32 = 2 * remuda_model::MOST_PODS;

/// Kubernetes leaves out vowels and look-alike digits, so that no name spells a word.
pub(super) const ALPHABET: &[u8; 27] = b"bcdfghjklmnpqrstvwxz2456789";
const LONGEST_PREFIX: usize = 58;
const SUFFIX_LENGTH: usize = 5;

/// A template with all that admission adds.
pub(super) struct Batch {
    template: Arc<Template>,
    shape: Arc<Shape>,
}

/// A workload's last batch, with the stamp of the policies that it was admitted under.
pub(super) type Admitted = (Arc<Template>, Arc<Shape>, Stamp);

fn admit_again(visit: &mut Visit, template: &Arc<Template>) -> Result<Arc<Shape>, String> {
    let stamp = visit.cluster().policies_stamp();
    let last = visit.common.admitted.get(visit.id).filter(|last| Arc::ptr_eq(&last.0, template) && last.2 == stamp);
    if let Some((_, shape, _)) = last {
        return Ok(shape.clone());
    }
    let shape = admit(visit.cluster(), visit.workload.key.namespace, template)?;
    // The copy that its pods have already is known at a glance.
    let held = visit.cluster().cohorts_of(visit.id).take(1).map(|cohort| &cohort.shape).find(|held| **held == shape);
    let shape = held.cloned().unwrap_or(shape);
    visit.common.admitted.insert(visit.id, (template.clone(), shape.clone(), stamp));
    Ok(shape)
}

impl Batch {
    /// `None` if the workload must wait, and is then visited again, or cannot have these pods and is in trouble.
    pub(super) fn open(visit: &mut Visit, template: &Arc<Template>, size: u32) -> Option<Batch> {
        if size == 0 || !visit.reached(visit.next_batch()) || !has_room(visit, size) {
            return None;
        }
        let admitted = admit_again(visit, template);
        let refusal = admitted.as_ref().err().map(|why| Refusal::Template(why.as_str().into()));
        visit.set_trouble(refusal.map(|refusal| Trouble::Refused { pod: None, refusal }));
        let shape = admitted.ok()?;
        visit.note_batch();
        Some(Batch { template: template.clone(), shape })
    }

    /// Adds a pod with a generated name, unless it is refused.
    pub(super) fn add(&self, visit: &mut Visit, pinned_to: Option<Sym>) -> Option<PodId> {
        let name = generate_name(visit, "");
        let pod = self.pod(visit, name, &[], &[])?;
        Some(visit.tick.cluster.add_pod(Pod { pinned_to, ..pod }))
    }

    /// A pod with labels and claims of its own, not yet added. Its claims are made, unless they are there already.
    pub(super) fn pod(
        &self,
        visit: &mut Visit,
        name: Arc<str>,
        labels: &[(Sym, Sym)],
        claims: &[Claim],
    ) -> Option<Pod> {
        if !visit.may_create(&name, &self.shape) {
            return None;
        }
        if visit.workload.min_ready > Span::ZERO && visit.now() == visit.tick.origin && !visit.tick.resting {
            visit.common.made_at_origin.insert(name.clone());
        }
        let lasting = claims.iter().map(|claim| (format!("{}-{name}", claim.key.name), claim));
        let ephemeral =
            self.template.ephemeral_claims.iter().map(|claim| (format!("{name}-{}", claim.key.name), claim));
        let namespace = self.shape.namespace;
        let ensure = |(name, model): (String, &Claim)| {
            ensure_claim(visit.tick.cluster, Key { namespace, name: name.into() }, model)
        };
        let own_claims: Vec<Sym> = lasting.chain(ephemeral).map(ensure).collect();
        let shape = if labels.is_empty() && own_claims.is_empty() {
            self.shape.clone()
        } else {
            let Shape { annotations, spec, .. } = &*self.shape;
            let labels: Labels = self.shape.labels.iter().chain(labels.iter().copied()).collect();
            let claims = own_claims.into_iter().chain(self.shape.claims.iter().copied()).collect();
            Shape::new(namespace, labels, annotations.clone(), spec.clone(), claims)
        };
        Some(Pod {
            node: self.template.node_name,
            bound: self.template.node_name.map(|_| visit.now()),
            gated: self.template.gated,
            finalizers: Finalizers {
                foreign: self.template.finalizer,
                job_tracking: matches!(visit.workload.rules, Rules::Job(_)),
                are_awaited: false,
            },
            revision: self.template.fingerprint,
            ..Pod::new(name, shape, visit.id, visit.now())
        })
    }
}

/// Whether the simulation can hold so many more pods. If not, the workload is in trouble.
pub(super) fn has_room(visit: &mut Visit, more: u32) -> bool {
    let fits = visit.cluster().pod_count() + more as usize <= MOST_PODS_AT_ONCE as usize;
    if !fits {
        visit.set_trouble(Some(Trouble::TooManyPods { limit: MOST_PODS_AT_ONCE }));
    }
    fits
}

/// A name that no pod of the namespace has. `infix` is kept whole, however long the workload's name.
pub(super) fn generate_name(visit: &mut Visit, infix: &str) -> Arc<str> {
    let key = visit.workload.key;
    let mut name = String::with_capacity(key.name.len() + 1 + SUFFIX_LENGTH);
    name.push_str(&key.name);
    name.push('-');
    if !infix.is_empty() {
        name.truncate(key.name.floor_char_boundary(LONGEST_PREFIX - infix.len()));
        name.push_str(infix);
    }
    name.truncate(name.floor_char_boundary(LONGEST_PREFIX));
    let prefix = name.len();
    loop {
        name.truncate(prefix);
        name.extend((0..SUFFIX_LENGTH).map(|_| char::from(ALPHABET[visit.common.names.below(ALPHABET.len())])));
        let candidate = PodKey { namespace: key.namespace, name: name.as_str().into() };
        if visit.cluster().pod_id(&candidate).is_none() {
            return candidate.name;
        }
    }
}

fn ensure_claim(cluster: &mut Cluster, key: Key, model: &Claim) -> Sym {
    if !cluster.storage().claims.contains_key(&key) {
        cluster.update_storage(Some(key), |storage| drop(storage.claims.insert(key, Claim { key, ..model.clone() })));
    }
    key.name
}

/// A pod owns its generic ephemeral claims, so they go with it, and so do the volumes that were made for them.
pub(super) fn drop_ephemeral_claims(cluster: &mut Cluster, pod: &Pod) {
    let Some(owner) = cluster.workload(pod.owner).filter(|_| !pod.shape.claims.is_empty()) else { return };
    let names = owner.template.ephemeral_claims.iter().map(|claim| format!("{}-{}", pod.name, claim.key.name));
    let keys = names.map(|name| Key { namespace: pod.shape.namespace, name: name.into() });
    for key in keys.filter(|key| cluster.claim_users(*key).next().is_none()).collect::<Vec<_>>() {
        cluster.update_storage(Some(key), |storage| {
            let Some(claim) = storage.claims.remove(&key) else { return };
            let provisioned = storage.class_of(&claim).is_none_or(|class| class.provisioner.is_some());
            if let Some(volume) = claim.volume.filter(|_| provisioned) {
                storage.remove_volume(volume);
            }
        });
    }
}
