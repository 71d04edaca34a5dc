//! Seeded property tests.

mod batches;
mod json;
mod random;
mod short_cut;

/// `REMUDA_SEEDS=N` or `FROM..TO` takes the place of the usual count.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(text) = std::env::var("REMUDA_SEEDS") else { return 0..usual };
    let (from, to) = text.split_once("..").unwrap_or(("0", &text));
    from.parse().unwrap()..to.parse().unwrap()
}
