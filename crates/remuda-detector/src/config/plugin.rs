//! The programs that a custom plugin monitor runs.

use std::path::Path;

use remuda_document::{Diagnostic, Value};
use remuda_model::Span;

use super::fields::{Fields, field};
use super::{Problem, Rule};

const KEYS: [&str; 6] = [
    "invoke_interval",
    "timeout",
    "max_output_length",
    "concurrency",
    "enable_message_change_based_condition_update",
    // It has no effect, since no condition is reported before its first check.
    "skip_initial_status",
];

#[derive(Clone, Debug)]
pub struct PluginConfig {
    pub concurrency: usize,
    /// A new message alone updates a True condition.
    pub follows_message: bool,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub problem: Problem,
    pub program: String,
    pub arguments: Vec<String>,
    pub interval: Span,
    pub timeout: Span,
    pub longest_output: usize,
}

impl PluginConfig {
    pub(super) fn read(root: Value, rules: Vec<Rule>, fields: &mut Fields) -> PluginConfig {
        let options = fields.map(root, "pluginConfig");
        fields.expect_keys(options, &KEYS);
        let interval = fields.period(options, "invoke_interval").unwrap_or(Span::seconds(30));
        let longest = fields.period(options, "timeout").unwrap_or(Span::seconds(5));
        let longest_output = fields.count(options, "max_output_length", 0).unwrap_or(80);
        let check = |(rule, problem): Rule| {
            let timeout = fields.period(rule, "timeout").unwrap_or(longest);
            if timeout > longest {
                let fault = Diagnostic::error(format!("this timeout is longer than the monitor's, which is {longest}"));
                fields.refuse(field(rule, "timeout"), fault.hint("raise the timeout in pluginConfig"));
            }
            let interval = fields.period(rule, "invoke_interval").unwrap_or(interval);
            let arguments = fields.texts(rule, "args");
            let program = program(rule, fields)?;
            Some(Check { program, problem: problem?, arguments, interval, timeout, longest_output })
        };
        PluginConfig {
            checks: rules.into_iter().filter_map(check).collect(),
            concurrency: fields.count(options, "concurrency", 1).unwrap_or(3),
            follows_message: fields.flag(options, "enable_message_change_based_condition_update").unwrap_or(false),
        }
    }
}

fn program(rule: Value, fields: &mut Fields) -> Option<String> {
    let program = fields.required(rule, "path")?;
    let path = Path::new(program);
    let Err(error) = path.metadata() else {
        // The file that was found is the one to run, and not a namesake on the PATH.
        return Some(if program.contains('/') { program.into() } else { format!("./{program}") });
    };
    let hint = if path.ends_with("health-checker") || path.ends_with("log-counter") {
        "it comes with node-problem-detector, and not with Remuda; copy it from that image, or mount it"
    } else if path.is_relative() {
        "a relative path starts from the folder that the agent runs in"
    } else {
        "install or mount it there, or take the rule out"
    };
    let fault = Diagnostic::error(format!("cannot find the program {program}: {error}"));
    fields.refuse(field(rule, "path"), fault.hint(hint));
    None
}
