//! node-problem-detector's flags, so that its DaemonSet needs only a new image and command.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use clap::Args;
use remuda_agent::Listener;
use remuda_model::Span;

const METRICS_PORT: u16 = 20257;
const STATUS_PORT: u16 = 20256;

#[derive(Debug, Args)]
#[command(next_help_heading = "As node-problem-detector")]
pub(super) struct DetectorArgs {
    /// Log monitors' files, with commas between them
    #[arg(
        long = "config.system-log-monitor",
        alias = "system-log-monitors",
        value_name = "LIST",
        value_delimiter = ','
    )]
    log_monitors: Vec<String>,
    /// Custom plugin monitors' files
    #[arg(long = "config.custom-plugin-monitor", alias = "custom-plugin-monitors")]
    #[arg(value_name = "LIST", value_delimiter = ',')]
    plugin_monitors: Vec<String>,
    /// Accepted with a warning: no system statistics are collected
    #[arg(long = "config.system-stats-monitor", value_name = "LIST", value_delimiter = ',')]
    stats_monitors: Vec<String>,
    /// The address of --listen
    #[arg(long, value_name = "IP", conflicts_with = "listen")]
    prometheus_address: Option<IpAddr>,
    /// The port of --listen. 0 serves nothing
    #[arg(long, value_name = "PORT", conflicts_with = "listen")]
    prometheus_port: Option<u16>,
    /// A second address to serve on [default: 127.0.0.1, if --port is given]
    #[arg(long, value_name = "IP")]
    address: Option<IpAddr>,
    /// A second port to serve on [default: 20256, if --address is given]
    #[arg(long, value_name = "PORT")]
    port: Option<u16>,
    /// With =false, use no cluster
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub(super) enable_k8s_exporter: Option<bool>,
    /// With =false, write no conditions
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub(super) k8s_exporter_update_node_conditions: Option<bool>,
    /// With =false, write no Events
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub(super) k8s_exporter_write_events: Option<bool>,
    /// How often unchanged conditions are sent again
    #[arg(long, value_name = "D", default_value = "5m")]
    pub(super) k8s_exporter_heartbeat_period: Span,
    /// Where Events go
    #[arg(long, value_name = "NS", default_value = "default")]
    pub(super) event_namespace: String,
    /// Refused, with advice.
    #[arg(long, hide = true)]
    pub(super) apiserver_override: Option<String>,
    /// These change nothing: the log always goes to standard error, and the API server is waited for without end.
    #[arg(long, aliases = ["alsologtostderr"], hide = true, num_args = 0..=1, require_equals = true)]
    logtostderr: Option<Vec<String>>,
    #[arg(long = "v", short = 'v', hide = true)]
    #[arg(aliases = ["vmodule", "stderrthreshold", "apiserver-wait-timeout", "apiserver-wait-interval"])]
    #[arg(aliases = ["kube-api-qps", "kube-api-burst"])]
    tuning: Vec<String>,
}

impl DetectorArgs {
    pub(super) fn files(&self) -> impl Iterator<Item = PathBuf> {
        let lists = [&self.log_monitors, &self.plugin_monitors, &self.stats_monitors];
        lists.into_iter().flatten().map(|file| file.trim()).filter(|file| !file.is_empty()).map(PathBuf::from)
    }

    pub(super) fn listeners(&self, listen: Option<SocketAddr>) -> Vec<Listener> {
        let listener = |ip: Option<IpAddr>, port: Option<u16>, usual| {
            let address = SocketAddr::new(ip.unwrap_or(Ipv4Addr::LOCALHOST.into()), port.unwrap_or(usual));
            (port != Some(0)).then_some(Listener { address, is_required: ip.is_some() || port.is_some() })
        };
        let first = match listen {
            Some(address) => Some(Listener { address, is_required: true }),
            None => listener(self.prometheus_address, self.prometheus_port, METRICS_PORT),
        };
        let second = listener(self.address, self.port, STATUS_PORT).filter(|second| second.is_required);
        first.into_iter().chain(second).collect()
    }
}
