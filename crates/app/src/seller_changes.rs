//! Adding, pausing and removing sellers while running, and replacing their tokens and the key.
//!
//! No request names a host or a file: a token is sent only to the configuration's endpoints.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use trueshelf_core::event::OtherMarketplaces;
use trueshelf_core::roster::SellerEntry;
use trueshelf_core::words::listed;
use trueshelf_core::{MarketplaceId, Region, SellerId};
use trueshelf_engine::{NewSeller, NewToken};

use crate::sellers::{Seller, ShowSeller};
use crate::values::{Marketplace, When};
use crate::{Access, Call, Concerns, Error, Operation, Result};

/// Amazon states no limit. Its tokens are a few hundred bytes.
const LONGEST_TOKEN: usize = 4096;

/// A seller's refresh token. It is taken only in the request's body, and is never given back.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", inline, !try_from)]
pub struct RefreshToken(SecretString);

impl TryFrom<String> for RefreshToken {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim_start_matches('\u{FEFF}').trim() {
            "" => Err("the refresh token is empty"),
            token if token.len() > LONGEST_TOKEN || !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err("expected only the refresh token, which is one word that starts with Atzr|")
            }
            token => Ok(Self(token.into())),
        }
    }
}

impl RefreshToken {
    fn dated(self, authorised_on: Option<When>, now: Timestamp) -> Result<NewToken> {
        let given = authorised_on.map(|when| when.0.as_start(now, &TimeZone::UTC)).transpose();
        let authorised_at = given.map_err(Error::Invalid)?.unwrap_or(now);
        // It is already tomorrow in Japan.
        if authorised_at.duration_since(now).as_hours() >= 24 {
            return Err(Error::invalid("`authorised_on` is in the future"));
        }
        Ok(NewToken { secret: self.0, authorised_at })
    }
}

/// List the retail stores that a refresh token can be added with.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct OfferStores {
    pub refresh_token: RefreshToken,
    /// The token's selling region; by default, each is tried.
    pub region: Option<Region>,
}

/// The retail stores that Amazon says a seller takes part in. They can include stores that it never opened.
#[derive(Debug, Serialize, JsonSchema)]
pub struct StoresOffered {
    pub marketplaces: Vec<MarketplaceId>,
}

impl Operation for OfferStores {
    type Output = StoresOffered;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<StoresOffered> {
        let offered =
            call.engine().stores_offered(&self.refresh_token.0, self.region, call.outside()?.amazon);
        Ok(StoresOffered { marketplaces: offered.await? })
    }
}

/// Add a seller in one selling region, once a real read has proved its refresh token.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct AddSeller {
    /// The seller's merchant id.
    pub id: SellerId,
    pub refresh_token: RefreshToken,
    /// The stores to read. Without any, nothing is added, and the error lists those on offer.
    #[serde(default)]
    pub marketplaces: Vec<Marketplace>,
    /// Needed only for a store that trueshelf doesn't know.
    pub region: Option<Region>,
    /// The only subscriptions to trust; by default, any.
    #[serde(default)]
    pub subscriptions: Vec<String>,
    /// For a notification that names no store: `hold`, `all` or one of `marketplaces`.
    pub missing_marketplace: Option<String>,
    /// For a notification about another store: `hold` or `ignore`.
    pub other_marketplaces: Option<OtherMarketplaces>,
    /// When the seller gave the authorisation, from which its yearly renewal is counted; by default, now.
    pub authorised_on: Option<When>,
}

impl Operation for AddSeller {
    type Output = Seller;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(mut self, call: Call<'_>) -> Result<Seller> {
        self.id =
            self.id.as_str().trim().parse().map_err(|error| Error::Invalid(format!("`id`: {error}")))?;
        // It goes into the path of each call, and this also catches a token that was pasted in its place.
        if !self.id.as_str().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err(Error::invalid("`id` must be the seller's merchant id, such as A1EXAMPLESELLER"));
        }
        if self.marketplaces.is_empty() {
            let offered =
                OfferStores { refresh_token: self.refresh_token, region: self.region }.run(call).await?;
            return Err(Error::invalid(
                match listed(offered.marketplaces.iter().map(MarketplaceId::label)) {
                    none if none.is_empty() => {
                        "Amazon lists no retail store for this refresh token".to_owned()
                    }
                    stores => format!("nothing was added yet: choose its `marketplaces` from {stores}"),
                },
            ));
        }
        let entry = SellerEntry {
            marketplaces: self.marketplaces.into_iter().map(|marketplace| marketplace.0).collect(),
            region: self.region,
            subscriptions: self.subscriptions,
            missing_marketplace: self.missing_marketplace,
            other_marketplaces: self.other_marketplaces.unwrap_or_default(),
        };
        let (region, scope) =
            entry.checked().map_err(|problem| Error::Invalid(format!("seller {}: {problem}", self.id)))?;
        let token = self.refresh_token.dated(self.authorised_on, call.store().now())?;
        let seller = NewSeller { seller_id: self.id.clone(), region, scope, token };
        call.engine().add_seller(seller, call.outside()?.amazon, call.actor()).await?;
        ShowSeller { seller: self.id }.run(call).await
    }
}

