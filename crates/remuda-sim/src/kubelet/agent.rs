//! A stand-in for the agent on each node. It runs the real one's log rules on the lines that steps give it.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use imbl::OrdMap;
use remuda_detector::{FileLines, KERNEL_LOG, KernelRecord, Kind, LogConfig, LogKind, Matcher, Monitor};
use remuda_model::{NodeId, Status, Sym, Time, joined};

use super::{KubeletEvent, Kubelets};
use crate::scenario::LogLine;
use crate::{Tick, View};

static BUILT_IN: LazyLock<Arc<[Monitor]>> =
    LazyLock::new(|| Monitor::kernel_rules(KERNEL_LOG.as_ref()).into_iter().collect());

#[derive(Clone, Debug, Default)]
pub(super) struct Agents {
    /// `None` is the built-in rules, which are compiled only if a step needs them.
    monitors: Option<Arc<[Monitor]>>,
    /// Only those that have read a line since their machine booted.
    by_node: OrdMap<NodeId, Agent>,
}

#[derive(Clone, Debug, Default)]
struct Agent {
    /// By the place of their monitors.
    matchers: BTreeMap<usize, Matcher>,
    raised: BTreeMap<Sym, Detection>,
}

/// What one rule found.
#[derive(Clone, Debug, PartialEq)]
pub struct Detection {
    /// The monitor's.
    pub source: Sym,
    pub reason: Sym,
    /// The lines that matched.
    pub message: Arc<str>,
    /// What a permanent problem sets.
    pub condition: Option<Sym>,
}

impl Agents {
    fn monitors(&self) -> Arc<[Monitor]> {
        self.monitors.as_ref().unwrap_or_else(|| &BUILT_IN).clone()
    }

    pub(super) fn forget(&mut self, node: NodeId) -> Vec<Sym> {
        self.by_node.remove(&node).into_iter().flat_map(|agent| agent.raised.into_keys()).collect()
    }
}

impl Kubelets {
    pub(crate) fn set_monitors(&mut self, monitors: Vec<Monitor>) {
        self.agents = Agents { monitors: Some(monitors.into()), ..Agents::default() };
    }

    /// Refuses a source that no monitor has.
    pub(crate) fn check_log_source(&self, source: &str) -> Result<(), String> {
        let known: Vec<String> = self.agents.monitors().iter().map(|monitor| monitor.source.clone()).collect();
        match known.iter().any(|known| known == source) {
            true => Ok(()),
            false if known.is_empty() => Err("there is no log monitor".into()),
            false => Err(format!("no monitor has the source {source:?}, only {}", joined(known, "and"))),
        }
    }

    /// Returns whether it raised a condition. The agent writes that itself, so it needs no kubelet.
    pub(crate) fn log(&mut self, tick: &mut Tick, node: NodeId, line: &LogLine) -> bool {
        if !tick.cluster.node(node).is_some_and(|node| self.machines.runs_containers(node.name)) {
            self.report(tick, node, KubeletEvent::LogUnread);
            return false;
        }
        let (monitors, mut agent) = (self.agents.monitors(), self.agents.by_node.remove(&node).unwrap_or_default());
        let (mut has_matched, mut has_raised) = (false, false);
        let is_meant = |monitor: &Monitor| line.source.as_ref().is_none_or(|source| source.name == monitor.source);
        for (place, monitor) in monitors.iter().enumerate().filter(|(_, monitor)| is_meant(monitor)) {
            let Kind::Log(config) = &monitor.kind else { continue };
            let matcher = agent.matchers.entry(place).or_insert_with(|| Matcher::new(config));
            let (found, fits_format) = read(monitor, config, matcher, &line.text, tick.now);
            if !fits_format && !found.is_empty() {
                self.report(tick, node, KubeletEvent::LogFormatUntried { file: monitor.file.as_str().into() });
            }
            for detection in found {
                has_matched = true;
                if let Some(kind) = detection.condition {
                    agent.raised.insert(kind, detection.clone());
                    tick.cluster.update_node(node, |node| node.set_condition(kind, Status::True, tick.now));
                    has_raised = true;
                }
                self.report(tick, node, KubeletEvent::Detected(detection));
            }
        }
        self.agents.by_node.insert(node, agent);
        if !has_matched {
            self.report(tick, node, KubeletEvent::NothingDetected);
        }
        has_raised
    }

    /// No log says that a fault is over, so one stands until its machine reboots.
    pub(super) fn clear_detections(&mut self, tick: &mut Tick, node: NodeId) {
        for kind in self.agents.forget(node) {
            tick.cluster.update_node(node, |node| node.set_condition(kind, Status::False, tick.now));
        }
    }
}

impl<'a> View<'a> {
    /// The last of each condition that a line has raised on the node since it booted.
    pub fn detections(&self, node: NodeId) -> impl Iterator<Item = &'a Detection> + use<'a> {
        self.kubelets.agents.by_node.get(&node).into_iter().flat_map(|agent| agent.raised.values())
    }
}

/// A line is as its log holds it, or else the message alone. Also returns whether each had a log file's format.
fn read(monitor: &Monitor, config: &LogConfig, matcher: &mut Matcher, text: &str, now: Time) -> (Vec<Detection>, bool) {
    let (mut found, mut fits_format) = (Vec::new(), true);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let message = match &config.kind {
            LogKind::Kernel(_) => Some(KernelRecord::parse(line).map_or(line.trim().into(), |record| record.text)),
            LogKind::Journal { .. } => Some(line.trim().into()),
            LogKind::File(_, format) => match FileLines::new(format) {
                lines if lines.is_skipped(line) => None,
                mut lines => match lines.time(line) {
                    Some(_) => lines.message(line).map(Into::into),
                    None => {
                        fits_format = false;
                        Some(line.into())
                    }
                },
            },
        };
        let Some(message) = message else { continue };
        matcher.take(config, &message, now, |problem, message, _| {
            found.push(Detection {
                source: monitor.source.as_str().into(),
                reason: problem.reason.as_str().into(),
                message: message.into(),
                condition: problem.condition.map(|at| monitor.conditions[at].name.as_str().into()),
            });
        });
    }
    (found, fits_format)
}
