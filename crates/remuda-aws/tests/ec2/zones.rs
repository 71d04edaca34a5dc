//! Where a pool's instances can be.

use remuda_live::provider::Provider;
use remuda_model::{Labels, names};

use crate::server::Reply::{Error, Fine};
use crate::server::{RUN, Server, TEMPLATES, template, under};
use crate::{assert_refused, launch, site};

const SUBNETS: &str = "DescribeSubnets";
const IN_SUBNET: &str =
    "<networkInterfaceSet><item><deviceIndex>0</deviceIndex><subnetId>subnet-t</subnetId></item></networkInterfaceSet>";
const IN_ZONE: &str = "<placement><availabilityZone>eu-west-1b</availabilityZone></placement>";

#[tokio::test]
async fn the_pools_subnet_decides_and_then_the_templates_subnet_or_placement() {
    let cases = [
        ("subnetID: subnet-p", IN_SUBNET, Some("1=subnet-p"), "eu-west-1c"),
        ("", IN_SUBNET, Some("1=subnet-t"), "eu-west-1c"),
        ("", IN_ZONE, None, "eu-west-1b"),
        ("", "", Some("1.Name=default-for-az 1.Value.1=true"), "eu-west-1c"),
    ];
    for (fields, data, question, zone) in cases {
        let server = Server::start();
        server.on(TEMPLATES, [template(1, data)]);
        let subnets = "<subnetSet><item><availabilityZone>eu-west-1c</availabilityZone></item></subnetSet>";
        server.on(SUBNETS, [Fine(subnets.into())]);
        assert_eq!(server.provider().zones(site(), &launch(fields).spec).await, Ok(Some(vec![zone.into()])));
        let asked = server.requests(SUBNETS).pop();
        let asked = asked.map(|request| under(&request, "SubnetId.") + &under(&request, "Filter."));
        assert_eq!(asked.as_deref(), question);
    }
    let server = Server::start();
    server.on(SUBNETS, [Error(403, "UnauthorizedOperation")]);
    assert_refused(server.provider().zones(site(), &launch("").spec).await, "ec2:DescribeSubnets");
}

#[tokio::test]
async fn where_ec2_would_choose_the_launch_names_the_zone_that_was_promised() {
    let cases = [
        ("", "", "AvailabilityZone=eu-west-1a"),
        ("", "<placement><tenancy>dedicated</tenancy></placement>", "AvailabilityZone=eu-west-1a Tenancy=dedicated"),
        ("", IN_ZONE, ""),
        ("", IN_SUBNET, ""),
        ("subnetID: subnet-p", "", ""),
    ];
    for (fields, data, placement) in cases {
        let (server, mut order) = (Server::start(), launch(fields));
        order.template.node.labels = Labels::default().with(names::ZONE, "eu-west-1a");
        server.on(TEMPLATES, [template(1, data)]);
        server.provider().launch(&order).await.unwrap();
        assert_eq!(under(&server.requests(RUN)[0], "Placement."), placement, "{fields} {data}");
    }
}
