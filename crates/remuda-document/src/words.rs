//! Users' words in messages: guessing the one they meant, and showing them safely.

use std::borrow::Cow;

/// The candidate that `word` is most likely a slip for, if any is close. The first wins a tie.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let length = word.chars().count();
    let slips = |candidate: &'a str| {
        let candidate_length = candidate.chars().count();
        let allowed = (length.max(candidate_length) / 4).min(4);
        if length.abs_diff(candidate_length) > allowed {
            return None;
        }
        let distance = strsim::osa_distance(&word, &candidate.to_lowercase());
        let is_short_swap =
            length == 3 && strsim::osa_distance(&word, candidate) < strsim::levenshtein(&word, candidate);
        (distance <= allowed || is_short_swap).then_some((distance, candidate))
    };
    candidates.into_iter().filter_map(slips).min_by_key(|&(distance, _)| distance).map(|(_, candidate)| candidate)
}

/// Escapes the characters that would steer a terminal or reorder its text.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_display) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if steers_display(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

fn steers_display(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
