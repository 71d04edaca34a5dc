//! The JSONPath of printer columns: fields, indexes, `*` and filters that compare with `==` or `!=`.

use serde_json::Value;

use crate::json::{self, Json};

pub(super) fn first<'a>(path: &str, document: &'a Value) -> Option<&'a Value> {
    let (mut rest, mut found) = (path.trim(), vec![document]);
    while !rest.is_empty() && !found.is_empty() {
        if let Some(inside) = rest.strip_prefix('[') {
            let (step, after) = inside.split_once(']')?;
            found = found.into_iter().flat_map(|value| subscript(step.trim(), value)).collect();
            rest = after;
        } else {
            let (key, after) = field(rest.strip_prefix('.')?);
            if !key.is_empty() {
                found = found.into_iter().filter_map(|value| value.get(&key)).collect();
            }
            rest = after;
        }
    }
    found.first().copied()
}

/// A backslash keeps a dot in the name.
fn field(text: &str) -> (String, &str) {
    let end = text.match_indices(['.', '[']).map(|(at, _)| at).find(|&at| !text[..at].ends_with('\\'));
    let (name, rest) = text.split_at(end.unwrap_or(text.len()));
    (name.replace('\\', ""), rest)
}

fn subscript<'a>(step: &str, value: &'a Value) -> Vec<&'a Value> {
    let (items, unquote) = (value.list(""), |text: &str| text.trim().trim_matches(['\'', '"']).replace('\\', ""));
    if let Some(test) = step.strip_prefix("?(@").and_then(|test| test.strip_suffix(')')) {
        let (equal, unequal) = (test.split_once("=="), test.split_once("!="));
        let holds = |item: &&Value| match equal.or(unequal) {
            Some((path, wanted)) => (json::plain(item.at(path.trim())) == unquote(wanted)) == equal.is_some(),
            None => item.has(test.trim()),
        };
        return items.iter().filter(holds).collect();
    }
    match step.trim_end_matches(':').parse::<isize>() {
        Ok(index @ 0..) => items.get(index.unsigned_abs()).into_iter().collect(),
        Ok(index) => items.iter().nth_back(index.unsigned_abs() - 1).into_iter().collect(),
        Err(_) if step == "*" => items.iter().collect(),
        Err(_) => value.get(unquote(step)).into_iter().collect(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn paths_find_their_first_value() {
        let document = json!({"a": {"b.c/d": 1}, "list": [{"type": "Up", "is": 2}, {"type": "Ready", "is": 3}]});
        let cases = [
            (r".a.b\.c/d", Some(1)),
            (".a['b.c/d']", Some(1)),
            (".list[1].is", Some(3)),
            (".list[-1:].is", Some(3)),
            (".list[*].is", Some(2)),
            (r#".list[?(@.type=="Ready")].is"#, Some(3)),
            (".list[?(@.type != 'Up')].is", Some(3)),
            (".list[9].is", None),
            (".list[", None),
            ("é", None),
        ];
        for (path, found) in cases {
            assert_eq!(super::first(path, &document).and_then(|value| value.as_i64()), found, "{path}");
        }
    }
}
