//! What the node controller says when its brakes go on and off.

use derive_more::Display;
use remuda_model::{Span, Sym};

/// `zone` is `None` for the nodes that have no zone label.
#[derive(Clone, Debug, PartialEq, Display)]
pub enum LifecycleReport {
    /// Much of a zone is down. It gets one NoExecute taint each `interval`, or with `None` no more.
    #[display("{}, so Kubernetes suspects the network and gives {}", count(*zone, *down, *nodes), pace(*interval))]
    BrakeOn { zone: Option<Sym>, down: u32, nodes: u32, interval: Option<Span> },
    #[display("{}, so NoExecute tainting is back at its normal rate", count(*zone, *down, *nodes))]
    BrakeOff { zone: Option<Sym>, down: u32, nodes: u32 },
    /// Every node is down, so tainting stops everywhere and the NoExecute taints are lifted.
    #[display("every node is down, so Kubernetes suspects its own network and evicts nothing for it")]
    AllDown,
    #[display("a node is Ready again, so NoExecute tainting resumes")]
    NotAllDown,
}

fn count(zone: Option<Sym>, down: u32, nodes: u32) -> String {
    let place = zone.map(|zone| format!(" in {zone}")).unwrap_or_default();
    format!("{down} of {nodes} nodes{place} {} down", if down == 1 { "is" } else { "are" })
}

fn pace(interval: Option<Span>) -> String {
    match interval {
        Some(interval) => format!("only one a NoExecute taint every {interval}"),
        None => "no more of them a NoExecute taint".into(),
    }
}
