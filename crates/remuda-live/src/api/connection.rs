//! Finds a cluster as kubectl does.

use std::net::IpAddr;
use std::path::PathBuf;

use http::Uri;
use kube::Config;
use kube::config::{Cluster, KubeConfigOptions, Kubeconfig, KubeconfigError};
use remuda_document::{Diagnostic, nearest};

use super::error::without_passwords;
use crate::Failure;

const PROXY_SCHEMES: [&str; 4] = ["http", "https", "socks5", "socks5h"];

#[derive(Clone, Debug, Default)]
pub struct Connection {
    /// Without it: `KUBECONFIG`, then `~/.kube/config`, then the pod's service account.
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

impl Connection {
    pub(super) async fn config(&self) -> Result<Config, Failure> {
        let files = self.files();
        if files.is_empty() {
            return self.of_pod().map_err(Failure::Usage);
        }
        let mut merged = Kubeconfig::default();
        for file in &files {
            merged = Kubeconfig::read_from(file).and_then(|next| merged.merge(next)).map_err(|fault| {
                // A parser's later lines quote the file, which holds credentials.
                let fault = without_passwords(fault.to_string().lines().next().unwrap_or_default());
                Failure::Usage(Diagnostic::error(format!("cannot use {}: {fault}", file.display())))
            })?;
        }
        let context = self.chosen_context(&merged)?.to_owned();
        let mut names_proxy = false;
        if let Some(cluster) = cluster_of(&mut merged, &context) {
            names_proxy = cluster.proxy_url.as_ref().is_some_and(|url| !url.is_empty());
            cluster.server = cluster.server.as_deref().map(without_user).transpose().map_err(Failure::Usage)?;
        }
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        let unusable = |fault: KubeconfigError| {
            let fault = without_passwords(&fault.to_string());
            Failure::Usage(Diagnostic::error(format!("cannot use the kubeconfig: {fault}")))
        };
        let mut config = Config::from_custom_kubeconfig(merged, &options).await.map_err(unusable)?;
        // Like kubectl, never send a cluster on this machine through `HTTPS_PROXY`.
        if !names_proxy && config.cluster_url.host().is_some_and(is_loopback) {
            config.proxy_url = None;
        }
        // `kube` would quote it.
        if config.proxy_url.as_ref().is_some_and(|url| !PROXY_SCHEMES.contains(&url.scheme_str().unwrap_or_default())) {
            let fault = Diagnostic::error("the URL in the kubeconfig's proxy-url, or else HTTPS_PROXY, cannot be used");
            return Err(Failure::Usage(fault.hint("start it with http://, https:// or socks5://")));
        }
        Ok(config)
    }

    fn of_pod(&self) -> Result<Config, Diagnostic> {
        let (missing, hint) = ("no kubeconfig was found", "name one with --kubeconfig or in KUBECONFIG");
        if self.context.is_some() || std::env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
            return Err(Diagnostic::error(missing).hint(hint));
        }
        Config::incluster().map_err(|fault| {
            let fault = Diagnostic::error(format!("{missing}, and this pod's service account cannot be used: {fault}"));
            fault.hint(format!("set automountServiceAccountToken on the pod, or {hint}"))
        })
    }

    /// Only a file that is named by the flag has to exist.
    fn files(&self) -> Vec<PathBuf> {
        if let Some(file) = &self.kubeconfig {
            return vec![file.clone()];
        }
        let usual: Vec<PathBuf> = match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
            Some(list) => std::env::split_paths(&list).collect(),
            None => std::env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect(),
        };
        usual.into_iter().filter(|file| file.exists()).collect()
    }

    fn chosen_context<'a>(&'a self, config: &'a Kubeconfig) -> Result<&'a str, Failure> {
        let known = || config.contexts.iter().map(|context| context.name.as_str());
        let wanted = self.context.as_deref().or(config.current_context.as_deref()).filter(|name| !name.is_empty());
        let fault = match wanted {
            Some(name) if known().any(|held| held == name) => return Ok(name),
            Some(name) => Diagnostic::error(format!("the kubeconfig has no context {name:?}")),
            None => Diagnostic::error("the kubeconfig has no current context"),
        };
        Err(Failure::Usage(match wanted.and_then(|name| nearest(name, known())) {
            Some(likely) => fault.hint(format!("did you mean {likely:?}?")),
            None => fault.hint("`kubectl config get-contexts` lists them; choose one with --context"),
        }))
    }
}

fn cluster_of<'a>(config: &'a mut Kubeconfig, context: &str) -> Option<&'a mut Cluster> {
    let context = config.contexts.iter().find(|held| held.name == context)?.context.as_ref()?;
    config.clusters.iter_mut().find(|held| held.name == context.cluster)?.cluster.as_mut()
}

/// Leaves out the user, password and query, which `kube` does not sign in with, so that nothing can print them.
/// A malformed URL is not quoted, since any part of it may be the password.
fn without_user(server: &str) -> Result<String, Diagnostic> {
    let plain = || {
        let url: Uri = server.parse().ok()?;
        let (scheme, authority) = (url.scheme_str()?, url.authority()?);
        let address = authority.as_str().rsplit('@').next()?;
        // A password with a `/`, `?` or `#` ends the authority early.
        let is_whole = server.matches('@').count() == authority.as_str().matches('@').count();
        let has_sound_port = address == authority.host() || authority.port().is_some();
        (is_whole && has_sound_port).then(|| format!("{scheme}://{address}{}", url.path().trim_end_matches('/')))
    };
    plain().ok_or_else(|| {
        let fault = Diagnostic::error("the kubeconfig's server is not a valid URL");
        fault.hint("write it as https://HOST:PORT, and give credentials under `users`")
    })
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
