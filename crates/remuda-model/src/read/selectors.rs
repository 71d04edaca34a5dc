//! Label selectors and node selectors.

use remuda_document::Value;

use super::FaultKind;
use super::check::Check;
use super::fields::Fields;
use crate::{NodeSelector, NodeTerm, Operator, Requirement, Selector, check_label_key, check_label_value};

static SELECTOR: Fields = Fields::closed("matchLabels matchExpressions");
static REQUIREMENT: Fields = Fields::closed("key operator values");
static NODE_SELECTOR: Fields = Fields::closed("nodeSelectorTerms");
static NODE_TERM: Fields = Fields::closed("matchExpressions matchFields");

const NODE_OPERATORS: &[(&str, Operator)] = &[
    ("In", Operator::In),
    ("NotIn", Operator::NotIn),
    ("Exists", Operator::Exists),
    ("DoesNotExist", Operator::DoesNotExist),
    ("Gt", Operator::Gt),
    ("Lt", Operator::Lt),
];
pub(super) const LABEL_OPERATORS: &[(&str, Operator)] = NODE_OPERATORS.split_at(4).0;
const FIELD_OPERATORS: &[(&str, Operator)] = NODE_OPERATORS.split_at(2).0;

pub(super) fn selector(check: &mut Check, value: Value) -> Option<Selector> {
    check.fields(value, &SELECTOR)?;
    let mut selector = Selector::of(&check.labels(value.get("matchLabels")));
    selector.0.extend(requirements(check, value.get("matchExpressions"), LABEL_OPERATORS));
    Some(selector)
}

pub(super) fn node_selector(check: &mut Check, value: Value) -> Option<NodeSelector> {
    check.fields(value, &NODE_SELECTOR)?;
    let terms = value.get("nodeSelectorTerms");
    if value.is_empty() || terms.is_list() && terms.is_empty() {
        check.refuse(value, FaultKind::NoNodeSelectorTerms);
    }
    Some(NodeSelector(check.list(terms, node_term)))
}

pub(super) fn node_term(check: &mut Check, value: Value) -> Option<NodeTerm> {
    check.fields(value, &NODE_TERM)?;
    let labels = Selector(requirements(check, value.get("matchExpressions"), NODE_OPERATORS));
    let names = requirements(check, value.get("matchFields"), FIELD_OPERATORS);
    if names.iter().any(|wanted| wanted.key != "metadata.name" || wanted.values.len() != 1) {
        check.refuse(value.get("matchFields"), "each must have the key metadata.name and exactly one value");
    }
    Some(NodeTerm { labels, names })
}

fn requirements(check: &mut Check, list: Value, operators: &[(&str, Operator)]) -> Vec<Requirement> {
    check.list(list, |check, value| {
        check.fields(value, &REQUIREMENT)?;
        let (key, operator) = (check.required(value, "key"), check.required(value, "operator"));
        let wanted = Requirement {
            key: check.sym(key)?,
            operator: check.choice(operator, operators)?,
            values: check.list(value.get("values"), |check, item| Some(check.passing(item).unwrap_or_default())),
        };
        check.spelling(key, &wanted.key, check_label_key);
        match (wanted.operator, &wanted.values[..]) {
            (Operator::In | Operator::NotIn, []) => check.refuse(operator, FaultKind::NoValues),
            (Operator::Exists | Operator::DoesNotExist, [_, ..]) => check.refuse(operator, "takes no values"),
            (Operator::Gt | Operator::Lt, [] | [_, _, ..]) => check.refuse(operator, "needs exactly one of values"),
            (_, values) if operators != FIELD_OPERATORS && !check.exported => {
                values.iter().for_each(|text| check.spelling(value.get("values"), text, check_label_value));
            }
            _ => {}
        }
        Some(wanted)
    })
}
