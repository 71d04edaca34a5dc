//! AWSNodePools, and the ConfigMap of the `priority` expander.

use std::sync::Arc;

use remuda_document::{Diagnostic, Value, nearest};

use super::pool_lessons::lessons;
use crate::{
    Effect, Labels, MOST_POOL_NODES, Pool, PoolPriorities, PoolSpec, PoolStatus, RETRY, RootVolume, Sym, Taint,
    check_label_key, check_label_value, check_name,
};

const SPEC_FIELDS: [&str; 16] = [
    "clusterName",
    "version",
    "region",
    "subnetID",
    "minNodeCount",
    "maxNodeCount",
    "instanceType",
    "maxPodsPerNode",
    "keyName",
    "iamInstanceProfile",
    "proxySecretName",
    "securityGroupIDs",
    "rootVolume",
    "labels",
    "tags",
    "taints",
];
const VOLUME_FIELDS: [&str; 4] = ["sizeGiB", "volumeType", "iops", "kmsKeyARN"];
pub(super) const MOST_PODS_ON_A_NODE: u32 = 100_000;
pub(super) const MOST_GIB: u32 = 65_536;
pub(super) const USUAL_REGION: &str = "us-east-1";

/// The instance type is checked later, by [`crate::Cluster::check_instance_type`], once the catalog is known.
pub fn aws_node_pool(object: Value) -> Result<Vec<Pool>, Vec<Diagnostic>> {
    let mut faults = Faults::default();
    let pool = declared_pool(object, &mut faults);
    faults.or(vec![pool])
}

/// An AWSNodePool that an API server holds. Its first fault is also its [`Pool::fault`].
pub fn stored_pool(object: Value) -> (Pool, Vec<Diagnostic>) {
    let mut faults = Faults::default();
    let pool = declared_pool(object, &mut faults);
    if let Some((kept, created)) = pool.spec.as_ref().zip(created_with(object)) {
        let spec = object.get("spec");
        let (labels, taints) = (faults.labels(spec.get("labels")), faults.taints(spec.get("taints")));
        let has_all = |one: &[Taint], other: &[Taint]| other.iter().all(|taint| one.contains(taint));
        let is_same = [labels == kept.labels, has_all(&taints, &kept.taints) && has_all(&kept.taints, &taints)];
        for (field, _) in ["labels", "taints"].into_iter().zip(is_same).filter(|(_, is_same)| !is_same) {
            let first = created.get(field);
            let why = format!("spec.{field} cannot be changed: set it back to {first:?}, or make a new pool");
            faults.add(spec.get(field), why);
        }
    }
    let created = super::timestamp(object.get("metadata").get("creationTimestamp")).unwrap_or_default();
    (Pool { created, fault: faults.0.first().map(|fault| fault.message().into()), ..pool }, faults.0)
}

