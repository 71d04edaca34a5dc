//! The driver's objects, as the engine's ledger knows them.

use remuda_engine::in_flight::{self, Target};
use remuda_model::read::{NodeObject, Object};
use remuda_model::{Claim, Cluster, Key, Pod, Sym};

use super::View;
use super::owners;
use super::seen::{Row, Seen};
use crate::api::{Kind, Subject};

pub(crate) fn subject_of(target: &Target) -> Subject {
    match target {
        Target::Pod(key) => Kind::Pod.of_pod(key.clone()),
        Target::Node(name) => Subject::node(*name),
        Target::Claim(key) => Kind::PersistentVolumeClaim.keyed(*key),
        Target::Volume(name) => Kind::PersistentVolume.named("", &name.to_string()),
        Target::Pool(key) => Kind::AWSNodePool.keyed(*key),
    }
}

/// `None` for a kind that is never written to, or a name that nothing has.
pub(crate) fn target_of(subject: &Subject) -> Option<Target> {
    Some(match subject.kind {
        Kind::Pod => Target::Pod(subject.key.clone()),
        Kind::Node => Target::Node(subject.interned().name),
        Kind::PersistentVolumeClaim => Target::Claim(subject.known()?),
        Kind::PersistentVolume => Target::Volume(subject.known()?.name),
        Kind::AWSNodePool => Target::Pool(subject.interned()),
        _ => return None,
    })
}

impl in_flight::Object for Seen {
    fn pod(&self) -> Option<&Pod> {
        if let Row::Object(Object::Pod(given)) = &self.row { Some(&given.pod) } else { None }
    }

    fn claim(&self) -> Option<&Claim> {
        if let Row::Object(Object::Claim(claim)) = &self.row { Some(claim) } else { None }
    }
}

impl in_flight::View for View {
    type Object = Seen;

    fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    fn recall(&self, before: &Cluster, target: &Target) -> Option<Seen> {
        let row = match target {
            Target::Pod(key) => Row::Object(Object::Pod(Box::new(owners::as_given(before, key)?))),
            Target::Node(name) => {
                let node = before.node_named(*name)?.clone();
                let given =
                    NodeObject { node, attached: Vec::new(), last_heartbeat: None, exported: true, sets_taints: true };
                Row::Object(Object::Node(Box::new(given)))
            }
            Target::Claim(key) => Row::Object(Object::Claim(Box::new(before.storage().claims.get(key)?.clone()))),
            Target::Volume(name) => {
                Row::Object(Object::Volume(Box::new(before.storage().volume(*name)?.clone()), None))
            }
            Target::Pool(key) => {
                Row::Pool(Box::new(before.pool(key.name)?.clone()), self.pool_home(key.name)?.1.clone())
            }
        };
        self.versions.with_row(&subject_of(target), row)
    }

    fn pool_key(&self, name: Sym) -> Key {
        self.pool_home(name).map_or(Key { name, ..Key::default() }, |(home, _)| home.interned())
    }
}
