//! The pool's subnet and security groups. EC2 refuses them at the top of a launch that has network interfaces.

use aws_sdk_ec2::operation::run_instances::builders::RunInstancesFluentBuilder;
use aws_sdk_ec2::types::{
    ConnectionTrackingSpecificationRequest, EnaSrdSpecificationRequest, EnaSrdUdpSpecificationRequest,
    InstanceNetworkInterfaceSpecification, Ipv4PrefixSpecificationRequest, Ipv6PrefixSpecificationRequest,
    LaunchTemplateInstanceNetworkInterfaceSpecification, ResponseLaunchTemplateData,
};
use remuda_live::provider::Launch;

use crate::request::given;
use crate::zones;

pub(crate) fn place(
    request: RunInstancesFluentBuilder,
    template: &ResponseLaunchTemplateData,
    launch: &Launch,
) -> RunInstancesFluentBuilder {
    let (spec, request) = (&launch.spec, request.set_placement(zones::placement(template, launch)));
    let subnet = given(spec.subnet).map(String::from);
    let groups: Vec<String> = spec.security_groups.iter().map(ToString::to_string).collect();
    let groups = Some(groups).filter(|groups| !groups.is_empty());
    let mut interfaces: Vec<_> = template.network_interfaces().iter().cloned().map(inherited).collect();
    let Some(primary) = interfaces.iter().min_by_key(|held| (held.device_index, held.network_card_index.unwrap_or(0)))
    else {
        return request.set_subnet_id(subnet).set_security_group_ids(groups);
    };
    if subnet.is_none() && groups.is_none() {
        return request;
    }
    // A further interface follows the first, unless the template sets it apart.
    let (old_subnet, old_groups) = (primary.subnet_id.clone(), primary.groups.clone());
    for interface in &mut interfaces {
        if subnet.is_some() && (interface.subnet_id.is_none() || interface.subnet_id == old_subnet) {
            interface.subnet_id.clone_from(&subnet);
        }
        if groups.is_some() && (interface.groups().is_empty() || interface.groups == old_groups) {
            interface.groups.clone_from(&groups);
        }
    }
    request.set_network_interfaces(Some(interfaces))
}

fn inherited(from: LaunchTemplateInstanceNetworkInterfaceSpecification) -> InstanceNetworkInterfaceSpecification {
    let ipv4_prefixes = from.ipv4_prefixes.map(|prefixes| {
        let builder = Ipv4PrefixSpecificationRequest::builder;
        prefixes.into_iter().map(|prefix| builder().set_ipv4_prefix(prefix.ipv4_prefix).build()).collect()
    });
    let ipv6_prefixes = from.ipv6_prefixes.map(|prefixes| {
        let builder = Ipv6PrefixSpecificationRequest::builder;
        prefixes.into_iter().map(|prefix| builder().set_ipv6_prefix(prefix.ipv6_prefix).build()).collect()
    });
    let express = from.ena_srd_specification.map(|express| {
        let udp = express.ena_srd_udp_specification.map(|udp| {
            EnaSrdUdpSpecificationRequest::builder().set_ena_srd_udp_enabled(udp.ena_srd_udp_enabled).build()
        });
        let builder = EnaSrdSpecificationRequest::builder().set_ena_srd_enabled(express.ena_srd_enabled);
        builder.set_ena_srd_udp_specification(udp).build()
    });
    let tracking = from.connection_tracking_specification.map(|tracking| {
        ConnectionTrackingSpecificationRequest::builder()
            .set_tcp_established_timeout(tracking.tcp_established_timeout)
            .set_udp_stream_timeout(tracking.udp_stream_timeout)
            .set_udp_timeout(tracking.udp_timeout)
            .build()
    });
    InstanceNetworkInterfaceSpecification::builder()
        .set_associate_carrier_ip_address(from.associate_carrier_ip_address)
        .set_associate_public_ip_address(from.associate_public_ip_address)
        .set_connection_tracking_specification(tracking)
        .set_delete_on_termination(from.delete_on_termination)
        .set_description(from.description)
        .device_index(from.device_index.unwrap_or(0))
        .set_ena_queue_count(from.ena_queue_count)
        .set_ena_srd_specification(express)
        .set_groups(listed(from.groups))
        .set_interface_type(from.interface_type)
        .set_ipv4_prefix_count(from.ipv4_prefix_count)
        .set_ipv4_prefixes(listed(ipv4_prefixes))
        .set_ipv6_address_count(from.ipv6_address_count)
        .set_ipv6_addresses(listed(from.ipv6_addresses))
        .set_ipv6_prefix_count(from.ipv6_prefix_count)
        .set_ipv6_prefixes(listed(ipv6_prefixes))
        .set_network_card_index(from.network_card_index)
        .set_network_interface_id(from.network_interface_id)
        .set_primary_ipv6(from.primary_ipv6)
        .set_private_ip_address(from.private_ip_address)
        .set_private_ip_addresses(listed(from.private_ip_addresses))
        .set_secondary_private_ip_address_count(from.secondary_private_ip_address_count)
        .set_subnet_id(from.subnet_id)
        .build()
}

fn listed<T>(items: Option<Vec<T>>) -> Option<Vec<T>> {
    items.filter(|items| !items.is_empty())
}
