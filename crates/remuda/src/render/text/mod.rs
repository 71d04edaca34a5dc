//! Results as text for a person. The answer comes first, like things are folded together, and each harm has its cause.

mod advice;
pub(crate) mod agent;
mod clause;
pub(crate) mod cluster_outage;
mod echoes;
pub(crate) mod explain;
pub(crate) mod headline;
pub(crate) mod outcome;
mod page;
pub(crate) mod risks;
pub(crate) mod sweep;
mod sweep_headline;
pub(crate) mod timeline;
pub(crate) mod words;
mod wrap;

pub(crate) use self::page::{Page, Tone};
