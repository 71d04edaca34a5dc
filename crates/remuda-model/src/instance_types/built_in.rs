//! The table that is compiled in. Every start reads it, so it is split as it stands, without a spreadsheet's leeway.

use std::collections::BTreeMap;

use super::InstanceType;
use crate::Sym;

pub(super) fn read() -> BTreeMap<&'static str, InstanceType> {
    let (amd64, arm64) = (Sym::from("amd64"), Sym::from("arm64"));
    let row = |line: &'static str| {
        let mut cells = line.split(',');
        let [provider, name, vcpu, memory, gpus, architecture, max_pods, disk, price, spot] =
            std::array::from_fn(|_| cells.next().unwrap_or_default());
        let machine = InstanceType {
            name: name.into(),
            provider: Some(provider.parse().ok()?),
            vcpu: vcpu.parse().ok()?,
            memory_mib: memory.parse().ok()?,
            gpus: gpus.parse().unwrap_or(0),
            architecture: if architecture == "arm64" { arm64 } else { amd64 },
            max_pods: max_pods.parse().ok(),
            local_disk_gib: disk.parse().ok(),
            usd_per_hour: price.parse().ok(),
            spot_usd_per_hour: spot.parse().ok(),
        };
        Some((name, machine))
    };
    // The comments and the header name no provider.
    include_str!("types.csv").lines().filter_map(row).collect()
}
