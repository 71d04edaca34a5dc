//! What a snapshot keeps of Cluster Autoscaler's two ConfigMaps. No other is requested.

use remuda_document::Value;
use remuda_model::read::autoscaler_status;
use remuda_model::read::pool::pool_priorities;
use remuda_model::{GroupLimits, PoolPriorities};
use serde_json::{Value as Json, json};

pub(super) const NAMES: [&str; 2] = [GroupLimits::CONFIG_MAP, PoolPriorities::CONFIG_MAP];

/// Of the status, only each group's name and limits: its error messages may name accounts and roles.
pub(super) fn redacted(object: Value) -> Option<Json> {
    let [name, namespace] = ["name", "namespace"].map(|field| object.get("metadata").get(field).text());
    let group = |it: GroupLimits| json!({"name": &*it.group, "health": {"minSize": it.min, "maxSize": it.max}});
    let data = match name? {
        GroupLimits::CONFIG_MAP => {
            let groups: Json = autoscaler_status(object).into_iter().map(group).collect();
            json!({"status": json!({"nodeGroups": groups}).to_string()})
        }
        // Cluster Autoscaler passes over a table that it cannot read, too.
        PoolPriorities::CONFIG_MAP if pool_priorities(object).is_ok() => {
            json!({"priorities": object.get("data").get("priorities").text()?})
        }
        _ => return None,
    };
    let metadata = json!({"name": name, "namespace": namespace});
    Some(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}))
}
