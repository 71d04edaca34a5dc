//! The pool's `rootVolume`, among the template's block devices.

use aws_sdk_ec2::Client;
use aws_sdk_ec2::error::ProvideErrorMetadata;
use aws_sdk_ec2::types::{
    BlockDeviceMapping, EbsBlockDevice, Image, LaunchTemplateBlockDeviceMapping, ResponseLaunchTemplateData, VolumeType,
};
use remuda_live::provider::ProviderError;
use remuda_model::RootVolume;

use crate::errors::judge;
use crate::request::given;

const USUAL_ROOTS: [&str; 2] = ["/dev/sda1", "/dev/xvda"];

/// `None` leaves it all to the template. Otherwise its other devices are repeated, so that none is lost.
pub(crate) async fn mappings(
    client: &Client,
    template: &ResponseLaunchTemplateData,
    wanted: &RootVolume,
) -> Result<Option<Vec<BlockDeviceMapping>>, ProviderError> {
    if *wanted == RootVolume::default() {
        return Ok(None);
    }
    let image = image(client, template.image_id()).await?;
    let mut mappings: Vec<_> = template.block_device_mappings().iter().map(inherited).collect();
    let usual = USUAL_ROOTS.into_iter().find(|name| mappings.iter().any(|held| held.device_name() == Some(name)));
    let root = image.as_ref().and_then(Image::root_device_name).or(usual).unwrap_or(USUAL_ROOTS[0]);
    let is_root = |mapping: &BlockDeviceMapping| mapping.device_name() == Some(root);
    let of_template = mappings.extract_if(.., |mapping| is_root(mapping)).last().and_then(|mapping| mapping.ebs);
    let of_image = image.iter().flat_map(Image::block_device_mappings).find(|mapping| is_root(mapping));
    let mut volume = overridden(of_template.unwrap_or_else(|| EbsBlockDevice::builder().build()), wanted);
    volume.volume_size = volume.volume_size.or_else(|| of_image?.ebs()?.volume_size());
    mappings.insert(0, BlockDeviceMapping::builder().device_name(root).ebs(volume).build());
    Ok(Some(mappings))
}

/// Whether an image that cannot be found can be launched is for the launch to say.
async fn image(client: &Client, id: Option<&str>) -> Result<Option<Image>, ProviderError> {
    let Some(id) = id else { return Ok(None) };
    match client.describe_images().image_ids(id).send().await {
        Ok(answer) => Ok(answer.images.into_iter().flatten().next()),
        Err(error) if error.code().is_some_and(|code| code.starts_with("InvalidAMIID")) => Ok(None),
        Err(error) => Err(judge(&format!("describe the image {id}"), &error)),
    }
}

fn overridden(mut volume: EbsBlockDevice, wanted: &RootVolume) -> EbsBlockDevice {
    let number = |amount: Option<u32>| amount.filter(|amount| *amount > 0).and_then(|amount| amount.try_into().ok());
    if let Some(kind) = given(wanted.volume_type).map(|name| VolumeType::from(&*name.to_ascii_lowercase())) {
        // Only gp3 has a throughput, and only these three have IOPS. EC2 refuses them for any other type.
        let has_iops = matches!(kind, VolumeType::Gp3 | VolumeType::Io1 | VolumeType::Io2);
        volume.throughput = volume.throughput.filter(|_| kind == VolumeType::Gp3);
        volume.iops = volume.iops.filter(|_| has_iops);
        volume.volume_type = Some(kind);
    }
    if let Some(key) = given(wanted.kms_key_arn) {
        (volume.encrypted, volume.kms_key_id) = (Some(true), Some(key.into()));
    }
    volume.volume_size = number(wanted.size_gib).or(volume.volume_size);
    volume.iops = number(wanted.iops).or(volume.iops);
    volume.delete_on_termination.get_or_insert(true);
    volume
}

fn inherited(mapping: &LaunchTemplateBlockDeviceMapping) -> BlockDeviceMapping {
    let volume = mapping.ebs.clone().map(|volume| {
        EbsBlockDevice::builder()
            .set_delete_on_termination(volume.delete_on_termination)
            .set_ebs_card_index(volume.ebs_card_index)
            .set_encrypted(volume.encrypted)
            .set_iops(volume.iops)
            .set_kms_key_id(volume.kms_key_id)
            .set_multi_availability_zone_configuration(volume.multi_availability_zone_configuration)
            .set_snapshot_id(volume.snapshot_id)
            .set_throughput(volume.throughput)
            .set_volume_initialization_rate(volume.volume_initialization_rate)
            .set_volume_size(volume.volume_size)
            .set_volume_type(volume.volume_type)
            .build()
    });
    BlockDeviceMapping::builder()
        .set_device_name(mapping.device_name.clone())
        .set_no_device(mapping.no_device.clone())
        .set_virtual_name(mapping.virtual_name.clone())
        .set_ebs(volume)
        .build()
}
