//! The labels that a node needs for given pods to run on it.

use remuda_model::{Labels, NodeSelector, Operator, PodSpec, Requirement, Selector, Sym, names};

/// What a node must meet for `spec` to select it, by the first way that there is.
pub(super) fn wanted_by(spec: &PodSpec) -> Vec<Requirement> {
    [Selector::of(&spec.node_selector).0, first_term(spec.required_nodes.as_ref())].concat()
}

pub(super) fn first_term(selector: Option<&NodeSelector>) -> Vec<Requirement> {
    selector.and_then(|selector| selector.0.first()).map(|term| term.labels.0.clone()).unwrap_or_default()
}

/// `labels`, changed as little as it takes to meet each requirement.
pub(super) fn meeting(labels: &Labels, requirements: &[Requirement]) -> Labels {
    requirements.iter().fold(labels.clone(), |labels, wanted| {
        let bound = || wanted.values.first().and_then(|value| value.parse::<i64>().ok()).unwrap_or(0);
        let value = match wanted.operator {
            _ if wanted.matches(&labels) => return labels,
            Operator::NotIn | Operator::DoesNotExist => return labels.without(&wanted.key),
            Operator::In => wanted.values.first().copied().unwrap_or_default(),
            Operator::Exists => Sym::default(),
            Operator::Gt => bound().saturating_add(1).to_string().into(),
            Operator::Lt => bound().saturating_sub(1).to_string().into(),
        };
        with_twin(&labels, wanted.key, value)
    })
}

/// Sets a label, and its beta or current form if it has one.
pub(super) fn with_twin(labels: &Labels, key: Sym, value: Sym) -> Labels {
    let twins = names::TWINS.into_iter().find(|twins| twins.contains(&key.as_str())).into_iter().flatten();
    labels.iter().chain(twins.map(Sym::from).chain([key]).map(|key| (key, value))).collect()
}

/// The keys that a node must have for hard spreading and pod affinity to accept it.
pub(super) fn topology_keys(spec: &PodSpec) -> impl Iterator<Item = Sym> {
    let spread = spec.spread.iter().filter(|constraint| constraint.hard).map(|constraint| constraint.topology_key);
    spread.chain(spec.affinity.required.iter().map(|term| term.topology_key))
}

/// A key that the node lacks is taken to divide nodes as `like` does.
pub(super) fn with_topology(labels: Labels, keys: impl IntoIterator<Item = Sym>, like: Sym) -> Labels {
    keys.into_iter()
        .fold(labels, |labels, key| if labels.get(key).is_some() { labels } else { with_twin(&labels, key, like) })
}
