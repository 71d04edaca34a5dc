//! Results for other programs and pages.

pub(crate) mod explain;
pub(crate) mod html;
pub(crate) mod junit;
pub(crate) mod markdown;
