//! Acts only while it holds the leases, and no other autoscaler is at work.

mod election;
pub(super) mod rivals;

use std::pin::Pin;
use std::time::Duration;

use self::election::Election;
use super::term::Term;
use super::{Clients, Options};
use crate::Failure;
use crate::api::Fence;
use crate::metrics::METRICS;

/// For each of the two steps of a clean stop.
const LONGEST_FAREWELL: Duration = Duration::from_secs(4);

/// Each term starts from a fresh list, so it sees all that the last leader did.
pub(crate) async fn lead(
    options: &Options,
    clients: &Clients,
    fence: Fence,
    mut stop: Pin<&mut impl Future<Output = ()>>,
) -> Result<(), Failure> {
    let mut election = Election::new(&clients.api, options, fence);
    loop {
        tokio::select! {
            won = election.win() => won.map_err(|error| clients.api.failure("take the leases", &error))?,
            () = &mut stop => break,
        }
        tracing::info!("leading");
        METRICS.leader.set(1);
        let mut term = Term::start(options, clients);
        let is_stopping = tokio::select! {
            biased;
            () = election.keep() => false,
            () = &mut stop => true,
            () = term.run() => true,
        };
        METRICS.leader.set(0);
        if !is_stopping {
            tracing::warn!("the leases are lost, so this replica has stopped acting");
        } else if tokio::time::timeout(LONGEST_FAREWELL, term.finish()).await.is_ok() {
            break;
        } else {
            // A write may still be on its way, so the leases are left to run out.
            return Ok(());
        }
    }
    let _ = tokio::time::timeout(LONGEST_FAREWELL, election.resign()).await;
    Ok(())
}
