//! The RuntimeClass plugin.

use crate::{Effect, PodSpec, Policies, Toleration};

pub(super) fn apply(policies: &Policies, spec: &mut PodSpec) -> Result<(), String> {
    let Some((name, class)) = spec.runtime_class.and_then(|name| policies.runtime_classes.get_key_value(&name)) else {
        return Ok(());
    };
    if spec.overhead.is_empty() {
        spec.overhead = class.overhead.clone();
    }
    if !class.tolerations.is_empty() {
        spec.tolerations = without_redundant(&[&spec.tolerations[..], &class.tolerations].concat());
    }
    let clash =
        class.node_selector.iter().find(|(key, value)| spec.node_selector.get(*key).is_some_and(|own| own != *value));
    spec.node_selector = class.node_selector.iter().chain(spec.node_selector.iter()).collect();
    match clash {
        Some((key, value)) => Err(format!("its nodeSelector conflicts with {key}={value} of RuntimeClass {name}")),
        None => Ok(()),
    }
}

fn without_redundant(all: &[Toleration]) -> Vec<Toleration> {
    let mut kept: Vec<Toleration> = Vec::new();
    for (at, toleration) in all.iter().enumerate() {
        let later = all[at + 1..].iter().filter(|later| *later != toleration);
        if !kept.iter().chain(later).any(|wider| covers(wider, toleration)) {
            kept.push(*toleration);
        }
    }
    kept
}

fn covers(wider: &Toleration, narrower: &Toleration) -> bool {
    let limit = wider.seconds.filter(|_| wider.effect == Some(Effect::NoExecute));
    (wider.key.is_none() || wider.key == narrower.key)
        && (wider.value.is_none() || wider.value == narrower.value)
        && (wider.effect.is_none() || wider.effect == narrower.effect)
        && limit.is_none_or(|limit| narrower.seconds.is_some_and(|seconds| seconds <= limit))
}
