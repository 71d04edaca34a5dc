//! `/metrics`, in Prometheus's text format. OpenMetrics would put `_total` after `problem_counter`.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use remuda_detector::Kind;
use remuda_engine::pressure::{Reading, Shortage, Threshold};

use crate::board::{Board, Progress, State, Status};
use crate::pressure::Pass;

pub(crate) const MEDIA_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

pub(crate) fn text(board: &Board) -> String {
    let (state, mut page) = (board.state(), Page::default());
    page.family("problem_counter", "counter", "How often each problem was found");
    state.counts.iter().for_each(|(reason, count)| page.sample(&[("reason", reason)], count));
    page.family("problem_gauge", "gauge", "Whether a condition is True for this reason");
    for ((condition, reason), is_true) in gauges(board, &state) {
        page.sample(&[("reason", reason), ("type", condition)], u8::from(is_true));
    }
    signals(&mut page, &state.pass);
    let mut logs = |name, kind, help, value: fn(Progress) -> u64| {
        page.family(name, kind, help);
        let monitors =
            board.monitors.iter().zip(&state.held).filter(|(monitor, _)| matches!(monitor.kind, Kind::Log(_)));
        monitors.for_each(|(monitor, held)| page.sample(&[("monitor", &monitor.file)], value(held.progress)));
    };
    logs("remuda_log_readable", "gauge", "Whether the monitor can read its log", |log| log.is_readable.into());
    logs("remuda_log_lines_total", "counter", "Lines that were read", |log| log.lines);
    logs("remuda_log_unparsed_lines_total", "counter", "Lines that did not have the log's format", |log| log.unparsed);
    logs("remuda_log_lost_records_total", "counter", "Kernel records that were overwritten unread", |log| log.lost);
    page.text
}

fn gauges<'a>(board: &'a Board, state: &State) -> BTreeMap<(&'a str, &'a str), bool> {
    let mut gauges = BTreeMap::new();
    for (monitor, held) in board.monitors.iter().zip(&state.held).filter(|(monitor, _)| monitor.is_counted) {
        for problem in monitor.problems() {
            let Some(at) = problem.condition else { continue };
            let (declared, now) = (&monitor.conditions[at], held.conditions[at].as_ref());
            let inherited = state.inherited.iter().find(|fault| fault.name == declared.name);
            let is_true =
                inherited.or(now).is_some_and(|now| now.status == Status::True && now.reason == problem.reason);
            *gauges.entry((&*declared.name, &*problem.reason)).or_default() |= is_true;
            // node-problem-detector has this series too, always at 0.
            if matches!(monitor.kind, Kind::Plugin(_)) {
                gauges.entry((&*declared.name, &*declared.reason)).or_default();
            }
        }
    }
    gauges
}

fn signals(page: &mut Page, pass: &Pass) {
    page.family("remuda_signal_available", "gauge", "An eviction signal, in bytes, inodes or process ids");
    pass.readings.iter().for_each(|(signal, reading)| page.sample(&[("signal", signal.name())], reading.available));
    page.family("remuda_signal_capacity", "gauge", "What the signal is a part of");
    pass.readings.iter().for_each(|(signal, reading)| page.sample(&[("signal", signal.name())], reading.capacity));
    page.family("remuda_signal_threshold", "gauge", "The kubelet evicts when the signal is below this");
    let level = |(threshold, reading): &(Threshold, Reading)| {
        let kind = if threshold.is_hard() { "hard" } else { "soft" };
        ((threshold.signal.name(), kind), threshold.level.of(reading.capacity))
    };
    // A soft threshold with no grace period is a second hard one.
    let mut levels = BTreeMap::new();
    for (labels, level) in pass.thresholds.iter().map(level) {
        levels.entry(labels).and_modify(|held: &mut i64| *held = level.max(*held)).or_insert(level);
    }
    levels.into_iter().for_each(|((signal, kind), level)| page.sample(&[("kind", kind), ("signal", signal)], level));
    page.family("remuda_pressure", "gauge", "Whether the signals call for this condition of the kubelet");
    for condition in Shortage::CONDITIONS {
        page.sample(&[("type", condition)], u8::from(pass.conditions.contains(&condition)));
    }
}

#[derive(Default)]
struct Page {
    text: String,
    family: &'static str,
}

impl Page {
    fn family(&mut self, name: &'static str, kind: &str, help: &str) {
        self.family = name;
        let _ = writeln!(self.text, "# HELP {name} {help}.\n# TYPE {name} {kind}");
    }

    fn sample(&mut self, labels: &[(&str, &str)], value: impl Display) {
        let escaped = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        let labels: Vec<String> = labels.iter().map(|(name, text)| format!("{name}=\"{}\"", escaped(text))).collect();
        let _ = writeln!(self.text, "{}{{{}}} {value}", self.family, labels.join(","));
    }
}
