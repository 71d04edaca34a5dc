//! Runs the built `remuda` as its users do.

mod agent;
mod commands;
mod docs;
mod examples;
mod explain;
mod fixtures;
mod library;
mod limits;
mod manifests;
mod outcome_schema;
mod remedies;
mod run;
mod schemas;
mod simulate;
mod sweep;
mod untidy;
mod usage;
mod wording;
