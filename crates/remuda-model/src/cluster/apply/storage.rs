//! Applies claims and volumes.

use crate::{Claim, Cluster, Storage, StorageClass, Sym, Volume};

/// The provisioner of a class that was assumed, and the name of an assumed default class.
const ASSUMED: &str = "assumed.remuda.dev";

impl Storage {
    pub fn record_attachment(&mut self, node: Sym, volume: Sym) {
        let attached = self.attachments.entry(node).or_default();
        if !attached.contains(&volume) {
            attached.push(volume);
        }
    }

    /// Completes a binding that only the claim, or only the volume, names.
    pub fn bind_promised(&mut self, volume: Sym, claim: crate::Key) {
        let is_free = self.volume(volume).is_some_and(|volume| volume.claim.is_none_or(|holder| holder == claim));
        let is_willing = |claim: &Claim| !claim.stays_pending && claim.volume.is_none_or(|named| named == volume);
        if is_free && self.claims.get(&claim).is_some_and(is_willing) {
            self.bind(claim, volume);
        }
    }
}

impl Cluster {
    /// Gives an unbound claim whose class is not there a class that makes a volume where its pod lands, unless a given
    /// volume suits it. Says whether the claim rests on such a class.
    pub fn assume_class(&mut self, claim: &Claim) -> bool {
        let storage = self.storage();
        if claim.volume.is_some() || claim.stays_pending || claim.class.is_some_and(|name| name.is_empty()) {
            return false;
        }
        if let Some(class) = storage.class_of(claim) {
            return class.provisioner.is_some_and(|provisioner| provisioner == ASSUMED);
        }
        if storage.unclaimed_volumes().any(|volume| volume.suits(claim, claim.class)) {
            return false;
        }
        let class = StorageClass {
            name: claim.class.unwrap_or(ASSUMED.into()),
            provisioner: Some(ASSUMED.into()),
            waits_for_consumer: true,
            allowed_topologies: None,
            reach: crate::VolumeReach::Assumed,
            is_default: claim.class.is_none(),
        };
        self.update_storage(None, |storage| drop(storage.classes.insert(class.name, class)));
        true
    }

    /// Nothing that Remuda reads in a claim that exists can change.
    pub(super) fn apply_claim(&mut self, claim: &Claim) {
        if self.storage().claims.contains_key(&claim.key) {
            return;
        }
        let promised = self.storage().volumes().find(|volume| volume.claim == Some(claim.key));
        let volume = claim.volume.or(promised.map(|volume| volume.name));
        let claim = Claim { stays_pending: false, volume, ..claim.clone() };
        self.assume_class(&claim);
        let key = claim.key;
        self.update_storage(Some(key), |storage| {
            storage.claims.insert(key, claim);
            if let Some(volume) = volume {
                storage.bind_promised(volume, key);
            }
        });
    }

    pub(super) fn apply_volume(&mut self, volume: &Volume) {
        self.update_storage(None, |storage| {
            let holder = storage.volume(volume.name).and_then(|held| held.claim).or(volume.claim);
            let wanted_by = || storage.claims.values().find(|claim| claim.volume == Some(volume.name));
            let claim = holder.or_else(|| wanted_by().map(|claim| claim.key));
            storage.set_volume(Volume { claim, ..volume.clone() });
            if let Some(claim) = claim {
                storage.bind_promised(volume.name, claim);
            }
        });
    }
}
