//! Watches the kubelet's eviction signals, and warns while there is still time. It evicts nothing.

mod cgroups;
mod machine;
mod victims;

use remuda_engine::pressure::{Monitor, PressureSettings, Reading, Shortage, Signal, Threshold};
use remuda_model::{Span, Time};

pub use self::machine::Machine;
pub(crate) use self::victims::can_rank;
pub use self::victims::first_to_go;
use crate::events::Event;

const SOURCE: &str = "remuda-agent";
/// The API server keeps an Event for an hour.
const REMINDER: Span = Span::minutes(30);

/// What was measured at one time.
#[derive(Clone, Debug, Default)]
pub struct Pass {
    pub readings: Vec<(Signal, Reading)>,
    /// Those of the signals that could be read.
    pub thresholds: Vec<(Threshold, Reading)>,
    /// The kubelet's pressure conditions that these readings make True.
    pub conditions: Vec<&'static str>,
    /// What is news.
    pub alerts: Vec<(Signal, Event)>,
    /// Why signals are missing, if that is news.
    pub troubles: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Nearness {
    Clear,
    Near,
    Crossed,
}

pub struct PressureWatch {
    machine: Machine,
    settings: PressureSettings,
    monitor: Monitor,
    /// With the worst that was said of each since it was last clear, and when.
    watched: Vec<(Threshold, Nearness, Time)>,
    troubles: Vec<String>,
}

impl PressureWatch {
    pub fn new(machine: &Machine, settings: &PressureSettings) -> PressureWatch {
        let settings = PressureSettings { layout: machine.layout(settings.layout), ..settings.clone() };
        let watched = settings.thresholds().into_iter().map(|held| (held, Nearness::Clear, Time::default())).collect();
        let monitor = Monitor::new(&settings);
        PressureWatch { machine: machine.clone(), settings, monitor, watched, troubles: Vec::new() }
    }

    pub fn pass(&mut self, now: Time) -> Pass {
        let (mut readings, mut troubles) = (Vec::new(), Vec::new());
        for signal in Signal::ALL.into_iter().chain([Signal::AllocatableMemoryAvailable]) {
            match self.machine.read(signal, self.settings.layout) {
                Ok(Some(reading)) => readings.push((signal, reading)),
                Ok(None) => {}
                Err(error) => troubles.push(format!("cannot measure {signal} from {error}")),
            }
        }
        let read = |signal| readings.iter().find(|(held, _)| *held == signal).map(|(_, reading)| *reading);
        self.monitor.observe(read, now);
        let (mut thresholds, mut alerts) = (Vec::new(), Vec::new());
        for (threshold, said, when) in &mut self.watched {
            let Some(reading) = read(threshold.signal) else { continue };
            thresholds.push((*threshold, reading));
            let nearness = nearness(threshold, reading, 1);
            // Twice the margin, so that a signal that hovers at its edge is not news each time.
            if self::nearness(threshold, reading, 2) == Nearness::Clear {
                *said = Nearness::Clear;
            } else if nearness > *said || nearness > Nearness::Clear && now - *when >= REMINDER {
                (*said, *when) = (nearness, now);
                alerts.push((threshold.signal, alert(threshold, reading, nearness, now)));
            }
        }
        // It shares a disk and its thresholds with one of the other two.
        alerts.retain(|(signal, _)| !matches!(signal, Signal::ContainerFsAvailable | Signal::ContainerFsInodesFree));
        let known = std::mem::replace(&mut self.troubles, troubles.clone());
        troubles.retain(|trouble| !known.contains(trouble));
        Pass { readings, thresholds, conditions: self.monitor.conditions(), alerts, troubles }
    }
}

/// The margin is 5% of the capacity, or a quarter of the threshold if that is more.
fn nearness(threshold: &Threshold, reading: Reading, margins: i64) -> Nearness {
    let level = threshold.level.of(reading.capacity);
    let margin = (reading.capacity / 20).max(level / 4);
    match reading.available {
        _ if threshold.is_met(reading) => Nearness::Crossed,
        available if available < level.saturating_add(margins * margin) => Nearness::Near,
        _ => Nearness::Clear,
    }
}

fn alert(threshold: &Threshold, reading: Reading, nearness: Nearness, time: Time) -> Event {
    let signal = threshold.signal;
    let amounts = [reading.available, reading.capacity, threshold.level.of(reading.capacity)];
    let [available, capacity, level] = amounts.map(|amount| rounded(signal.shortage(), amount));
    let (reason, relation) = match nearness {
        Nearness::Crossed => ("EvictionThresholdCrossed", "below"),
        _ => ("EvictionThresholdNear", "near"),
    };
    let threshold = match threshold.is_hard() {
        true => format!("hard eviction threshold of {level}"),
        false => format!("soft eviction threshold of {level}, which has a grace period of {}", threshold.grace),
    };
    let message = format!("{signal} is {available} of {capacity}, {relation} the {threshold}.");
    Event { source: SOURCE.into(), is_warning: true, reason: reason.into(), message, time }
}

/// An amount for a person to read: `1.5Gi`, `100Mi`, or a plain count.
pub fn rounded(shortage: Shortage, amount: i64) -> String {
    let units = [(40, "Ti"), (30, "Gi"), (20, "Mi"), (10, "Ki")].into_iter();
    let mut units = units.filter(|_| matches!(shortage, Shortage::Memory | Shortage::DiskSpace));
    match units.find(|(bits, _)| amount >= 1 << bits) {
        Some((bits, unit)) => format!("{}{unit}", (amount as f64 / (1_i64 << bits) as f64 * 10.0).round() / 10.0),
        None => amount.to_string(),
    }
}
