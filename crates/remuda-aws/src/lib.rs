//! Internal to Remuda: the EC2 provider.

mod clients;
mod errors;
mod instances;
mod launch;
mod network;
mod provider;
mod request;
mod user_data;
mod volumes;
mod zones;

use std::sync::Arc;
use std::time::Duration;

use remuda_live::provider::{Provider, ProviderChoice};

pub use self::provider::Ec2;

/// EC2 shows a new instance within seconds, as a rule.
const LONGEST_INVISIBILITY: Duration = Duration::from_secs(60);

/// With the SDK's usual credentials, endpoint and proxy.
pub fn from_environment() -> ProviderChoice {
    ProviderChoice::Other(Box::pin(async {
        let config = clients::config_from_environment().await?;
        Ok(Arc::new(Ec2::new(config, LONGEST_INVISIBILITY)) as Arc<dyn Provider>)
    }))
}
