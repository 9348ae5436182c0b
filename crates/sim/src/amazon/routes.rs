//! HTTP: a call's answer is decided on arrival, and sent when the wait is over.

use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::post;
use futures_util::{StreamExt, stream};
use tokio::time::Instant;

use super::auth::TokenForm;
use super::call::Call;
use super::hold::HeldCall;
use super::reply::{Content, Reply};
use super::{Amazon, Operation, Request, dispatch, state};
use crate::clock::pause;

impl Amazon {
    /// Serves each [`Operation`]. Any other call gets 501.
    pub fn router(&self) -> Router {
        // The API takes the fallback, since how a raw path is split and decoded is part of what is simulated.
        Router::new().route("/auth/o2/token", post(token)).fallback(api).with_state(self.clone())
    }
}

async fn token(State(amazon): State<Amazon>, uri: Uri, body: Bytes) -> Response {
    let form = TokenForm::parse(&body);
    let answer = {
        let state = &mut *amazon.state();
        let outcome = state.faults.trigger(Operation::Token, form.seller(), None, &[]);
        let delay = outcome.delay;
        let reply = outcome.apply(|_| state.auth.exchange(&form));
        let request = arrival(Operation::Token, form.seller().to_owned(), Vec::new(), &uri, &reply);
        Answer::record(state, request, reply, delay)
    };
    answer.send().await
}

async fn api(
    State(amazon): State<Amazon>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut call = Call::parse(&method, &uri, &headers, body);
    let answer = {
        let state = &mut *amazon.state();
        let (reply, delay) = dispatch::answer(&mut call, state);
        let request = arrival(call.operation, call.seller, call.skus, &uri, &reply);
        Answer::record(state, Request { region: call.region, ..request }, reply, delay)
    };
    answer.send().await
}

fn arrival(operation: Operation, seller: String, skus: Vec<String>, uri: &Uri, reply: &Reply) -> Request {
    let target = uri.path_and_query().map(ToString::to_string).unwrap_or_default();
    Request { at: Instant::now(), operation, seller, region: None, skus, target, status: reply.status }
}

struct Answer {
    reply: Reply,
    request_id: String,
    rate: Option<f64>,
    held: Option<HeldCall>,
    wait: Duration,
}

impl Answer {
    fn record(state: &mut state::State, request: Request, reply: Reply, delay: Duration) -> Self {
        let operation = request.operation;
        state.call_log.record(request);
        let shows_rate = matches!(reply.status, 200..=299 | 400 | 404);
        Self {
            reply,
            request_id: state.request_ids.uuid(),
            rate: state.quota.advertised_rate(operation).filter(|_| shows_rate),
            held: state.holds.take(operation),
            wait: state.latency.saturating_add(delay),
        }
    }

    async fn send(self) -> Response {
        if let Some(held) = self.held {
            held.wait().await;
        }
        if self.reply.status == Reply::SILENCE.status {
            return std::future::pending().await;
        }
        pause(self.wait).await;
        respond(self.reply, self.request_id, self.rate)
    }
}

fn respond(reply: Reply, request_id: String, rate: Option<f64>) -> Response {
    let (content_type, encoding, bytes) = match reply.body {
        Content::Json(text) => ("application/json".into(), None, text.into_bytes()),
        Content::Xml(text) => ("application/xml".into(), None, text.into_bytes()),
        Content::File { document, declares_gzip } => (
            document.content_type(),
            Some(if declares_gzip { "gzip" } else { "identity" }),
            document.stored_bytes(),
        ),
    };
    (
        StatusCode::from_u16(reply.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
        [(header::CONTENT_TYPE, content_type), (header::CONTENT_LENGTH, bytes.len().to_string())],
        [("x-amzn-requestid", request_id)],
        AppendHeaders(encoding.map(|encoding| (header::CONTENT_ENCODING, encoding))),
        // Debug keeps the decimal point of a whole number, as in Amazon's `5.0`.
        AppendHeaders(rate.map(|rate| ("x-amzn-ratelimit-limit", format!("{rate:?}")))),
        if reply.is_cut_off { half_of(bytes) } else { bytes.into() },
    )
        .into_response()
}

fn half_of(mut bytes: Vec<u8>) -> Body {
    bytes.truncate(bytes.len() / 2);
    let failure = async {
        // Lets the server flush the first half before it drops the connection.
        tokio::task::yield_now().await;
        Err(std::io::Error::from(std::io::ErrorKind::ConnectionReset))
    };
    Body::from_stream(stream::iter([Ok(bytes)]).chain(stream::once(failure)))
}
