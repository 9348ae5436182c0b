//! Adding, pausing and removing sellers, and replacing their tokens and the key.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use secrecy::SecretString;
use tokio::time::{Instant, sleep};
use trueshelf_amazon::Transport;
use trueshelf_core::event::SellerScope;
use trueshelf_core::roster::StoredAccount;
use trueshelf_core::{Region, SellerId};
use trueshelf_store::{Error, Result};

use crate::Engine;

/// Long enough for each node's next heartbeat, and for a reader's last calls.
const LET_GO_WITHIN: Duration = Duration::from_secs(6);

pub struct NewSeller {
    pub seller_id: SellerId,
    pub region: Region,
    pub scope: SellerScope,
    pub token: NewToken,
}

pub struct NewToken {
    pub secret: SecretString,
    pub authorised_at: Timestamp,
}

impl Engine {
    /// Stores a seller, once a real read has proved its token.
    pub async fn add_seller(
        &self,
        seller: NewSeller,
        transport: Arc<dyn Transport>,
        actor: &str,
    ) -> Result<()> {
        let NewSeller { seller_id, region, scope, token } = seller;
        self.load_roster().await?;
        self.refuse_if_in_file(&seller_id, "change it there")?;
        let settings = self.settings();
        // Or some tokens would need one key, and some another.
        if let Some(fault) = settings.key_fault() {
            return Err(Error::Declined(fault));
        }
        let sealed_token =
            settings.secret_keys.seal(&seller_id, region, &token.secret).map_err(Error::Declined)?;
        self.prove(&seller_id, region, &scope.marketplaces, &token.secret, transport).await?;
        let account =
            StoredAccount { seller_id, region, scope, sealed_token, authorised_at: token.authorised_at };
        self.store.add_account(account, actor.to_owned()).await?;
        self.load_roster().await
    }

    /// Needs no old key, so it is also the way back from a lost one. `region` may be left out if the seller has one.
    pub async fn replace_token(
        &self,
        seller: &SellerId,
        region: Option<Region>,
        token: NewToken,
        transport: Arc<dyn Transport>,
        actor: &str,
    ) -> Result<()> {
        self.refuse_if_in_file(seller, "change its `refresh_token` there")?;
        let mut accounts = self.store.roster().await?.accounts;
        accounts.retain(|it| it.seller_id == *seller && region.is_none_or(|region| region == it.region));
        let account = accounts.pop().ok_or_else(|| match region {
            Some(region) => Error::NotFound(format!("no seller {seller} was added in {region}")),
            None => unknown(seller),
        })?;
        if !accounts.is_empty() {
            return Err(Error::Declined(format!(
                "{seller} has a token for each of several regions: name the `region`"
            )));
        }
        let sealed_token = self
            .settings()
            .secret_keys
            .seal(seller, account.region, &token.secret)
            .map_err(Error::Declined)?;
        self.prove(seller, account.region, &account.scope.marketplaces, &token.secret, transport).await?;
        let account = StoredAccount { sealed_token, authorised_at: token.authorised_at, ..account };
        self.store.replace_token(account, actor.to_owned()).await?;
        self.load_roster().await
    }

    /// Stops or resumes a seller's reads on every node. Its notifications are taken in either way.
    pub async fn set_paused(&self, seller: &SellerId, is_paused: bool, actor: &str) -> Result<()> {
        self.load_roster().await?;
        // One that was paused and then taken out of the configuration can still be resumed.
        let is_known =
            self.roster.lock().paused.contains(seller) || self.settings().sellers().contains(seller);
        if !is_known {
            return Err(unknown(seller));
        }
        self.store.set_paused(seller.clone(), is_paused, actor.to_owned()).await?;
        self.load_roster().await
    }

    /// Forgets a stored seller's tokens. Given a way to Amazon, it first deletes the seller's subscriptions, and gives
    /// their types. It waits a little for the nodes to let go, so that a purge can follow at once.
    pub async fn remove_seller(
        &self,
        seller: &SellerId,
        unsubscribe: Option<Arc<dyn Transport>>,
        actor: &str,
    ) -> Result<Vec<String>> {
        self.load_roster().await?;
        if !self.roster.lock().accounts.iter().any(|account| account.seller_id == *seller) {
            self.refuse_if_in_file(seller, "take it out there, and send each node SIGHUP")?;
            return Err(unknown(seller));
        }
        let unsubscribed = match unsubscribe {
            Some(transport) => self.unsubscribe(seller, transport, actor).await?,
            None => Vec::new(),
        };
        self.store.remove_accounts(seller.clone(), actor.to_owned()).await?;
        self.load_roster().await?;
        let deadline = Instant::now() + LET_GO_WITHIN;
        while Instant::now() < deadline && self.store.is_read_by_a_node(seller.clone()).await? {
            sleep(Duration::from_millis(100)).await;
        }
        Ok(unsubscribed)
    }

    /// Encrypts every stored token anew with `secret_key`, and gives how many there are.
    pub async fn rotate_key(&self, actor: &str) -> Result<u64> {
        let keys = self.settings().secret_keys.clone();
        keys.check().map_err(Error::Declined)?;
        let reseal = move |seller: &SellerId, region, sealed: &[u8]| {
            let token = keys.open(seller, region, sealed);
            let hint = |fault| format!("{fault}, so nothing was changed: put that key in `old_secret_keys`");
            keys.seal(seller, region, &token.map_err(hint)?)
        };
        let count = self.store.reseal_tokens(reseal, actor.to_owned()).await?;
        self.load_roster().await.map(|()| count)
    }

    fn refuse_if_in_file(&self, seller: &SellerId, instead: &str) -> Result<()> {
        if self.configured.borrow().sellers().contains(seller) {
            return Err(Error::Declined(format!("{seller} is in the configuration file: {instead}")));
        }
        Ok(())
    }
}

pub(super) fn unknown(seller: &SellerId) -> Error {
    Error::NotFound(format!("no seller {seller} was added or is configured"))
}
