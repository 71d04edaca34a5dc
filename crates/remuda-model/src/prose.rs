//! Counts and lists in English.

/// `a`, `a and b`, `a, b and c`, or `a, b, c and 4 more`.
pub fn name_a_few<T: ToString>(names: impl IntoIterator<Item = T>) -> String {
    let mut names = names.into_iter();
    let mut shown: Vec<String> = names.by_ref().take(3).map(|name| name.to_string()).collect();
    match names.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    joined(shown, "and")
}

/// `a, b or c`.
pub fn joined(words: Vec<String>, conjunction: &str) -> String {
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// `1 pod`, `2 pods`.
pub fn count_of(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
