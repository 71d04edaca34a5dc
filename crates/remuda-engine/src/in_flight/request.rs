//! One request to the API server, and how it ends.

use remuda_model::Span;

use super::{Target, Write};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestId {
    pub target: Target,
    pub(super) serial: u64,
}

pub struct Request<'a, O, N> {
    /// With none, the object is only to be read.
    pub writes: &'a [Write<N>],
    /// The version that they were decided on, or that the last request made.
    pub base: &'a O,
    /// The newest version that is known.
    pub latest: &'a O,
}

#[derive(Clone, Debug)]
pub enum Reply<O> {
    /// With the object, if the answer has it.
    Done(Option<O>),
    /// The driver had to change the object first, so the writes are still to be sent.
    Prepared(O),
    /// What the writes concern is gone.
    NotSent,
    /// With the wait that the server asked for.
    Failed(Failure, Span),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The object has changed since its base version.
    Conflict,
    Refused,
    /// The server is overloaded or broken, so the same request may succeed later.
    Unavailable,
    /// The request may have taken effect, or may yet.
    NoAnswer,
}

/// The wait after this many failures in a row: doubling, and at least what the server asked for.
pub fn backoff(failures: u32, asked: Span) -> Span {
    Span(100 << failures.min(10)).min(Span::seconds(10)).max(asked).min(Span::minutes(1))
}
