//! The SDK's configuration, and a client for each region.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use aws_config::environment::EnvironmentVariableRegionProvider;
use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::ProfileFileRegionProvider;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_ec2::Client;
use aws_sdk_ec2::config::{ProvideCredentials, SharedHttpClient};
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::{Builder, Connector, tls};
use remuda_document::Diagnostic;
use remuda_live::Failure;
use remuda_model::Sym;

use crate::errors::root_cause;

/// The driver gives a call a minute, and a call makes several requests.
const ATTEMPT: Duration = Duration::from_secs(20);

pub(crate) struct Clients {
    config: SdkConfig,
    by_region: Mutex<HashMap<Sym, Client>>,
}

impl Clients {
    pub(crate) fn new(config: SdkConfig) -> Clients {
        Clients { config, by_region: Mutex::default() }
    }

    pub(crate) fn of(&self, region: Sym) -> Client {
        let make = || {
            let config = aws_sdk_ec2::config::Builder::from(&self.config).region(Region::new(region.as_str()));
            Client::from_conf(config.build())
        };
        self.by_region.lock().unwrap_or_else(PoisonError::into_inner).entry(region).or_insert_with(make).clone()
    }
}

pub(crate) async fn config_from_environment() -> Result<SdkConfig, Failure> {
    // Only STS uses it, as each pool has its own. The SDK's chain would go on to ask the instance metadata service.
    let region = RegionProviderChain::first_try(EnvironmentVariableRegionProvider::new())
        .or_else(ProfileFileRegionProvider::new())
        .or_else(Region::from_static("us-east-1"));
    let config = aws_config::defaults(BehaviorVersion::latest())
        .http_client(http_client())
        .region(region)
        .timeout_config(TimeoutConfig::builder().operation_attempt_timeout(ATTEMPT).build())
        .load()
        .await;
    if let Some(credentials) = config.credentials_provider()
        && let Err(error) = credentials.provide_credentials().await
    {
        let fault = Diagnostic::error(format!("cannot get AWS credentials: {}", root_cause(&error)));
        return Err(Failure::Unable(fault.hint(
            "give the service account an IAM role, or set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        )));
    }
    Ok(config)
}

/// Made as the SDK makes its default client, but with `ring`. `build_https` would ignore the proxy variables.
fn http_client() -> SharedHttpClient {
    Builder::new().build_with_connector_fn(|settings, components| {
        let mut connector = Connector::builder().tls_provider(tls::Provider::Rustls(CryptoMode::Ring));
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector.proxy_config(ProxyConfig::from_env()).build()
    })
}
