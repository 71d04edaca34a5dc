//! Breaking a sentence to fit a terminal.

/// The first line has `first` columns, and the others `rest`. A word or a `quoted command` is never split.
pub(super) fn wrap(text: &str, first: usize, rest: usize) -> Vec<&str> {
    let mut is_quoted = false;
    let mut is_break = |character: char| {
        is_quoted ^= character == '`';
        character == ' ' && !is_quoted
    };
    let breaks = text.char_indices().filter(|(_, character)| is_break(*character)).map(|(at, _)| at);
    let (mut lines, mut start, mut end) = (Vec::new(), 0, 0);
    for next in breaks.chain([text.len()]) {
        let room = if lines.is_empty() { first } else { rest };
        if end > start && text[start..next].chars().count() > room {
            lines.push(&text[start..end]);
            start = end + 1;
        }
        end = next;
    }
    lines.push(&text[start..]);
    lines
}

#[test]
fn lines_break_only_between_words() {
    for (text, lines) in [
        ("", &[""][..]),
        ("ab cd", &["ab cd"]),
        ("ab cd ef gh ij kl", &["ab cd", "ef gh ij", "kl"]),
        ("é é é é", &["é é é", "é"]),
        ("unbreakable a unbreakable", &["unbreakable", "a", "unbreakable"]),
        ("try `remuda sweep` now", &["try", "`remuda sweep`", "now"]),
    ] {
        assert_eq!(wrap(text, 5, 8), lines);
    }
}
