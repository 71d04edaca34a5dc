//! The parameters of a launch: the pool's fields over its launch template.

use std::collections::BTreeMap;

use aws_sdk_ec2::Client;
use aws_sdk_ec2::operation::run_instances::builders::RunInstancesFluentBuilder;
use aws_sdk_ec2::types::{
    IamInstanceProfileSpecification, InstanceMetadataOptionsRequest, InstanceMetadataTagsState,
    LaunchTemplateSpecification, ResourceType, ResponseLaunchTemplateData, Tag, TagSpecification,
};
use remuda_live::provider::{Launch, ProviderError};
use remuda_model::{PoolSpec, Sym, stable_hash};

use crate::errors::judge;
use crate::instances::{CLUSTER_TAG, CLUSTER_UID_TAG, POOL_TAG, TOKEN_TAG};
use crate::{network, user_data, volumes};

const ANNOTATION: &str = "remuda.dev/launch-template";

pub(crate) async fn build(client: &Client, launch: &Launch) -> Result<RunInstancesFluentBuilder, ProviderError> {
    let spec = &launch.spec;
    let (version, template) = launch_template(client, spec).await?;
    let user_data = user_data::for_launch(template.user_data(), launch).map_err(ProviderError::Refused)?;
    let request = client
        .run_instances()
        // EC2's tokens are the whole account's, and a restored cluster has another's orders.
        .client_token(format!("{}-{:016x}", launch.token, stable_hash(&launch.site.cluster_uid)))
        .min_count(1)
        .max_count(1)
        .launch_template(version)
        .instance_type(spec.instance_type.as_str().into())
        .set_key_name(given(spec.key_name).map(String::from))
        .set_iam_instance_profile(given(spec.iam_instance_profile).map(instance_profile))
        .set_block_device_mappings(volumes::mappings(client, &template, &spec.root_volume).await?)
        .set_tag_specifications(Some(tags(&template, launch)))
        .set_metadata_options(metadata_options(&template))
        .user_data(user_data);
    Ok(network::place(request, &template, launch))
}

/// Generated manifests often say `""` for a field that is not set.
pub(crate) fn given(field: Option<Sym>) -> Option<&'static str> {
    field.map(|text| text.as_str().trim()).filter(|text| !text.is_empty())
}

/// Of a name or id, with `:VERSION` or not. The launch names the very version whose user data was read.
pub(crate) async fn launch_template(
    client: &Client,
    spec: &PoolSpec,
) -> Result<(LaunchTemplateSpecification, ResponseLaunchTemplateData), ProviderError> {
    let annotation = given(spec.launch_template).ok_or_else(|| {
        ProviderError::Refused(format!(
            "it has no annotation {ANNOTATION}; name the launch template that has its image and join script"
        ))
    })?;
    let (name, version) = annotation.split_once(':').unwrap_or((annotation, "$Default"));
    let is_id = name
        .strip_prefix("lt-")
        .is_some_and(|rest| rest.len() >= 8 && rest.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let (id, name) = (is_id.then(|| name.to_owned()), (!is_id).then(|| name.to_owned()));
    let request = client.describe_launch_template_versions().versions(version).resolve_alias(true);
    let answer = request.set_launch_template_id(id.clone()).set_launch_template_name(name.clone()).send().await;
    let doing = format!("read the launch template {annotation:?}");
    let versions = answer.map_err(|error| judge(&doing, &error))?.launch_template_versions;
    let found = versions.into_iter().flatten().find_map(|found| found.version_number.zip(found.launch_template_data));
    let (number, data) = found.ok_or_else(|| ProviderError::Refused(format!("could not {doing}: it is not there")))?;
    let version = LaunchTemplateSpecification::builder().set_launch_template_id(id).set_launch_template_name(name);
    Ok((version.version(number.to_string()).build(), data))
}

/// With tags in its metadata, EC2 refuses an instance any tag that has a slash. The other options are repeated, lest
/// one such as required tokens be lost.
fn metadata_options(template: &ResponseLaunchTemplateData) -> Option<InstanceMetadataOptionsRequest> {
    let given = template.metadata_options()?;
    let options = InstanceMetadataOptionsRequest::builder()
        .instance_metadata_tags(InstanceMetadataTagsState::Disabled)
        .set_http_endpoint(given.http_endpoint().map(|state| state.as_str().into()))
        .set_http_protocol_ipv6(given.http_protocol_ipv6().map(|state| state.as_str().into()))
        .set_http_put_response_hop_limit(given.http_put_response_hop_limit())
        .set_http_tokens(given.http_tokens().map(|state| state.as_str().into()));
    (given.instance_metadata_tags()?.as_str() == "enabled").then(|| options.build())
}

fn instance_profile(name: &str) -> IamInstanceProfileSpecification {
    let profile = IamInstanceProfileSpecification::builder();
    if name.starts_with("arn:") { profile.arn(name) } else { profile.name(name) }.build()
}

/// Of two with one key, Remuda's beats the pool's, and that the template's.
fn tags(template: &ResponseLaunchTemplateData, launch: &Launch) -> Vec<TagSpecification> {
    let mut by_resource: BTreeMap<&str, BTreeMap<&str, &str>> = BTreeMap::new();
    for inherited in template.tag_specifications() {
        let Some(resource) = inherited.resource_type() else { continue };
        let pairs = inherited.tags().iter().filter_map(|tag| Some((tag.key()?, tag.value().unwrap_or_default())));
        by_resource.entry(resource.as_str()).or_default().extend(pairs);
    }
    let own = [
        (CLUSTER_TAG, launch.site.cluster),
        (CLUSTER_UID_TAG, launch.site.cluster_uid),
        (POOL_TAG, launch.pool),
        (TOKEN_TAG, launch.token),
    ];
    for resource in ["instance", "volume"] {
        let tags = by_resource.entry(resource).or_default();
        tags.extend(launch.spec.tags.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        tags.extend(own.map(|(key, value)| (key, value.as_str())));
    }
    let specification = |(resource, tags): (&str, BTreeMap<&str, &str>)| {
        let tags = tags.into_iter().map(|(key, value)| Tag::builder().key(key).value(value).build());
        TagSpecification::builder().resource_type(ResourceType::from(resource)).set_tags(Some(tags.collect())).build()
    };
    by_resource.into_iter().filter(|(_, tags)| !tags.is_empty()).map(specification).collect()
}
