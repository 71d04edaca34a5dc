//! How a request fails, and how long to wait before the next.

use std::error::Error;
use std::time::Duration;

use remuda_engine::in_flight::backoff;
use remuda_model::Span;

use crate::clock::duration;

#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display)]
pub enum ApiError {
    #[display("{message} ({code})")]
    Status { code: u16, message: String, retry_after: Option<Duration> },
    /// No whole answer came, so the request may or may not have taken effect.
    NoAnswer(String),
    /// It was never sent, since this process may not write.
    #[display("this process may not write now")]
    Barred,
}

impl ApiError {
    pub(super) fn caused_by(error: &dyn Error) -> ApiError {
        let root = std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error);
        ApiError::NoAnswer(without_passwords(&root.to_string()))
    }

    pub(crate) fn too_slow(limit: Duration) -> ApiError {
        ApiError::NoAnswer(format!("no answer within {:.0}s", limit.as_secs_f32()))
    }

    pub fn code(&self) -> Option<u16> {
        match self {
            ApiError::Status { code, .. } => Some(*code),
            _ => None,
        }
    }

    /// Whether the server is overloaded, broken or away, so that the same request may succeed later.
    pub(crate) fn is_passing(&self) -> bool {
        matches!(self, ApiError::NoAnswer(_) | ApiError::Status { code: 429 | 500.., .. })
    }

    /// The wait after this many failures in a row: doubling, and at least what the server asked for.
    pub fn wait(&self, failures: u32) -> Duration {
        duration(backoff(failures, self.retry_after()))
    }

    pub(crate) fn retry_after(&self) -> Span {
        let ApiError::Status { retry_after: Some(asked), .. } = self else { return Span::ZERO };
        Span(asked.as_millis().try_into().unwrap_or(i64::MAX))
    }
}

/// For a library's fault, which may quote a URL. A malformed one can have anything in its password, so all is left
/// out from the first place where a user's name could start to the last `@`.
pub(super) fn without_passwords(text: &str) -> String {
    let (Some((first, _)), Some((before, after))) = (text.split_once('@'), text.rsplit_once('@')) else {
        return text.into();
    };
    let word = first.trim_end_matches(|letter: char| !letter.is_whitespace()).len();
    let start = first.find("://").map_or(word, |scheme| scheme + "://".len());
    if before[start..].contains(':') { format!("{}***@{after}", &before[..start]) } else { text.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_and_honour_the_server() {
        let cases =
            [(1, None, 200), (2, None, 400), (u32::MAX, None, 10_000), (1, Some(3), 3000), (1, Some(999), 60_000)];
        for (failures, asked, millis) in cases {
            let retry_after = asked.map(Duration::from_secs);
            let error = ApiError::Status { code: 429, message: String::new(), retry_after };
            assert_eq!(error.wait(failures), Duration::from_millis(millis), "{failures} failures, asked {asked:?}");
        }
    }
}
