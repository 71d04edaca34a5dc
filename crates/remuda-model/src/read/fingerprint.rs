//! Tells one pod template from another, whether or not the API server has filled in its defaults.

use remuda_document::Value;

use super::defaults::{OF_TEMPLATE, image_pull_policy};
use crate::{Quantity, names, stable_hash};

const NOTHING: u64 = 0;

/// On a workload in a snapshot: by which bits redaction changed its template's fingerprint, in hexadecimal.
pub const REDACTION: &str = "remuda.dev/redaction";
/// Beside it, in a snapshot that has webhooks, quotas and finalizers. The first release's have neither them nor this.
pub const SNAPSHOT_CONTENTS: &str = "remuda.dev/snapshot-contents";

/// Never 0, which stands for a template that is not known. It has only 32 bits, like `pod-template-hash`, so that a
/// snapshot tells no more of what it left out than that label does.
pub fn fingerprint(template: Value) -> u64 {
    let whole = hash("", template);
    u64::from((whole >> 32) as u32 ^ whole as u32).max(1)
}

/// The fingerprint that a workload's template had before it was redacted.
pub fn unredacted_fingerprint(workload: Value) -> u64 {
    let noted = workload.get("metadata").get("annotations").get(REDACTION).text();
    let changed = noted.and_then(|bits| u64::from_str_radix(bits, 16).ok()).unwrap_or(0);
    (fingerprint(workload.get("spec").get("template")) ^ changed).max(1)
}

fn hash(key: &str, value: Value) -> u64 {
    if value.is_list() {
        return value.items().fold(NOTHING, |sum, item| stable_hash(&(sum, hash("", item), 1)));
    }
    if !value.is_map() {
        return match (value.as_i64(), value.text()) {
            (Some(number), _) if key == "defaultMode" && number == 0o644 => NOTHING,
            (_, None | Some("")) => NOTHING,
            // Whatever structure it is in, a default means the same as leaving the field out.
            (_, Some(text)) if OF_TEMPLATE.iter().any(|row| (row.0, row.1) == (key, text)) => NOTHING,
            (Some(number), _) => stable_hash(&number.to_string().as_str()),
            (_, Some(text)) => stable_hash(&text),
        };
    }
    let field = |(name, entry): (&str, Value)| {
        let content = match (key, name) {
            ("labels", names::POD_TEMPLATE_HASH | "rollouts-pod-template-hash") => NOTHING,
            ("labels" | "annotations" | "nodeSelector", _) => stable_hash(&entry.text()),
            ("requests" | "limits", _) | (_, "sizeLimit") if entry.exists() => {
                stable_hash(&entry.text().and_then(|text| text.parse::<Quantity>().ok()))
            }
            (_, "serviceAccount") if value.get("serviceAccountName").exists() => NOTHING,
            (_, "imagePullPolicy")
                if entry.text() == Some(image_pull_policy(value.get("image").text().unwrap_or_default())) =>
            {
                NOTHING
            }
            ("httpGet", "path") if entry.text() == Some("/") => NOTHING,
            (_, "restartPolicy") if key != "spec" => stable_hash(&entry.text()),
            _ => hash(name, entry),
        };
        let name = if name == "serviceAccount" { "serviceAccountName" } else { name };
        if content == NOTHING { NOTHING } else { stable_hash(&(name, content)) }
    };
    // A sum does not depend on the order of the fields.
    value.entries().map(field).fold(NOTHING, u64::wrapping_add)
}
