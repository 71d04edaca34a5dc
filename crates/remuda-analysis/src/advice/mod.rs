//! What to do about it. A [`remuda_model::Fix`] reaches a reader only through the verifier, which holds it to the
//! limits and tries it. Where none is left, a decision says what the owner must settle.

mod bench;
pub(crate) mod data;
pub(crate) mod decision;
mod limits;
mod next_steps;
mod quest;
mod remedy;
pub(crate) mod spare;
mod steps;
mod suggest;
mod together;
mod verifier;

pub(crate) use self::bench::{Bench, Counsel, Known, Want};
pub use self::next_steps::next_steps;
pub use self::steps::Advice;
pub(crate) use self::steps::{Adviser, for_drain, for_drains};
pub use self::suggest::suggest;
pub(crate) use self::together::drop_overlaps;
pub use self::verifier::Suggestion;
