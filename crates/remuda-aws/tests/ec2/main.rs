//! The provider against scripted replies on loopback, for all that moto gets wrong or cannot do.

mod ending;
mod launching;
mod listing;
mod parameters;
mod server;
mod user_data;
mod zones;

use remuda_live::provider::{Launch, ProviderError, Site};
use remuda_model::read::pool::aws_node_pool;

const UID: &str = "5d0c7a52-1f6e-4b0a-9c55-0e8a3f1b2c4d";
const TOKEN: &str = "remuda-0123456789abcdef-00000001";

fn site() -> Site {
    Site { cluster: "prod".into(), cluster_uid: UID.into(), region: "eu-west-1".into() }
}

/// Of the pool `batch`, whose template is `nodes`. `fields` are more of its spec, in YAML.
fn launch(fields: &str) -> Launch {
    let manifest = format!(
        "---\n{{metadata: {{name: batch, annotations: {{remuda.dev/launch-template: nodes}}}},
          spec: {{minNodeCount: 1, maxNodeCount: 3, instanceType: m5.xlarge, {fields}}}}}"
    );
    let pool = aws_node_pool(remuda_document::parse("pool", &manifest).unwrap()[0].root()).unwrap().remove(0);
    let (spec, template) = ((*pool.spec.unwrap()).clone(), Default::default());
    Launch { site: site(), pool: pool.name, token: TOKEN.into(), spec, template, proxy_secret: None }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(answer: Result<T, ProviderError>, words: &str) {
    assert!(matches!(&answer, Err(ProviderError::Refused(why)) if why.contains(words)), "{words}: {answer:?}");
}

#[track_caller]
fn assert_unknown<T: std::fmt::Debug>(answer: Result<T, ProviderError>, words: &str) {
    assert!(matches!(&answer, Err(ProviderError::Unknown(why)) if why.contains(words)), "{words}: {answer:?}");
}
