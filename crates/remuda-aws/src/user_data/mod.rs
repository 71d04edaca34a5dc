//! The template's user data, untouched, between parts that carry the pool's settings to the kubelet.

mod boothook;
mod kubelet;
mod mime;
mod node_config;
mod proxy;

use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use remuda_live::provider::Launch;

use self::kubelet::Kubelet;
use self::mime::Multipart;

/// EC2's limit, before base64.
const MOST_BYTES: usize = 16 * 1024;
const MOST_UNPACKED_BYTES: usize = 4 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Both are in base64. An error is the pool's reason, and quotes none of the data, which may hold secrets.
pub(crate) fn for_launch(template: Option<&str>, launch: &Launch) -> Result<String, String> {
    let of_template = |why: String| format!("the user data of its launch template {why}");
    let mut message = unpack(template.unwrap_or_default()).and_then(|text| as_multipart(&text)).map_err(of_template)?;
    let proxy = launch.proxy_secret.as_ref().map(proxy::variables).transpose()?.unwrap_or_default();
    let kubelet = Kubelet::of(launch);
    let node_configs: Vec<String> =
        message.bodies(node_config::MEDIA_TYPE).into_iter().filter_map(|body| unpack(body).ok()).collect();
    let has_nodeadm = !node_configs.is_empty();
    if has_nodeadm {
        message.append(node_config::MEDIA_TYPE, &node_config::after(&node_configs, &kubelet, &proxy));
    }
    // An older nodeadm knows no environment.
    if !has_nodeadm || !proxy.is_empty() {
        message.prepend("text/cloud-boothook", &boothook::script((!has_nodeadm).then_some(&kubelet), &proxy));
    }
    pack(message.into_text().into_bytes())
}

/// Undoes base64 and gzip, where they were done.
fn unpack(data: &str) -> Result<String, String> {
    let mut bytes = STANDARD.decode(data.split_ascii_whitespace().collect::<String>()).unwrap_or_else(|_| data.into());
    if bytes.starts_with(&GZIP_MAGIC) {
        let packed = std::mem::take(&mut bytes);
        let mut reader = MultiGzDecoder::new(&packed[..]).take(MOST_UNPACKED_BYTES as u64);
        if reader.read_to_end(&mut bytes).map_err(|error| format!("is broken gzip: {error}"))? == MOST_UNPACKED_BYTES {
            return Err("unpacks to more than 4 MiB".into());
        }
    }
    String::from_utf8(bytes).map_err(|_| "is not text in UTF-8".into())
}

/// cloud-init and nodeadm both take gzip, but plain text is easier on whoever has to read it.
fn pack(mut bytes: Vec<u8>) -> Result<String, String> {
    if bytes.len() > MOST_BYTES {
        let mut packer = GzEncoder::new(Vec::new(), Compression::best());
        bytes = packer.write_all(&bytes).and_then(|()| packer.finish()).map_err(|error| error.to_string())?;
    }
    if bytes.len() > MOST_BYTES {
        return Err(format!(
            "its user data comes to {} bytes even with gzip, and EC2 takes {MOST_BYTES}; shorten the launch template's",
            bytes.len()
        ));
    }
    Ok(STANDARD.encode(bytes))
}

fn as_multipart(text: &str) -> Result<Multipart, String> {
    if let Some(message) = Multipart::parse(text)? {
        return Ok(message);
    }
    let first_line = text.lines().next().unwrap_or_default().trim_end();
    let media_type = match first_line {
        _ if first_line.starts_with("#!") => "text/x-shellscript",
        "#cloud-config" => "text/cloud-config",
        _ if node_config::is_one(text) => node_config::MEDIA_TYPE,
        _ => match foreign_system(text) {
            Some(system) => return Err(format!("is for {system}; only cloud-init and nodeadm are supported")),
            // cloud-init tells the type of such a part from its first line.
            None => "text/plain",
        },
    };
    Ok(Multipart::around(media_type, text))
}

/// These would not boot from a MIME message.
fn foreign_system(text: &str) -> Option<&'static str> {
    if ["#cloud-", "#include", "## template:", "#part-handler"].iter().any(|start| text.starts_with(start)) {
        return None;
    }
    let has_line =
        |starts: &[&str]| text.lines().any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)));
    [
        ("Bottlerocket", has_line(&["[settings", "settings."])),
        ("Windows", has_line(&["<powershell>", "<script>"])),
        ("Ignition", text.trim_start().starts_with('{') && text.contains("\"ignition\"")),
        ("Talos", has_line(&["version: v1alpha1"]) && has_line(&["machine:"])),
    ]
    .into_iter()
    .find_map(|(system, is_it)| is_it.then_some(system))
}
