//! HTTP: a call is settled on arrival, and its answer sent when the wait is over.

use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::post;
use tokio::time::Instant;

use super::auth::TokenForm;
use super::hold::Gate;
use super::reads::Read;
use super::reply::Reply;
use super::{Amazon, Operation, Request};
use crate::clock::pause;

pub(super) fn router(amazon: Amazon) -> Router {
    // Reads take the fallback, since how a raw path is split and decoded is part of what is simulated.
    Router::new().route("/auth/o2/token", post(token)).fallback(read).with_state(amazon)
}

async fn token(State(amazon): State<Amazon>, uri: Uri, body: Bytes) -> Response {
    let form = TokenForm::parse(&body);
    let answer = {
        let state = &mut *amazon.state.lock();
        let mishap = state.faults.strike(Operation::Token, form.seller(), &[]);
        let reply = mishap.reply.unwrap_or_else(|| state.auth.exchange(&form));
        let request = arrival(Operation::Token, form.seller().to_owned(), Vec::new(), &uri, &reply);
        Answer::record(state, request, reply, mishap.delay)
    };
    answer.send().await
}

async fn read(State(amazon): State<Amazon>, method: Method, uri: Uri, headers: HeaderMap) -> Response {
    let Some(read) = Read::parse(&uri).filter(|_| method == Method::GET) else {
        let request_id = amazon.state.lock().request_ids.uuid();
        return respond(Reply::not_simulated(&format!("{method} {}", uri.path())), request_id, None);
    };
    let answer = {
        let state = &mut *amazon.state.lock();
        let (reply, delay) = read.settle(state, &headers);
        let request = arrival(read.operation, read.seller, read.skus, &uri, &reply);
        Answer::record(state, request, reply, delay)
    };
    answer.send().await
}

fn arrival(operation: Operation, seller: String, skus: Vec<String>, uri: &Uri, reply: &Reply) -> Request {
    let target = uri.path_and_query().map(ToString::to_string).unwrap_or_default();
    Request { at: Instant::now(), operation, seller, skus, target, status: reply.status }
}

struct Answer {
    reply: Reply,
    request_id: String,
    rate: Option<f64>,
    gate: Option<Gate>,
    wait: Duration,
}

impl Answer {
    fn record(state: &mut super::State, request: Request, reply: Reply, delay: Duration) -> Self {
        let operation = request.operation;
        state.journal.record(request);
        let shows_rate = operation != Operation::Token && matches!(reply.status, 200..=299 | 400 | 404);
        Self {
            reply,
            request_id: state.request_ids.uuid(),
            rate: state.quota.advertised_rate().filter(|_| shows_rate),
            gate: state.holds.take(operation),
            wait: state.latency.saturating_add(delay),
        }
    }

    async fn send(self) -> Response {
        if let Some(gate) = self.gate {
            gate.pass().await;
        }
        if self.reply.status == Reply::SILENCE.status {
            return std::future::pending().await;
        }
        pause(self.wait).await;
        respond(self.reply, self.request_id, self.rate)
    }
}

fn respond(reply: Reply, request_id: String, rate: Option<f64>) -> Response {
    (
        StatusCode::from_u16(reply.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
        [(header::CONTENT_TYPE, "application/json")],
        [("x-amzn-requestid", request_id)],
        // Debug keeps the decimal point of a whole number, as in Amazon's `5.0`.
        AppendHeaders(rate.map(|rate| ("x-amzn-ratelimit-limit", format!("{rate:?}")))),
        reply.body,
    )
        .into_response()
}
