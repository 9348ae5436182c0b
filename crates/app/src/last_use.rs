//! Records when stored tokens were last used, with one write a minute for each at most.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use tokio::time::timeout;
use trueshelf_store::{FoundToken, Store};

const EXACT_TO: SignedDuration = SignedDuration::from_mins(1);
/// A database that takes no writes must not hold up a request that only reads.
const WAIT_FOR_WRITE: Duration = Duration::from_millis(250);

/// When this node last began a write for each token, so that requests which come together make only one.
#[derive(Default)]
pub(crate) struct LastUses(Mutex<BTreeMap<(String, Option<Timestamp>), Timestamp>>);

impl LastUses {
    pub(crate) async fn note(&self, store: &Store, token: &FoundToken) {
        if !self.is_due(token) {
            return;
        }
        let store = store.clone();
        let name = token.status.name.clone();
        let writing = tokio::spawn(async move {
            if let Err(error) = store.note_token_use(name).await {
                tracing::warn!("can't record a token's use: {}", trueshelf_core::chain(&error));
            }
        });
        let _ = timeout(WAIT_FOR_WRITE, writing).await;
    }

    fn is_due(&self, FoundToken { status, now, .. }: &FoundToken) -> bool {
        let is_recent = |at: Timestamp| now.duration_since(at).abs() < EXACT_TO;
        if status.last_used_at.is_some_and(is_recent) {
            return false;
        }
        let mut begun = self.0.lock();
        begun.retain(|_, at| is_recent(*at));
        // With its time of making, since a name can be used again.
        let token = (status.name.clone(), status.created_at);
        !begun.contains_key(&token) && begun.insert(token, *now).is_none()
    }
}
