//! Looking at listings.

use std::collections::BTreeMap;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::change::Timeline;
use trueshelf_core::listing::{
    Freshness, ListedListing, Listing, ListingAsOf, ListingWithDocument, ReasonCode, State,
};
use trueshelf_core::{ListingKey, Obstacle, SellerId, Sku};
use trueshelf_store::PageRequest;

use crate::values::{Marketplace, When, marketplace_ids, one_of};
use crate::{Access, Call, Concerns, Error, FeedPage, Operation, Page, Paging, Result};

/// The flags, the parameters and the console's filters of both the list and the export.
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct ListingFilter {
    /// Only these sellers' listings.
    #[arg(long, value_delimiter = ',')]
    pub seller: Vec<SellerId>,
    /// Only in these marketplaces, each a code such as US or Amazon's id.
    #[arg(long, value_delimiter = ',')]
    pub marketplace: Vec<Marketplace>,
    /// Only with exactly this SKU.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Option<Sku>,
    /// Only with these ASINs.
    #[arg(long, value_delimiter = ',')]
    pub asin: Vec<String>,
    /// Only in these states.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<State>())]
    pub state: Vec<State>,
    /// Only those that are this fresh.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Freshness>())]
    pub freshness: Vec<Freshness>,
    /// Only with one of these issues, by Amazon's code.
    #[arg(long, value_delimiter = ',', value_name = "CODE")]
    pub issue_code: Vec<String>,
    /// Only those that can't be bought for one of these reasons.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<ReasonCode>())]
    pub reason_code: Vec<ReasonCode>,
    /// Only those that can't be bought, whatever the reason.
    #[arg(long)]
    pub unbuyable: bool,
    /// Only with this text in the SKU, ASIN or title.
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub search: Option<String>,
}

impl ListingFilter {
    pub(crate) async fn checked(self, call: Call<'_>) -> Result<trueshelf_store::ListingFilter> {
        let marketplaces = marketplace_ids(self.marketplace);
        call.check_storefronts(&self.seller, &marketplaces).await?;
        let has_no_reason = |state: &State| matches!(state, State::Buyable | State::Unknown);
        let needs_reason = self.unbuyable || !self.reason_code.is_empty();
        if needs_reason && !self.state.is_empty() && self.state.iter().all(has_no_reason) {
            return Err(Error::invalid(
                "no listing that is `buyable` or `unknown` has a reason why it can't be bought",
            ));
        }
        if self.asin.iter().chain(&self.issue_code).any(|text| text.trim().is_empty()) {
            return Err(Error::invalid("an ASIN or an issue's code is empty"));
        }
        let trimmed = |text: &String| text.trim().to_owned();
        Ok(trueshelf_store::ListingFilter {
            sellers: self.seller,
            marketplaces,
            sku: self.sku,
            asins: self.asin.iter().map(|asin| asin.trim().to_uppercase()).collect(),
            states: self.state,
            freshnesses: self.freshness,
            issue_codes: self.issue_code.iter().map(trimmed).collect(),
            reason_codes: self.reason_code,
            unbuyable: self.unbuyable,
            search: self.search.as_ref().map(trimmed),
        })
    }
}

/// List listings, by seller, marketplace and SKU.
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct ListListings {
    #[command(flatten)]
    #[schemars(flatten)]
    pub filter: ListingFilter,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListListings {
    type Output = FeedPage<ListedListing>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let found = call.store().listings(self.filter.checked(call).await?, self.paging.checked()?).await?;
        Ok(FeedPage::new(found.page, found.feed_cursor))
    }
}

/// The parameters that name one listing.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct WhichListing {
    pub seller: SellerId,
    pub marketplace: Marketplace,
    pub sku: Sku,
}

impl From<WhichListing> for ListingKey {
    fn from(named: WhichListing) -> Self {
        Self { seller_id: named.seller, marketplace_id: named.marketplace.0, sku: named.sku }
    }
}

