//! Binds claims to volumes, and makes up for the claims, volumes and classes that are not there.

use std::collections::BTreeSet;
use std::sync::Arc;

use remuda_model::{Claim, Cluster, Doubt, Key, Rules, Shape, Storage, Sym, Volume, Workload};
use rustc_hash::FxHashSet;

use crate::assemble::Input;
use crate::doubts::{assume, doubt_replacement};
use remuda_model::WorkloadKey;

pub(crate) fn complete(cluster: &mut Cluster, input: &mut Input, doubts: &mut Vec<Doubt>) {
    let holds_claims = !cluster.storage().claims.is_empty();
    let mut volumeless = BTreeSet::new();
    cluster.update_storage(None, |storage| {
        let unplaced = input.pods().filter(|given| given.pod.is_unbound());
        for claim in unplaced.flat_map(|given| given.own_claims()) {
            storage.claims.entry(claim.key).or_insert(claim);
        }
        volumeless = bind(storage);
        for node in &input.nodes {
            let volumes = node.attached.iter().filter_map(|id| input.volume_ids.get(id));
            volumes.for_each(|volume| storage.record_attachment(node.node.name, *volume));
        }
    });
    let text = "claims whose volume is not in the input are taken to follow their pod to any node (`kubectl get pv` \
        exports volumes)";
    let mounts = mounts(input);
    let users = |claims: &BTreeSet<Key>| {
        mounts.iter().filter(|(claim, _)| claims.contains(claim)).map(|(_, user)| *user).collect()
    };
    doubt_replacement(doubts, ("volume", users(&volumeless)), &volumeless, text);
    let text = "claims that are not in the input are taken to follow their pod to any node (`kubectl get pvc,pv -A` \
        exports them)";
    let dropped = drop_missing_claims(cluster.storage(), input, holds_claims);
    doubt_replacement(doubts, ("volume", users(&dropped)), &dropped, text);

    let templates = input.workloads.iter().chain(&input.updates).flat_map(|given| given.workload.claim_templates());
    let claims: Vec<Claim> =
        cluster.storage().claims.values().chain(templates).filter(|claim| claim.volume.is_none()).cloned().collect();
    let classless: BTreeSet<Key> =
        claims.iter().filter(|claim| cluster.assume_class(claim)).map(|claim| claim.key).collect();
    let text = "claims whose StorageClass is not in the input get a volume in the zone where their pod lands";
    assume(doubts, classless, text);
}

/// Each claim that a pod or template names, with its controller.
fn mounts(input: &Input) -> Vec<(Key, WorkloadKey)> {
    let pods = input.pods().filter(|given| !given.pod.shape.claims.is_empty()).map(|given| {
        let alone = || WorkloadKey::new(&given.pod.shape.namespace, "Pod", &given.pod.name);
        (&given.pod.shape.claims, given.owner.unwrap_or_else(alone))
    });
    let templates = input.workloads.iter().map(|given| (&given.workload.template.claims, given.workload.key));
    let each = pods.chain(templates).flat_map(|(names, user)| names.iter().map(move |name| (*name, user)));
    each.map(|(name, user)| (Key { namespace: user.namespace, name }, user)).collect()
}

/// Returns the claims that are bound to a volume which was not given.
fn bind(storage: &mut Storage) -> BTreeSet<Key> {
    let promised: Vec<(Sym, Key)> = storage.volumes().filter_map(|volume| Some((volume.name, volume.claim?))).collect();
    promised.into_iter().for_each(|(volume, claim)| storage.bind_promised(volume, claim));
    let mut volumeless = BTreeSet::new();
    for claim in storage.claims.clone().values() {
        let has_consumer_to_wait_for = storage.class_of(claim).is_some_and(|class| class.waits_for_consumer);
        match claim.volume {
            Some(name) if storage.volume(name).is_none() => {
                let Claim { class, modes, bytes, block, key, .. } = *claim;
                storage.set_volume(Volume { name, class, modes, bytes, block, claim: Some(key), ..Volume::default() });
                volumeless.insert(key);
            }
            Some(name) => storage.bind_promised(name, claim.key),
            None if claim.stays_pending && has_consumer_to_wait_for => {
                storage.claims.insert(claim.key, Claim { stays_pending: false, ..claim.clone() });
            }
            None => {}
        }
    }
    volumeless
}

/// A running pod proves that its claim exists. For any other, a claim is really missing only if the input holds claims.
fn drop_missing_claims(storage: &Storage, input: &mut Input, holds_claims: bool) -> BTreeSet<Key> {
    let keys =
        |namespace: Sym, names: &[Sym]| names.iter().map(|name| Key { namespace, name: *name }).collect::<Vec<_>>();
    let pods =
        input.pods().map(|given| &given.pod).filter(|pod| !pod.is_finished() && (pod.node.is_some() || !holds_claims));
    let of_pods = pods.flat_map(|pod| keys(pod.shape.namespace, &pod.shape.claims));
    let workloads = input
        .workloads
        .iter()
        .chain(&input.updates)
        .map(|given| &given.workload)
        .filter(|workload| !holds_claims && workload.replicas > 0);
    let of_templates = workloads.flat_map(|workload| keys(workload.key.namespace, &workload.template.claims));
    let dropped: BTreeSet<Key> = of_pods.chain(of_templates).filter(|key| !storage.claims.contains_key(key)).collect();
    if dropped.is_empty() {
        return dropped;
    }

    let is_kept = |namespace: Sym, name: &Sym| !dropped.contains(&Key { namespace, name: *name });
    for pod in input.pods_mut().map(|given| &mut given.pod) {
        let Shape { namespace, labels, annotations, spec, claims, .. } = &*pod.shape;
        if !claims.iter().all(|name| is_kept(*namespace, name)) {
            let claims = claims.iter().copied().filter(|name| is_kept(*namespace, name)).collect();
            pod.shape = Shape::new(*namespace, labels.clone(), annotations.clone(), spec.clone(), claims);
        }
    }
    let (lost_stems, held_stems) = (stems(dropped.iter()), stems(storage.claims.keys()));
    for Workload { key, template, rules, .. } in
        input.workloads.iter_mut().chain(&mut input.updates).map(|given| &mut given.workload)
    {
        Arc::make_mut(template).claims.retain(|name| is_kept(key.namespace, name));
        if let Rules::StatefulSet(rules) = rules {
            Arc::make_mut(rules).claim_templates.retain(|claim| {
                let stem = format!("{}-{}", claim.key.name, key.name);
                !lost_stems.contains(&(key.namespace, &*stem)) || held_stems.contains(&(key.namespace, &*stem))
            });
        }
    }
    dropped
}

/// A StatefulSet's claims are named `TEMPLATE-SET-ORDINAL`. These are the names less the ordinal.
fn stems<'a>(claims: impl Iterator<Item = &'a Key>) -> FxHashSet<(Sym, &'a str)> {
    claims.filter_map(|key| Some((key.namespace, key.name.rsplit_once('-')?.0))).collect()
}
