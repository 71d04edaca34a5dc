//! node-problem-detector's configuration files.

mod fields;
mod log;
mod plugin;

use std::path::{Path, PathBuf};

use remuda_document::{Diagnostic, Document, Value, did_you_mean};
use remuda_engine::pressure::Shortage;

use self::fields::{Fields, field};
pub use self::log::{FileFormat, LogConfig, LogKind};
pub use self::plugin::{Check, PluginConfig};

const PLUGINS: [&str; 4] = ["kmsg", "filelog", "journald", "custom"];
const KEYS: [&str; 11] = [
    "plugin",
    "pluginConfig",
    "logPath",
    "lookback",
    "delay",
    "bufferSize",
    "skipList",
    "source",
    "metricsReporting",
    "conditions",
    "rules",
];
const RULE_KEYS: [&str; 9] = [
    "type",
    "condition",
    "reason",
    "pattern",
    "patternGeneratedMessageSuffix",
    "path",
    "args",
    "timeout",
    "invoke_interval",
];
const STATS_SECTIONS: [&str; 6] = ["cpu", "disk", "host", "memory", "net", "osFeature"];

/// One file: where to look, and what it means to find something.
#[derive(Clone, Debug)]
pub struct Monitor {
    pub file: String,
    /// The component that its Events name.
    pub source: String,
    pub is_counted: bool,
    pub conditions: Vec<Declared>,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Log(LogConfig),
    Plugin(PluginConfig),
}

/// A condition, with what it says while it is False.
#[derive(Clone, Debug)]
pub struct Declared {
    pub name: String,
    pub reason: String,
    pub message: String,
}

/// What a rule reports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub reason: String,
    /// For a permanent one, which of the monitor's conditions it sets.
    pub condition: Option<usize>,
}

/// A rule as it is written, and what it reports if that is sound.
type Rule<'a> = (Value<'a>, Option<Problem>);

impl Problem {
    /// Its reason and condition.
    fn names<'a>(&'a self, conditions: &'a [Declared]) -> (&'a str, Option<&'a str>) {
        (&self.reason, self.condition.map(|at| &*conditions[at].name))
    }
}

impl Monitor {
    /// Adds its errors and warnings to `faults`. A sound file may still have nothing to watch.
    pub fn load(path: &Path, faults: &mut Vec<Diagnostic>) -> Option<Monitor> {
        Monitor::read(&path.display().to_string(), remuda_document::read_file(path), faults)
    }

    /// As [`Monitor::load`], for a machine that is not this one. A custom plugin monitor is left out with a warning.
    pub fn load_for_rehearsal(path: &Path, faults: &mut Vec<Diagnostic>) -> Option<Monitor> {
        let (file, parsed) = (path.display().to_string(), remuda_document::read_file(path));
        if parsed.iter().flatten().any(|document| field(document.root(), "plugin").text() == Some("custom")) {
            let fault = Diagnostic::warning(format!("{file} runs programs, which a rehearsal does not"));
            faults.push(fault.hint("a condition step sets what they would find"));
            return None;
        }
        Monitor::read(&file, parsed, faults)
    }

    /// Those of `files`, each once. With `kernel_log`, the built-in rules for it come first.
    pub fn load_all(
        files: &[PathBuf],
        kernel_log: Option<&Path>,
        load: impl FnMut(&Path) -> Option<Monitor>,
    ) -> Vec<Monitor> {
        let distinct = files.iter().enumerate().filter(|(at, file)| !files[..*at].contains(file));
        let mut monitors: Vec<Monitor> = distinct.map(|(_, file)| file.as_path()).filter_map(load).collect();
        if let Some(mut built_in) = kernel_log.and_then(Monitor::kernel_rules) {
            built_in.defer_to(&monitors);
            monitors.insert(0, built_in);
        }
        monitors
    }

    /// The built-in rules for the kernel's log, which is at `path`.
    pub fn kernel_rules(path: &Path) -> Option<Monitor> {
        let (name, text) = ("built-in", include_str!("kernel-rules.json"));
        let mut monitor = Monitor::read(name, remuda_document::parse(name, text), &mut Vec::new())?;
        if let Kind::Log(log) = &mut monitor.kind {
            log.kind = LogKind::Kernel(path.to_owned());
        }
        Some(monitor)
    }

    fn read(file: &str, parsed: Result<Vec<Document>, Diagnostic>, faults: &mut Vec<Diagnostic>) -> Option<Monitor> {
        let documents = parsed.map_err(|fault| faults.push(fault)).ok()?;
        let root = documents.first().map(Document::root).filter(|root| root.is_map() && documents.len() == 1);
        let Some(root) = root.filter(|root| field(*root, "plugin").exists()) else {
            faults.push(not_a_monitor(file, root));
            return None;
        };
        let mut fields = Fields::default();
        let monitor = Monitor::read_fields(file, root, &mut fields);
        let is_sound = !fields.faults.iter().any(Diagnostic::is_error);
        faults.append(&mut fields.faults);
        monitor.filter(|_| is_sound)
    }

