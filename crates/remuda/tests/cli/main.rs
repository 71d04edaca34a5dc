//! Runs the built `remuda` as its users do.

mod examples;
mod explain;
mod library;
mod manifests;
mod remedies;
mod run;
mod simulate;
mod sweep;
