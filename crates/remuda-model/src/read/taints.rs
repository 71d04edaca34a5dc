//! Taints and tolerations, by the API server's rules.

use remuda_document::Value;

use super::FaultKind;
use super::check::Check;
use super::fields::Fields;
use crate::{Effect, Taint, Time, Toleration, check_label_key, check_label_value};

static TAINT: Fields = Fields::closed("key value effect timeAdded");
static TOLERATION: Fields = Fields::closed("key operator value effect tolerationSeconds");

pub(super) fn taints(check: &mut Check, list: Value) -> Vec<(Taint, Option<Time>)> {
    let mut seen = Vec::new();
    check.list(list, |check, value| {
        check.fields(value, &TAINT)?;
        let (key, effect) = (check.required(value, "key"), check.required(value, "effect"));
        let taint = Taint {
            key: check.sym(key)?,
            value: check.sym(value.get("value")).unwrap_or_default(),
            effect: check.parsed(effect)?,
        };
        check.spelling(key, &taint.key, check_label_key);
        check.spelling(value.get("value"), &taint.value, check_label_value);
        if seen.contains(&(taint.key, taint.effect)) {
            check.refuse(key, FaultKind::DuplicateTaint);
        }
        seen.push((taint.key, taint.effect));
        Some((taint, check.time(value.get("timeAdded"))))
    })
}

/// Releases after 1.34 can have these operators. They are read as `Exists`, and are not modelled.
pub(super) fn compares_numbers(toleration: Value) -> bool {
    matches!(toleration.get("operator").as_str(), Some("Gt" | "Lt"))
}

pub(super) fn toleration(check: &mut Check, value: Value) -> Option<Toleration> {
    check.fields(value, &TOLERATION)?;
    let faults_before = check.faults.len();
    let key = check.sym(value.get("key"));
    let written = check.sym(value.get("value"));
    let exists =
        check.exported && compares_numbers(value) || check.is_second(value.get("operator"), ["Equal", "Exists"]);
    let effect = check.parsed(value.get("effect"));
    let seconds = check.integer(value.get("tolerationSeconds"));
    if check.faults.len() > faults_before {
        return None;
    }
    match key {
        Some(key) => check.spelling(value.get("key"), &key, check_label_key),
        None if !exists => check.refuse(value, FaultKind::NoKeyWithoutExists),
        None => {}
    }
    match written {
        Some(_) if exists && !compares_numbers(value) => check.refuse(value.get("value"), FaultKind::ValueWithExists),
        Some(written) => check.spelling(value.get("value"), &written, check_label_value),
        None => {}
    }
    if seconds.is_some() && effect != Some(Effect::NoExecute) {
        check.refuse(value.get("tolerationSeconds"), FaultKind::SecondsWithoutNoExecute);
    }
    Some(Toleration { key, value: (!exists).then(|| written.unwrap_or_default()), effect, seconds })
}
