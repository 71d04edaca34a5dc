//! At most one instance for a token.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use aws_sdk_ec2::config::retry::RetryConfig;
use aws_sdk_ec2::operation::run_instances::builders::RunInstancesFluentBuilder;
use remuda_live::provider::{Launch, Listed, ProviderError};
use remuda_model::{Instance, Sym};

use crate::clients::Clients;
use crate::errors::{is_throttled, judge};
use crate::instances::{self, CLUSTER_TAG, TOKEN_TAG, describe, tagged};
use crate::request;

/// In milliseconds. EC2 meters launches at a few a second, which a wait for the next scan would not use up.
const THROTTLE_WAITS: [u64; 5] = [250, 500, 1000, 2000, 4000];
const ATTEMPTS_KEPT: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(crate) struct Launcher {
    /// By token, those that may have been carried out. EC2 honours a token only with the same parameters and zone, so
    /// they are repeated as they were, whatever has been edited since.
    attempts: Mutex<HashMap<Sym, Attempt>>,
}

#[derive(Clone)]
struct Attempt {
    region: Sym,
    request: RunInstancesFluentBuilder,
    first: Instant,
}

impl Launcher {
    /// Looks before it launches, which is what counts after a restart, and where client tokens are not honoured.
    pub(crate) async fn launch(&self, clients: &Clients, launch: &Launch) -> Result<Instance, ProviderError> {
        let (cluster, token) = (launch.site.cluster, launch.token);
        let earlier = self.attempts().get(&token).cloned();
        let region = earlier.as_ref().map_or(launch.site.region, |attempt| attempt.region);
        let client = clients.of(region);
        let found = describe(&client, vec![tagged(CLUSTER_TAG, &cluster), tagged(TOKEN_TAG, &token)]).await?;
        let own = found.iter().filter_map(|instance| instances::listed(instance, launch.site));
        let with_token = own.filter(|listed| listed.instance.token == Some(token));
        let answer = match with_token.min_by_key(|listed| listed.is_unclaimed) {
            Some(Listed { instance, is_unclaimed: false, .. }) => Ok(instance),
            Some(Listed { instance, .. }) => {
                Err(ProviderError::Unknown(format!("{} has this token, and has yet to be adopted", instance.id)))
            }
            None => {
                let attempt = match earlier {
                    Some(attempt) => attempt,
                    None => Attempt { region, request: request::build(&client, launch).await?, first: Instant::now() },
                };
                self.attempts().insert(token, attempt.clone());
                run(attempt.request).await
            }
        };
        if !matches!(answer, Err(ProviderError::Unknown(_))) {
            self.attempts().remove(&token);
        }
        // The answer to a launch need not show the tags.
        answer.map(|instance| Instance { pool: Some(launch.pool), token: Some(token), ..instance })
    }

    fn attempts(&self) -> MutexGuard<'_, HashMap<Sym, Attempt>> {
        let mut attempts = self.attempts.lock().unwrap_or_else(PoisonError::into_inner);
        attempts.retain(|_, attempt| attempt.first.elapsed() < ATTEMPTS_KEPT);
        attempts
    }
}

/// Repeats only what was surely not carried out. After any other failure, the next call looks first.
async fn run(request: RunInstancesFluentBuilder) -> Result<Instance, ProviderError> {
    let mut waits = THROTTLE_WAITS.into_iter();
    let reservation = loop {
        let once = aws_sdk_ec2::Config::builder().retry_config(RetryConfig::disabled());
        match request.clone().customize().config_override(once).send().await {
            Ok(reservation) => break reservation,
            Err(error) => match waits.next().filter(|_| is_throttled(&error)) {
                Some(wait) => tokio::time::sleep(Duration::from_millis(wait)).await,
                None => return Err(judge("run an instance", &error)),
            },
        }
    };
    let launched = reservation.instances().iter().find_map(instances::read);
    launched.ok_or_else(|| ProviderError::Unknown("EC2 accepted the launch, but named no instance".into()))
}
