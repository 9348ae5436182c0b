use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
use clap::{Args, Subcommand};
use trueshelf_core::listing::{Freshness, ReasonCode, State};
use trueshelf_core::{ListingKey, MarketplaceId, SellerId, Sku, parse_duration};
use trueshelf_engine::{RefreshError, RefreshRequest};
use trueshelf_store::{ListingFilter, PageRequest};

use super::{Context, Paging, listing_files, one_of};
use crate::exit::{Exit, Usage};
use crate::output::{listing, with_next};
use crate::service;

#[derive(Subcommand)]
pub(super) enum Listings {
    /// List listings
    List(List),
    /// Say whether one can be bought, why not, since when, and how sure that is
    Show(Which),
    /// Have one read again, ahead of any backlog
    Refresh(Refresh),
    /// Have the SKUs of a report or a list read
    Import(listing_files::Import),
    /// Write listings as CSV or JSON Lines
    Export(listing_files::Export),
}

#[derive(Args)]
pub(super) struct List {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    paging: Paging,
}

#[derive(Args)]
pub(super) struct Filter {
    /// Only this seller's
    #[arg(long)]
    seller: Option<SellerId>,
    /// Only in this marketplace: a code such as US, or an id
    #[arg(long, value_parser = MarketplaceId::from_code_or_id)]
    marketplace: Option<MarketplaceId>,
    /// Only with this SKU
    #[arg(long, allow_hyphen_values = true)]
    sku: Option<Sku>,
    /// Only of this product
    #[arg(long)]
    asin: Option<String>,
    /// Only in this state
    #[arg(long, value_parser = one_of::<State>())]
    state: Option<State>,
    /// Only this fresh
    #[arg(long, value_parser = one_of::<Freshness>())]
    freshness: Option<Freshness>,
    /// Only with this issue of Amazon's
    #[arg(long, value_name = "CODE")]
    issue_code: Option<String>,
    /// Only those that can't be bought for this reason
    #[arg(long, value_parser = one_of::<ReasonCode>())]
    reason_code: Option<ReasonCode>,
    /// Only those that can't be bought, whatever the reason
    #[arg(long)]
    unbuyable: bool,
    /// Only with this in the SKU, ASIN or title
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    search: Option<String>,
}

impl From<Filter> for ListingFilter {
    fn from(
        Filter {
            seller,
            marketplace,
            sku,
            asin,
            state,
            freshness,
            issue_code,
            reason_code,
            unbuyable,
            search,
        }: Filter,
    ) -> Self {
        Self {
            sellers: Vec::from_iter(seller),
            marketplaces: Vec::from_iter(marketplace),
            asins: Vec::from_iter(asin),
            states: Vec::from_iter(state),
            freshnesses: Vec::from_iter(freshness),
            issue_codes: Vec::from_iter(issue_code),
            reason_codes: Vec::from_iter(reason_code),
            sku,
            unbuyable,
            search,
        }
    }
}

#[derive(Args)]
pub(super) struct Which {
    /// The SKU
    #[arg(value_name = "SKU", required_unless_present = "sku", conflicts_with = "sku")]
    bare_sku: Option<Sku>,
    /// The SKU, as an option
    #[arg(long, allow_hyphen_values = true)]
    sku: Option<Sku>,
    /// The seller; needed only where several could be meant
    #[arg(long)]
    seller: Option<SellerId>,
    /// A code such as US, or an id; needed only where several could be meant
    #[arg(long, value_parser = MarketplaceId::from_code_or_id)]
    marketplace: Option<MarketplaceId>,
}

#[derive(Args)]
pub(super) struct Refresh {
    #[command(flatten)]
    which: Which,
    /// Give Amazon this long first, as after a write to it
    #[arg(long, value_parser = parse_duration, default_value = "0s")]
    delay: Duration,
    /// Wait for the read and show it; with no service running, do the read here
    #[arg(long)]
    wait: bool,
    /// How long to wait, once the delay is over
    #[arg(long, value_parser = parse_duration, default_value = "30s", requires = "wait")]
    timeout: Duration,
}

impl Listings {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::List(list) => list.run(context).await,
            Self::Show(which) => show(which, context).await,
            Self::Refresh(refresh) => refresh.run(context).await,
            Self::Import(import) => import.run(context).await,
            Self::Export(export) => export.run(context).await,
        }
    }
}

