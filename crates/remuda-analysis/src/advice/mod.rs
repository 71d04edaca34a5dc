//! What to do about it. A [`remuda_model::Fix`] reaches a reader only through the verifier; a hint is not tried.

pub mod hint;
mod next_steps;
pub(crate) mod remedy;
pub(crate) mod spare;
mod suggest;
mod verifier;

pub use self::next_steps::next_steps;
pub use self::suggest::suggest;
pub use self::verifier::Suggestion;
