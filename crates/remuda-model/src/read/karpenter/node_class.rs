//! Node classes. Only what decides a node's size, system and zones is read; the rest is the cloud's affair.

use std::collections::BTreeMap;

use remuda_document::Value;

use crate::karpenter::{ImageFamily, NodeClass};
use crate::read::REDACTION;
use crate::read::check::Check;
use crate::read::metadata::Metadata;
use crate::{Kind, NodeSetup, Quantity, Reserved, Sym, Threshold, names, stable_hash};

const WINDOWS_BUILDS: [(&str, &str); 3] =
    [("windows2019", "10.0.17763"), ("windows2022", "10.0.20348"), ("windows2025", "10.0.26100")];

/// What EC2NodeClass's definition fills in.
const DEFAULTS: [(&str, &str); 4] = [
    ("httpEndpoint", "enabled"),
    ("httpProtocolIPv6", "disabled"),
    ("httpPutResponseHopLimit", "1"),
    ("httpTokens", "required"),
];

pub(super) fn read(check: &mut Check, kind: Kind, object: Value, metadata: &Metadata) -> NodeClass {
    let (spec, mut unmodelled) = (object.get("spec"), Vec::new());
    let kubelet = Some(spec.get("kubelet")).filter(|it| it.exists()).unwrap_or(spec.get("kubeletConfiguration"));
    let family = family(spec);
    let is_expression = |value: Value| value.text().is_some_and(|text| text.parse::<Quantity>().is_err());
    let max_pods = Some(kubelet.get("maxPods")).filter(|it| it.exists()).unwrap_or(spec.get("maxPods"));
    let reserves = ["kubeReserved", "systemReserved"].map(|field| kubelet.get(field));
    if is_expression(max_pods) || reserves.iter().any(|it| it.entries().any(|(_, amount)| is_expression(amount))) {
        unmodelled.push("an expression in its kubelet settings");
    }
    if spec.get("capacityReservationSelectorTerms").items().next().is_some() {
        unmodelled.push("capacityReservationSelectorTerms");
    }
    let [kube_reserved, system_reserved] = reserves.map(reserved);
    let is_windows = matches!(family, ImageFamily::Windows(_));
    let setup = NodeSetup {
        max_pods: if is_expression(max_pods) { None } else { check.integer(max_pods).or(is_windows.then_some(110)) },
        pods_per_core: check.integer(kubelet.get("podsPerCore")).filter(|_| family != ImageFamily::Bottlerocket),
        disk_gib: disk_gib(spec, family).or(is_windows.then_some(50)).or((kind == Kind::NodeClass).then_some(80)),
        kube_reserved,
        system_reserved,
        memory_threshold: threshold(check, kubelet.get("evictionHard").get("memory.available")),
        disk_threshold: threshold(check, kubelet.get("evictionHard").get("nodefs.available")),
        ..NodeSetup::default()
    };
    let subnets = object.get("status").get("subnets").items();
    let zone = |subnet: Value| Some((subnet.get("zone").text()?.into(), subnet.get("zoneID").text().map(Sym::from)));
    let mut zones: Vec<(Sym, Option<Sym>)> = subnets.filter_map(zone).collect();
    zones.sort();
    zones.dedup();

    NodeClass {
        kind,
        name: metadata.name(),
        setup,
        family,
        uses_local_disks: spec.get("instanceStorePolicy").text() == Some("RAID0"),
        zones,
        unmodelled,
        fields: field_hashes(object),
        revision: 0,
        exported: check.exported,
    }
}

fn family(spec: Value) -> ImageFamily {
    let alias = spec.get("amiSelectorTerms").items().find_map(|term| term.get("alias").text());
    let name = spec.get("amiFamily").text().or(alias).unwrap_or_default().to_lowercase();
    match WINDOWS_BUILDS.iter().find(|(family, _)| name.starts_with(family)) {
        Some((_, build)) => ImageFamily::Windows(build),
        None if name.starts_with("bottlerocket") => ImageFamily::Bottlerocket,
        None => ImageFamily::Linux,
    }
}

