//! The certificate and the token of one run, and the kubeconfig that holds them.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use rcgen::{CertificateParams, DnType, KeyPair};
use ring::rand::{SecureRandom, SystemRandom};
use subtle::ConstantTimeEq;
use tempfile::NamedTempFile;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};

const FIRST_LINE: &str = "# Written by remuda sandbox, and good only while that sandbox runs.\n";

pub(super) struct Credentials {
    pub(super) address: SocketAddr,
    /// In PEM. It signs itself, and its key never leaves memory.
    pub(super) certificate: String,
    pub(super) acceptor: TlsAcceptor,
    token: String,
}

impl Credentials {
    pub(super) fn new(mut address: SocketAddr) -> io::Result<Credentials> {
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                IpAddr::V4(Ipv4Addr::LOCALHOST)
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        let mut secret = [0; 32];
        SystemRandom::new().fill(&mut secret).map_err(|_| io::Error::other("the system gives no random numbers"))?;
        let key = KeyPair::generate().map_err(io::Error::other)?;
        let mut subject =
            CertificateParams::new(["localhost".to_owned(), address.ip().to_string()]).map_err(io::Error::other)?;
        subject.distinguished_name.push(DnType::CommonName, "remuda-sandbox");
        let certificate = subject.self_signed(&key).map_err(io::Error::other)?;
        let config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())
            .map_err(io::Error::other)?;
        Ok(Credentials {
            address,
            certificate: certificate.pem(),
            acceptor: Arc::new(config).into(),
            token: BASE64_URL_SAFE_NO_PAD.encode(secret),
        })
    }

    pub(super) fn admits(&self, token: &str) -> bool {
        token.as_bytes().ct_eq(self.token.as_bytes()).into()
    }

    pub(super) fn kubeconfig(&self) -> String {
        let (address, token, authority) = (self.address, &self.token, BASE64_STANDARD.encode(&self.certificate));
        format!(
            "{FIRST_LINE}apiVersion: v1
kind: Config
current-context: remuda-sandbox
clusters:
- name: remuda-sandbox
  cluster:
    server: \"https://{address}\"
    certificate-authority-data: {authority}
users:
- name: remuda-sandbox
  user:
    token: \"{token}\"
contexts:
- name: remuda-sandbox
  context:
    cluster: remuda-sandbox
    user: remuda-sandbox
"
        )
    }

    pub(super) fn write_kubeconfig(&self, path: &Path) -> io::Result<()> {
        if !is_replaceable(path)? {
            let why = "it is not the kubeconfig of a sandbox, so it is kept";
            return Err(io::Error::new(ErrorKind::AlreadyExists, why));
        }
        // A temporary file is born with mode 0600, and appears whole.
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(self.kubeconfig().as_bytes())?;
        file.persist(path)?;
        Ok(())
    }
}

/// The cryptography of the server and of its own client.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, which a token good for one run can do without")]
pub(crate) fn provider() -> Arc<crypto::CryptoProvider> {
    Arc::new(crypto::ring::default_provider())
}

/// It is absent, empty, or names a sandbox and nothing else. kubectl may have rewritten it, without the comment.
fn is_replaceable(path: &Path) -> io::Result<bool> {
    let mut text = String::new();
    match std::fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(true),
        Ok(found) if !found.is_file() || found.len() > 1 << 20 => return Ok(false),
        _ => std::fs::File::open(path)?.read_to_string(&mut text)?,
    };
    let Ok(documents) = remuda_document::parse("kubeconfig", &text) else { return Ok(false) };
    let is_ours = |document: &remuda_document::Document| {
        ["clusters", "users", "contexts"].into_iter().all(|list| {
            let names = document.root().get(list).items().map(|entry| entry.get("name").as_str());
            names.eq([Some("remuda-sandbox")])
        })
    };
    Ok(text.is_empty() || matches!(documents.as_slice(), [only] if is_ours(only)))
}