impl List {
    async fn run(self, Context { engine, output, .. }: Context) -> Result<Exit> {
        let found = engine.store().listings(self.filter.into(), self.paging.into()).await?;
        let text = || listing::list(found.page.items.iter().map(|item| &item.listing), engine.store().now());
        output.print(&found, || with_next(text(), found.page.next.as_deref()))?;
        Ok(Exit::Done)
    }
}

async fn show(which: Which, context: Context) -> Result<Exit> {
    let key = which.resolve(&context).await?;
    let found = context.engine.store().listing(key.clone()).await?;
    let found =
        found.with_context(|| format!("nothing is known of {key}; `listings refresh` asks Amazon"))?;
    let obstacle = context.engine.obstacle(&key.storefront()).await?;
    let now = context.engine.store().now();
    context.output.print(&found, || listing::explain(&found.listing, obstacle.as_ref(), now))?;
    Ok(Exit::Done)
}

impl Refresh {
    async fn run(self, context: Context) -> Result<Exit> {
        let key = self.which.resolve(&context).await?;
        let Context { config, engine, output, .. } = context;
        let request = RefreshRequest { key, delay: self.delay, wait: self.wait.then_some(self.timeout) };
        let refreshed = match self.wait {
            true => engine.refresh_and_read(request, service::command_world(&config, &engine).await?).await,
            false => engine.refresh(request).await,
        };
        let refreshed = refreshed.map_err(|error| match error {
            RefreshError::Store(error) => anyhow!(error),
            error => anyhow!(Usage(error.to_string())),
        })?;

        let found = &refreshed.listing.listing;
        let obstacle = refreshed.obstacle.as_ref();
        output.print(&refreshed, || match self.wait {
            true => listing::explain(found, obstacle, engine.store().now()),
            false => listing::queued(found, self.delay, obstacle),
        })?;
        if self.wait && !refreshed.verified {
            let why = obstacle.map_or("`trueshelf status` may say why".to_owned(), ToString::to_string);
            bail!("the listing wasn't read in time, and stays due. {why}");
        }
        Ok(Exit::Done)
    }
}

impl Which {
    /// The one listing that can be meant: among those stored, or else in the configured storefronts.
    async fn resolve(self, Context { config, engine, .. }: &Context) -> Result<ListingKey> {
        let Self { bare_sku, sku, seller, marketplace } = self;
        let sku = sku.or(bare_sku).expect("clap requires one of them");
        if let (Some(seller_id), Some(marketplace_id)) = (seller.clone(), marketplace.clone()) {
            return Ok(ListingKey { seller_id, marketplace_id, sku });
        }

        let filter = ListingFilter {
            sellers: Vec::from_iter(seller),
            marketplaces: Vec::from_iter(marketplace),
            sku: Some(sku.clone()),
            ..ListingFilter::default()
        };
        let stored = engine.store().listings(filter.clone(), PageRequest::default()).await?.page.items;
        let mut keys: Vec<_> = stored.into_iter().map(|item| item.listing.key).collect();
        if keys.is_empty() {
            let accounts = config.settings().amazon.map(|amazon| amazon.accounts).unwrap_or_default();
            keys.extend(
                accounts.iter().flat_map(|account| account.storefronts()).map(|it| it.key(sku.clone())),
            );
            keys.retain(|key| filter.sellers.iter().all(|seller| *seller == key.seller_id));
            keys.retain(|key| {
                filter.marketplaces.iter().all(|marketplace| *marketplace == key.marketplace_id)
            });
        }
        match <[ListingKey; 1]>::try_from(keys) {
            Ok([key]) => Ok(key),
            Err(keys) if keys.is_empty() => {
                bail!(Usage("no configured seller and marketplace matches".to_owned()))
            }
            Err(keys) => {
                let options = |key: &ListingKey| {
                    format!("--seller {} --marketplace {}", key.seller_id, key.marketplace_id.label())
                };
                let options: Vec<_> = keys.iter().take(5).map(options).collect();
                bail!(Usage(format!("several listings could be meant; add one of: {}", options.join(", "))))
            }
        }
    }
}
