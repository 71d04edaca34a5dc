//! The requests for one step of the ledger, and how they ended.

use std::fmt;

use remuda_model::read::Sharing;
use remuda_model::{Effect, Time};

use super::ledger::Sign;
use super::seen::{Reader, Seen, beat};
use crate::api::{Api, ApiError, Kind, Request, Subject};

pub(super) struct Job {
    pub(super) subject: Subject,
    pub(super) serial: u64,
    pub(super) plan: Plan,
}

pub(super) struct Plan {
    pub(super) check: Option<Check>,
    /// In order. The last answers with the object, unless there is a `sign`.
    pub(super) requests: Vec<Request>,
    pub(super) sign: Option<Sign>,
    /// How many of the object's writes it carries out.
    pub(super) covers: usize,
}

/// A precondition on another object, which the API cannot state. A watch may have stalled moments ago, so what does
/// harm is checked against the server first. An object that is gone passes.
pub(super) enum Check {
    StillSilent { lease: Subject, renewed: Option<Time> },
    StillTainted { node: Subject },
}

pub(super) struct Outcome {
    pub(super) subject: Subject,
    pub(super) serial: u64,
    pub(super) sign: Option<Sign>,
    pub(super) covers: usize,
    pub(super) result: Result<Option<Seen>, Fault>,
    /// The server is overloaded or away.
    pub(super) is_overload: bool,
}

#[derive(Debug)]
pub(super) enum Fault {
    Api(ApiError),
    Outdated(&'static str),
}

impl Job {
    pub(super) async fn run(self, api: Api, reader: Reader) -> Outcome {
        let Job { subject, serial, plan } = self;
        let (sign, covers) = (plan.sign, plan.covers);
        let result = plan.run(&api, reader, subject.kind).await;
        let is_overload = matches!(&result, Err(Fault::Api(error)) if match error.code() {
            // The Eviction API says 429 for a budget that is spent, and 500 for a pod under two.
            Some(429 | 500) if sign == Some(Sign::Leaving) => false,
            _ => error.is_passing(),
        });
        Outcome { subject, serial, sign, covers, result, is_overload }
    }
}

impl Plan {
    async fn run(self, api: &Api, reader: Reader, kind: Kind) -> Result<Option<Seen>, Fault> {
        if let Some(check) = &self.check {
            check.run(api).await?;
        }
        let mut last = None;
        for request in self.requests {
            last = Some(api.send(request).await?);
        }
        let answer = last.filter(|_| self.sign.is_none()).map(|reply| reply.document()).transpose()?;
        Ok(answer.map(|object| reader.read(kind, &Sharing::default(), object.root(), false)))
    }
}

impl Check {
    async fn run(&self, api: &Api) -> Result<(), Fault> {
        let (Check::StillSilent { lease: subject, .. } | Check::StillTainted { node: subject }) = self;
        let Some(object) = api.get(subject).await? else { return Ok(()) };
        let mut taints = object.root().get("spec").get("taints").items();
        match self {
            Check::StillSilent { renewed, .. } if beat(Kind::Lease, object.root()) != *renewed => {
                Err(Fault::Outdated("its lease has been renewed"))
            }
            Check::StillTainted { .. }
                if !taints.any(|held| held.get("effect").text() == Some(Effect::NoExecute.name())) =>
            {
                Err(Fault::Outdated("its node has no NoExecute taint any more"))
            }
            _ => Ok(()),
        }
    }
}

impl Fault {
    /// Whether it is unknown if the write took effect.
    pub(super) fn is_unknown(&self) -> bool {
        matches!(self, Fault::Api(ApiError::NoAnswer(_) | ApiError::Status { code: 500.., .. }))
    }
}

impl From<ApiError> for Fault {
    fn from(error: ApiError) -> Fault {
        Fault::Api(error)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Api(error) => error.fmt(f),
            Fault::Outdated(why) => f.write_str(why),
        }
    }
}
