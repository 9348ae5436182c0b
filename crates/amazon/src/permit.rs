//! Making one call, and what any call can meet.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Response, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use trueshelf_core::{Credentials, Sku};

use crate::account::Session;
use crate::error::{ApiError, describe, doubtful};
use crate::transport::send_with_token;
use crate::{Account, CallError, Operation, Priority, metrics};

const ATTEMPTS: u32 = 4;

/// The right to make one call. Dropped unused, it gives its quota back.
pub struct Permit {
    pub(crate) account: Arc<Account>,
    pub(crate) operation: Operation,
    session: Arc<Session>,
    spent: bool,
}

impl Permit {
    /// Makes the call, and deals with what any call can meet. `sku` is the one in the path, if any.
    pub(crate) async fn call(
        mut self,
        url: String,
        sku: Option<&Sku>,
        body: Option<&Value>,
    ) -> Result<Response<Bytes>, CallError> {
        self.spent = true;
        let account = &self.account;
        let quota = &self.account.quota[self.operation as usize];
        let reads = self.operation.reads_listings();
        account.count(|calls| {
            calls.gets += u64::from(self.operation == Operation::Get);
            calls.searches += u64::from(self.operation == Operation::Search);
        });
        let started = tokio::time::Instant::now();
        let response =
            send_with_token(&*account.client.transport, &self.session.token.header, url, body).await;
        metrics::record_call(&account.seller_id, self.operation, response.as_ref().ok(), started.elapsed());
        let response = response?;

        let rate = response.headers().get("x-amzn-ratelimit-limit");
        let rate = rate.and_then(|rate| rate.to_str().ok()?.trim().parse::<f64>().ok());
        if let Some(rate) = rate.filter(|rate| rate.is_finite() && *rate > 0.0) {
            quota.follow_header(rate);
        }
        match response.status() {
            StatusCode::TOO_MANY_REQUESTS => {
                account.count(|calls| calls.throttled += u64::from(reads));
                quota.throttled();
                Err(CallError::Again)
            }
            StatusCode::FORBIDDEN | StatusCode::UNAUTHORIZED => {
                Err(account.denied(&response, &self.session, self.operation, sku))
            }
            StatusCode::NOT_FOUND | StatusCode::CONFLICT if !reads => Ok(response),
            status if status.is_success() && !reads => Ok(response),
            // As from a wrong host: it says nothing of the listing, or of the credentials.
            StatusCode::NOT_FOUND if ApiError::of(&response).code != "NOT_FOUND" => {
                Err(CallError::Rejected(describe(&response)))
            }
            StatusCode::OK | StatusCode::NOT_FOUND => {
                account.accepted();
                Ok(response)
            }
            status if status.is_client_error() => Err(CallError::Rejected(describe(&response))),
            _ => Err(CallError::Unavailable(describe(&response))),
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if !self.spent {
            self.account.quota[self.operation as usize].give_back();
        }
    }
}

impl Account {
    /// Waits until a call may be made: through any pause, for a token, and for quota.
    pub async fn permit(self: &Arc<Self>, operation: Operation, priority: Priority) -> Permit {
        loop {
            self.wait_while_paused().await;
            // The token comes first: calls that took quota and then waited for it would leave in a bunch.
            if let Some(session) = self.session().await {
                return self.take_permit(operation, priority, session).await;
            }
        }
    }

    /// As [`permit`](Self::permit), for a caller that has its own backoff and wants to hear of a refusal.
    pub async fn try_permit(self: &Arc<Self>, operation: Operation) -> Result<Permit, CallError> {
        match (self.session().await, self.credentials()) {
            (Some(session), _) => Ok(self.take_permit(operation, Priority::Background, session).await),
            (None, Credentials::Refused(refusal)) => Err(CallError::Refused(refusal)),
            (None, _) => Err(CallError::Again),
        }
    }

    async fn take_permit(
        self: &Arc<Self>,
        operation: Operation,
        priority: Priority,
        session: Arc<Session>,
    ) -> Permit {
        self.quota[operation as usize].take(priority).await;
        Permit { account: self.clone(), operation, session, spent: false }
    }

    /// Makes a call that no lane will repeat, and so tries it again here. `body` makes it a `POST`.
    pub(crate) async fn call_json<T: DeserializeOwned>(
        self: &Arc<Self>,
        operation: Operation,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Option<T>, CallError> {
        parsed(self.call_raw(operation, path, body).await?)
    }

    /// The same, with the answer as it came.
    pub(crate) async fn call_raw(
        self: &Arc<Self>,
        operation: Operation,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response<Bytes>, CallError> {
        let url = format!("{}{path}", self.client.application.host(self.region));
        with_retries(|| async { self.try_permit(operation).await?.call(url.clone(), None, body).await }).await
    }
}

/// Tries again, a few times, after whatever may pass by itself.
pub async fn with_retries<T, F>(call: impl Fn() -> F) -> Result<T, CallError>
where
    F: Future<Output = Result<T, CallError>>,
{
    for attempt in 0..ATTEMPTS - 1 {
        match call().await {
            Err(CallError::Again | CallError::Unavailable(_)) => {
                tokio::time::sleep(Duration::from_millis(500 << attempt)).await
            }
            result => return result,
        }
    }
    call().await.map_err(|error| match error {
        CallError::Again => CallError::Unavailable("Amazon keeps throttling the call".to_owned()),
        error => error,
    })
}

/// None where there is no such thing or, on creating one, where there is one already.
pub(crate) fn parsed<T: DeserializeOwned>(response: Response<Bytes>) -> Result<Option<T>, CallError> {
    match response.status() {
        StatusCode::NOT_FOUND | StatusCode::CONFLICT => Ok(None),
        status if status.is_success() => serde_json::from_slice(response.body()).map(Some).map_err(doubtful),
        StatusCode::TOO_MANY_REQUESTS => Err(CallError::Again),
        status if status.is_client_error() => Err(CallError::Rejected(describe(&response))),
        _ => Err(CallError::Unavailable(describe(&response))),
    }
}
