//! What becomes of a volume on a node.

use std::fmt;

use remuda_model::{Key, Sym};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VolumeEvent {
    MultiAttach { claim: Key, held_by: Sym },
    Attached { claim: Key },
    Detached { claim: Key, how: Release },
}

/// Why a volume could be taken from a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    Unmounted,
    OutOfService,
    TimedOut,
}

impl VolumeEvent {
    pub(crate) fn reason(self) -> &'static str {
        match self {
            VolumeEvent::MultiAttach { .. } => "MultiAttach",
            VolumeEvent::Attached { .. } => "VolumeAttached",
            VolumeEvent::Detached { .. } => "VolumeDetached",
        }
    }
}

impl fmt::Display for VolumeEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            VolumeEvent::MultiAttach { claim, held_by } => {
                write!(f, "Multi-Attach error: the volume of {claim} is still attached to {held_by}")
            }
            VolumeEvent::Attached { claim } => write!(f, "the volume of {claim} is attached"),
            VolumeEvent::Detached { claim, how } => {
                let how = match how {
                    Release::Unmounted => "",
                    Release::OutOfService => " by force, since the node is out of service",
                    Release::TimedOut => " by force, since the node did not let go of it within 6m",
                };
                write!(f, "the volume of {claim} is detached{how}")
            }
        }
    }
}
