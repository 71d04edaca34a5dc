//! The writes that the engine has decided on, and whose outcome its view does not show yet.
//!
//! The view shows each action as done at once. The [`Ledger`] says when each may be sent, and when the view is to go
//! back to what the API server has. A driver brings it the actions, the replies, the watch and the time.

mod ledger;
mod order;
mod provider;
mod request;
mod write;

pub use self::ledger::{Ledger, Settled};
pub use self::request::{Failure, Reply, Request, RequestId, backoff};
pub use self::write::{Decision, Object, Target, View, Write};
