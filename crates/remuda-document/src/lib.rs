//! Internal to Remuda.
