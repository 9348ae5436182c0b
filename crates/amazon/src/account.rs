//! One seller's authorisation in one selling region: its token, its quota, and its pauses.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response, StatusCode};
use parking_lot::Mutex;
use secrecy::SecretString;
use tokio::time::Instant;
use trueshelf_core::{Calls, Credentials, Region, SellerId, Sku};
use url::Url;

use crate::error::{ApiError, describe};
use crate::gate::Gate;
use crate::login::{AccessToken, log_in};
use crate::quota::Quota;
use crate::refusal::{FORBIDDEN_FIX, Refused};
use crate::transport::exchange;
use crate::{CallError, Operation, Quotas, Transport};

/// This many different SKUs denied, with nothing allowed between, means that the seller is denied.
const DENIED_SKUS_TO_PAUSE: usize = 3;
const MAX_DENIED_ALONE: usize = 1000;

/// Gives a secret's present value. It is asked at each login, so a rotated file needs no restart.
pub type SecretSource = Arc<dyn Fn() -> Result<SecretString, String> + Send + Sync>;

/// The user's SP-API application.
#[derive(Clone)]
pub struct Application {
    /// Its LWA client id.
    pub client_id: String,
    /// Its LWA client secret.
    pub client_secret: SecretSource,
    /// Replaces the regional hosts.
    pub endpoint: Option<Url>,
    /// Replaces Login with Amazon.
    pub token_endpoint: Option<Url>,
    /// The part of each seller's quota to use.
    pub quota_share: f64,
}

/// What an application's accounts share.
pub struct Client {
    pub(crate) application: Application,
    transport: Arc<dyn Transport>,
    quotas: Arc<Quotas>,
    gate: Gate,
    /// Rises when the client secret is refused, which voids every token bought with it.
    secret_number: AtomicU64,
}

impl Client {
    /// A client that has made no call yet.
    pub fn new(application: Application, transport: Arc<dyn Transport>, quotas: Arc<Quotas>) -> Arc<Self> {
        Arc::new(Self {
            application,
            transport,
            quotas,
            gate: Gate::default(),
            secret_number: AtomicU64::new(0),
        })
    }

    /// `rested` is how long ago another process last read this seller.
    pub fn account(
        self: &Arc<Self>,
        seller_id: SellerId,
        region: Region,
        refresh_token: SecretSource,
        rested: Option<Duration>,
    ) -> Arc<Account> {
        Arc::new(Account {
            quota: self.quotas.of(&seller_id, region, self.application.quota_share, rested),
            client: self.clone(),
            seller_id,
            region,
            refresh_token,
            gate: Gate::default(),
            logging_in: tokio::sync::Mutex::default(),
            state: Mutex::default(),
        })
    }
}

/// One seller in one selling region.
pub struct Account {
    pub(crate) client: Arc<Client>,
    /// Whose.
    pub seller_id: SellerId,
    /// Where.
    pub region: Region,
    refresh_token: SecretSource,
    quota: [Quota; 2],
    gate: Gate,
    logging_in: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    session: Option<Arc<Session>>,
    accepted_once: bool,
    /// These two count from the last call that was accepted.
    rejected_tokens: u32,
    denied_skus: BTreeSet<Sku>,
    /// SKUs that were denied before another call was accepted. Their retries say nothing of the seller.
    denied_alone: BTreeSet<Sku>,
    calls: Calls,
}

struct Session {
    token: AccessToken,
    secret_number: u64,
}

impl Account {
    /// Waits until a call may be made: through any pause, for a token, and for quota.
    pub async fn turn(self: &Arc<Self>, operation: Operation) -> Turn {
        loop {
            self.gate.pass().await;
            self.client.gate.pass().await;
            // The token comes first: calls that took quota and then waited for it would leave in a bunch.
            if let Some(session) = self.session().await {
                self.quota[operation as usize].take().await;
                return Turn { account: self.clone(), operation, session, spent: false };
            }
        }
    }

    /// Whether quota would allow a call now.
    pub fn has_quota(&self, operation: Operation) -> bool {
        self.quota[operation as usize].is_ready()
    }

    /// What Amazon makes of the credentials.
    pub fn credentials(&self) -> Credentials {
        match self.client.gate.refusal().or_else(|| self.gate.refusal()) {
            Some(refusal) => Credentials::Refused(refusal),
            None if self.state.lock().accepted_once => Credentials::Ok,
            None => Credentials::Untried,
        }
    }

    /// The calls made since this was last asked.
    pub fn take_call_counts(&self) -> Calls {
        std::mem::take(&mut self.state.lock().calls)
    }

