//! The live driver: watches feed the engine, and its actions become requests. It decides nothing.

mod leader;
mod machines;
mod options;
mod preflight;
mod term;
mod view;
mod writes;

use std::pin::pin;
use std::sync::Arc;

use remuda_document::Diagnostic;
use tokio::signal::unix::{SignalKind, signal};

use self::leader::rivals;
pub use self::options::Options;
use self::term::Term;
use self::view::seen::Reader;
pub(crate) use self::writes::requests::taint_json;
use crate::api::{Api, Fence, Kind};
use crate::provider::{Provider, ProviderChoice, Simulated};
use crate::{Failure, health};

/// What a term reaches the world through.
pub(crate) struct Clients {
    api: Api,
    pools: Api,
    provider: Option<Arc<dyn Provider>>,
    reader: Reader,
}

impl Clients {
    fn api_for(&self, kind: Kind) -> &Api {
        if kind == Kind::AWSNodePool { &self.pools } else { &self.api }
    }
}

/// Runs until SIGTERM or SIGINT. The provider is needed only for the autoscaler.
pub fn run_controllers(options: &Options, provider: Option<ProviderChoice>) -> Result<(), Failure> {
    preflight::check_options(options, provider.is_some())?;
    crate::block_on(async {
        let (mut stop, fence) = (pin!(stop_signal()?), Fence::default());
        let clients = tokio::select! {
            clients = prepare(options, provider, &fence) => clients?,
            () = &mut stop => return Ok(()),
        };
        if options.dry_run {
            tracing::info!("this is a dry run: nothing will be written");
            let mut term = Term::start(options, &clients);
            tokio::select! { () = term.run() => {}, () = stop => {} }
        } else {
            leader::lead(options, &clients, fence, stop).await?;
        }
        tracing::info!("stopped");
        Ok(())
    })
}

/// The fence opens only through an election, so a dry run cannot write.
async fn prepare(options: &Options, provider: Option<ProviderChoice>, fence: &Fence) -> Result<Clients, Failure> {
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
    let clients = Clients { api, pools, provider, reader: Reader { cluster_name: options.cluster_name } };
    preflight::check_access(options, &clients).await?;
    rivals::refuse_to_start(options, &clients.api).await?;
    let controllers = options.controllers().collect::<Vec<_>>().join(",");
    tracing::info!(server = clients.api.server(), controllers, version = env!("CARGO_PKG_VERSION"), "started");
    Ok(clients)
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
