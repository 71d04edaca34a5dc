//! Breaking a sentence to fit a terminal.

use textwrap::core::Word;
use textwrap::wrap_algorithms::wrap_first_fit;

/// The first line has `first` columns, and the others `rest`. A word or a `quoted command` is never split.
pub(super) fn wrap(text: &str, first: usize, rest: usize) -> Vec<String> {
    let mut is_quoted = false;
    let is_break = |character: char| {
        is_quoted ^= character == '`';
        character == ' ' && !is_quoted
    };
    let words: Vec<Word> = text.split_inclusive(is_break).map(Word::from).collect();
    let joined = |line: &[Word]| line.iter().flat_map(|word| [word.word, word.whitespace]).collect::<String>();
    let lines = wrap_first_fit(&words, &[first as f64, rest as f64]);
    lines.into_iter().map(|line| joined(line).trim_end_matches(' ').to_owned()).collect()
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
