//! A receiver of webhooks that checks each with the scheme's own library, and answers as a test tells it to.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use serde_json::Value;
use standardwebhooks::Webhook;

use crate::rig::{runtime, until};

pub(crate) const SECRET: &str = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
pub(crate) const NEW_SECRET: &str = "whsec_bmV3IG5ldyBuZXcgbmV3IG5ldyBuZXcgbmV3IG5ldyE=";

#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    pub(crate) path: String,
    pub(crate) id: String,
    pub(crate) is_signed: bool,
    pub(crate) has_new_signature: bool,
    pub(crate) authorization: Option<HeaderValue>,
    pub(crate) body: Value,
    pub(crate) at: Instant,
    pub(crate) was_taken: bool,
}

pub(crate) struct Receiver {
    pub(crate) url: String,
    attempts: Arc<Mutex<Vec<Attempt>>>,
    server: tokio::task::JoinHandle<()>,
}

impl Receiver {
    pub(crate) fn willing() -> Self {
        Self::answering(|_, _| StatusCode::OK.into_response())
    }

    /// `answer` is given the body, and the attempts that came before.
    pub(crate) fn answering(
        answer: impl Fn(&Value, &[Attempt]) -> Response + Clone + Send + Sync + 'static,
    ) -> Self {
        let attempts = Arc::<Mutex<Vec<Attempt>>>::default();
        let log = attempts.clone();
        let router = Router::new().fallback(async move |uri: Uri, headers: HeaderMap, bytes: Bytes| {
            let (mut log, body) = (log.lock(), serde_json::from_slice(&bytes).unwrap_or_default());
            let response = answer(&body, &log);
            log.push(Attempt {
                path: uri.path().to_owned(),
                id: headers.get("webhook-id").map_or("", |id| id.to_str().unwrap()).to_owned(),
                is_signed: Webhook::new(SECRET).unwrap().verify(&bytes, &headers).is_ok(),
                has_new_signature: Webhook::new(NEW_SECRET).unwrap().verify(&bytes, &headers).is_ok(),
                authorization: headers.get("authorization").cloned(),
                body,
                at: Instant::now(),
                was_taken: response.status().is_success(),
            });
            response
        });
        let listener = runtime().block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        Self {
            url,
            attempts,
            server: runtime().spawn(async { axum::serve(listener, router).await.unwrap() }),
        }
    }

    /// A webhook to this receiver. More keys can follow.
    pub(crate) fn section(&self, name: &str) -> String {
        format!(
            "\n[[destinations]]\nname = {name:?}\nkind = 'webhook'\nurl = {:?}\nsecret = {SECRET:?}\n",
            self.url
        )
    }

    pub(crate) fn attempts(&self) -> Vec<Attempt> {
        self.attempts.lock().clone()
    }

    pub(crate) fn taken(&self) -> Vec<Value> {
        self.attempts().into_iter().filter(|it| it.was_taken).map(|it| it.body).collect()
    }

    /// The SKUs of all that it has taken, sorted, once there are `count`.
    #[track_caller]
    pub(crate) fn await_skus(&self, count: usize) -> Vec<String> {
        until("the changes arrive", || self.taken().len() >= count);
        let mut skus: Vec<_> =
            self.taken().iter().map(|it| it["data"]["sku"].as_str().unwrap_or_default().to_owned()).collect();
        skus.sort();
        skus
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.server.abort();
    }
}