    fn read_fields(file: &str, root: Value, fields: &mut Fields) -> Option<Monitor> {
        fields.expect_keys(root, &KEYS);
        let plugin = one_of(root, "plugin", &PLUGINS, fields)?;
        let conditions = fields.maps(root, "conditions");
        let conditions: Vec<Declared> = conditions.into_iter().filter_map(|map| declared(map, fields)).collect();
        let rules = fields.maps(root, "rules").into_iter();
        let rules = rules.map(|rule| (rule, problem(rule, &conditions, plugin == "custom", fields))).collect();
        let source = fields.text(root, "source").unwrap_or_default().into();
        let is_counted = fields.flag(root, "metricsReporting").unwrap_or(true);
        let kind = match plugin {
            "custom" => Kind::Plugin(PluginConfig::read(root, rules, fields)),
            _ => Kind::Log(LogConfig::read(root, plugin, rules, fields)?),
        };
        Some(Monitor { file: file.into(), source, is_counted, conditions, kind })
    }

    /// Leaves to the other monitors what they too find in the kernel's log, so that it counts once.
    pub fn defer_to(&mut self, others: &[Monitor]) {
        let Kind::Log(LogConfig { kind: LogKind::Kernel(path), rules, lookback, delay, .. }) = &mut self.kind else {
            return;
        };
        for other in others {
            let Kind::Log(log) = &other.kind else { continue };
            let is_same_log = matches!(&log.kind, LogKind::Kernel(theirs) if theirs == path);
            if !is_same_log || log.lookback < *lookback || log.delay > *delay {
                continue;
            }
            for rule in rules.iter_mut() {
                let own = rule.problem.names(&self.conditions);
                let alike = log.rules.iter().filter(|theirs| theirs.problem.names(&other.conditions) == own);
                rule.unless.extend(alike.map(|theirs| theirs.pattern.clone()));
            }
        }
    }

    pub fn problems(&self) -> Vec<&Problem> {
        match &self.kind {
            Kind::Log(log) => log.rules.iter().map(|rule| &rule.problem).collect(),
            Kind::Plugin(plugins) => plugins.checks.iter().map(|check| &check.problem).collect(),
        }
    }
}

fn not_a_monitor(file: &str, root: Option<Value>) -> Diagnostic {
    let has_stats = |section: &&str| root.is_some_and(|root| field(root, section).is_map());
    match STATS_SECTIONS.iter().any(has_stats) {
        true => Diagnostic::warning(format!("{file} asks for system statistics, which the agent does not collect"))
            .hint("they raise no condition or Event; Prometheus's node exporter serves the same figures"),
        false => Diagnostic::error(format!("{file} is not a monitor's configuration"))
            .hint(format!("it must be one object whose \"plugin\" is one of {}", PLUGINS.join(", "))),
    }
}

fn one_of<'a>(map: Value<'a>, key: &str, words: &[&str], fields: &mut Fields) -> Option<&'a str> {
    let word = fields.required(map, key)?;
    if words.contains(&word) {
        return Some(word);
    }
    let hint =
        did_you_mean(word, words.iter().copied()).unwrap_or_else(|| format!("it may be one of {}", words.join(", ")));
    fields.refuse(field(map, key), Diagnostic::error(format!("there is no {key} {word:?}")).hint(hint));
    None
}

fn declared(map: Value, fields: &mut Fields) -> Option<Declared> {
    fields.expect_keys(map, &["type", "reason", "message"]);
    let [reason, message] = ["reason", "message"].map(|key| fields.text(map, key).unwrap_or_default().to_owned());
    let name = fields.required(map, "type")?;
    if name == "Ready" || Shortage::CONDITIONS.contains(&name) {
        let fault = Diagnostic::error(format!("{name} is the kubelet's condition"));
        fields.refuse(field(map, "type"), fault.hint("the two would overwrite each other; choose another name"));
    }
    Some(Declared { name: name.into(), reason, message })
}

fn problem(rule: Value, conditions: &[Declared], is_plugin: bool, fields: &mut Fields) -> Option<Problem> {
    fields.expect_keys(rule, &RULE_KEYS);
    let reason = fields.text(rule, "reason").unwrap_or_default().to_owned();
    if one_of(rule, "type", &["temporary", "permanent"], fields)? == "temporary" {
        return Some(Problem { reason, condition: None });
    }
    let name = fields.text(rule, "condition").unwrap_or_default();
    if let Some(at) = conditions.iter().position(|declared| declared.name == name) {
        return Some(Problem { reason, condition: Some(at) });
    }
    let hint = did_you_mean(name, conditions.iter().map(|declared| declared.name.as_str()))
        .unwrap_or_else(|| "add it to \"conditions\"".into());
    let fault =
        Diagnostic::error(format!("the condition {name:?} is not declared, so this rule sets nothing")).hint(hint);
    // node-problem-detector starts with such a log rule, so files that have one are in use.
    let place = Some(field(rule, "condition")).filter(|value| value.exists()).unwrap_or(rule);
    fields.refuse(place, if is_plugin { fault } else { fault.into_warning() });
    None
}
