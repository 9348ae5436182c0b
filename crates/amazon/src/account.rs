//! One seller's authorisation in one selling region: its token, its quota, and its pauses.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use http::Response;
use parking_lot::Mutex;
use tokio::time::Instant;
use trueshelf_core::{Calls, Credentials, Region, SellerId, Sku};

use crate::circuit_breaker::CircuitBreaker;
use crate::error::{ApiError, describe};
use crate::login::{AccessToken, Grant, log_in};
use crate::quota::{OPERATIONS, Quota};
use crate::refusal::{FORBIDDEN_FIX, RefusalCause};
use crate::{Application, CallError, Operation, Quotas, SecretSource, Transport};

/// This many different SKUs denied, with nothing allowed between, means that the seller is denied.
const DENIED_SKUS_TO_PAUSE: usize = 3;
const MAX_DENIED_ALONE: usize = 1000;

/// What an application's accounts share.
pub struct Client {
    pub(crate) application: Application,
    pub(crate) transport: Arc<dyn Transport>,
    quotas: Arc<Quotas>,
    breaker: CircuitBreaker,
    /// Rises when the client secret is refused, which voids every token bought with it.
    secret_version: AtomicU64,
}

impl Client {
    pub fn new(application: Application, transport: Arc<dyn Transport>, quotas: Arc<Quotas>) -> Arc<Self> {
        Arc::new(Self {
            application,
            transport,
            quotas,
            breaker: CircuitBreaker::default(),
            secret_version: AtomicU64::new(0),
        })
    }

    /// `idle_for` is how long ago another process last read this seller.
    pub fn account(
        self: &Arc<Self>,
        seller_id: SellerId,
        region: Region,
        refresh_token: SecretSource,
        idle_for: Option<Duration>,
    ) -> Arc<Account> {
        Arc::new(Account {
            quota: self.quotas.of(&seller_id, region, self.application.quota_share, idle_for),
            client: self.clone(),
            seller_id,
            region,
            refresh_token,
            breaker: CircuitBreaker::default(),
            logging_in: tokio::sync::Mutex::default(),
            state: Mutex::default(),
        })
    }
}

/// One seller in one selling region.
pub struct Account {
    pub(crate) client: Arc<Client>,
    pub seller_id: SellerId,
    pub region: Region,
    refresh_token: SecretSource,
    pub(crate) quota: [Quota; OPERATIONS.len()],
    breaker: CircuitBreaker,
    logging_in: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    session: Option<Arc<Session>>,
    failed_logins: u64,
    accepted_once: bool,
    /// These two count from the last call that was accepted.
    rejected_tokens: u32,
    denied_skus: BTreeSet<Sku>,
    /// SKUs that were denied before another call was accepted. Their retries say nothing of the seller.
    denied_alone: BTreeSet<Sku>,
    calls: Calls,
}

pub(crate) struct Session {
    pub(crate) token: AccessToken,
    secret_version: u64,
}

impl Account {
    /// Returns when neither the seller nor the application is paused, or when the caller may probe.
    pub(crate) async fn wait_while_paused(&self) {
        self.breaker.wait().await;
        self.client.breaker.wait().await;
    }

    pub(crate) fn count(&self, count: impl FnOnce(&mut Calls)) {
        count(&mut self.state.lock().calls);
    }

    /// Whether quota would allow a call now.
    pub fn has_quota(&self, operation: Operation) -> bool {
        self.quota[operation as usize].is_ready()
    }

