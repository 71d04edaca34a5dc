//! The arguments of `kubectl taint` and `kubectl label`.

use std::fmt;
use std::str::FromStr;

use super::{check_label_key, check_label_value};
use crate::{Effect, Node, Sym, Taint};

/// `key=value:Effect`, `key:Effect`, `key:Effect-` or `key-`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaintEdit {
    Add(Taint),
    Remove { key: Sym, effect: Option<Effect> },
}

/// `key=value` or `key-`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
pub enum LabelEdit {
    #[display("{key}={value}")]
    Set { key: Sym, value: Sym },
    #[display("{key}-")]
    Remove { key: Sym },
}

impl TaintEdit {
    /// As with `--overwrite`. Like kubectl, it sets no `timeAdded`.
    pub fn apply(&self, node: &mut Node) {
        match *self {
            TaintEdit::Add(taint) => node.add_taint(taint, None),
            TaintEdit::Remove { key, effect } => node.remove_taint(&key, effect),
        }
    }
}

impl LabelEdit {
    /// As with `--overwrite`.
    pub fn apply(&self, node: &mut Node) {
        node.labels = match *self {
            LabelEdit::Set { key, value } => node.labels.with(key, value),
            LabelEdit::Remove { key } => node.labels.without(&key),
        };
    }
}

impl FromStr for Taint {
    type Err = String;

    fn from_str(text: &str) -> Result<Taint, String> {
        let Some((pair, effect)) = text.split_once(':') else {
            return Err(format!("{text:?} has no effect: write a taint as key=value:NoSchedule"));
        };
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        check_label_key(key)?;
        check_label_value(value)?;
        Ok(Taint { key: key.into(), value: value.into(), effect: effect.parse()? })
    }
}

impl FromStr for TaintEdit {
    type Err = String;

    fn from_str(text: &str) -> Result<TaintEdit, String> {
        match text.strip_suffix('-') {
            None => text.parse().map(TaintEdit::Add),
            Some(taint) if taint.contains(':') => {
                taint.parse().map(|Taint { key, effect, .. }| TaintEdit::Remove { key, effect: Some(effect) })
            }
            Some(key) => check_label_key(key).map(|()| TaintEdit::Remove { key: key.into(), effect: None }),
        }
    }
}

impl FromStr for LabelEdit {
    type Err = String;

    fn from_str(text: &str) -> Result<LabelEdit, String> {
        if let Some((key, value)) = text.split_once('=') {
            check_label_key(key)?;
            check_label_value(value)?;
            return Ok(LabelEdit::Set { key: key.into(), value: value.into() });
        }
        let key = text.strip_suffix('-').ok_or_else(|| format!("{text:?} is neither key=value nor key-"))?;
        check_label_key(key).map(|()| LabelEdit::Remove { key: key.into() })
    }
}

impl fmt::Display for TaintEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TaintEdit::Add(taint) => write!(f, "{taint}"),
            TaintEdit::Remove { key, effect: Some(effect) } => write!(f, "{key}:{}-", effect.name()),
            TaintEdit::Remove { key, effect: None } => write!(f, "{key}-"),
        }
    }
}
