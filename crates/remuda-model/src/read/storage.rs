//! Claims, volumes, their classes and their drivers.

use remuda_document::Value;

use super::Object;
use super::check::Check;
use super::fields::Fields;
use super::metadata::Metadata;
use super::selectors::{node_selector, selector};
use crate::{
    AccessModes, Claim, Key, NodeSelector, NodeTerm, Operator, Requirement, Selector, StorageClass, Sym, Volume,
    VolumeReach,
};

static CLAIM: Fields = Fields::open(
    "accessModes resources selector storageClassName volumeMode volumeName",
    "dataSource dataSourceRef volumeAttributesClassName",
);
static VOLUME: Fields = Fields::open(
    "accessModes capacity claimRef csi nodeAffinity storageClassName volumeMode",
    "persistentVolumeReclaimPolicy mountOptions volumeAttributesClassName",
);
static VOLUME_AFFINITY: Fields = Fields::closed("required");
static CLASS: Fields = Fields::open(
    "metadata provisioner volumeBindingMode allowedTopologies",
    "apiVersion kind parameters reclaimPolicy mountOptions allowVolumeExpansion",
);
static DRIVER: Fields = Fields::open("attachRequired", "");

/// In-tree disks: the field of a volume, that of its id, the provisioner, and the CSI driver that took over.
const MIGRATED: [[&str; 4]; 6] = [
    ["awsElasticBlockStore", "volumeID", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"],
    ["azureDisk", "diskURI", "kubernetes.io/azure-disk", "disk.csi.azure.com"],
    ["cinder", "volumeID", "kubernetes.io/cinder", "cinder.csi.openstack.org"],
    ["gcePersistentDisk", "pdName", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"],
    ["portworxVolume", "volumeID", "kubernetes.io/portworx-volume", "pxd.portworx.com"],
    ["vsphereVolume", "volumePath", "kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"],
];

pub(super) fn claim(check: &mut Check, object: Value, metadata: &Metadata) -> Claim {
    let mut claim = claim_spec(check, object, metadata.key());
    claim.selected_node = check.sym(metadata.annotation("volume.kubernetes.io/selected-node"));
    claim.deleting = metadata.value.get("deletionTimestamp").exists();
    // Whether it has a consumer to wait for is known only once its class is.
    claim.stays_pending = check.exported
        && object.get("status").get("phase").as_str() != Some("Bound")
        && !metadata.annotation("pv.kubernetes.io/bind-completed").exists();
    claim.volume = claim.volume.filter(|_| !claim.stays_pending);
    claim
}

/// Reads a claim or a claim template.
pub(super) fn claim_spec(check: &mut Check, object: Value, key: Key) -> Claim {
    let spec = check.section(object, "spec", &CLAIM);
    Claim {
        key,
        class: class_name(object),
        modes: access_modes(check, spec),
        bytes: bytes(check, spec.get("resources").get("requests")),
        block: is_block(check, spec),
        selector: selector(check, spec.get("selector")),
        volume: check.passing(spec.get("volumeName")),
        ..Claim::default()
    }
}

pub(super) fn volume(check: &mut Check, object: Value, metadata: &Metadata) -> Object {
    let spec = check.section(object, "spec", &VOLUME);
    let affinity = check.section(spec, "nodeAffinity", &VOLUME_AFFINITY);
    let in_tree = MIGRATED.into_iter().find(|[field, ..]| spec.get(field).exists());
    let (driver, id) = match in_tree {
        Some([field, id, _, driver]) => (Some(driver.into()), spec.get(field).get(id)),
        None => (check.sym(spec.get("csi").get("driver")), spec.get("csi").get("volumeHandle")),
    };
    let holder = spec.get("claimRef");
    let namespace = check.sym(holder.get("namespace")).unwrap_or("default".into());
    let volume = Volume {
        name: metadata.name(),
        labels: check.labels(metadata.value.get("labels")),
        class: class_name(object).filter(|name| !name.is_empty()),
        modes: access_modes(check, spec),
        bytes: bytes(check, spec.get("capacity")),
        block: is_block(check, spec),
        affinity: node_selector(check, affinity.get("required")),
        driver,
        claim: check.passing(holder.get("name")).map(|name| Key { namespace, name }),
    };
    Object::Volume(Box::new(volume), id.text().map(volume_id))
}

/// The part of a volume's handle that is also in the name under which a node lists it.
pub fn volume_id(handle: &str) -> Sym {
    Sym::passing(handle.rsplit(['/', '^']).next().unwrap_or(handle))
}

/// The old annotation still wins over the field.
fn class_name(object: Value) -> Option<Sym> {
    let annotation = object.get("metadata").get("annotations").get("volume.beta.kubernetes.io/storage-class");
    annotation.text().or(object.get("spec").get("storageClassName").text()).map(Sym::from)
}

fn access_modes(check: &mut Check, spec: Value) -> AccessModes {
    const MODES: [(&str, usize); 4] =
        [("ReadWriteOnce", 0), ("ReadWriteOncePod", 1), ("ReadOnlyMany", 2), ("ReadWriteMany", 3)];
    let listed = check.list(spec.get("accessModes"), |check, mode| check.choice(mode, &MODES));
    let [once, once_pod, read_many, write_many] = MODES.map(|(_, mode)| listed.contains(&mode));
    AccessModes { once: once || listed.is_empty(), once_pod, read_many, write_many }
}

fn bytes(check: &mut Check, amounts: Value) -> i64 {
    check.quantity(amounts.get("storage")).unwrap_or_default().units()
}

fn is_block(check: &mut Check, spec: Value) -> bool {
    check.is_second(spec.get("volumeMode"), ["Filesystem", "Block"])
}

pub(super) fn class(check: &mut Check, object: Value, metadata: &Metadata) -> StorageClass {
    check.fields(object, &CLASS);
    let provisioner = check.required(object, "provisioner");
    let provisioner = check.text(provisioner).filter(|name| *name != "kubernetes.io/no-provisioner");
    let by_csi_name = |name| MIGRATED.into_iter().find(|row| row[2] == name).map_or(name, |row| row[3]).into();
    let topologies = check.list(object.get("allowedTopologies"), |check, term| {
        let requirements = check.list(term.get("matchLabelExpressions"), |check, wanted| {
            let values = check.syms(wanted.get("values"));
            Some(Requirement { key: check.sym(wanted.get("key"))?, operator: Operator::In, values })
        });
        Some(NodeTerm { labels: Selector(requirements), names: Vec::new() })
    });
    let marks = ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];
    let parameter = |name: &str| {
        let given = object.get("parameters").entries().find(|(key, _)| key.eq_ignore_ascii_case(name));
        given.and_then(|(_, value)| value.text()).unwrap_or_default().to_lowercase()
    };
    let provisioner: Option<Sym> = provisioner.map(by_csi_name);
    StorageClass {
        name: metadata.name(),
        provisioner,
        reach: VolumeReach::of(&provisioner.unwrap_or_default(), parameter),
        waits_for_consumer: check.is_second(object.get("volumeBindingMode"), ["Immediate", "WaitForFirstConsumer"]),
        allowed_topologies: (!topologies.is_empty()).then_some(NodeSelector(topologies)),
        is_default: marks.iter().any(|mark| metadata.annotation(mark).text() == Some("true")),
    }
}

pub(super) fn csi_driver(check: &mut Check, object: Value, name: Sym) -> Object {
    let required = check.section(object, "spec", &DRIVER).get("attachRequired");
    Object::CsiDriver { name, attaches: !required.exists() || check.flag(required) }
}

pub(super) fn csi_node(check: &mut Check, object: Value, name: Sym) -> Object {
    let limits = check.list(object.get("spec").get("drivers"), |check, driver| {
        Some((check.sym(driver.get("name"))?, check.integer(driver.get("allocatable").get("count"))?))
    });
    let drivers = object.get("spec").get("drivers").items().filter_map(|driver| driver.get("name").text());
    Object::CsiNode { name, drivers: drivers.map(Sym::from).collect(), limits }
}

pub(super) fn attachment(check: &mut Check, object: Value, name: Sym) -> Object {
    let spec = object.get("spec");
    let ends = check.sym(spec.get("nodeName")).zip(check.passing(spec.get("source").get("persistentVolumeName")));
    Object::Attachment(name, ends)
}
