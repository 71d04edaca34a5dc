//! Answers in words, for people and for other programs. A renderer judges nothing.

pub(crate) mod brief;
pub(crate) mod diff;
pub(crate) mod explain;
mod fold;
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod junit;
pub(crate) mod markdown;
pub(crate) mod sarif;
pub(crate) mod size;
pub(crate) mod text;
pub(crate) mod told;
pub(crate) mod upgrade;
