//! The ways to the simulator, with no socket in between, and what passed along them.

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use axum::body::Body;
use bytes::Bytes;
use http::{Request, Response, Uri};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use tower::ServiceExt;
use trueshelf_amazon::{Transport, TransportError};
use trueshelf_engine::queue::{BATCH, Entry, Message, Queue, QueueError};
use trueshelf_sim::{EntryResult, SqsError, SqsQueue};

pub(crate) struct AmazonWire {
    router: axum::Router,
    pub(crate) urls: Mutex<Vec<Uri>>,
}

impl AmazonWire {
    pub(crate) fn new(router: axum::Router) -> Self {
        Self { router, urls: Mutex::default() }
    }
}

#[async_trait]
impl Transport for AmazonWire {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        self.urls.lock().push(request.uri().clone());
        let (head, body) = self.router.clone().oneshot(request.map(Body::from)).await?.into_parts();
        Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
    }
}

/// Fails the test if a batch has no entries or too many, or a message is hidden for over 30 s.
pub(crate) struct QueueWire(pub(crate) SqsQueue);

#[async_trait]
impl Queue for QueueWire {
    async fn receive(
        &self,
        most: usize,
        wait: Duration,
        hide_for: Duration,
    ) -> Result<Vec<Message>, QueueError> {
        assert!(hide_for.as_secs() <= 30);
        let deliveries = self.0.receive(most, wait, hide_for).await.map_err(queue_error)?;
        let is_fifo = self.0.arn().ends_with(".fifo");
        let message = |it: trueshelf_sim::Delivery| Message {
            attributes: (it.attributes.into_iter().map(|(name, attribute)| (name, attribute.value)))
                .chain(it.dead_letter_source.map(|arn| ("DeadLetterQueueSourceArn".to_owned(), arn)))
                .collect(),
            receipt: it.receipt,
            body: it.body,
            id: Some(it.message_id),
            sent_at: Some(it.sent_at),
            group: it.group_id.filter(|_| is_fifo),
        };
        Ok(deliveries.into_iter().map(message).collect())
    }

    async fn attributes(&self) -> Result<BTreeMap<String, String>, QueueError> {
        Ok(self.0.attributes().into_iter().map(|(name, value)| (name.to_string(), value)).collect())
    }

    async fn delete(&self, receipts: &[String]) -> Result<Vec<Entry>, QueueError> {
        assert!((1..=BATCH).contains(&receipts.len()));
        self.0.delete(receipts).await.map(entries).map_err(queue_error)
    }

    async fn hide(&self, receipts: &[String], hide_for: Duration) -> Result<Vec<Entry>, QueueError> {
        assert!((1..=BATCH).contains(&receipts.len()) && hide_for.as_secs() <= 30);
        self.0.change_visibility(receipts, hide_for).await.map(entries).map_err(queue_error)
    }
}

fn queue_error(error: SqsError) -> QueueError {
    QueueError(error.to_string())
}

fn entries(results: Vec<EntryResult>) -> Vec<Entry> {
    let entry = |result| match result {
        EntryResult::Ok => Entry::Done,
        EntryResult::Failed { code, sender_fault: true } => Entry::Refused(code),
        EntryResult::Failed { code, .. } => Entry::Failed(code),
        EntryResult::Unlisted => Entry::Failed("left out".into()),
    };
    results.into_iter().map(entry).collect()
}