    /// Counts listings that were read and aren't saved yet. While they are many, every account's searches wait.
    pub fn count_unsaved(&self, listings: usize) -> crate::Saving<'_> {
        self.client.quotas.unsaved.add(listings)
    }

    /// Whether Amazon has lately answered so many reads with 429 that they are much slower than the quota.
    pub fn is_throttled(&self) -> bool {
        [Operation::Get, Operation::Search].iter().any(|read| self.quota[*read as usize].is_throttled())
    }

    /// What Amazon makes of the credentials.
    pub fn credentials(&self) -> Credentials {
        match self.client.breaker.refusal().or_else(|| self.breaker.refusal()) {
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
    pub(crate) async fn session(&self) -> Option<Arc<Session>> {
        let failed_before = self.state.lock().failed_logins;
        let _alone = self.logging_in.lock().await;
        let secret_version = self.client.secret_version.load(Relaxed);
        let current = self.state.lock().session.clone();
        let current =
            current.filter(|it| it.secret_version == secret_version && it.token.renew_at > Instant::now());
        // If a login failed while we waited, that one failure is enough.
        if current.is_some() || self.state.lock().failed_logins != failed_before {
            return current;
        }
        match log_in(&*self.client.transport, &self.client.application, Grant::Seller(&self.refresh_token))
            .await
        {
            Ok(token) => {
                Some(self.state.lock().session.insert(Arc::new(Session { token, secret_version })).clone())
            }
            Err(refused) => {
                self.state.lock().failed_logins += 1;
                self.pause(&refused);
                None
            }
        }
    }

    fn pause(&self, refused: &RefusalCause) -> CallError {
        let refusal = refused.explain();
        let breaker = if refused.concerns_application() { &self.client.breaker } else { &self.breaker };
        if breaker.trip(refusal.clone(), refused.longest_probe_interval()) {
            tracing::error!(seller = %self.seller_id, region = %self.region, "reads are paused: {refusal}");
        }
        CallError::Refused(refusal)
    }

    pub(crate) fn accepted(&self) {
        let mut state = self.state.lock();
        state.accepted_once = true;
        state.rejected_tokens = 0;
        let denied = std::mem::take(&mut state.denied_skus);
        if state.denied_alone.len() < MAX_DENIED_ALONE {
            state.denied_alone.extend(denied);
        }
        if self.breaker.reset() | self.client.breaker.reset() {
            tracing::info!(seller = %self.seller_id, region = %self.region, "reads have resumed");
        }
    }

    /// What a 401 or a 403 means for this call, and for the account.
    pub(crate) fn denied(
        &self,
        response: &Response<Bytes>,
        session: &Arc<Session>,
        operation: Operation,
        sku: Option<&Sku>,
    ) -> CallError {
        let said = ApiError::of(response);
        let mut state = self.state.lock();
        if said.is_secret_expired() {
            let number = session.secret_version;
            return match self.client.secret_version.compare_exchange(number, number + 1, Relaxed, Relaxed) {
                Ok(_) => self.pause(&RefusalCause::ClientSecretExpired),
                Err(_) => CallError::Again,
            };
        }
        if said.details_say("access token is missing") {
            return self.pause(&RefusalCause::AccessTokenMissing);
        }
        if said.details_say("access token") {
            let was_current = state.session.take_if(|current| Arc::ptr_eq(current, session)).is_some();
            state.rejected_tokens += u32::from(was_current);
            let twice = was_current && state.rejected_tokens > 1;
            return if twice { self.pause(&RefusalCause::AccessTokenRejected) } else { CallError::Again };
        }
        let error = format!("{}. {FORBIDDEN_FIX}", describe(response));
        // Each API takes its own roles, so this says nothing of the listings.
        if !operation.reads_listings() {
            return CallError::Rejected(error);
        }
        // Amazon also says this of a path that it dislikes, so an unusual SKU is no evidence.
        let plain = |sku: &&Sku| {
            sku.as_str().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let evidence = sku.filter(plain).filter(|sku| !state.denied_alone.contains(sku));
        state.denied_skus.extend(evidence.cloned());
        if state.denied_skus.len() >= DENIED_SKUS_TO_PAUSE {
            self.pause(&RefusalCause::Forbidden);
            // Blaming a search's keys would send twenty more of the backlog to get with each probe.
            if sku.is_none() {
                return CallError::Unavailable(error);
            }
        }
        CallError::Rejected(error)
    }
}

#[cfg(test)]
mod tests {
    use http::Request;
    use tokio::task::JoinSet;
    use tokio::time::{sleep, timeout};

    use super::*;
    use crate::TransportError;

    /// Answers each login after a second, with this status.
    struct SlowLogin(u16, AtomicU64);

    #[async_trait::async_trait]
    impl Transport for SlowLogin {
        async fn send(&self, _: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
            self.1.fetch_add(1, Relaxed);
            sleep(Duration::from_secs(1)).await;
            Ok(Response::builder().status(self.0).body(r#"{"access_token":"x","expires_in":60}"#.into())?)
        }
    }

    /// Three callers want a token, and the first stops waiting after `patience`. Gives how many got a permit, and
    /// how many logins that took.
    async fn race(status: u16, patience: Duration) -> (usize, u64) {
        let secret: SecretSource = Arc::new(|| Ok("secret".into()));
        let application = Application {
            client_id: "client".to_owned(),
            client_secret: secret.clone(),
            endpoint: None,
            token_endpoint: None,
            quota_share: 1.0,
        };
        let login = Arc::new(SlowLogin(status, AtomicU64::new(0)));
        let client = Client::new(application, login.clone(), Arc::default());
        let account = client.account("A1".parse().unwrap(), Region::Na, secret, None);
        let callers = JoinSet::from_iter([patience, Duration::MAX, Duration::MAX].map(|patience| {
            let account = account.clone();
            async move { matches!(timeout(patience, account.try_permit(Operation::Get)).await, Ok(Ok(_))) }
        }));
        let served = callers.join_all().await.into_iter().filter(|served| *served).count();
        (served, login.1.load(Relaxed))
    }

    #[tokio::test(start_paused = true)]
    async fn callers_share_a_login_and_its_failure_but_take_over_one_that_was_abandoned() {
        assert_eq!(race(200, Duration::MAX).await, (3, 1));
        assert_eq!(race(500, Duration::MAX).await, (0, 1));
        assert_eq!(race(200, Duration::from_millis(500)).await, (2, 2));
    }
}
