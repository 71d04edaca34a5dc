//! What the kubelets tell the timeline, and what keeps a pod from being Ready.

use std::fmt;

use remuda_engine::pressure::MemoryBreach;
use remuda_model::{Cause, PodId, PodKey, Span, Sym, format_amount, names};

use super::Detection;
use super::oom::LONGEST_BACK_OFF;
use crate::controllers::volumes::VolumeEvent;

/// Why a bound pod is not running yet, or not gone yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    Startup,
    /// `held_by` is the other node that has it. With none, it is being bound or attached.
    Volume {
        held_by: Option<Sym>,
    },
    SilentNode,
    /// It was exported so, or is of a template whose pods were.
    Crashing,
    WrongSystem,
    /// It was killed for its memory limit.
    BackOff,
    Shutdown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KubeletReport {
    pub node: Sym,
    pub pod: Option<PodId>,
    pub what: KubeletEvent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum KubeletEvent {
    OomKilled {
        pod: PodKey,
        kill: OomKill,
    },
    /// It was running when its machine went down, and is never restarted.
    NotRestarted {
        pod: PodKey,
    },
    /// A kubelet has ended its pods, and lets the shutdown go on.
    PoweredOff,
    /// A reboot is over.
    Booted,
    /// A rule of the agent matched a `log` step's line.
    Detected(Detection),
    NothingDetected,
    /// The machine is off.
    LogUnread,
    /// A line matched a rule of this monitor, but is no whole line of its log file.
    LogFormatUntried {
        file: Sym,
    },
    /// An emptyDir in memory was given more than its size.
    VolumeFull {
        pod: PodKey,
        volume: Sym,
        size: i64,
    },
    /// On the report's node.
    Volume(VolumeEvent),
    /// The bytes that it freed before it turned to pods.
    Reclaimed {
        dead_containers: i64,
        unused_images: i64,
    },
}

/// Why a container was killed, and what follows.
#[derive(Clone, Debug, PartialEq)]
pub struct OomKill {
    pub(super) breach: MemoryBreach,
    /// `None` for a pod that is never restarted.
    pub(super) back_off: Option<Span>,
}

impl fmt::Display for OomKill {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}; ", self.breach)?;
        match self.back_off {
            None => f.write_str("its restartPolicy is Never"),
            Some(Span::ZERO) => f.write_str("it is restarted at once"),
            Some(delay @ LONGEST_BACK_OFF) => write!(f, "it is restarted after {delay}, and so on while that lasts"),
            Some(delay) => write!(f, "it is restarted after {delay}"),
        }
    }
}

impl KubeletReport {
    pub fn reason(&self) -> &'static str {
        match self.what {
            KubeletEvent::OomKilled { .. } => "OOMKilled",
            KubeletEvent::NotRestarted { .. } => "NotRestarted",
            KubeletEvent::PoweredOff => "PoweredOff",
            KubeletEvent::Booted => "Rebooted",
            KubeletEvent::Detected(ref detection) => detection.reason.as_str(),
            KubeletEvent::NothingDetected => "NoRuleMatches",
            KubeletEvent::LogUnread => "LogNotRead",
            KubeletEvent::LogFormatUntried { .. } => "LogFormatUntried",
            KubeletEvent::VolumeFull { .. } => "VolumeFull",
            KubeletEvent::Volume(event) => event.into(),
            KubeletEvent::Reclaimed { .. } => "DiskReclaimed",
        }
    }
}

impl fmt::Display for KubeletReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.what {
            KubeletEvent::OomKilled { pod, kill } => write!(f, "{pod} is OOM-killed: {kill}"),
            KubeletEvent::NotRestarted { pod } => write!(f, "{pod} is not started again: {}", Cause::Reboot),
            KubeletEvent::PoweredOff => write!(f, "{} powers off", self.node),
            KubeletEvent::Booted => write!(f, "{} has booted", self.node),
            KubeletEvent::Detected(Detection { reason, condition, .. }) => {
                write!(f, "the agent of {} finds {reason}, which ", self.node)?;
                match condition {
                    Some(kind) => write!(f, "sets {kind}"),
                    None => f.write_str("is only an Event"),
                }
            }
            KubeletEvent::NothingDetected => write!(f, "no rule of the agent of {} matches the line", self.node),
            KubeletEvent::LogUnread => write!(f, "no agent reads the line, since {} is down", self.node),
            KubeletEvent::LogFormatUntried { file } => write!(
                f,
                "the line is taken as the message alone, since it has no time in the format of {file}; a real agent \
                 passes over a whole line that has none"
            ),
            KubeletEvent::VolumeFull { pod, volume, size } => {
                let size = format_amount(names::MEMORY, *size);
                write!(f, "the emptyDir {volume} of {pod} is full at {size}: it is in memory, so further writes fail")
            }
            KubeletEvent::Volume(event) => event.fmt(f),
            KubeletEvent::Reclaimed { dead_containers, unused_images } => {
                let freed = [(dead_containers, "dead containers"), (unused_images, "unused images")].into_iter();
                let freed = freed.filter(|(bytes, _)| **bytes > 0);
                let freed =
                    freed.map(|(bytes, of)| format!("{} of {of}", format_amount(names::EPHEMERAL_STORAGE, *bytes)));
                write!(f, "the kubelet of {} removes {}", self.node, freed.collect::<Vec<_>>().join(" and "))
            }
        }
    }
}
