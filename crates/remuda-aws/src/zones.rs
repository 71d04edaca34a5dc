//! The zones that a pool's instances can be in, and the placement that holds one to the zone that was promised.

use aws_sdk_ec2::Client;
use aws_sdk_ec2::types::{Filter, LaunchTemplatePlacement, Placement, ResponseLaunchTemplateData};
use remuda_live::provider::{Launch, ProviderError};
use remuda_model::{PoolSpec, Sym, names};

use crate::errors::judge;
use crate::request::{given, launch_template};

/// What decides the zone.
enum Anchor<'a> {
    Subnet(&'a str),
    Interface(&'a str),
    Zone(&'a str),
    ZoneId(&'a str),
    /// Any default subnet would do.
    Nothing,
}

fn anchor(template: &ResponseLaunchTemplateData) -> Anchor<'_> {
    let interfaces = template.network_interfaces().iter();
    let primary = interfaces.min_by_key(|held| (held.device_index.unwrap_or(0), held.network_card_index.unwrap_or(0)));
    let placement = template.placement();
    let anchors = [
        primary.and_then(|primary| set(primary.subnet_id())).map(Anchor::Subnet),
        primary.and_then(|primary| set(primary.network_interface_id())).map(Anchor::Interface),
        placement.and_then(|placement| set(placement.availability_zone())).map(Anchor::Zone),
        placement.and_then(|placement| set(placement.availability_zone_id())).map(Anchor::ZoneId),
    ];
    anchors.into_iter().flatten().next().unwrap_or(Anchor::Nothing)
}

fn set(field: Option<&str>) -> Option<&str> {
    field.filter(|text| !text.is_empty())
}

pub(crate) async fn possible(client: &Client, spec: &PoolSpec) -> Result<Vec<Sym>, ProviderError> {
    let template;
    let anchor = match given(spec.subnet) {
        Some(subnet) => Anchor::Subnet(subnet),
        None => {
            template = launch_template(client, spec).await?.1;
            anchor(&template)
        }
    };
    let filter = |name: &str, value: &str| Filter::builder().name(name).values(value).build();
    let defaults = || client.describe_subnets().filters(filter("default-for-az", "true"));
    let request = match anchor {
        Anchor::Zone(zone) => return Ok(vec![zone.into()]),
        Anchor::Interface(id) => {
            return Err(ProviderError::Refused(format!("its launch template names the interface {id}, and no subnet")));
        }
        Anchor::Subnet(id) => client.describe_subnets().subnet_ids(id),
        Anchor::ZoneId(id) => defaults().filters(filter("availability-zone-id", id)),
        Anchor::Nothing => defaults(),
    };
    let found = request.send().await.map_err(|error| judge("find its subnet with ec2:DescribeSubnets", &error))?;
    Ok(found.subnets().iter().filter_map(|subnet| set(subnet.availability_zone())).map(Sym::from).collect())
}

/// `None` where the subnet or the template decides. Otherwise EC2 would choose.
pub(crate) fn placement(template: &ResponseLaunchTemplateData, launch: &Launch) -> Option<Placement> {
    let is_open = given(launch.spec.subnet).is_none() && matches!(anchor(template), Anchor::Nothing);
    let zone = launch.template.node.zone().or(launch.spec.labels.get(names::ZONE)).filter(|_| is_open)?;
    let from = template.placement().cloned().unwrap_or_else(|| LaunchTemplatePlacement::builder().build());
    let placement = Placement::builder()
        .availability_zone(zone.as_str())
        .set_affinity(from.affinity)
        .set_group_id(from.group_id)
        .set_group_name(from.group_name)
        .set_host_id(from.host_id)
        .set_host_resource_group_arn(from.host_resource_group_arn)
        .set_partition_number(from.partition_number)
        .set_tenancy(from.tenancy);
    Some(placement.build())
}
