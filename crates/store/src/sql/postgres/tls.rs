//! libpq's `sslmode`s, on rustls.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// Whose signature makes a server's certificate good.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Roots {
    System,
    File(PathBuf),
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Tls {
    mode: Mode,
    /// As in libpq, the chain is checked whenever there are roots, in any mode.
    roots: Option<Roots>,
    /// Our own certificate and key.
    identity: Option<(PathBuf, PathBuf)>,
}

impl Tls {
    pub(super) fn new(
        mode: Option<&str>,
        roots: Option<Roots>,
        certificate: Option<PathBuf>,
        key: Option<PathBuf>,
    ) -> Result<Self, &'static str> {
        let mode = match mode {
            None if roots == Some(Roots::System) => Mode::VerifyFull,
            Some("disable") => Mode::Disable,
            Some("allow") => Mode::Allow,
            Some("prefer") | None => Mode::Prefer,
            Some("require") => Mode::Require,
            Some("verify-ca") => Mode::VerifyCa,
            Some("verify-full") => Mode::VerifyFull,
            Some(_) => {
                return Err("`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full");
            }
        };
        if matches!(mode, Mode::VerifyCa | Mode::VerifyFull) && roots.is_none() {
            return Err("this `sslmode` needs `sslrootcert`: a file of certificates, or `system`");
        }
        if roots == Some(Roots::System) && mode != Mode::VerifyFull {
            return Err(
                "anyone can get a certificate from the system's roots, so they need sslmode=verify-full",
            );
        }
        if certificate.is_some() != key.is_some() {
            return Err("`sslcert` and `sslkey` go together");
        }
        Ok(Self { mode, roots, identity: certificate.zip(key) })
    }

    /// What to try, in order.
    pub(super) fn attempts(&self, over_socket_file: bool) -> &'static [SslMode] {
        match self.mode {
            _ if over_socket_file => &[SslMode::Disable],
            Mode::Disable => &[SslMode::Disable],
            Mode::Allow => &[SslMode::Disable, SslMode::Require],
            Mode::Prefer => &[SslMode::Prefer, SslMode::Disable],
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => &[SslMode::Require],
        }
    }

    pub(super) fn client_config(&self) -> Result<ClientConfig, Box<dyn std::error::Error + Send + Sync>> {
        #[allow(
            deprecated,
            reason = "the post-quantum provider is aws-lc, which needs more than a C compiler"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let trusted = match self.roots.as_ref().filter(|_| self.mode != Mode::Disable) {
            None => None,
            Some(Roots::System) => Some(rustls_native_certs::load_native_certs().certs),
            Some(Roots::File(path)) => Some(certificates(path)?),
        };
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Verifier { trusted, checks_name: self.mode == Mode::VerifyFull, algorithms };
        let builder =
            ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &self.identity {
            None => builder.with_no_client_auth(),
            Some((certificate, key)) => {
                let unreadable = |_| format!("can't read a private key from {}", key.display());
                builder.with_client_auth_cert(
                    certificates(certificate)?,
                    PrivateKeyDer::from_pem_file(key).map_err(unreadable)?,
                )?
            }
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(config)
    }
}

fn certificates(path: &std::path::Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    read.map_err(|error| format!("can't read certificates from {}: {error}", path.display()))
}

/// rustls' own verifier always checks both chain and name; only `verify-full` asks for both.
#[derive(Debug)]
struct Verifier {
    trusted: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(trusted) = &self.trusted else { return Ok(ServerCertVerified::assertion()) };
        let certificate = ParsedCertificate::try_from(end_entity)?;
        // A self-signed certificate is commonly given as its own root, which makes no valid chain.
        if !trusted.contains(end_entity) {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            verify_server_cert_signed_by_trust_anchor(
                &certificate,
                &roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
        }
        if self.checks_name {
            verify_server_name(&certificate, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
