//! The faults that the model finds, in the API server's words.

use remuda_model::Effect;
use remuda_model::read::{Fault, FaultKind};
use serde_json::Value;

use super::script::words;
use crate::status::Cause;

/// The API server blames other fields for some faults of taints and tolerations.
pub(super) fn cause(Fault { path, kind, diagnostic }: &Fault, document: &Value) -> Cause {
    let at = |path: &str| {
        let pointer = format!("/{}", path.replace(['.', '['], "/").replace(']', ""));
        document.pointer(&pointer).filter(|value| !value.is_object()).cloned().unwrap_or_else(|| "".into())
    };
    let (item, field) = path.rsplit_once("].").map_or((&**path, ""), |(item, field)| (&path[..=item.len()], field));
    let (is_toleration, is_taint) = (item.contains(".tolerations["), item.starts_with("spec.taints["));
    let blamed = if is_taint { path.replacen("spec", "metadata", 1) } else { path.clone() };
    let invalid =
        |field: &str, shown: &str, why| Cause::invalid(format!("{item}.{field}"), &at(&format!("{item}.{shown}")), why);
    match (kind, field) {
        (FaultKind::Other, _) => Cause::forbidden("spec", &words(vec![diagnostic.clone()])),
        (FaultKind::Missing, _) if path.ends_with(".topologyKey") => Cause::required(blamed, "can not be empty"),
        (FaultKind::Missing, _) => Cause::required(blamed, ""),
        (FaultKind::DuplicateTaint, _) => Cause::duplicate(item.replacen("spec", "metadata", 1), &at(path)),
        (FaultKind::ValueWithExists, _) => {
            invalid("operator", "value", "value must be empty when `operator` is 'Exists'")
        }
        (FaultKind::SecondsWithoutNoExecute, _) => {
            invalid("effect", "effect", "effect must be 'NoExecute' when `tolerationSeconds` is set")
        }
        (FaultKind::NoKeyWithoutExists, _) => invalid(
            "operator",
            "operator",
            "operator must be Exists when `key` is empty, which means \"match all values and all keys\"",
        ),
        (FaultKind::NoValues, _) => {
            let values = format!("{}values", path.trim_end_matches("operator"));
            Cause::required(values, "must be specified when `operator` is 'In' or 'NotIn'")
        }
        (FaultKind::NoNodeSelectorTerms, _) => {
            Cause::required(format!("{path}.nodeSelectorTerms"), "must have at least one node selector term")
        }
        (_, "effect") if is_taint || is_toleration => {
            Cause::unsupported(blamed, &at(path), &Effect::ALL.map(Effect::name))
        }
        (_, "operator") if is_toleration => Cause::unsupported(blamed, &at(path), &["Equal", "Exists"]),
        (_, "weight") => invalid("weight", "weight", "must be in the range 1-100"),
        (_, "maxSkew") => invalid("maxSkew", "maxSkew", "must be greater than zero"),
        _ => Cause::invalid(blamed, &at(path), &kind.to_string()),
    }
}
