//! What Kubernetes allows in names and labels, and its fixed words.

use std::str::FromStr;

use remuda_document::nearest;

use crate::{Effect, Status};

/// As for most objects: a DNS subdomain.
pub fn check_name(name: &str) -> Result<(), String> {
    let is_part = |part: &str| is_word(part, b"-") && !part.bytes().any(|byte| byte.is_ascii_uppercase());
    if name.len() <= 253 && name.split('.').all(is_part) {
        return Ok(());
    }
    Err(format!("{name:?} is not a valid name: use up to 253 lower-case letters and digits, with - or . between them"))
}

pub fn check_label_key(key: &str) -> Result<(), String> {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    if name.len() <= 63 && is_word(name, b"-_.") && prefix.is_none_or(|prefix| check_name(prefix).is_ok()) {
        return Ok(());
    }
    Err(format!(
        "{key:?} is not a valid key: use up to 63 letters and digits, with - _ or . between them, after an optional \
         prefix such as example.com/"
    ))
}

pub fn check_label_value(value: &str) -> Result<(), String> {
    if value.is_empty() || value.len() <= 63 && is_word(value, b"-_.") {
        return Ok(());
    }
    Err(format!("{value:?} is not a valid value: use up to 63 letters and digits, with - _ or . between them"))
}

fn is_word(text: &str, joiners: &[u8]) -> bool {
    let bytes = text.as_bytes();
    [bytes.first(), bytes.last()].iter().all(|end| end.is_some_and(u8::is_ascii_alphanumeric))
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || joiners.contains(byte))
}

impl FromStr for Effect {
    type Err = String;

    fn from_str(text: &str) -> Result<Effect, String> {
        let found = Effect::ALL.into_iter().find(|effect| effect.name() == text);
        found.ok_or_else(|| match nearest(text, Effect::ALL.map(Effect::name)) {
            Some(likely) => format!("{text:?} is not an effect; did you mean {likely:?}?"),
            None => format!("{text:?} is not an effect: use NoSchedule, PreferNoSchedule or NoExecute"),
        })
    }
}

/// In any case, since YAML makes a boolean of an unquoted `True`.
impl FromStr for Status {
    type Err = String;

    fn from_str(text: &str) -> Result<Status, String> {
        let mut all = [Status::True, Status::False, Status::Unknown].into_iter();
        let found = all.find(|status| status.name().eq_ignore_ascii_case(text));
        found.ok_or_else(|| format!("{text:?} is not a status: use True, False or Unknown"))
    }
}
