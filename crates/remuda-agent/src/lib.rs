//! Internal to Remuda: watches one machine for problems and pressure.