    /// A usable token, or none if the account is now paused.
    async fn session(&self) -> Option<Arc<Session>> {
        let (_alone, waited) = match self.logging_in.try_lock() {
            Ok(guard) => (guard, false),
            Err(_) => (self.logging_in.lock().await, true),
        };
        let secret_number = self.client.secret_number.load(Relaxed);
        let current = self.state.lock().session.clone();
        let current =
            current.filter(|it| it.secret_number == secret_number && it.token.renew_at > Instant::now());
        // Whoever we waited for has just tried, and one failure is enough.
        if current.is_some() || waited {
            return current;
        }
        match log_in(&*self.client.transport, &self.client.application, &self.refresh_token).await {
            Ok(token) => {
                Some(self.state.lock().session.insert(Arc::new(Session { token, secret_number })).clone())
            }
            Err(refused) => {
                self.pause(&refused);
                None
            }
        }
    }

    fn pause(&self, refused: &Refused) -> CallError {
        let refusal = refused.explain();
        let gate = if refused.concerns_application() { &self.client.gate } else { &self.gate };
        if gate.close(refusal.clone(), refused.rarest_probe()) {
            tracing::error!(seller = %self.seller_id, region = %self.region, "reads are paused: {refusal}");
        }
        CallError::Refused(refusal)
    }

    fn accepted(&self) {
        let mut state = self.state.lock();
        (state.accepted_once, state.rejected_tokens) = (true, 0);
        let denied = std::mem::take(&mut state.denied_skus);
        if state.denied_alone.len() < MAX_DENIED_ALONE {
            state.denied_alone.extend(denied);
        }
        if self.gate.open() | self.client.gate.open() {
            tracing::info!(seller = %self.seller_id, region = %self.region, "reads have resumed");
        }
    }

    /// Every 403 has the same code and message; only `details` tells them apart.
    fn denied(&self, response: &Response<Bytes>, session: &Arc<Session>, sku: Option<&Sku>) -> CallError {
        let details = ApiError::of(response).details.unwrap_or_default().to_ascii_lowercase();
        let mut state = self.state.lock();
        if details.contains("secret") && details.contains("expired") {
            let number = session.secret_number;
            return match self.client.secret_number.compare_exchange(number, number + 1, Relaxed, Relaxed) {
                Ok(_) => self.pause(&Refused::ClientSecretExpired),
                Err(_) => CallError::Again,
            };
        }
        if details.contains("access token is missing") {
            return self.pause(&Refused::AccessTokenMissing);
        }
        if details.contains("access token") {
            let was_current = state.session.take_if(|current| Arc::ptr_eq(current, session)).is_some();
            state.rejected_tokens += u32::from(was_current);
            let twice = was_current && state.rejected_tokens > 1;
            return if twice { self.pause(&Refused::AccessTokenRejected) } else { CallError::Again };
        }
        // Amazon also says this of a path that it dislikes, so an unusual SKU is no evidence.
        let plain = |sku: &&Sku| {
            sku.as_str().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let evidence = sku.filter(plain).filter(|sku| !state.denied_alone.contains(sku));
        state.denied_skus.extend(evidence.cloned());
        let error = format!("{}. {FORBIDDEN_FIX}", describe(response));
        if state.denied_skus.len() >= DENIED_SKUS_TO_PAUSE {
            self.pause(&Refused::Forbidden);
            // Blaming a search's keys would send twenty more of the backlog to get with each probe.
            if sku.is_none() {
                return CallError::Unavailable(error);
            }
        }
        CallError::Rejected(error)
    }
}

/// The right to make one call. Dropped unused, it gives its quota back.
pub struct Turn {
    pub(crate) account: Arc<Account>,
    pub(crate) operation: Operation,
    session: Arc<Session>,
    spent: bool,
}

impl Turn {
    /// Makes the call, and deals with what any call can meet. `sku` is the one in the path, if any.
    pub(crate) async fn call(mut self, url: String, sku: Option<&Sku>) -> Result<Response<Bytes>, CallError> {
        self.spent = true;
        let (account, quota) = (&self.account, &self.account.quota[self.operation as usize]);
        match self.operation {
            Operation::Get => account.state.lock().calls.gets += 1,
            Operation::Search => account.state.lock().calls.searches += 1,
        }
        let request = Request::get(url)
            .header("x-amz-access-token", self.session.token.header.clone())
            .header(http::header::ACCEPT, "application/json");
        let response = exchange(&*account.client.transport, request, Bytes::new())
            .await
            .map_err(|cause| CallError::Unavailable(format!("Amazon couldn't be reached: {cause}")))?;

        let rate = response.headers().get("x-amzn-ratelimit-limit");
        let rate = rate.and_then(|rate| rate.to_str().ok()?.trim().parse::<f64>().ok());
        if let Some(rate) = rate.filter(|rate| rate.is_finite() && *rate > 0.0) {
            quota.follow_header(rate);
        }
        match response.status() {
            StatusCode::TOO_MANY_REQUESTS => {
                account.state.lock().calls.throttled += 1;
                quota.throttled();
                Err(CallError::Again)
            }
            StatusCode::FORBIDDEN | StatusCode::UNAUTHORIZED => {
                Err(account.denied(&response, &self.session, sku))
            }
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

impl Drop for Turn {
    fn drop(&mut self) {
        if !self.spent {
            self.account.quota[self.operation as usize].give_back();
        }
    }
}
