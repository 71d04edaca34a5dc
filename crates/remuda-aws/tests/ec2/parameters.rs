//! A pool's fields on the wire, over its template's.

use remuda_live::provider::{Launch, Provider};

use crate::server::{RUN, Reply, Request, Server, TEMPLATES, template, under};
use crate::{TOKEN, launch};

const IMAGE: &str = "<imagesSet><item><rootDeviceName>/dev/xvda</rootDeviceName><blockDeviceMapping><item>
    <deviceName>/dev/xvda</deviceName><ebs><volumeSize>20</volumeSize></ebs></item>
    </blockDeviceMapping></item></imagesSet>";

async fn sent(template_data: &str, launch: &Launch) -> Request {
    let server = Server::start();
    server.on(TEMPLATES, [template(4, template_data)]);
    server.on("DescribeImages", [Reply::Fine(IMAGE.into())]);
    server.provider().launch(launch).await.unwrap();
    server.requests(RUN).remove(0)
}

#[tokio::test]
async fn every_field_reaches_the_launch() {
    let pool = "subnetID: subnet-1, keyName: ops, iamInstanceProfile: nodes, securityGroupIDs: [sg-1, sg-2],
        rootVolume: {sizeGiB: 100, volumeType: GP3, iops: 4000, kmsKeyARN: 'arn:aws:kms:eu-west-1:1:key/k'},
        tags: {team: 'r&d =+', remuda.dev/cluster: other}";
    let inherited = "<tagSpecificationSet><item><resourceType>instance</resourceType><tagSet>
        <item><key>Name</key><value>node</value></item><item><key>team</key><value>old</value></item>
        </tagSet></item></tagSpecificationSet>";
    let request = sent(inherited, &launch(pool)).await;
    let tags = |list: u32| -> Vec<String> {
        let field = |index: u32, name: &str| request.get(&format!("TagSpecification.{list}.Tag.{index}.{name}"));
        (1..).map_while(|index| Some(format!("{}={}", field(index, "Key")?, field(index, "Value")?))).collect()
    };
    let expected = [
        ("Region", "=eu-west-1"),
        ("LaunchTemplate.", "LaunchTemplateName=nodes Version=4"),
        ("InstanceType", "=m5.xlarge"),
        ("SubnetId", "=subnet-1"),
        ("KeyName", "=ops"),
        ("IamInstanceProfile.", "Name=nodes"),
        ("SecurityGroupId.", "1=sg-1 2=sg-2"),
        ("BlockDeviceMapping.1.DeviceName", "=/dev/xvda"),
        (
            "BlockDeviceMapping.1.Ebs.",
            "DeleteOnTermination=true Encrypted=true Iops=4000 KmsKeyId=arn:aws:kms:eu-west-1:1:key/k \
             VolumeSize=100 VolumeType=gp3",
        ),
        ("TagSpecification.1.ResourceType", "=instance"),
        ("TagSpecification.2.ResourceType", "=volume"),
    ];
    for (prefix, parameters) in expected {
        assert_eq!(under(&request, prefix), parameters, "{prefix}");
    }
    let token = format!("remuda.dev/token={TOKEN}");
    let uid = format!("remuda.dev/cluster-uid={}", crate::UID);
    let all = ["Name=node", "remuda.dev/cluster=prod", &uid, "remuda.dev/pool=batch", &token, "team=r&d =+"];
    assert_eq!(tags(1), all);
    assert_eq!(tags(2), all[1..]);
}

#[tokio::test]
async fn what_a_pool_leaves_out_is_left_to_the_template() {
    let request = sent("", &launch("keyName: '', iamInstanceProfile: '', subnetID: '', securityGroupIDs: []")).await;
    for prefix in ["KeyName", "IamInstanceProfile", "SubnetId", "SecurityGroup", "BlockDevice", "Network", "Placement"]
    {
        assert_eq!(under(&request, prefix), "", "{prefix}");
    }
    let zoned = sent("", &launch("labels: {topology.kubernetes.io/zone: eu-west-1c}")).await;
    assert_eq!(under(&zoned, "Placement."), "AvailabilityZone=eu-west-1c");
}