/// Replace an added seller's refresh token, once a real read has proved the new one.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ReplaceToken {
    pub seller: SellerId,
    pub refresh_token: RefreshToken,
    /// Needed if the seller was added in several selling regions.
    pub region: Option<Region>,
    /// When the seller gave the authorisation; by default, now.
    pub authorised_on: Option<When>,
}

impl Operation for ReplaceToken {
    type Output = Seller;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Seller> {
        let token = self.refresh_token.dated(self.authorised_on, call.store().now())?;
        call.engine()
            .replace_token(&self.seller, self.region, token, call.outside()?.amazon, call.actor())
            .await?;
        ShowSeller { seller: self.seller }.run(call).await
    }
}

/// Stop calling Amazon for a seller. Its notifications are still taken in.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct PauseSeller {
    pub seller: SellerId,
}

/// Read a paused seller again, starting with what changed meanwhile.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ResumeSeller {
    pub seller: SellerId,
}

/// Whether a seller's reads are now paused.
#[derive(Debug, Serialize, JsonSchema)]
pub struct SellerPause {
    pub seller_id: SellerId,
    pub paused: bool,
}

impl Operation for PauseSeller {
    type Output = SellerPause;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<SellerPause> {
        call.engine().set_paused(&self.seller, true, call.actor()).await?;
        Ok(SellerPause { seller_id: self.seller, paused: true })
    }
}

impl Operation for ResumeSeller {
    type Output = SellerPause;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<SellerPause> {
        call.engine().set_paused(&self.seller, false, call.actor()).await?;
        Ok(SellerPause { seller_id: self.seller, paused: false })
    }
}

/// Stop reading an added seller, and forget its refresh tokens. Its data stays until it is purged.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct RemoveSeller {
    pub seller: SellerId,
    /// First delete its subscriptions that go to our destination. If that fails, the seller stays.
    #[serde(default)]
    pub unsubscribe: bool,
}

/// Delete a seller's subscriptions that go to our destination.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct UnsubscribeSeller {
    pub seller: SellerId,
}

/// Which of a seller's subscriptions were deleted.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Unsubscribed {
    pub seller_id: SellerId,
    /// The type of notification of each.
    pub unsubscribed: Vec<String>,
}

impl Operation for RemoveSeller {
    type Output = Unsubscribed;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Unsubscribed> {
        let amazon = self.unsubscribe.then(|| call.outside()).transpose()?.map(|world| world.amazon);
        let unsubscribed = call.engine().remove_seller(&self.seller, amazon, call.actor()).await?;
        Ok(Unsubscribed { seller_id: self.seller, unsubscribed })
    }
}

impl Operation for UnsubscribeSeller {
    type Output = Unsubscribed;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Unsubscribed> {
        let unsubscribed =
            call.engine().unsubscribe(&self.seller, call.outside()?.amazon, call.actor()).await?;
        Ok(Unsubscribed { seller_id: self.seller, unsubscribed })
    }
}

/// Encrypt every stored refresh token anew with `secret_key`, after which `old_secret_keys` can go.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct RotateKey;

/// What a rotation of the key did.
#[derive(Debug, Serialize, JsonSchema)]
pub struct KeyRotated {
    /// How many refresh tokens are stored, all now under `secret_key`.
    pub tokens: u64,
}

impl Operation for RotateKey {
    type Output = KeyRotated;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<KeyRotated> {
        Ok(KeyRotated { tokens: call.engine().rotate_key(call.actor()).await? })
    }
}
