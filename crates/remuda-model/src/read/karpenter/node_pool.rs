//! NodePools, by the rules of Karpenter's definition.

use std::collections::BTreeSet;

use remuda_document::Value;

use super::{USUAL_LIFE, plain_taints, recorded_hash, span_or_never};
use crate::karpenter::{BudgetReason, ConsolidationPolicy, DisruptionBudget, Flavor, NODE_POOL, NodePool};
use crate::read::FaultKind;
use crate::read::check::{Check, kept_annotations};
use crate::read::fields::Fields;
use crate::read::metadata::Metadata;
use crate::{CountOrPercent, MOST_POOL_NODES, Operator, Requirement, Span, check_label_key, names, stable_hash};

static SPEC: Fields = Fields::closed("template disruption limits weight replicas")
    .with_strays(&[("requirements taints startupTaints nodeClassRef expireAfter", "under template.spec")]);
static TEMPLATE: Fields = Fields::closed("metadata spec");
static CLAIM: Fields =
    Fields::closed("requirements taints startupTaints nodeClassRef expireAfter terminationGracePeriod")
        .with_strays(&[("kubelet", "in the node class"), ("limits disruption weight", "beside template")]);
static DISRUPTION: Fields = Fields::closed("consolidationPolicy consolidateAfter budgets")
    .with_strays(&[("expireAfter", "under template.spec")]);
static BUDGET: Fields = Fields::closed("nodes reasons schedule duration");
static REQUIREMENT: Fields = Fields::closed("key operator values minValues");

/// Each with what turns its bound into a strict one.
const OPERATORS: &[(&str, (Operator, i64))] = &[
    ("In", (Operator::In, 0)),
    ("NotIn", (Operator::NotIn, 0)),
    ("Exists", (Operator::Exists, 0)),
    ("DoesNotExist", (Operator::DoesNotExist, 0)),
    ("Gt", (Operator::Gt, 0)),
    ("Lt", (Operator::Lt, 0)),
    ("Gte", (Operator::Gt, -1)),
    ("Lte", (Operator::Lt, 1)),
];
const POLICIES: &[(&str, ConsolidationPolicy)] = &[
    ("WhenEmpty", ConsolidationPolicy::WhenEmpty),
    ("WhenEmptyOrUnderutilized", ConsolidationPolicy::WhenEmptyOrUnderutilized),
    ("Balanced", ConsolidationPolicy::Balanced),
];
const REASONS: &[(&str, BudgetReason)] = &[
    ("Empty", BudgetReason::Empty),
    ("Underutilized", BudgetReason::Underutilized),
    ("Drifted", BudgetReason::Drifted),
];
const USUAL_BUDGET: DisruptionBudget =
    DisruptionBudget { nodes: CountOrPercent::Percent(10), reasons: Vec::new(), window: None };

pub(super) fn read(check: &mut Check, object: Value, metadata: &Metadata) -> NodePool {
    let spec = check.section(object, "spec", &SPEC);
    let (template, disruption) =
        (check.section(spec, "template", &TEMPLATE), check.section(spec, "disruption", &DISRUPTION));
    let (own, claim) = (template.get("metadata"), check.section(template, "spec", &CLAIM));
    let (class, budgets) = (claim.get("nodeClassRef"), disruption.get("budgets"));
    let requirements = check.list(claim.get("requirements"), requirement);
    let mut pool = NodePool {
        name: metadata.name(),
        weight: within(check, spec.get("weight"), 1, 100).unwrap_or(0),
        replicas: within(check, spec.get("replicas"), 0, MOST_POOL_NODES),
        limits: check.amounts(spec.get("limits")),
        labels: check.labels(own.get("labels")),
        annotations: kept_annotations(own),
        taints: plain_taints(check, claim.get("taints")),
        startup_taints: plain_taints(check, claim.get("startupTaints")),
        min_values: requirements.iter().filter_map(|(wanted, least)| Some((wanted.key, (*least)?))).collect(),
        requirements: requirements.into_iter().map(|(wanted, _)| wanted).collect(),
        class: check.sym(class.get("name")).unwrap_or_default(),
        flavor: check.text(class.get("group")).map(Flavor::of_group).unwrap_or_default(),
        expire_after: span_or_never(check, claim.get("expireAfter"), USUAL_LIFE),
        termination_grace: check.parsed(claim.get("terminationGracePeriod")),
        template_hash: 0,
        recorded_hash: recorded_hash(metadata),
        policy: check.choice(disruption.get("consolidationPolicy"), POLICIES).unwrap_or_default(),
        consolidate_after: span_or_never(check, disruption.get("consolidateAfter"), Span::ZERO),
        budgets: if budgets.exists() { check.list(budgets, budget) } else { vec![USUAL_BUDGET] },
        exported: check.exported,
    };
    let taints = [&pool.taints, &pool.startup_taints].map(BTreeSet::from_iter);
    let spans = [pool.expire_after, pool.termination_grace].map(|span| span.map(|span| span.0));
    pool.template_hash = stable_hash(&(&pool.labels, &pool.annotations, taints, pool.class, spans));
    pool
}

fn within(check: &mut Check, value: Value, least: u32, most: u32) -> Option<u32> {
    let number: u32 = check.integer(value)?;
    if !(least..=most).contains(&number) {
        check.refuse(value, format!("must be from {least} to {most}"));
    }
    Some(number.min(most))
}

fn requirement(check: &mut Check, value: Value) -> Option<(Requirement, Option<u32>)> {
    check.fields(value, &REQUIREMENT)?;
    let (key, written) = (check.required(value, "key"), check.required(value, "operator"));
    let (operator, shift) = check.choice(written, OPERATORS)?;
    let mut wanted = Requirement { key: check.sym(key)?, operator, values: check.syms(value.get("values")) };
    let least = within(check, value.get("minValues"), 1, 50);
    check.spelling(key, &wanted.key, check_label_key);
    if wanted.key == NODE_POOL || wanted.key == names::HOSTNAME {
        check.refuse(key, format!("the label {} is restricted", wanted.key));
    }
    match (operator, &wanted.values[..]) {
        (Operator::In, []) => check.refuse(written, FaultKind::NoValues),
        (Operator::In, values) if least.is_some_and(|least| least as usize > values.len()) => {
            check.refuse(value.get("minValues"), "is more than there are values");
        }
        (Operator::Gt | Operator::Lt, [bound]) if let Ok(bound) = bound.parse::<u32>() => {
            wanted.values = vec![(i64::from(bound) + shift).to_string().into()];
        }
        (Operator::Gt | Operator::Lt, _) => check.fail(written, "needs exactly one of values, a whole number"),
        _ => {}
    }
    Some((wanted, least))
}

fn budget(check: &mut Check, value: Value) -> Option<DisruptionBudget> {
    check.fields(value, &BUDGET)?;
    let (schedule, duration) = (value.get("schedule"), value.get("duration"));
    if schedule.exists() != duration.exists() {
        check.refuse(value, "needs both schedule and duration, or neither");
    }
    Some(DisruptionBudget {
        nodes: check.share(value.get("nodes")).unwrap_or(USUAL_BUDGET.nodes),
        reasons: check.list(value.get("reasons"), |check, reason| check.choice(reason, REASONS)),
        window: check.parsed(schedule).zip(check.parsed(duration)),
    })
}
