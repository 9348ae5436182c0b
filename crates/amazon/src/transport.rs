//! How requests reach Amazon.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Request, Response};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use url::{Host, Url};

use crate::CallError;
use crate::error::UNREACHABLE;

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

    /// Sends the request once, and leaves an answer of any length to be read as it comes.
    async fn open(&self, request: Request<Bytes>) -> Result<Response<BodyStream>, TransportError> {
        Ok(self.send(request).await?.map(|body| Full::new(body).map_err(Into::into).boxed()))
    }
}

/// An answer that is still arriving.
pub type BodyStream = BoxBody<Bytes, TransportError>;

/// A call to the Selling Partner API: a `POST` if it has a body.
pub(crate) async fn send_with_token(
    transport: &dyn Transport,
    access_token: &HeaderValue,
    url: String,
    body: Option<&serde_json::Value>,
) -> Result<Response<Bytes>, CallError> {
    let request = match body {
        Some(_) => Request::post(url).header(CONTENT_TYPE, "application/json"),
        None => Request::get(url),
    };
    send_request(transport, access_token, request, body).await
}

pub(crate) async fn send_request(
    transport: &dyn Transport,
    access_token: &HeaderValue,
    request: http::request::Builder,
    body: Option<&serde_json::Value>,
) -> Result<Response<Bytes>, CallError> {
    let request = request.header("x-amz-access-token", access_token).header(ACCEPT, "application/json");
    let response =
        exchange(transport, request, body.map(|body| body.to_string().into()).unwrap_or_default()).await;
    response.map_err(|cause| CallError::Unavailable(format!("{UNREACHABLE}: {cause}")))
}

/// Gives one step of an exchange its time limit. The error is for an operator.
pub(crate) async fn with_timeout<T>(
    step: impl Future<Output = Result<T, TransportError>>,
) -> Result<T, String> {
    match tokio::time::timeout(CALL_TIMEOUT, step).await {
        Ok(result) => result.map_err(|error| trueshelf_core::chain(&*error)),
        Err(_) => Err(format!("no answer within {CALL_TIMEOUT:?}")),
    }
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
    with_timeout(transport.send(request)).await
}

/// The transport that makes real HTTP calls.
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
        let (head, body) = self.open(request).await?.into_parts();
        Ok(Response::from_parts(head, read_body(body).await?))
    }

    // A report's URL is itself a secret, so no error names one.
    async fn open(&self, request: Request<Bytes>) -> Result<Response<BodyStream>, TransportError> {
        let (head, body) = request.into_parts();
        let url = reqwest::Url::parse(&head.uri.to_string())?;
        let client = if is_loopback(&url) { &self.local } else { &self.remote };
        // Only this way of building one sends a URL's user and password, as Basic credentials.
        let request = client.request(head.method, url).headers(head.headers).body(body);
        let response = request.send().await.map_err(reqwest::Error::without_url)?;
        Ok(Response::from(response).map(|body| body.map_err(|error| error.without_url().into()).boxed()))
    }
}

async fn read_body(mut body: BodyStream) -> Result<Bytes, TransportError> {
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        bytes.extend_from_slice(&frame?.into_data().unwrap_or_default());
        if bytes.len() > MAX_ANSWER_BYTES {
            return Err("the answer is too long".into());
        }
    }
    Ok(bytes.into())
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
