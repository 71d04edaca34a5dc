//! What the node controller says when its brakes go on and off.

use std::fmt;

use remuda_model::{Span, Sym};

/// `zone` is `None` for the nodes that have no zone label.
#[derive(Clone, Debug, PartialEq)]
pub enum LifecycleReport {
    /// Much of a zone is down. It gets one NoExecute taint each `interval`, or with `None` no more.
    BrakeOn {
        zone: Option<Sym>,
        down: u32,
        nodes: u32,
        interval: Option<Span>,
    },
    BrakeOff {
        zone: Option<Sym>,
        down: u32,
        nodes: u32,
    },
    /// Every node is down, so tainting stops everywhere and the NoExecute taints are lifted.
    AllDown,
    NotAllDown,
}

impl fmt::Display for LifecycleReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |zone: &Option<Sym>, down: &u32, nodes: &u32| {
            let place = zone.map(|zone| format!(" in {zone}")).unwrap_or_default();
            format!("{down} of {nodes} nodes{place} {} down", if *down == 1 { "is" } else { "are" })
        };
        match self {
            LifecycleReport::BrakeOn { zone, down, nodes, interval: None } => write!(
                f,
                "{}, so Kubernetes suspects the network and gives no more of them a NoExecute taint",
                count(zone, down, nodes)
            ),
            LifecycleReport::BrakeOn { zone, down, nodes, interval: Some(interval) } => write!(
                f,
                "{}, so Kubernetes suspects the network and gives only one a NoExecute taint every {interval}",
                count(zone, down, nodes)
            ),
            LifecycleReport::BrakeOff { zone, down, nodes } => {
                write!(f, "{}, so NoExecute tainting is back at its normal rate", count(zone, down, nodes))
            }
            LifecycleReport::AllDown => {
                f.write_str("every node is down, so Kubernetes suspects its own network and evicts nothing for it")
            }
            LifecycleReport::NotAllDown => f.write_str("a node is Ready again, so NoExecute tainting resumes"),
        }
    }
}
