//! Seeded property tests, which need to choose the batch size and the parser.

mod batches;
mod json;
mod random;
mod short_cut;
