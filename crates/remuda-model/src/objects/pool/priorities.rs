//! The table of the `priority` expander.

use regex_lite::Regex;
use remuda_document::{Diagnostic, Value};

/// Patterns for pool names, each with its priority.
#[derive(Clone, Debug, Default)]
pub struct PoolPriorities(Vec<(i64, Regex)>);

impl PoolPriorities {
    pub const CONFIG_MAP: &str = "cluster-autoscaler-priority-expander";

    /// Reads a map such as `{10: [".*"], 50: ["spot-.*"]}`.
    pub fn read(table: Value) -> Result<PoolPriorities, Diagnostic> {
        let fault = |text: String, value: Value| Diagnostic::error(text).at(value.place());
        let example = r#"write it as {10: [".*"], 50: ["spot-.*"]}"#;
        if !table.is_map() {
            return Err(
                fault(format!("expected a map of priorities, but found {}", table.type_name()), table).hint(example)
            );
        }
        let mut rows = Vec::new();
        for (key, patterns) in table.entries() {
            let not_a_number =
                |_| Diagnostic::error(format!("priority {key:?} is not a whole number")).at(patterns.key_place());
            let priority: i64 = key.parse().map_err(not_a_number)?;
            if !patterns.is_list() {
                return Err(fault(format!("priority {key} needs a list of patterns"), patterns).hint(example));
            }
            for pattern in patterns.items() {
                let text = pattern.text().ok_or_else(|| fault("a pattern is a string".into(), pattern))?;
                let regex = Regex::new(text)
                    .map_err(|why| fault(format!("{text:?} is no regular expression: {why}"), pattern))?;
                rows.push((priority, regex));
            }
        }
        Ok(PoolPriorities(rows))
    }

    /// The highest priority with a pattern that matches any part of the name.
    pub fn of(&self, pool: &str) -> Option<i64> {
        self.0.iter().filter(|(_, pattern)| pattern.is_match(pool)).map(|(priority, _)| *priority).max()
    }

    fn rows(&self) -> impl Iterator<Item = (i64, &str)> {
        self.0.iter().map(|(priority, pattern)| (*priority, pattern.as_str()))
    }
}

impl PartialEq for PoolPriorities {
    fn eq(&self, other: &PoolPriorities) -> bool {
        self.rows().eq(other.rows())
    }
}
