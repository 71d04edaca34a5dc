//! The syntax of kubectl's `--selector`.

use std::str::FromStr;

use super::{check_label_key, check_label_value};
use crate::{Operator, Requirement, Selector};

const SIGNS: [(&str, Operator); 5] =
    [("!=", Operator::NotIn), ("==", Operator::In), ("=", Operator::In), (">", Operator::Gt), ("<", Operator::Lt)];

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Selector, String> {
        if text.trim().is_empty() {
            return Ok(Selector::default());
        }
        let mut in_list = false;
        let parts = text.split(|character| {
            in_list = character == '(' || in_list && character != ')';
            character == ',' && !in_list
        });
        let requirements: Result<_, _> = parts.map(|part| requirement(part.trim())).collect();
        requirements.map(Selector).map_err(|fault| format!("{text:?} is not a selector such as app=web: {fault}"))
    }
}

fn requirement(text: &str) -> Result<Requirement, String> {
    let (key, rest) =
        text.split_at(text.find(|c: char| c.is_whitespace() || "=!<>(".contains(c)).unwrap_or(text.len()));
    let rest = rest.trim_start();
    let (key, operator, values) = match rest.strip_prefix('!') {
        Some(absent) if key.is_empty() => (absent.trim_start(), Operator::DoesNotExist, Vec::new()),
        _ if rest.is_empty() => (key, Operator::Exists, Vec::new()),
        _ => comparison(rest).map(|(operator, values)| (key, operator, values))?,
    };
    check_label_key(key)?;
    values.iter().try_for_each(|value| check_label_value(value))?;
    if matches!(operator, Operator::Gt | Operator::Lt) && values.iter().any(|value| value.parse::<i64>().is_err()) {
        return Err("< and > need a whole number".into());
    }
    Ok(Requirement { key: key.into(), operator, values: values.into_iter().map(Into::into).collect() })
}

fn comparison(text: &str) -> Result<(Operator, Vec<&str>), String> {
    let single = SIGNS.iter().find_map(|(sign, operator)| Some((*operator, vec![text.strip_prefix(sign)?.trim()])));
    let listed = || {
        let (word, list) = text.strip_suffix(')')?.split_once('(')?;
        let (_, operator) =
            [("in", Operator::In), ("notin", Operator::NotIn)].into_iter().find(|(name, _)| *name == word.trim())?;
        Some((operator, list.split(',').map(str::trim).collect()))
    };
    single.or_else(listed).ok_or_else(|| format!("expected =, !=, in (...) or notin (...), but found {text:?}"))
}