#[tokio::test]
async fn a_profile_may_be_an_arn_and_a_template_an_id_with_a_version() {
    let (server, mut pool) = (Server::start(), launch("iamInstanceProfile: 'arn:aws:iam::1:instance-profile/nodes'"));
    for annotation in ["lt-0123456789abcdef0:$Latest", "lt-nodes"] {
        pool.spec.launch_template = Some(annotation.into());
        server.provider().launch(&pool).await.unwrap();
    }
    let (asked, runs) = (server.requests(TEMPLATES), server.requests(RUN));
    assert_eq!(under(&asked[0], "LaunchTemplate"), "Id=lt-0123456789abcdef0 Version.1=$Latest");
    assert_eq!(under(&asked[1], "LaunchTemplate"), "Name=lt-nodes Version.1=$Default");
    assert_eq!(under(&runs[0], "LaunchTemplate."), "LaunchTemplateId=lt-0123456789abcdef0 Version=1");
    assert_eq!(under(&runs[0], "IamInstanceProfile."), "Arn=arn:aws:iam::1:instance-profile/nodes");
}

#[tokio::test]
async fn with_network_interfaces_the_subnet_and_groups_go_inside_them() {
    let interfaces = "<networkInterfaceSet>
        <item><deviceIndex>1</deviceIndex><subnetId>subnet-storage</subnetId>
              <groupSet><groupId>sg-storage</groupId></groupSet></item>
        <item><deviceIndex>0</deviceIndex><associatePublicIpAddress>false</associatePublicIpAddress>
              <subnetId>subnet-old</subnetId><groupSet><groupId>sg-old</groupId></groupSet></item>
        </networkInterfaceSet>";
    let request = sent(interfaces, &launch("subnetID: subnet-1, securityGroupIDs: [sg-1]")).await;
    assert_eq!(under(&request, "SubnetId") + &under(&request, "SecurityGroupId"), "");
    assert_eq!(
        under(&request, "NetworkInterface.1."),
        "DeviceIndex=1 SecurityGroupId.1=sg-storage SubnetId=subnet-storage"
    );
    assert_eq!(
        under(&request, "NetworkInterface.2."),
        "AssociatePublicIpAddress=false DeviceIndex=0 SecurityGroupId.1=sg-1 SubnetId=subnet-1"
    );
    let request = sent(interfaces, &launch("subnetID: subnet-1")).await;
    assert_eq!(request["NetworkInterface.2.SecurityGroupId.1"], "sg-old");
}

#[tokio::test]
async fn the_root_volume_keeps_what_the_pool_does_not_set_and_other_volumes_stay() {
    let devices = "<blockDeviceMappingSet>
        <item><deviceName>/dev/sda1</deviceName><ebs><volumeSize>500</volumeSize></ebs></item>
        <item><deviceName>/dev/xvda</deviceName><ebs><volumeType>gp3</volumeType><throughput>250</throughput>
              <iops>5000</iops><encrypted>true</encrypted></ebs></item>
        </blockDeviceMappingSet>";
    let cases = [
        ("{sizeGiB: 80, iops: 0}", "Encrypted=true Iops=5000 Throughput=250 VolumeSize=80 VolumeType=gp3"),
        ("{volumeType: gp2}", "Encrypted=true VolumeSize=20 VolumeType=gp2"),
    ];
    for (volume, expected) in cases {
        let request = sent(devices, &launch(&format!("rootVolume: {volume}"))).await;
        assert_eq!(request["BlockDeviceMapping.1.DeviceName"], "/dev/xvda");
        assert_eq!(under(&request, "BlockDeviceMapping.1.Ebs."), format!("DeleteOnTermination=true {expected}"));
        assert_eq!(under(&request, "BlockDeviceMapping.2."), "DeviceName=/dev/sda1 Ebs.VolumeSize=500");
    }
}

#[tokio::test]
async fn tags_in_instance_metadata_are_turned_off_and_nothing_else_is() {
    let options = |tags: &str| {
        format!(
            "<metadataOptions><httpTokens>required</httpTokens><instanceMetadataTags>{tags}</instanceMetadataTags>
             </metadataOptions>"
        )
    };
    let request = sent(&options("enabled"), &launch("")).await;
    assert_eq!(under(&request, "MetadataOptions."), "HttpTokens=required InstanceMetadataTags=disabled");
    assert_eq!(under(&sent(&options("disabled"), &launch("")).await, "MetadataOptions."), "");
}
