//! The cluster's own services, which lead every report when they are down.

use remuda_analysis::outcome::ClusterOutage;
use remuda_model::ClusterService;

use super::words::{capital, short_workload};

/// With `is_final`, one that is still down stays so.
pub(crate) fn sentence(outage: &ClusterOutage, is_final: bool) -> String {
    let lasts = match outage.down_seconds {
        Some(time) => format!("is down for {time}"),
        None if is_final => "is down for good".into(),
        None => "is still down".into(),
    };
    let who = match outage.service {
        ClusterService::ControlPlane | ClusterService::Dns => String::new(),
        _ => format!(" ({})", short_workload(outage.workload)),
    };
    let (subject, effect) = (ClusterOutage::subject(outage.service), ClusterOutage::effect(outage.service));
    format!("{}{who} {lasts}, so {effect}.", capital(subject))
}