/// The autoscaler stores a pool's labels and taints, so that a restart does not let later edits through. A renamed copy
/// is a new pool.
fn created_with(object: Value<'_>) -> Option<Value<'_>> {
    let (created, name) = (object.get("status").get("intent").get("createdWith"), object.get("metadata").get("name"));
    (name.exists() && created.get("name").text() == name.text()).then_some(created)
}

fn declared_pool(object: Value, faults: &mut Faults) -> Pool {
    let (metadata, spec) = (object.get("metadata"), object.get("spec"));
    let volume = spec.get("rootVolume");
    let name = faults.pool_name(metadata, check_name);
    faults.slips(spec, &SPEC_FIELDS);
    faults.slips(volume, &VOLUME_FIELDS);
    for field in ["minNodeCount", "maxNodeCount", "instanceType"] {
        if !spec.get(field).exists() {
            faults.add(spec, format!("a pool needs {field}"));
        }
    }
    let [min, max] = ["minNodeCount", "maxNodeCount"].map(|field| faults.number(spec.get(field), 0, MOST_POOL_NODES));
    faults.ordered(spec, ("minNodeCount", min), ("maxNodeCount", max));
    let (created, status) = match created_with(object) {
        Some(created) => (created, lessons(object.get("status").get("intent"))),
        None => (spec, PoolStatus::default()),
    };
    let declared = PoolSpec {
        cluster_name: faults.word(spec.get("clusterName")),
        version: faults.word(spec.get("version")),
        region: faults.word(spec.get("region")).filter(|name| !name.is_empty()).unwrap_or_else(|| USUAL_REGION.into()),
        subnet: faults.word(spec.get("subnetID")),
        instance_type: faults.word(spec.get("instanceType")).unwrap_or_default(),
        instance_type_place: spec.get("instanceType").place(),
        max_pods: faults.number(spec.get("maxPodsPerNode"), 1, MOST_PODS_ON_A_NODE),
        labels: faults.labels(created.get("labels")),
        taints: faults.taints(created.get("taints")),
        key_name: faults.word(spec.get("keyName")),
        iam_instance_profile: faults.word(spec.get("iamInstanceProfile")),
        proxy_secret_name: faults.word(spec.get("proxySecretName")),
        security_groups: faults.words(spec.get("securityGroupIDs")),
        root_volume: RootVolume {
            size_gib: faults.number(volume.get("sizeGiB"), 1, MOST_GIB),
            volume_type: faults.word(volume.get("volumeType")),
            iops: faults.number(volume.get("iops"), 0, u32::MAX),
            kms_key_arn: faults.word(volume.get("kmsKeyARN")),
        },
        tags: faults.pairs(spec.get("tags"), check_tag).into_iter().collect(),
        launch_template: faults.word(metadata.get("annotations").get("remuda.dev/launch-template")),
        retry: faults.word(metadata.get("annotations").get(RETRY)),
        ..PoolSpec::default()
    };
    let (min, max) = (min.unwrap_or(0), max.unwrap_or(0));
    Pool { name, min, max, spec: Some(Arc::new(declared)), status, ..Pool::default() }
}

/// Reads the ConfigMap named [`PoolPriorities::CONFIG_MAP`], whose key `priorities` holds YAML of its own.
pub fn pool_priorities(config_map: Value) -> Result<PoolPriorities, Vec<Diagnostic>> {
    let value = config_map.get("data").get("priorities");
    let within = |fault: Diagnostic| {
        let message = format!("in the expander's priorities: {}", fault.message());
        vec![fault.with_message(message).at(value.place())]
    };
    let documents = remuda_document::parse("priorities", value.text().unwrap_or_default()).map_err(within)?;
    documents.first().map_or(Ok(PoolPriorities::default()), |table| PoolPriorities::read(table.root()).map_err(within))
}

pub fn check_tag(key: &str, value: &str) -> Result<(), String> {
    if key.is_empty() || key.chars().count() > 127 || key.starts_with("aws:") {
        return Err(format!("{key:?} is not a valid tag: use 1 to 127 characters, and do not start with \"aws:\""));
    }
    if value.chars().count() > 256 {
        return Err(format!("the value of tag {key:?} is longer than 256 characters"));
    }
    Ok(())
}

/// Reads values, and keeps what is wrong with them.
#[derive(Default)]
pub(super) struct Faults(Vec<Diagnostic>);

impl Faults {
    pub(super) fn or<T>(self, read: T) -> Result<T, Vec<Diagnostic>> {
        if self.0.is_empty() { Ok(read) } else { Err(self.0) }
    }

    pub(super) fn add(&mut self, value: Value, message: String) {
        self.0.push(Diagnostic::error(message).at(value.place()));
    }

    fn expect(&mut self, value: Value, is_right: bool, wanted: &str) {
        if value.exists() && !is_right {
            let found = value.text().map_or_else(|| value.type_name().to_owned(), |text| format!("{text:?}"));
            self.add(value, format!("{} must be {wanted}, but is {found}", value.path()));
        }
    }

    /// A field that is merely unknown may be a newer one, so only a near miss is refused.
    fn slips(&mut self, holder: Value, fields: &[&str]) {
        self.expect(holder, holder.is_map(), "a map");
        for (key, value) in holder.entries().filter(|(key, _)| !fields.contains(key)) {
            if let Some(likely) = nearest(key, fields.iter().copied()) {
                let fault = Diagnostic::error(format!("a pool has no field {key:?}")).at(value.key_place());
                self.0.push(fault.hint(format!("did you mean {likely:?}?")));
            }
        }
    }

    pub(super) fn pool_name(&mut self, holder: Value, check: fn(&str) -> Result<(), String>) -> Sym {
        let value = holder.get("name");
        let name = self.word(value).unwrap_or_default();
        if name.is_empty() {
            self.add(value, "a pool needs a name".into());
        } else if let Err(why) = check(&name).and_then(|()| check_label_value(&name)) {
            self.add(value, why);
        }
        name
    }

    pub(super) fn ordered(&mut self, holder: Value, low: (&str, Option<u32>), high: (&str, Option<u32>)) {
        if let Some((least, most)) = low.1.zip(high.1).filter(|(least, most)| least > most) {
            let fault = Diagnostic::error(format!("{} {least} is above {} {most}", low.0, high.0));
            self.0.push(fault.at(holder.get(low.0).place()).hint("lower the one or raise the other"));
        }
    }

    pub(super) fn word(&mut self, value: Value) -> Option<Sym> {
        self.expect(value, value.text().is_some(), "a string");
        value.text().map(Sym::from)
    }

    pub(super) fn words(&mut self, value: Value) -> Vec<Sym> {
        self.list(value).filter_map(|item| self.word(item)).collect()
    }

    pub(super) fn number(&mut self, value: Value, least: u32, most: u32) -> Option<u32> {
        let number = value.as_i64().or_else(|| value.as_str()?.parse().ok());
        let number = number.and_then(|number: i64| u32::try_from(number).ok());
        let number = number.filter(|number| (least..=most).contains(number));
        self.expect(value, number.is_some(), &format!("a whole number from {least} to {most}"));
        number
    }

    pub(super) fn list<'a>(&mut self, value: Value<'a>) -> impl Iterator<Item = Value<'a>> + use<'a> {
        self.expect(value, value.is_list(), "a list");
        value.items()
    }

    fn pairs(&mut self, map: Value, check: fn(&str, &str) -> Result<(), String>) -> Vec<(String, String)> {
        self.expect(map, map.is_map(), "a map");
        let mut pairs = Vec::new();
        for (key, value) in map.entries() {
            let text = self.word(value).unwrap_or_default();
            match check(key, &text) {
                Ok(()) => pairs.push((key.into(), text.to_string())),
                Err(why) => self.add(value, why),
            }
        }
        pairs
    }

    pub(super) fn labels(&mut self, map: Value) -> Labels {
        self.pairs(map, |key, value| check_label_key(key).and_then(|()| check_label_value(value))).into_iter().collect()
    }

    /// A list, or eksctl's older map from key to `value:Effect`.
    pub(super) fn taints(&mut self, given: Value) -> Vec<Taint> {
        let mut taints = Vec::new();
        for (key, value) in given.entries() {
            let text = self.word(value).unwrap_or_default().as_str();
            let (text, effect) = text.rsplit_once(':').unwrap_or(("", text));
            taints.extend(self.taint(value, key.into(), text.into(), effect));
        }
        if !given.is_map() {
            for item in self.list(given) {
                let [key, value, effect] =
                    ["key", "value", "effect"].map(|field| self.word(item.get(field)).unwrap_or_default());
                taints.extend(self.taint(item, key, value, &effect));
            }
        }
        taints
    }

    /// The effect may be in any case, as in `NOSCHEDULE` and `NO_SCHEDULE`.
    fn taint(&mut self, at: Value, key: Sym, value: Sym, effect: &str) -> Option<Taint> {
        let spelt = Effect::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(&effect.replace('_', "")));
        let checked = check_label_key(&key).and_then(|()| check_label_value(&value));
        let effect = checked.and_then(|()| spelt.map_or_else(|| effect.parse(), Ok));
        effect.map(|effect| Taint { key, value, effect }).map_err(|why| self.add(at, why)).ok()
    }
}
