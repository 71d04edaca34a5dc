//! Affinity, anti-affinity and topology spread.

use remuda_document::Value;

use super::check::Check;
use super::fields::Fields;
use super::selectors::{node_selector, node_term, selector};
use crate::{PodAffinity, PodSpec, PodTerm, SpreadConstraint, Sym, Weighted, check_label_key};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

static AFFINITY: Fields = Fields::closed("nodeAffinity podAffinity podAntiAffinity");
static RULES: Fields =
    Fields::closed("requiredDuringSchedulingIgnoredDuringExecution preferredDuringSchedulingIgnoredDuringExecution");
static NODE_PREFERENCE: Fields = Fields::closed("weight preference");
static POD_PREFERENCE: Fields = Fields::closed("weight podAffinityTerm");
static POD_TERM: Fields =
    Fields::closed("labelSelector namespaces namespaceSelector topologyKey matchLabelKeys mismatchLabelKeys");
static SPREAD: Fields = Fields::closed(
    "maxSkew topologyKey whenUnsatisfiable labelSelector minDomains nodeAffinityPolicy nodeTaintsPolicy matchLabelKeys",
);

pub(super) fn read_affinity(check: &mut Check, value: Value, spec: &mut PodSpec) {
    if check.fields(value, &AFFINITY).is_none() {
        return;
    }
    let nodes = check.section(value, "nodeAffinity", &RULES);
    spec.required_nodes = node_selector(check, nodes.get(REQUIRED));
    spec.preferred_nodes = check.list(nodes.get(PREFERRED), |check, item| {
        check.fields(item, &NODE_PREFERENCE)?;
        Some(Weighted {
            weight: weight(check, item)?,
            term: node_term(check, item.get("preference")).unwrap_or_default(),
        })
    });
    spec.affinity = pod_rules(check, value.get("podAffinity"));
    spec.anti_affinity = pod_rules(check, value.get("podAntiAffinity"));
}

fn pod_rules(check: &mut Check, value: Value) -> PodAffinity {
    check.fields(value, &RULES);
    PodAffinity {
        required: check.list(value.get(REQUIRED), pod_term),
        preferred: check.list(value.get(PREFERRED), |check, item| {
            check.fields(item, &POD_PREFERENCE)?;
            let term = check.required(item, "podAffinityTerm");
            Some(Weighted { weight: weight(check, item)?, term: pod_term(check, term)? })
        }),
    }
}

fn weight(check: &mut Check, item: Value) -> Option<i32> {
    let value = check.required(item, "weight");
    let weight: i32 = check.integer(value)?;
    if !(1..=100).contains(&weight) {
        check.refuse(value, "must be from 1 to 100");
    }
    Some(weight.clamp(0, 100))
}

fn pod_term(check: &mut Check, value: Value) -> Option<PodTerm> {
    check.fields(value, &POD_TERM)?;
    Some(PodTerm {
        selector: selector(check, value.get("labelSelector")),
        namespaces: check.syms(value.get("namespaces")),
        namespace_selector: selector(check, value.get("namespaceSelector")),
        topology_key: topology_key(check, value)?,
        match_label_keys: label_keys(check, value, "matchLabelKeys"),
        mismatch_label_keys: label_keys(check, value, "mismatchLabelKeys"),
    })
}

fn topology_key(check: &mut Check, term: Value) -> Option<Sym> {
    let value = check.required(term, "topologyKey");
    check.sym(value).inspect(|key| check.spelling(value, key, check_label_key))
}

fn label_keys(check: &mut Check, term: Value, field: &str) -> Vec<Sym> {
    let keys = check.syms(term.get(field));
    if !keys.is_empty() && !term.get("labelSelector").exists() {
        check.refuse(term.get(field), "needs a labelSelector beside it");
    }
    keys
}

pub(super) fn spread(check: &mut Check, list: Value) -> Vec<SpreadConstraint> {
    let mut seen = Vec::new();
    check.list(list, |check, value| {
        check.fields(value, &SPREAD)?;
        let (skew, action) = (check.required(value, "maxSkew"), check.required(value, "whenUnsatisfiable"));
        let constraint = SpreadConstraint {
            hard: !check.is_second(action, ["DoNotSchedule", "ScheduleAnyway"]),
            selector: selector(check, value.get("labelSelector")),
            min_domains: at_least_one(check, value.get("minDomains")),
            ignores_affinity: check.is_second(value.get("nodeAffinityPolicy"), ["Honor", "Ignore"]),
            honors_taints: check.is_second(value.get("nodeTaintsPolicy"), ["Ignore", "Honor"]),
            match_label_keys: label_keys(check, value, "matchLabelKeys"),
            topology_key: topology_key(check, value)?,
            max_skew: at_least_one(check, skew)?,
        };
        if constraint.min_domains.is_some() && !constraint.hard {
            check.refuse(value.get("minDomains"), "needs whenUnsatisfiable: DoNotSchedule");
        }
        if seen.contains(&(constraint.topology_key, constraint.hard)) {
            check.refuse(value, "another constraint has the same topologyKey and whenUnsatisfiable");
        }
        seen.push((constraint.topology_key, constraint.hard));
        Some(constraint)
    })
}

fn at_least_one(check: &mut Check, value: Value) -> Option<i32> {
    let number: i32 = check.integer(value)?;
    if number < 1 {
        check.refuse(value, "must be at least 1");
    }
    Some(number.max(1))
}
