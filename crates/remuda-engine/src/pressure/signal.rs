//! What a kubelet measures.

use std::str::FromStr;

use derive_more::Display;
use remuda_document::{Diagnostic, Value, did_you_mean};
use remuda_model::{Quantity, Resources, names};

use crate::settings::{SettingValue, refusal};

/// In the order in which a pass attends to them: memory first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[display("{}", self.name())]
pub enum Signal {
    MemoryAvailable,
    /// What is left of the pods' own share of memory. It takes its threshold from `memory.available`.
    AllocatableMemoryAvailable,
    NodeFsAvailable,
    NodeFsInodesFree,
    ImageFsAvailable,
    ImageFsInodesFree,
    ContainerFsAvailable,
    ContainerFsInodesFree,
    PidAvailable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filesystem {
    Node,
    Image,
    Container,
}

/// What runs out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortage {
    Memory,
    DiskSpace,
    Inodes,
    Pids,
}

impl Signal {
    /// Those that people can name.
    pub const ALL: [Signal; 8] = [
        Signal::MemoryAvailable,
        Signal::NodeFsAvailable,
        Signal::NodeFsInodesFree,
        Signal::ImageFsAvailable,
        Signal::ImageFsInodesFree,
        Signal::ContainerFsAvailable,
        Signal::ContainerFsInodesFree,
        Signal::PidAvailable,
    ];

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub fn shortage(self) -> Shortage {
        self.facts().1
    }

    pub fn filesystem(self) -> Option<Filesystem> {
        self.facts().2
    }

    fn facts(self) -> (&'static str, Shortage, Option<Filesystem>) {
        use Filesystem::{Container, Image, Node};
        match self {
            Signal::MemoryAvailable => ("memory.available", Shortage::Memory, None),
            Signal::AllocatableMemoryAvailable => ("allocatableMemory.available", Shortage::Memory, None),
            Signal::NodeFsAvailable => ("nodefs.available", Shortage::DiskSpace, Some(Node)),
            Signal::NodeFsInodesFree => ("nodefs.inodesFree", Shortage::Inodes, Some(Node)),
            Signal::ImageFsAvailable => ("imagefs.available", Shortage::DiskSpace, Some(Image)),
            Signal::ImageFsInodesFree => ("imagefs.inodesFree", Shortage::Inodes, Some(Image)),
            Signal::ContainerFsAvailable => ("containerfs.available", Shortage::DiskSpace, Some(Container)),
            Signal::ContainerFsInodesFree => ("containerfs.inodesFree", Shortage::Inodes, Some(Container)),
            Signal::PidAvailable => ("pid.available", Shortage::Pids, None),
        }
    }

    /// The `name` and `value` of a `signal` step. A value of `null` unpins the signal.
    pub fn read_step(step: Value) -> Result<(Signal, Option<Level>), Diagnostic> {
        let (name, value) = (step.get("name"), step.get("value"));
        let text = name.text().ok_or_else(|| refusal(name, "the name of a signal, such as nodefs.available"))?;
        let signal = text.parse().map_err(|why: String| Diagnostic::error(why).at(name.place()))?;
        if value.is_null() { Ok((signal, None)) } else { Ok((signal, Some(Level::read(value)?))) }
    }
}

impl FromStr for Signal {
    type Err = String;

    fn from_str(text: &str) -> Result<Signal, String> {
        Signal::ALL.into_iter().find(|signal| signal.name() == text).ok_or_else(|| {
            let names = Signal::ALL.map(Signal::name);
            let hint = did_you_mean(text, names).unwrap_or_else(|| format!("the signals are {}", names.join(", ")));
            format!("no signal is named {text:?}; {hint}")
        })
    }
}

impl Shortage {
    /// The node conditions that shortages raise.
    pub const CONDITIONS: [&str; 3] = [names::MEMORY_PRESSURE, names::DISK_PRESSURE, names::PID_PRESSURE];

    pub fn condition(self) -> &'static str {
        match self {
            Shortage::Memory => names::MEMORY_PRESSURE,
            Shortage::DiskSpace | Shortage::Inodes => names::DISK_PRESSURE,
            Shortage::Pids => names::PID_PRESSURE,
        }
    }

    /// As the kubelet's messages name it.
    pub fn resource(self) -> &'static str {
        match self {
            Shortage::Memory => names::MEMORY,
            Shortage::DiskSpace => names::EPHEMERAL_STORAGE,
            Shortage::Inodes => "inodes",
            Shortage::Pids => "pids",
        }
    }

    /// Writes an amount as Kubernetes prints a quantity: exactly, with the largest suffix that divides it.
    pub fn quantity(self, amount: i64) -> String {
        let (base, suffixes) = match self {
            Shortage::Memory | Shortage::DiskSpace => (1024, ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]),
            Shortage::Inodes | Shortage::Pids => (1000, ["k", "M", "G", "T", "P", "E"]),
        };
        let (mut number, mut suffix) = (amount, "");
        for larger in suffixes {
            if number == 0 || number % base != 0 {
                break;
            }
            (number, suffix) = (number / base, larger);
        }
        format!("{number}{suffix}")
    }
}

/// One measurement of a signal, in bytes, inodes or processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub available: i64,
    pub capacity: i64,
}

/// An amount of a signal, which may be relative to its capacity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Amount(i64),
    Percent(f64),
}

impl Level {
    pub fn of(self, capacity: i64) -> i64 {
        match self {
            Level::Amount(amount) => amount,
            Level::Percent(percent) => (capacity as f64 * percent / 100.0) as i64,
        }
    }
}

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Level, String> {
        let level = match text.strip_suffix('%') {
            Some(number) => number.parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(Level::Percent),
            None => amount(text).map(Level::Amount),
        };
        level.ok_or_else(|| format!("{text:?} is neither an amount such as 500Mi nor a percentage from 0% to 100%"))
    }
}

impl SettingValue for Level {
    fn read(value: Value) -> Result<Level, Diagnostic> {
        let text = value.text().ok_or_else(|| refusal(value, "an amount such as 500Mi, or a percentage"))?;
        text.parse().map_err(|why: String| Diagnostic::error(why).at(value.place()))
    }

    fn schema() -> serde_json::Value {
        serde_json::json!({"type": ["string", "number"]})
    }
}

/// A quantity of 0 or more, in whole units.
pub fn amount(text: &str) -> Option<i64> {
    let quantity = text.parse::<Quantity>().ok().filter(|quantity| quantity.0 >= 0)?;
    Some(quantity.units().min(Resources::MOST))
}
