//! The limits in Cluster Autoscaler's status ConfigMap.

use remuda_document::Value;

use crate::{GroupLimits, Sym};

/// It is YAML since 1.30, and was a report for people before. What cannot be read is left out.
pub fn autoscaler_status(config_map: Value) -> Vec<GroupLimits> {
    let text = config_map.get("data").get("status").text().unwrap_or_default();
    let documents = remuda_document::parse("status", text).unwrap_or_default();
    match documents.first().map(|status| status.root().get("nodeGroups")).filter(|groups| groups.is_list()) {
        Some(groups) => groups.items().filter_map(group).collect(),
        None => text.split("Name:").skip(1).filter_map(reported_group).collect(),
    }
}

fn group(item: Value) -> Option<GroupLimits> {
    let size = |field| u32::try_from(item.get("health").get(field).as_i64()?).ok();
    Some(GroupLimits { group: last_part(item.get("name").text()?), min: size("minSize")?, max: size("maxSize")? })
}

fn reported_group(report: &str) -> Option<GroupLimits> {
    let size = |key| report.split_once(key)?.1.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok();
    let group = last_part(report.split_whitespace().next()?);
    Some(GroupLimits { group, min: size("minSize=")?, max: size("maxSize=")? })
}

/// On GCP a group is named by its URL.
fn last_part(name: &str) -> Sym {
    name.rsplit('/').next().unwrap_or(name).into()
}
