//! The agent's rules and readers, with no cluster.

mod events;
mod files;
mod journal;
mod kernel;
mod parsers;
mod plugins;
mod pressure;
mod rig;
mod rules;
mod unreadable;
