//! What becomes of a volume on a node.

use derive_more::Display;
use remuda_model::{Key, Sym};
use strum::IntoStaticStr;

#[derive(Clone, Copy, Debug, PartialEq, Display, IntoStaticStr)]
pub enum VolumeEvent {
    #[display("Multi-Attach error: the volume of {claim} is still attached to {held_by}")]
    MultiAttach { claim: Key, held_by: Sym },
    #[display("the volume of {claim} is attached")]
    #[strum(serialize = "VolumeAttached")]
    Attached { claim: Key },
    #[display("the volume of {claim} is detached{how}")]
    #[strum(serialize = "VolumeDetached")]
    Detached { claim: Key, how: Release },
}

/// Why a volume could be taken from a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub enum Release {
    #[display("")]
    Unmounted,
    #[display(" by force, since the node is out of service")]
    OutOfService,
    #[display(" by force, since the node did not let go of it within 6m")]
    TimedOut,
}