impl From<ListingKey> for WhichListing {
    fn from(key: ListingKey) -> Self {
        Self { seller: key.seller_id, marketplace: Marketplace(key.marketplace_id), sku: key.sku }
    }
}

/// Show one listing, as it is or as it was.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ShowListing {
    #[schemars(flatten)]
    pub which: WhichListing,
    /// Show it as it was known then: a time with its offset, a date in UTC, or a length of time ago.
    pub at: Option<When>,
}

impl Operation for ShowListing {
    type Output = ListingWithDocument;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let key = ListingKey::from(self.which);
        let unknown = Error::NotFound(format!("nothing is known of {key}; a refresh asks Amazon"));
        let Some(at) = self.at else { return call.store().listing(key).await?.ok_or(unknown) };
        let at = at.instant("at", call.store().now())?;
        match call.store().listing_as_of(key.clone(), at).await? {
            ListingAsOf::Known(found) => Ok(*found),
            ListingAsOf::KnownOnlySince(since) => {
                Err(Error::NotFound(format!("the history of {key} starts at {since}, which is after {at}")))
            }
            ListingAsOf::NeverRead => Err(unknown),
        }
    }
}

/// One listing, with what a person needs in order to judge it.
#[derive(Debug, Deserialize)]
pub struct ExplainListing {
    pub which: WhichListing,
}

pub struct Explanation {
    pub found: ListingWithDocument,
    /// What holds up its next read.
    pub obstacle: Option<Obstacle>,
}

impl Operation for ExplainListing {
    type Output = Explanation;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Explanation> {
        let found = ShowListing { which: self.which, at: None }.run(call).await?;
        let obstacle = call.engine().obstacle(&found.listing.key.storefront()).await?;
        Ok(Explanation { found, obstacle })
    }
}

/// What has happened to one listing, newest first.
#[derive(Debug)]
pub struct ShowTimeline {
    pub key: ListingKey,
    pub paging: Paging,
}

impl Operation for ShowTimeline {
    type Output = Timeline;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Timeline> {
        Ok(call.store().timeline(self.key, self.paging.checked()?).await?)
    }
}

/// The listings that a SKU can mean: those that are stored, or else one in each configured storefront.
#[derive(Debug)]
pub struct FindListings {
    pub sku: Sku,
    pub seller: Option<SellerId>,
    pub marketplace: Option<Marketplace>,
}

impl Operation for FindListings {
    type Output = Vec<ListingKey>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let filter = trueshelf_store::ListingFilter {
            sellers: self.seller.into_iter().collect(),
            marketplaces: self.marketplace.into_iter().map(|marketplace| marketplace.0).collect(),
            sku: Some(self.sku.clone()),
            ..Default::default()
        };
        let configured = call.settings().storefronts_among(&filter.sellers, &filter.marketplaces);
        let stored = call.store().listings(filter, PageRequest::default()).await?.page.items;
        Ok(match stored.is_empty() {
            true => configured.iter().map(|storefront| storefront.key(self.sku.clone())).collect(),
            false => stored.into_iter().map(|item| item.listing.key).collect(),
        })
    }
}

/// How many listings can't be bought, for each reason that has any.
#[derive(Debug, Default)]
pub struct CountUnbuyable {
    pub seller: Option<SellerId>,
}

impl Operation for CountUnbuyable {
    type Output = BTreeMap<ReasonCode, u64>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        call.check_sellers(self.seller.as_slice()).await?;
        Ok(call.store().unbuyable_counts(self.seller).await?)
    }
}

/// The listings that can't be bought for one reason, the latest to get it first.
#[derive(Debug)]
pub struct ListUnbuyable {
    pub reason: ReasonCode,
    pub seller: Option<SellerId>,
    pub paging: Paging,
}

impl Operation for ListUnbuyable {
    type Output = Page<Listing>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        call.check_sellers(self.seller.as_slice()).await?;
        Ok(call.store().unbuyable(self.reason, self.seller, self.paging.checked()?).await?.into())
    }
}
