//! Writes what the model's admission added to a pod into its `spec`.

use remuda_model::{PodSpec, ResourceList, Toleration, names};
use serde_json::{Value, json};

use super::add_labels;
use crate::json::Json;

pub(in crate::world) fn write_admitted(spec: &mut Value, admitted: &PodSpec) {
    write_tolerations(spec, admitted);
    spec.fill("priority", admitted.priority);
    spec.fill("priorityClassName", admitted.priority_class.map(|class| class.as_str()));
    spec.fill("preemptionPolicy", if admitted.never_preempts { "Never" } else { "PreemptLowerPriority" });
    spec.fill("schedulerName", names::DEFAULT_SCHEDULER);
    add_labels(spec, "nodeSelector", &admitted.node_selector);
    fill_amounts(spec, "overhead", &admitted.overhead);
    for list in ["initContainers", "containers"] {
        for container in spec.list_mut(list) {
            if let Some(known) = admitted.containers.iter().find(|known| known.name == container.text("name")) {
                fill_amounts(container, "resources.requests", &known.requests);
                fill_amounts(container, "resources.limits", &known.limits);
            }
        }
    }
}

/// Those that were written keep their spelling.
pub(in crate::world) fn write_tolerations(spec: &mut Value, admitted: &PodSpec) {
    let meaning = |it: &Value| {
        let [key, value, effect] = ["key", "value", "effect"].map(|field| it.text(field).to_owned());
        (key, value, effect, it.text("operator") == "Exists", it.at("tolerationSeconds").as_i64())
    };
    let spelt = |toleration: &Toleration| {
        let plain = plain(toleration);
        spec.list("tolerations").iter().find(|written| meaning(written) == meaning(&plain)).cloned().unwrap_or(plain)
    };
    let tolerations = admitted.tolerations.iter().map(spelt).collect();
    spec.set_list("tolerations", tolerations);
}

fn plain(toleration: &Toleration) -> Value {
    let mut plain = json!({"operator": if toleration.value.is_some() { "Equal" } else { "Exists" }});
    plain.set("key", toleration.key.map(|key| key.as_str()));
    plain.set("value", toleration.value.map(|value| value.as_str()).filter(|value| !value.is_empty()));
    plain.set("effect", toleration.effect.map(|effect| effect.name()));
    plain.set("tolerationSeconds", toleration.seconds);
    plain
}

fn fill_amounts(holder: &mut Value, path: &str, amounts: &ResourceList) {
    for (name, quantity) in amounts.iter() {
        holder.slot(path).object().entry(name.as_str()).or_insert_with(|| quantity.exactly(&name).into());
    }
}
