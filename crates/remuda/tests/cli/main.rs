//! Runs the built `remuda` as its users do.

mod agent;
mod commands;
mod diff;
mod disks;
mod docs;
mod examples;
mod explain;
mod fixtures;
mod gates;
mod laid_over;
mod library;
mod limits;
mod luck;
mod manifests;
mod order;
mod outcome_schema;
mod remedies;
mod reports;
mod run;
mod schemas;
mod simulate;
mod sweep;
mod unrendered;
mod untidy;
mod usage;
mod wording;
