//! NodePorts.

use std::borrow::Cow;

use derive_more::Display;
use remuda_model::{Fix, HostPort};

use crate::schedule::filter::{Filter, Flow, PASS, Reason, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
#[display("host port {}/{} is taken", _0.port, _0.protocol)]
pub struct PortTaken(pub HostPort);

impl Filter for PortTaken {}

impl Reason for PortTaken {
    fn plugin(&self) -> &'static str {
        "NodePorts"
    }

    fn upstream_message(&self) -> Cow<'static, str> {
        "node(s) didn't have free ports for the requested pod ports".into()
    }

    fn yields_to_preemption(&self) -> bool {
        true
    }

    fn cure(&self, site: &Site) -> Option<Fix> {
        (!site.pod.shape.spec.host_network).then_some(Fix::DropHostPort { port: self.0.port })
    }
}

/// `shifted` lists ports that a trial adds to those `taken`, with 1, or takes from them, with -1.
pub(crate) fn filter(
    wanted: &[HostPort],
    taken: &[HostPort],
    shifted: &[(HostPort, i32)],
    reject: &mut impl FnMut(PortTaken) -> Flow,
) -> Flow {
    for port in wanted {
        let holders = taken.iter().map(|held| (*held, 1)).chain(shifted.iter().copied());
        if holders.filter(|(held, _)| held.conflicts_with(port)).map(|(_, count)| count).sum::<i32>() > 0 {
            reject(PortTaken(*port))?;
        }
    }
    PASS
}
