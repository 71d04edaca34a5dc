//! The table that is compiled in. Most runs need a few of its rows, so each is read when it is first asked for.

use std::sync::{LazyLock, OnceLock};

use super::InstanceType;

struct Row {
    line: &'static str,
    read: OnceLock<Option<Box<InstanceType>>>,
}

/// Less the comments and the header.
static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let lines = include_str!("types.csv").lines().skip_while(|line| line.starts_with('#')).skip(1);
    lines.map(|line| Row { line, read: OnceLock::new() }).collect()
});

pub(super) fn get(name: &str) -> Option<&'static InstanceType> {
    ROWS[ROWS.binary_search_by(|row| row.name().cmp(name)).ok()?].machine()
}

/// In order.
pub(super) fn names() -> impl Iterator<Item = &'static str> + Clone {
    ROWS.iter().map(Row::name)
}

pub(super) fn all() -> impl Iterator<Item = &'static InstanceType> {
    ROWS.iter().filter_map(Row::machine)
}

impl Row {
    fn name(&self) -> &'static str {
        self.line.split(',').nth(1).unwrap_or_default()
    }

    fn machine(&self) -> Option<&InstanceType> {
        self.read.get_or_init(|| read(self.line).map(Box::new)).as_deref()
    }
}

fn read(line: &str) -> Option<InstanceType> {
    let mut cells = line.split(',');
    let [provider, name, vcpu, memory, gpus, architecture, max_pods, disk, price, spot] =
        std::array::from_fn(|_| cells.next().unwrap_or_default());
    Some(InstanceType {
        name: name.into(),
        provider: Some(provider.parse().ok()?),
        vcpu: vcpu.parse().ok()?,
        memory_mib: memory.parse().ok()?,
        gpus: gpus.parse().unwrap_or(0),
        architecture: architecture.into(),
        max_pods: max_pods.parse().ok(),
        local_disk_gib: disk.parse().ok(),
        usd_per_hour: price.parse().ok(),
        spot_usd_per_hour: spot.parse().ok(),
    })
}
