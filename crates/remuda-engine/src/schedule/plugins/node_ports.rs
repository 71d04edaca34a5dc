//! NodePorts.

use remuda_model::HostPort;

use super::{Flow, PASS, Reject};
use crate::schedule::Rejection;

/// `shifted` lists ports that a trial adds to those `taken`, with 1, or takes from them, with -1.
pub(crate) fn filter(
    wanted: &[HostPort],
    taken: &[HostPort],
    shifted: &[(HostPort, i32)],
    reject: &mut impl Reject,
) -> Flow {
    for port in wanted {
        let holders = taken.iter().map(|held| (*held, 1)).chain(shifted.iter().copied());
        if holders.filter(|(held, _)| held.conflicts_with(port)).map(|(_, count)| count).sum::<i32>() > 0 {
            reject(Rejection::PortTaken(*port))?;
        }
    }
    PASS
}