fn quantity(value: Value) -> Option<Quantity> {
    value.text()?.parse().ok()
}

fn reserved(amounts: Value) -> Reserved {
    let bytes = |name| quantity(amounts.get(name)).map(|amount| amount.units().max(0));
    Reserved {
        cpu: quantity(amounts.get(names::CPU)).map(|amount| amount.millis().max(0)),
        memory: bytes(names::MEMORY),
        ephemeral_storage: bytes(names::EPHEMERAL_STORAGE),
    }
}

fn threshold(check: &mut Check, value: Value) -> Option<Threshold> {
    let Some(percent) = value.text()?.strip_suffix('%') else {
        return check.quantity(value).map(|amount| Threshold::Bytes(amount.units().max(0)));
    };
    let percent = percent.parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent));
    if percent.is_none() {
        check.fail(value, "expected a percentage from 0% to 100%");
    }
    // To the kubelet, 100% turns the threshold off.
    percent.map(|percent| Threshold::Percent(percent % 100.0))
}

/// Of the disk that pods write to.
fn disk_gib(spec: Value, family: ImageFamily) -> Option<u32> {
    let device = match family {
        ImageFamily::Linux => "/dev/xvda",
        ImageFamily::Bottlerocket => "/dev/xvdb",
        ImageFamily::Windows(_) => "/dev/sda1",
    };
    let disks = || spec.get("blockDeviceMappings").items();
    let is_custom = spec.get("amiFamily").text() == Some("Custom");
    let usual =
        || if is_custom { disks().last() } else { disks().find(|it| it.get("deviceName").text() == Some(device)) };
    let disk = disks().find(|disk| disk.get("rootVolume").as_bool() == Some(true)).or_else(usual);
    let size =
        quantity(disk.map_or(spec.get("ephemeralStorage").get("size"), |disk| disk.get("ebs").get("volumeSize")));
    size.map(|size| size.units() >> 30).or(spec.get("osDiskSizeGB").as_i64())?.try_into().ok()
}

/// Of each field of its spec, as it was before any redaction.
fn field_hashes(class: Value) -> BTreeMap<Sym, u32> {
    let note = class.get("metadata").get("annotations").get(REDACTION).text().unwrap_or_default();
    let noted = note.split(' ').filter_map(|word| word.split_once('='));
    let noted = noted.filter_map(|(name, bits)| Some((name, u32::from_str_radix(bits, 16).ok()?)));
    let shown = class.get("spec").entries().map(|(name, field)| (name, content_hash(field) as u32));
    combined(shown.chain(noted).map(|(name, hash)| (name.into(), hash)))
}

/// What to note in a redacted class, so that a manifest drifts its nodes just when it would drift the whole one's.
pub fn class_redaction(whole: Value, redacted: Value) -> String {
    let shown = redacted.get("spec").entries().map(|(name, field)| (name.into(), content_hash(field) as u32));
    let changes = combined(field_hashes(whole).into_iter().chain(shown));
    Vec::from_iter(changes.iter().map(|(name, bits)| format!("{name}={bits:08x}"))).join(" ")
}

fn combined(hashes: impl Iterator<Item = (Sym, u32)>) -> BTreeMap<Sym, u32> {
    let mut all = BTreeMap::new();
    hashes.for_each(|(name, hash)| *all.entry(name).or_default() ^= hash);
    all.retain(|_, hash| *hash != 0);
    all
}

/// Neither the order of fields nor that of items counts, and nor does what is empty or a default.
fn content_hash(value: Value) -> u64 {
    let entries = value.entries().filter(|(key, entry)| !DEFAULTS.contains(&(key, entry.text().unwrap_or_default())));
    let entries = entries.map(|(key, entry)| (key, content_hash(entry)));
    let parts = entries.chain(value.items().map(|item| ("", content_hash(item)))).filter(|(_, hash)| *hash != 0);
    let own = value.text().map_or(0, |text| stable_hash(&text));
    parts.fold(own, |sum, part| sum.wrapping_add(stable_hash(&part)))
}
