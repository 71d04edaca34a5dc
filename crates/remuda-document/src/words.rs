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

/// The hint for such a slip.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(word, candidates).map(|likely| format!("did you mean {likely:?}?"))
}

/// Escapes the characters that would steer a terminal, reorder its text, hide in it, or break XML.
pub fn printable(text: &str) -> Cow<'_, str> {
    escaped(text, steers_display, |character, out| out.extend(character.escape_default()))
}

/// The same for JSON text, which has escaped the ASCII controls already. It reads back as before.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    if json.bytes().fold(0, u8::max) < 0x7f {
        return Cow::Borrowed(json);
    }
    let is_left = |character: char| character >= '\u{7f}' && steers_display(character);
    escaped(json, is_left, |character, out| out.push_str(&format!("\\u{:04x}", u32::from(character))))
}

fn escaped(text: &str, needs_it: impl Fn(char) -> bool, escape: impl Fn(char, &mut String)) -> Cow<'_, str> {
    if !text.chars().any(&needs_it) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if needs_it(character) { escape(character, &mut out) } else { out.push(character) }
    }
    Cow::Owned(out)
}

fn steers_display(character: char) -> bool {
    character.is_control()
        || is_zero_width(character)
        || matches!(character, '\u{61c}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

pub(crate) fn is_zero_width(character: char) -> bool {
    matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}
