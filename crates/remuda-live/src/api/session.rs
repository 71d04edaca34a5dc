//! A client that stays signed in. `kube` renews tokens by itself, but not a credential plugin's certificate.

use std::sync::Arc;

use kube::{Client, Config};
use tokio::sync::Mutex;

use super::ApiError;
use super::error::without_passwords;
use crate::clock::time_of_day;

#[derive(Clone)]
pub(super) struct Session {
    config: Arc<Config>,
    client: Arc<Mutex<Client>>,
}

impl Session {
    pub(super) fn start(config: Config) -> Result<Session, String> {
        Ok(Session { client: Arc::new(Mutex::new(sign_in(&config)?)), config: Arc::new(config) })
    }

    pub(super) async fn client(&self) -> Result<Client, ApiError> {
        let mut held = self.client.clone().lock_owned().await;
        if held.valid_until().is_none_or(|end| time_of_day().0 < end.as_millisecond()) {
            return Ok(held.clone());
        }
        // The task keeps the lock, so its work counts even if this request gives up waiting.
        let config = self.config.clone();
        let renewal = tokio::task::spawn_blocking(move || sign_in(&config).inspect(|fresh| *held = fresh.clone()));
        let renewed = renewal.await.map_err(|error| ApiError::caused_by(&error))?;
        renewed.map_err(|fault| ApiError::NoAnswer(format!("cannot sign in again: {fault}")))
    }
}

/// What follows the first line of a fault may be a credential plugin's output, so it is left out.
fn sign_in(config: &Config) -> Result<Client, String> {
    let brief = |fault: kube::Error| {
        without_passwords(&fault.to_string()).split(['\n', '{']).next().unwrap_or_default().to_owned()
    };
    Client::try_from(config.clone()).map_err(brief)
}
