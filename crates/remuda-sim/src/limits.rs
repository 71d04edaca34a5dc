//! Bounds on a rehearsal, so that no input can make one hang or use up memory.

use remuda_model::Span;

pub const MOST_STEPS: usize = 10_000;
/// With `MORE_EVENTS_PER_NODE`, so that a small cluster in a loop stops in little memory and a large one can be upgraded.
pub const MOST_EVENTS: usize = 1_000_000;
pub const MORE_EVENTS_PER_NODE: usize = 400;
/// The latest time of a step, and the longest `duration`.
pub const LONGEST_RUN: Span = Span::hours(366 * 24);
/// How long a run with no `duration` may go on after its last step.
pub const LONGEST_WAIT: Span = Span::hours(7 * 24);
/// In a round, each controller sees the changes of the round before. The count is for one call that moves the clock.
pub const MOST_ROUNDS: u64 = 5_000_000;

/// An ordered StatefulSet whose pods start in no time takes about four for each pod.
pub(crate) const MOST_ROUNDS_IN_AN_INSTANT: u64 = 200_000;
pub(crate) const MOST_CHANGES_AT_REST: usize = 20_000_000;
