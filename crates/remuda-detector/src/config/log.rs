//! What a log monitor reads, and looks for.

use std::path::PathBuf;

use regex::Regex;
use remuda_document::Value;
use remuda_model::Span;

use super::fields::Fields;
use super::{Problem, Rule};
use crate::KERNEL_LOG;
use crate::go::Layout;

const DEFAULT_BUFFER_SIZE: usize = 10;

#[derive(Clone, Debug)]
pub struct LogConfig {
    pub kind: LogKind,
    pub lookback: Span,
    pub delay: Span,
    pub(crate) buffer_size: usize,
    pub(crate) rules: Vec<LogRule>,
}

#[derive(Clone, Debug)]
pub enum LogKind {
    Kernel(PathBuf),
    File(PathBuf, Box<FileFormat>),
    /// With no path, systemd's usual folders.
    Journal {
        path: Option<PathBuf>,
        identifier: String,
    },
}

#[derive(Clone, Debug)]
pub struct FileFormat {
    pub timestamp: Regex,
    pub layout: Layout,
    pub message: Regex,
    pub skipped: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct LogRule {
    pub problem: Problem,
    pub pattern: Regex,
    pub suffix: Option<String>,
    /// The patterns of other monitors that report the same problem from the same log.
    pub unless: Vec<Regex>,
}

impl LogConfig {
    pub(super) fn read(root: Value, plugin: &str, rules: Vec<Rule>, fields: &mut Fields) -> Option<LogConfig> {
        let rule = |(map, problem): Rule| {
            let suffix = fields.text(map, "patternGeneratedMessageSuffix").map(String::from);
            let pattern = fields.pattern(map, "pattern", r"\z")?;
            Some(LogRule { pattern, problem: problem?, suffix, unless: Vec::new() })
        };
        Some(LogConfig {
            rules: rules.into_iter().filter_map(rule).collect(),
            lookback: fields.span(root, "lookback").unwrap_or(Span::ZERO),
            delay: fields.span(root, "delay").unwrap_or(Span::ZERO),
            buffer_size: fields.count(root, "bufferSize", 0).filter(|size| *size > 0).unwrap_or(DEFAULT_BUFFER_SIZE),
            kind: LogKind::read(root, plugin, fields)?,
        })
    }
}

impl LogKind {
    fn read(root: Value, plugin: &str, fields: &mut Fields) -> Option<LogKind> {
        if plugin == "kmsg" {
            return Some(LogKind::Kernel(fields.text(root, "logPath").unwrap_or(KERNEL_LOG).into()));
        }
        let options = fields.map(root, "pluginConfig");
        if !options.is_map() {
            let needs = if plugin == "journald" { "source" } else { "timestamp, timestampFormat and message" };
            let fault = remuda_document::Diagnostic::error(format!("{plugin} needs a pluginConfig with {needs}"));
            fields.refuse(root, fault);
            return None;
        }
        if plugin == "journald" {
            let path = fields.text(root, "logPath").map(PathBuf::from);
            return Some(LogKind::Journal { path, identifier: fields.required(options, "source")?.into() });
        }
        let [timestamp, message] = ["timestamp", "message"].map(|key| fields.pattern(options, key, ""));
        let (layout, path) = (fields.required(options, "timestampFormat"), fields.required(root, "logPath"));
        let skipped = fields.texts(root, "skipList");
        let format = FileFormat { timestamp: timestamp?, layout: Layout::new(layout?), message: message?, skipped };
        Some(LogKind::File(path?.into(), Box::new(format)))
    }
}
