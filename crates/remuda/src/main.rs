//! The `remuda` command line.

mod commands;
mod failure;
mod faults;
mod input;
mod live_input;
mod output;
mod report;
mod settings;
mod text;

use std::process::ExitCode;

use clap::Parser;

/// A run makes and drops millions of small values on several threads. This takes about a third off its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    failure::conclude(commands::Cli::parse().run())
}
