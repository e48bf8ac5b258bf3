//! TLS to a server, trusting the system's roots and those in `SSL_CERT_FILE`.

use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{WebPkiServerVerifier, verify_server_name};
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

const FILE_VARIABLE: &str = "SSL_CERT_FILE";

/// The error is worded to follow the name of a request.
pub async fn secure(stream: TcpStream, host: &str) -> Result<TlsStream<TcpStream>, String> {
    static CONNECTOR: LazyLock<Result<TlsConnector, String>> = LazyLock::new(connector);
    let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned());
    let name = name.map_err(|_| format!("cannot use TLS with the host {host:?}"))?;
    CONNECTOR.clone()?.connect(name, stream).await.map_err(|cause| explain(&cause))
}

fn connector() -> Result<TlsConnector, String> {
    let file = std::env::var_os(FILE_VARIABLE).filter(|file| !file.is_empty());
    let named = rustls_native_certs::load_certs_from_paths(file.as_deref().map(Path::new), None).certs;
    if let (Some(file), true) = (&file, named.is_empty()) {
        return Err(format!(
            "cannot use TLS: {FILE_VARIABLE} names {}, which has no certificate in PEM form",
            file.display()
        ));
    }
    // With the variable set, the library leaves the system's roots out.
    let system = match file {
        Some(_) => openssl_probe::candidate_cert_dirs()
            .flat_map(|folder| rustls_native_certs::load_certs_from_paths(None, Some(folder)).certs)
            .collect(),
        None => rustls_native_certs::load_native_certs().certs,
    };
    let (mut roots, provider) = (RootCertStore::empty(), Arc::new(aws_lc_rs::default_provider()));
    roots.add_parsable_certificates(system.into_iter().chain(named.clone()));
    let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), Arc::clone(&provider)).build();
    let usual = usual
        .map_err(|_| format!("cannot use TLS: this system has no root certificates; name some in {FILE_VARIABLE}"))?;
    let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config.expect("the provider has the default versions").dangerous();
    Ok(Arc::new(config.with_custom_certificate_verifier(Arc::new(Verifier { usual, named })).with_no_client_auth())
        .into())
}

fn explain(cause: &io::Error) -> String {
    match cause.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::Other(_))) => format!(
            "got a certificate whose issuer is not trusted; to trust it, name the issuer's certificate in {FILE_VARIABLE}"
        ),
        Some(Error::InvalidCertificate(cause)) => format!("got a certificate that is not valid: {cause}"),
        Some(Error::InvalidMessage(_)) | None => {
            format!("got no TLS handshake ({cause}); if the server has no TLS, use http:// or ws://")
        }
        Some(cause) => format!("failed in the TLS handshake: {cause}"),
    }
}

/// As rustls verifies, but a self-signed certificate that the user named may also be the server's own.
///
/// `openssl req -x509` marks such a certificate as an authority's. curl and Node take it from a server, and rustls does not.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    named: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.usual.verify_server_cert(own, chain, name, ocsp, now) {
            // The dates have been checked by then, and have errors of their own.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if self.named.contains(own) => {
                verify_server_name(&own.try_into()?, name).map(|()| ServerCertVerified::assertion())
            }
            verified => verified,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
