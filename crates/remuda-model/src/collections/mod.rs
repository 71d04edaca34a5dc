//! Containers that are cheap to clone, and whose order is the same in every run.

pub(crate) mod cow;
mod cow_vec;
pub(crate) mod deadlines;
pub(crate) mod shared_map;
pub(crate) mod stamp;
pub(crate) mod sym;
pub(crate) mod table;
