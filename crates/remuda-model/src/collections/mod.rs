//! Containers that are cheap to clone, and whose order is the same in every run.

pub(crate) mod cow;
pub(crate) mod deadlines;
pub(crate) mod sym;
pub(crate) mod table;
