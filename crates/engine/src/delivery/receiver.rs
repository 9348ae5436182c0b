//! One attempt to hand something to a receiver.

use std::time::Duration;

use base64::Engine;
use http::header::{CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::request::Builder;
use http::{HeaderMap, Request};
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest as _, Sha256};
use tokio::time::timeout;
use trueshelf_core::chain;
use trueshelf_store::{Change, Store};

use super::digest::Digest;
use super::fan_out::record_of;
use super::{DeliveryClients, Destination, SigningKey, Target};
use crate::metrics;
use crate::queue::SqsQueue;

const ANSWER_WITHIN: Duration = Duration::from_secs(15);
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);

pub(super) struct Receiver {
    name: String,
    way: Way,
    delivery_clients: DeliveryClients,
    store: Store,
}

enum Way {
    Webhook(SecretString, Option<SigningKey>),
    Slack(SecretString),
    Sqs(Box<SqsQueue>),
}

/// Why an attempt failed.
#[derive(Debug, Clone)]
pub(super) struct Rebuff {
    pub(super) error: String,
    /// How long the receiver asked to be left alone.
    pub(super) retry_after: Option<Duration>,
}

impl From<String> for Rebuff {
    fn from(error: String) -> Self {
        Self { error, retry_after: None }
    }
}

impl Receiver {
    pub(super) fn new(destination: &Destination, delivery_clients: &DeliveryClients, store: &Store) -> Self {
        let way = match destination.target.clone() {
            Target::Webhook(url, key) => Way::Webhook(url, key),
            Target::Slack(url) => Way::Slack(url),
            Target::Sqs(address) => Way::Sqs(delivery_clients.sqs.open(address).into()),
        };
        Self {
            name: destination.name.clone(),
            way,
            delivery_clients: delivery_clients.clone(),
            store: store.clone(),
        }
    }

    /// Where it takes a burst as one digest: the URL to post that to.
    pub(super) fn digest_url(&self) -> Option<&SecretString> {
        match &self.way {
            Way::Slack(url) => Some(url),
            Way::Webhook(..) | Way::Sqs(_) => None,
        }
    }

    /// `id` is the same on each attempt. `replays` keeps a FIFO queue from dropping a replay as a repeat.
    pub(super) async fn send(&self, change: &Change, id: &str, replays: u64) -> Result<(), Rebuff> {
        let body = serde_json::to_string(change).expect("our types serialise");
        match &self.way {
            Way::Webhook(url, key) => {
                let now = self.store.now().as_second();
                let mut request = Request::post(url.expose_secret())
                    .header("webhook-id", id)
                    .header("webhook-timestamp", now);
                if let Some(key) = key {
                    request = request.header("webhook-signature", key.sign(id, now, &body));
                }
                self.attempt(self.post(request, body)).await
            }
            Way::Slack(url) => self.send_digest(url, &Digest::from_iter([change])).await,
            Way::Sqs(queue) => {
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

    pub(super) async fn send_digest(&self, url: &SecretString, digest: &Digest) -> Result<(), Rebuff> {
        self.attempt(self.post(Request::post(url.expose_secret()), digest.message().to_string())).await
    }

    async fn attempt(&self, sending: impl Future<Output = Result<(), Rebuff>>) -> Result<(), Rebuff> {
        let silence = |_| Rebuff::from(format!("no answer within {ANSWER_WITHIN:?}"));
        let result = timeout(ANSWER_WITHIN, sending).await.map_err(silence).flatten();
        metrics::count_delivery(&self.name, result.is_ok());
        result
    }

    /// The answer's body is left unread: it can be endless, and can echo the URL's secret.
    async fn post(&self, request: Builder, body: String) -> Result<(), Rebuff> {
        let agent = concat!("trueshelf/", env!("CARGO_PKG_VERSION"));
        let request = request.header(CONTENT_TYPE, "application/json").header(USER_AGENT, agent);
        let request = request.body(body.into()).map_err(|error| error.to_string())?;
        let response = self.delivery_clients.http.open(request).await.map_err(|error| chain(&*error))?;
        let note = match response.status() {
            status if status.is_success() => return Ok(()),
            status if status.is_redirection() => ", and no redirect is followed",
            _ => "",
        };
        Err(Rebuff {
            error: format!("it answered {}{note}", response.status()),
            retry_after: retry_after(response.headers(), self.store.now()),
        })
    }
}

fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date = || jiff::fmt::rfc2822::parse(text).ok()?.timestamp().duration_since(now).try_into().ok();
    text.parse().map(Duration::from_secs).ok().or_else(until_date).map(|wait| wait.min(LONGEST_RETRY_AFTER))
}
