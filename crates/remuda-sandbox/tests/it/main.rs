//! The sandbox, driven by the real kubectl and helm.

mod clients;
mod collection;
mod safety;
mod transcripts;
