//! The live driver: watches feed the engine, and its actions become requests. It decides nothing.

mod adoption;
mod description;
mod dry_run;
mod election;
mod events;
mod footing;
mod freshness;
mod guards;
mod job;
mod labels;
mod machines;
mod options;
mod outbox;
mod owners;
mod ownership;
mod pool_status;
mod requests;
mod rivals;
mod seen;
mod stamps;
mod survey;
mod taint_times;
mod targets;
mod term;
mod view;

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use remuda_document::Diagnostic;
use tokio::signal::unix::{SignalKind, signal};

use self::election::Election;
pub use self::options::Options;
pub(crate) use self::requests::taint_json;
use self::seen::Reader;
use self::term::Term;
use crate::api::{Api, Fence, Kind};
use crate::metrics::METRICS;
use crate::provider::{Provider, ProviderChoice, Simulated};
use crate::{Failure, health};

/// For each of the two steps of a clean stop.
const LONGEST_FAREWELL: Duration = Duration::from_secs(4);

/// What a term reaches the world through.
struct Links {
    api: Api,
    pools: Api,
    provider: Option<Arc<dyn Provider>>,
    reader: Reader,
}

impl Links {
    fn api_for(&self, kind: Kind) -> &Api {
        if kind == Kind::AWSNodePool { &self.pools } else { &self.api }
    }
}

/// Runs until SIGTERM or SIGINT. The provider is needed only for the autoscaler.
pub fn run_controllers(options: &Options, provider: Option<ProviderChoice>) -> Result<(), Failure> {
    guards::check_options(options, provider.is_some())?;
    crate::block_on(async {
        let (mut stop, fence) = (pin!(stop_signal()?), Fence::default());
        let links = tokio::select! {
            links = prepare(options, provider, &fence) => links?,
            () = &mut stop => return Ok(()),
        };
        if options.dry_run {
            tracing::info!("this is a dry run: nothing will be written");
            let mut term = Term::start(options, &links);
            tokio::select! { () = term.run() => {}, () = stop => {} }
        } else {
            lead(options, &links, Election::new(&links.api, options, fence), stop).await?;
        }
        tracing::info!("stopped");
        Ok(())
    })
}

/// The fence opens only through an election, so a dry run cannot write.
async fn prepare(options: &Options, provider: Option<ProviderChoice>, fence: &Fence) -> Result<Links, Failure> {
    let api = Api::connect(&options.connection).await?.writing(Some(fence.clone()));
    let pools = match &options.pools {
        Some(connection) => Api::connect(connection).await?.writing(Some(fence.clone())),
        None => api.clone(),
    };
    if let Some(address) = options.listen {
        health::serve(address).await?;
    }
    let provider = match provider.filter(|_| options.enabled.autoscaler) {
        Some(ProviderChoice::Simulated) => Some(Arc::new(Simulated::new(api.clone(), options)) as Arc<dyn Provider>),
        Some(ProviderChoice::Other(make)) => Some(make.await?),
        None => None,
    };
    let links = Links { api, pools, provider, reader: Reader { cluster_name: options.cluster_name } };
    guards::check_access(options, &links).await?;
    rivals::refuse_to_start(options, &links.api).await?;
    let controllers = options.controllers().collect::<Vec<_>>().join(",");
    tracing::info!(server = links.api.server(), controllers, version = env!("CARGO_PKG_VERSION"), "started");
    Ok(links)
}

/// Each term starts from a fresh list, so it sees all that the last leader did.
async fn lead(
    options: &Options,
    links: &Links,
    mut election: Election,
    mut stop: Pin<&mut impl Future<Output = ()>>,
) -> Result<(), Failure> {
    loop {
        tokio::select! {
            won = election.win() => won.map_err(|error| links.api.failure("take the leases", &error))?,
            () = &mut stop => break,
        }
        tracing::info!("leading");
        METRICS.leader.set(1);
        let mut term = Term::start(options, links);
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

pub fn stop_signal() -> Result<impl Future<Output = ()>, Failure> {
    let listen = |kind| {
        signal(kind).map_err(|error| Failure::Unable(Diagnostic::error(format!("cannot listen for signals: {error}"))))
    };
    let (mut terminate, mut interrupt) = (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}
