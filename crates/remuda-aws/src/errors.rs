//! What EC2's errors mean to the autoscaler.

use std::error::Error;

use aws_sdk_ec2::error::{ProvideErrorMetadata, SdkError};
use remuda_live::provider::ProviderError;

const THROTTLED: [&str; 4] = ["RequestLimitExceeded", "RequestThrottled", "Throttling", "ThrottlingException"];
/// These come with a 4xx status, and yet are no refusal. A mismatch means that the token has its instance already.
const PASSING: [&str; 4] =
    ["IdempotentParameterMismatch", "IncorrectInstanceState", "RequestExpired", "RequestTimeout"];
/// A reason goes into the pool's status and Events, and one for IAM ends with a kilobyte of code.
const LONGEST_MESSAGE: usize = 600;

pub(crate) fn is_throttled<E: ProvideErrorMetadata>(error: &SdkError<E>) -> bool {
    error.code().is_some_and(|code| THROTTLED.contains(&code))
}

/// `doing` follows "could not".
pub(crate) fn judge<E: ProvideErrorMetadata + Error + 'static>(doing: &str, error: &SdkError<E>) -> ProviderError {
    let status = error.raw_response().map(|response| response.status().as_u16());
    let Some(code) = error.code() else {
        let why = match status {
            Some(status) => format!("the answer, with status {status}, is not one of EC2's"),
            None => root_cause(error),
        };
        return ProviderError::Unknown(format!("could not {doing}: {why}"));
    };
    let message = error.message().unwrap_or_default();
    let why = format!("could not {doing}: {code}: {}", &message[..message.floor_char_boundary(LONGEST_MESSAGE)]);
    // A lack of capacity has status 500, and is final all the same.
    let is_sold_out = code.starts_with("Insufficient");
    let is_passing = is_throttled(error) || PASSING.contains(&code) || matches!(status, Some(408 | 429 | 500..));
    if is_passing && !is_sold_out { ProviderError::Unknown(why) } else { ProviderError::Refused(why) }
}

pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string()
}
