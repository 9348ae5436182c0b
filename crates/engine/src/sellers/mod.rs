//! Sellers while running. The settings in force are the configuration's, plus the database's roster of stored and
//! paused sellers. No task needs to know where a seller came from.

mod changes;
mod keys;
mod proof;
mod subscriptions;

use std::sync::Arc;

use trueshelf_amazon::SecretSource;
use trueshelf_core::event::{HeldReason, OtherMarketplaces, Record, Verdict, decode};
use trueshelf_core::roster::{Roster, StoredAccount};
use trueshelf_store::Result;

pub use changes::{NewSeller, NewToken};
pub use keys::SecretKeys;

use crate::{AccountSettings, Engine, Settings};

impl Settings {
    /// These settings, with the roster's sellers added and its pauses applied. The configuration wins where both
    /// have a seller.
    pub fn with_roster(&self, roster: &Roster) -> Self {
        let mut settings = self.clone();
        let in_file = self.sellers();
        let Some(amazon) = &mut settings.amazon else { return settings };
        for stored in roster.accounts.iter().filter(|it| !in_file.contains(&it.seller_id)) {
            let StoredAccount { seller_id, region, scope, authorised_at, .. } = stored.clone();
            // Even if its token won't open, its notifications are taken in, and wait for the right key.
            settings.scope.sellers.entry(seller_id.clone()).or_default().push(scope.clone());
            settings.thresholds.authorised_at.insert((seller_id.clone(), region), authorised_at);
            settings.stored.insert(seller_id.clone());
            let refresh_token = token_source(&self.secret_keys, stored);
            amazon.accounts.push(AccountSettings {
                seller_id,
                region,
                refresh_token,
                marketplaces: scope.marketplaces,
            });
        }
        settings.paused =
            amazon.accounts.extract_if(.., |it| roster.paused.contains(&it.seller_id)).collect();
        settings
    }

    /// Why the first stored token that won't open doesn't.
    pub fn key_fault(&self) -> Option<String> {
        let mut stored = self.accounts_even_paused().filter(|it| self.stored.contains(&it.seller_id));
        stored.find_map(|account| (account.refresh_token)().err())
    }
}

/// A token that won't open is tried again at each login, since the key's file may be put right.
fn token_source(keys: &SecretKeys, stored: &StoredAccount) -> SecretSource {
    let keys = keys.clone();
    let stored = stored.clone();
    let open = move || keys.open(&stored.seller_id, stored.region, &stored.sealed_token);
    match open() {
        Ok(token) => Arc::new(move || Ok(token.clone())),
        Err(_) => Arc::new(open),
    }
}

impl Engine {
    /// Brings the settings up to date with the database's roster.
    pub async fn load_roster(&self) -> Result<()> {
        self.follow_roster(self.store.roster_version().await?).await
    }

    /// The same, given a version that the database has had.
    pub(crate) async fn follow_roster(&self, version: u64) -> Result<()> {
        if self.roster.lock().version == version {
            return Ok(());
        }
        // One at a time, so that an older roster can't replace a newer.
        let _alone = self.loading_roster.lock().await;
        let latest = self.store.roster().await?;
        let mut roster = self.roster.lock();
        if roster.version != latest.version {
            self.settings.send_replace(Arc::new(self.configured.borrow().with_roster(&latest)));
            *roster = latest;
        }
        Ok(())
    }

    /// A message that is ignored can't be judged again. So where a stored seller's other stores are, the roster is
    /// looked at before decoding, in case another node has just added one of them.
    pub(crate) async fn load_roster_if_ignoring(&self) -> Result<()> {
        let ignores = |account: &StoredAccount| account.scope.other_marketplaces == OtherMarketplaces::Ignore;
        let is_ignoring = self.roster.lock().accounts.iter().any(ignores);
        if is_ignoring { Box::pin(self.load_roster()).await } else { Ok(()) }
    }

    /// Another node may have added a seller a moment ago. So before a message is held for its seller or store, it is
    /// judged again by the database's latest roster.
    pub(crate) async fn reconsider(&self, verdicts: &mut [Verdict]) -> Result<()> {
        let is_doubtful = |verdict: &Verdict| {
            matches!(verdict, Verdict::Hold(held)
                if held.seller_id.is_some() && matches!(held.reason, HeldReason::Untrusted | HeldReason::OutOfScope))
        };
        if !verdicts.iter().any(is_doubtful) {
            return Ok(());
        }
        self.load_roster().await?;
        let settings = self.settings();
        for verdict in verdicts.iter_mut().filter(|verdict| is_doubtful(verdict)) {
            if let Verdict::Hold(held) = verdict
                && held.seller_id.as_ref().is_some_and(|id| settings.stored.contains(id))
                && let Some(body) = &held.body
            {
                *verdict = decode(Record::whole(body), &settings.scope);
            }
        }
        Ok(())
    }
}
