//! One attempt to hand something to a receiver.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use http::header::{CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::request::Builder;
use http::{HeaderMap, Method, Request, StatusCode};
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use sha2::{Digest as _, Sha256};
use tokio::time::timeout;
use trueshelf_amazon::Transport;
use trueshelf_core::chain;
use trueshelf_core::change::Change;
use trueshelf_store::{DestinationFilter, Store};
use url::Url;

use super::signature::signatures;
use super::slack::{Digest, Message};
use super::{Destination, SigningKey, Target, reply};
use crate::metrics;
use crate::queue::{Sqs, SqsQueue};

const ANSWER_WITHIN: Duration = Duration::from_secs(15);
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);

/// The clients that every destination shares.
#[derive(Clone)]
pub struct DeliveryClients {
    /// For webhooks and Slack. It must follow no redirect.
    pub http: Arc<dyn Transport>,
    pub sqs: Sqs,
}

pub(super) struct Receiver {
    name: String,
    endpoint: Endpoint,
    console: Option<Url>,
    delivery_clients: DeliveryClients,
    store: Store,
}

enum Endpoint {
    Webhook(SecretString, Vec<SigningKey>),
    Slack(SecretString),
    Sqs(Box<SqsQueue>),
}

#[derive(Debug, Clone)]
pub(super) struct SendError {
    pub(super) error: String,
    pub(super) reply: Option<String>,
    /// It answered 410, and so wants nothing more.
    pub(super) is_gone: bool,
    /// How long the receiver asked to be left alone.
    pub(super) retry_after: Option<Duration>,
}

impl From<String> for SendError {
    fn from(error: String) -> Self {
        Self { error, reply: None, is_gone: false, retry_after: None }
    }
}

impl Receiver {
    pub(super) fn new(destination: &Destination, delivery_clients: &DeliveryClients, store: &Store) -> Self {
        let endpoint = match destination.target.clone() {
            Target::Webhook(url, keys) => Endpoint::Webhook(url, keys),
            Target::Slack(url) => Endpoint::Slack(url),
            Target::Sqs(address) => Endpoint::Sqs(delivery_clients.sqs.open(address).into()),
        };
        Self {
            name: destination.name.clone(),
            endpoint,
            console: destination.console.clone(),
            delivery_clients: delivery_clients.clone(),
            store: store.clone(),
        }
    }

    /// Where to post, if it takes messages for people in place of changes.
    pub(super) fn slack_url(&self) -> Option<&SecretString> {
        match &self.endpoint {
            Endpoint::Slack(url) => Some(url),
            Endpoint::Webhook(..) | Endpoint::Sqs(_) => None,
        }
    }

    /// `id` is the same on each attempt. `replays` keeps a FIFO queue from dropping a replay as a repeat.
    pub(super) async fn send(&self, change: &Change, id: &str, replays: u64) -> Result<(), SendError> {
        let body = serde_json::to_string(change).expect("our types serialise");
        match &self.endpoint {
            Endpoint::Webhook(url, keys) => {
                let now = self.store.now().as_second();
                let mut request =
                    Request::builder().header("webhook-id", id).header("webhook-timestamp", now);
                if !keys.is_empty() {
                    request = request.header("webhook-signature", signatures(keys, id, now, &body));
                }
                self.attempt(self.post(url, request, body)).await
            }
            Endpoint::Slack(url) => {
                let mut digest = Digest::new(&DestinationFilter::default());
                digest.add(change);
                self.send_to_slack(url, &digest.message()).await
            }
            Endpoint::Sqs(queue) => {
                // A group's id is short and in ASCII, which a SKU need not be.
                let record = Sha256::digest(record_of(change).unwrap_or_default());
                let group = base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(record);
                // JSON allows these two, and SQS doesn't.
                let body = body.replace('\u{fffe}', r"\ufffe").replace('\u{ffff}', r"\uffff");
                let sending = queue.send(body, group, format!("{id}_{replays}"));
                self.attempt(async { sending.await.map_err(|error| error.0.into()) }).await
            }
        }
    }

    pub(super) async fn send_to_slack(&self, url: &SecretString, message: &Message) -> Result<(), SendError> {
        self.attempt(self.post(url, Request::builder(), message.to_json(self.console.as_ref()).to_string()))
            .await
    }

    async fn attempt(&self, sending: impl Future<Output = Result<(), SendError>>) -> Result<(), SendError> {
        let silence = |_| SendError::from(format!("no answer within {ANSWER_WITHIN:?}"));
        let result = timeout(ANSWER_WITHIN, sending).await.map_err(silence).flatten();
        metrics::count_delivery(&self.name, result.is_ok());
        result
    }

    async fn post(&self, url: &SecretString, request: Builder, body: String) -> Result<(), SendError> {
        let agent = concat!("trueshelf/", env!("CARGO_PKG_VERSION"));
        let request = request.method(Method::POST).uri(url.expose_secret());
        let request = request.header(CONTENT_TYPE, "application/json").header(USER_AGENT, agent);
        let request = request.body(body.into()).map_err(|error| error.to_string())?;
        let response = self.delivery_clients.http.open(request).await.map_err(|error| chain(&*error))?;
        let note = match response.status() {
            status if status.is_success() => return Ok(()),
            status if status.is_redirection() => ", and no redirect is followed",
            _ => "",
        };
        Err(SendError {
            error: format!("it answered {}{note}", response.status()),
            retry_after: retry_after(response.headers(), self.store.now()),
            is_gone: response.status() == StatusCode::GONE,
            reply: reply::read(response.into_body(), url).await,
        })
    }
}

/// The same each time that a change is sent, so that a receiver can drop a repeat.
pub(super) fn message_id(change: &Change) -> String {
    format!("msg_{}", change.cursor)
}

fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date = || jiff::fmt::rfc2822::parse(text).ok()?.timestamp().duration_since(now).try_into().ok();
    text.parse().map(Duration::from_secs).ok().or_else(until_date).map(|wait| wait.min(LONGEST_RETRY_AFTER))
}

/// The listing, assignment, alert or held message that a change is about. A problem or a write check is about its
/// listing, and a purge or a reset is about many.
pub(super) fn record_of(change: &Change) -> Option<String> {
    #[derive(Deserialize)]
    struct Key {
        seller_id: Option<String>,
        marketplace_id: Option<String>,
        warehouse: Option<String>,
        sku: Option<String>,
        kind: Option<String>,
        subject: Option<String>,
        id: Option<serde_json::Value>,
    }
    let Key { seller_id, marketplace_id, warehouse, sku, kind, subject, id } =
        serde_json::from_str(change.data.get()).ok()?;
    let (kind, id) = if sku.is_some() { (None, None) } else { (kind, id) };
    let names_one = sku.is_some() || kind.is_some() || id.is_some();
    names_one.then(|| {
        serde_json::json!([seller_id, marketplace_id, warehouse, sku, kind, subject, id]).to_string()
    })
}
