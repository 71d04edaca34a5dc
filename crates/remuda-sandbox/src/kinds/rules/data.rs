//! ConfigMaps, Secrets, storage and quotas.

use remuda_model::Quantity;

use super::field::Field;
use super::names::Form;
use crate::json::Json;
use crate::status::Cause;

const MOST_BYTES: usize = 1 << 20;
const ACCESS_MODES: [&str; 4] = ["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];
/// What a PersistentVolume's spec has besides its source.
const VOLUME_FIELDS: [&str; 9] = [
    "accessModes",
    "capacity",
    "claimRef",
    "mountOptions",
    "nodeAffinity",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
    "volumeMode",
];

pub(super) fn check(type_name: &str, it: &Field<'_>) {
    match type_name {
        "core.v1.ConfigMap" => check_entries(it, false),
        "core.v1.Secret" => {
            check_entries(it, true);
            check_secret(it);
        }
        // The claims of a StatefulSet are judged only once they are made.
        "core.v1.PersistentVolumeClaim" if it.path.is_empty() => {
            check_modes(it.at("spec.accessModes").require("at least 1 access mode is required"));
            let size = it.at("spec.resources.requests.storage").called("spec.resources[storage]");
            let is_empty = size.require("").text().parse().is_ok_and(|size: Quantity| size.0 <= 0);
            size.refuse_if(is_empty, "must be greater than zero");
        }
        "core.v1.PersistentVolumeSpec" => {
            check_modes(it.at("accessModes").require(""));
            it.at("capacity").require("");
            let keys = it.value.entries("").map(|(key, _)| key.as_str());
            it.exactly_one(&keys.filter(|key| !VOLUME_FIELDS.contains(key)).collect::<Vec<_>>(), "volume type");
            let is_adrift = it.value.has("local") && !it.value.has("nodeAffinity");
            it.at("nodeAffinity").require_if(is_adrift, "Local volume requires node affinity");
        }
        "core.v1.ResourceQuotaSpec" => check_quota(&it.at("hard")),
        "storage.v1.StorageClass" => {
            it.at("provisioner").require("");
            it.at("reclaimPolicy").one_of(&["Delete", "Retain"]);
        }
        _ => {}
    }
}

fn check_quota(hard: &Field<'_>) {
    const STANDARD: &str = "cpu memory ephemeral-storage requests.cpu requests.memory requests.storage \
        requests.ephemeral-storage limits.cpu limits.memory limits.ephemeral-storage pods resourcequotas services \
        replicationcontrollers secrets persistentvolumeclaims configmaps services.nodeports services.loadbalancers";
    let is_known =
        |name: &str| name.contains('/') || name.contains("hugepages-") || STANDARD.split(' ').any(|it| it == name);
    for (name, _) in hard.value.entries("").filter(|(name, _)| !is_known(name)) {
        for why in ["must be a standard resource type or fully qualified", "must be a standard resource for quota"] {
            hard.report(Cause::invalid(hard.entry(name).path, &name.as_str().into(), why));
        }
    }
}

fn check_modes(modes: &Field<'_>) {
    modes.items().iter().for_each(|mode| mode.called(&modes.path).one_of(&ACCESS_MODES));
}

fn check_entries(document: &Field<'_>, is_secret: bool) {
    let mut size = 0;
    for (entries, is_base64) in [(document.at("data"), is_secret), (document.at("binaryData"), true)] {
        for (key, value) in entries.value.entries("") {
            entries.entry(key).check(Form::File, key);
            size += if is_base64 { value.text("").trim_end_matches('=').len() * 3 / 4 } else { value.text("").len() };
        }
    }
    if size > MOST_BYTES {
        document.report(Cause::too_long("data", MOST_BYTES));
    }
}

fn check_secret(secret: &Field<'_>) {
    let data = secret.at("data");
    let needed: &[&str] = match secret.value.text("type").strip_prefix("kubernetes.io/").unwrap_or_default() {
        "tls" => &["tls.crt", "tls.key"],
        "dockerconfigjson" => &[".dockerconfigjson"],
        "dockercfg" => &[".dockercfg"],
        "ssh-auth" => &["ssh-privatekey"],
        "basic-auth" if !data.value.has("username") && !data.value.has("password") => &["username", "password"],
        "service-account-token" => {
            secret.at("metadata.annotations").entry("kubernetes.io/service-account.name").require("");
            &[]
        }
        _ => &[],
    };
    needed.iter().map(|key| data.entry(key)).for_each(|entry| entry.require_if(entry.value.is_null(), ""));
}
