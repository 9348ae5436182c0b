//! How requests reach Amazon.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Limited};
use url::{Host, Url};

/// Twenty items at the size limit, and room to spare.
const MAX_ANSWER_BYTES: usize = 32 << 20;
const CALL_TIMEOUT: Duration = Duration::from_secs(15);

/// Why no answer came.
pub type TransportError = Box<dyn std::error::Error + Send + Sync>;

/// Carries a request to Amazon, or to a simulation of it.
#[async_trait]
pub trait Transport: Send + Sync + 'static {
    /// Sends the request once, and reads the whole answer.
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError>;
}

/// Sends with the client's user agent and time limit. The error is for an operator.
pub(crate) async fn exchange(
    transport: &dyn Transport,
    request: http::request::Builder,
    body: Bytes,
) -> Result<Response<Bytes>, String> {
    let agent = concat!("trueshelf/", env!("CARGO_PKG_VERSION"), " (Language=Rust)");
    let request =
        request.header(http::header::USER_AGENT, agent).body(body).map_err(|error| error.to_string())?;
    match tokio::time::timeout(CALL_TIMEOUT, transport.send(request)).await {
        Ok(Ok(response)) => Ok(response),
        Ok(Err(error)) => Err(trueshelf_core::chain(&*error)),
        Err(_) => Err(format!("no answer within {CALL_TIMEOUT:?}")),
    }
}

/// The network.
pub struct HttpTransport {
    remote: reqwest::Client,
    /// A proxy can't reach a simulator on this machine.
    local: reqwest::Client,
}

impl HttpTransport {
    /// Uses the system's certificates and, for all but loopback hosts, its proxy settings.
    pub fn new() -> Result<Self, TransportError> {
        // It fails only if a provider is installed already, which serves as well.
        #[allow(
            deprecated,
            reason = "the post-quantum provider is aws-lc, which needs more than a C compiler"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would carry the access token to wherever it pointed.
        let builder = || {
            let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
            builder.connect_timeout(Duration::from_secs(5))
        };
        Ok(Self { remote: builder().build()?, local: builder().no_proxy().build()? })
    }
}

#[async_trait]
impl Transport for HttpTransport {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        let request = reqwest::Request::try_from(request)?;
        let client = if is_loopback(request.url()) { &self.local } else { &self.remote };
        let response = client.execute(request).await.map_err(reqwest::Error::without_url)?;
        let (head, body) = Response::from(response).into_parts();
        Ok(Response::from_parts(head, Limited::new(body, MAX_ANSWER_BYTES).collect().await?.to_bytes()))
    }
}

fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_hosts_skip_the_proxy() {
        let urls = ["http://127.0.0.1:9000", "http://[::1]", "http://localhost", "https://localhost.example"];
        assert_eq!(urls.map(|url| is_loopback(&url.parse().unwrap())), [true, true, true, false]);
    }
}
