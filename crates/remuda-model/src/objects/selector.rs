//! Label selectors and node selectors.

use std::fmt;

use crate::{Labels, Sym};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub key: Sym,
    pub operator: Operator,
    pub values: Vec<Sym>,
}

impl Requirement {
    pub fn equals(key: impl Into<Sym>, value: impl Into<Sym>) -> Requirement {
        Requirement { key: key.into(), operator: Operator::In, values: vec![value.into()] }
    }

    #[inline]
    pub fn matches(&self, labels: &Labels) -> bool {
        self.accepts(labels.get(self.key))
    }

    pub fn accepts(&self, value: Option<Sym>) -> bool {
        let listed = || value.is_some_and(|value| self.values.contains(&value));
        let compared = || Some(value?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => compared().is_some_and(|order| order.is_gt()),
            Operator::Lt => compared().is_some_and(|order| order.is_lt()),
        }
    }
}

/// In the syntax of kubectl's `--selector`.
impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self.key;
        let values = self.values.iter().map(Sym::as_str).collect::<Vec<_>>().join(",");
        match (self.operator, self.values.len()) {
            (Operator::In, 1) => write!(f, "{key}={values}"),
            (Operator::NotIn, 1) => write!(f, "{key}!={values}"),
            (Operator::In, _) => write!(f, "{key} in ({values})"),
            (Operator::NotIn, _) => write!(f, "{key} notin ({values})"),
            (Operator::Exists, _) => write!(f, "{key}"),
            (Operator::DoesNotExist, _) => write!(f, "!{key}"),
            (Operator::Gt, _) => write!(f, "{key}>{values}"),
            (Operator::Lt, _) => write!(f, "{key}<{values}"),
        }
    }
}

/// All requirements must hold, so the empty selector matches everything.
/// A missing selector, which matches nothing, is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selector(pub Vec<Requirement>);

impl Selector {
    pub fn of(labels: &Labels) -> Selector {
        Selector(labels.iter().map(|(key, value)| Requirement::equals(key, value)).collect())
    }

    #[inline]
    pub fn matches(&self, labels: &Labels) -> bool {
        self.0.iter().all(|requirement| requirement.matches(labels))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Requirement::to_string).collect::<Vec<_>>().join(","))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeTerm {
    pub labels: Selector,
    /// `matchFields`, whose one legal key is `metadata.name`.
    pub names: Vec<Requirement>,
}

impl NodeTerm {
    /// An empty term matches no node.
    pub fn matches(&self, name: Sym, labels: &Labels) -> bool {
        !(self.labels.is_empty() && self.names.is_empty())
            && self.labels.matches(labels)
            && self.names.iter().all(|requirement| requirement.accepts(Some(name)))
    }
}

/// Any one term must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeSelector(pub Vec<NodeTerm>);

impl NodeSelector {
    pub fn of(requirements: Vec<Requirement>) -> NodeSelector {
        NodeSelector(vec![NodeTerm { labels: Selector(requirements), names: Vec::new() }])
    }

    pub fn matches(&self, name: Sym, labels: &Labels) -> bool {
        self.0.iter().any(|term| term.matches(name, labels))
    }
}

impl fmt::Display for NodeSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.0.iter().map(|term| Selector([&term.labels.0[..], &term.names].concat()).to_string());
        f.write_str(&terms.collect::<Vec<_>>().join(" or "))
    }
}
