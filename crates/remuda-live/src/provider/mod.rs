//! What the autoscaler needs of a cloud. A provider decides nothing, and keeps nothing that a restart would lose.

mod simulated;

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use remuda_model::{Instance, NodeTemplate, PoolSpec, Sym};

pub(crate) use self::simulated::Simulated;
use crate::Failure;
use crate::api::ApiError;

pub enum ProviderChoice {
    Simulated,
    /// It is awaited once, on the driver's runtime.
    Other(BoxFuture<'static, Result<Arc<dyn Provider>, Failure>>),
}

pub type Answer<'a, T> = BoxFuture<'a, Result<T, ProviderError>>;

/// An instance's id is the `providerID` that its Node will have. Every call must be safe to repeat.
///
/// The driver gives up on a call that takes a minute, and makes none but `list` in a dry run.
pub trait Provider: Send + Sync {
    /// Makes at most one machine for a token, however often it is asked, and returns that machine.
    fn launch<'a>(&'a self, launch: &'a Launch) -> Answer<'a, Instance>;

    /// This cluster's machines, each with its pool and token. It may miss new ones, and keep those that have ended.
    fn list(&self) -> Answer<'_, Vec<Instance>>;

    /// Switches a machine off. It counts as off only once `list` says so.
    fn stop(&self, instance: Sym) -> Answer<'_, ()>;

    /// Succeeds only if the machine is ending, has ended, or is known not to exist: its Node is deleted next.
    fn terminate(&self, instance: Sym) -> Answer<'_, ()>;

    /// Work of its own, which runs while this replica leads, and never in a dry run.
    fn tend(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub pool: Sym,
    /// Stored in the pool's status before the first call.
    pub token: Sym,
    pub spec: PoolSpec,
    /// The node that the autoscaler expects, with its zone, instance type, labels and taints.
    pub template: NodeTemplate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProviderError {
    /// Nothing was done, and asking again will not help. After a launch, the pool backs off.
    Refused(String),
    /// It may or may not have been done. The same call is made again.
    Unknown(String),
}

impl From<ApiError> for ProviderError {
    fn from(error: ApiError) -> ProviderError {
        match error.code() {
            Some(_) if !error.is_passing() => ProviderError::Refused(error.to_string()),
            _ => ProviderError::Unknown(error.to_string()),
        }
    }
}

impl fmt::Display for ProviderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ProviderError::Refused(why) | ProviderError::Unknown(why)) = self;
        f.write_str(why)
    }
}
