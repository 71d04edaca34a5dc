//! A hash of what a value means, whichever way it was written.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::scalar::Number;
use crate::tree::Kind;
use crate::value::Value;

pub(crate) fn of(value: Value<'_>, skip_keys: &[&str]) -> u64 {
    let content = match value.kind() {
        Kind::Null | Kind::True | Kind::False => 0,
        Kind::String => of_text(value.text().unwrap_or_default()),
        Kind::Number => match value.number() {
            Some(Number::Integer(integer)) => integer as u64,
            Some(Number::Float(float)) => mix(float.to_bits()),
            None => of_text(value.text().unwrap_or_default()),
        },
        Kind::List => value.items().fold(0, |hash, item| mix(hash ^ of(item, &[]))),
        // A sum does not depend on the order of the keys.
        Kind::Map => value
            .entries()
            .filter(|(key, entry)| entry.exists() && !skip_keys.contains(key))
            .fold(0, |sum: u64, (key, entry)| sum.wrapping_add(mix(of_text(key) ^ of(entry, &[])))),
    };
    mix(content ^ mix(value.kind() as u64))
}

fn of_text(text: &str) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

/// One step of SplitMix64, which spreads every bit over the whole word.
fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}
