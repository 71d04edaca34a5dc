//! Carries out one of the ledger's requests, and says how it ended.

use remuda_engine::in_flight::{Failure, Reply};
use remuda_model::read::Sharing;
use remuda_model::{Effect, Span, Time};

use crate::api::{Api, ApiError, Kind, Request, Subject};
use crate::driver::view::seen::{Reader, Seen, beat};

pub(crate) struct Job {
    pub(crate) check: Option<Check>,
    /// In order.
    pub(crate) requests: Vec<Request>,
    pub(crate) answer: Answer,
}

/// What the last request answers with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answer {
    Object,
    /// The object, made ready for the writes, which are still to be sent.
    PreparedObject,
    /// Nothing that shows the write, so the watch has to.
    Status,
}

/// A precondition on another object, which the API cannot state. A watch may have stalled moments ago, so what does
/// harm is checked against the server first. An object that is gone passes.
pub(crate) enum Check {
    StillSilent { lease: Subject, renewed: Option<Time> },
    StillTainted { node: Subject },
}

#[derive(Debug, derive_more::Display, derive_more::From)]
pub(crate) enum JobError {
    #[from]
    Api(ApiError),
    Outdated(&'static str),
}

impl Job {
    pub(crate) async fn run(self, api: Api, reader: Reader, kind: Kind) -> Result<Reply<Seen>, JobError> {
        if let Some(check) = &self.check {
            check.run(&api).await?;
        }
        let mut last = None;
        for request in self.requests {
            last = Some(api.send(request).await?);
        }
        let Some(last) = last.filter(|_| self.answer != Answer::Status) else { return Ok(Reply::Done(None)) };
        let seen = reader.read(kind, &Sharing::default(), last.document()?.root(), false);
        Ok(if self.answer == Answer::Object { Reply::Done(Some(seen)) } else { Reply::Prepared(seen) })
    }
}

impl Check {
    async fn run(&self, api: &Api) -> Result<(), JobError> {
        let (Check::StillSilent { lease: subject, .. } | Check::StillTainted { node: subject }) = self;
        let Some(object) = api.get(subject).await? else { return Ok(()) };
        let mut taints = object.root().get("spec").get("taints").items();
        match self {
            Check::StillSilent { renewed, .. } if beat(Kind::Lease, object.root()) != *renewed => {
                Err(JobError::Outdated("its lease has been renewed"))
            }
            Check::StillTainted { .. }
                if !taints.any(|held| held.get("effect").text() == Some(Effect::NoExecute.name())) =>
            {
                Err(JobError::Outdated("its node has no NoExecute taint any more"))
            }
            _ => Ok(()),
        }
    }
}

impl JobError {
    pub(crate) fn reply(&self) -> Reply<Seen> {
        let JobError::Api(error) = self else { return Reply::Failed(Failure::Refused, Span::ZERO) };
        let failure = match error {
            ApiError::NoAnswer(_) | ApiError::Status { code: 504, .. } => Failure::NoAnswer,
            ApiError::Status { code: 409, .. } => Failure::Conflict,
            _ if error.is_passing() => Failure::Unavailable,
            _ => Failure::Refused,
        };
        Reply::Failed(failure, error.retry_after())
    }

    /// Whether it is unknown if the write took effect.
    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self, JobError::Api(ApiError::NoAnswer(_) | ApiError::Status { code: 500.., .. }))
    }
}
