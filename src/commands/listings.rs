use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use trueshelf_app::listings::{
    ExplainListing, Explanation, FindListings, ListListings, ShowListing, WhichListing,
};
use trueshelf_app::problems::ListOpenProblems;
use trueshelf_app::refresh::RefreshListing;
use trueshelf_app::values::{Marketplace, Period, WaitForRead, When};
use trueshelf_core::{ListingKey, SellerId, Sku};

use super::context::Context;
use super::listing_files;
use crate::exit::{Exit, Usage};
use crate::output::{listing, problems, with_next};

#[derive(Subcommand)]
pub(super) enum Listings {
    List(ListListings),
    /// Say whether one can be bought, why not, since when, and how sure that is
    Show(Show),
    /// Have one read again, ahead of any backlog
    Refresh(Refresh),
    /// Have the SKUs of a report or a list read
    Import(listing_files::Import),
    /// Write listings as CSV or JSON Lines
    Export(listing_files::Export),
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
    #[arg(long)]
    marketplace: Option<Marketplace>,
}

#[derive(Args)]
pub(super) struct Show {
    #[command(flatten)]
    which: Which,
    /// Show it as it was known then: a time with its offset, a date in UTC, or a length of time ago
    #[arg(long, value_name = "TIME")]
    at: Option<When>,
}

#[derive(Args)]
pub(super) struct Refresh {
    #[command(flatten)]
    which: Which,
    /// Give Amazon this long first, as after a write to it
    #[arg(long, default_value = "0s")]
    delay: Period,
    /// Wait for the read and show it; with no service running, do the read here
    #[arg(long)]
    wait: bool,
    /// How long to wait, once the delay is over
    #[arg(long, default_value = "30s", requires = "wait")]
    timeout: Period,
}

impl Listings {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        let now = context.app.now();
        match self {
            Self::List(request) => {
                let shown = context.show(request, |page| {
                    with_next(
                        listing::list(page.items.iter().map(|item| &item.listing), now),
                        page.next.as_deref(),
                    )
                });
                shown.await
            }
            Self::Show(Show { which, at: Some(when) }) => {
                let at = when.instant("at", now)?;
                let request = ShowListing { which: which.resolve(&context).await?, at: Some(when) };
                context.show(request, |found| listing::explain_past(&found.listing, at, now)).await
            }
            Self::Show(Show { which, at: None }) => {
                let which = which.resolve(&context).await?;
                let Explanation { found, obstacle } = context.call(ExplainListing { which }).await?;
                let open = context.call(ListOpenProblems(found.listing.key.clone())).await?;
                context.output.print(&found, || {
                    let parts = [
                        listing::explain(&found.listing, obstacle.as_ref(), now),
                        problems::of_listing(&open, now),
                    ];
                    parts.join("\n\n").trim_end().to_owned()
                })?;
                Ok(Exit::Done)
            }
            Self::Refresh(refresh) => refresh.run(context).await,
            Self::Import(import) => import.run(context).await,
            Self::Export(export) => export.run(context).await,
        }
    }
}

impl Refresh {
    async fn run(self, context: Context) -> Result<Exit> {
        let Self { which, delay, wait, timeout } = self;
        let request = RefreshListing {
            which: which.resolve(&context).await?,
            delay: Some(delay.clone()),
            wait: Some(WaitForRead(wait.then_some(timeout.0))),
            read_here: wait,
        };
        if wait {
            context.require_a_reader().await?;
        }
        let refreshed = match context.caller.scope.has_seller(&request.which.seller) {
            true => context.call_unscoped(request).await?,
            false => context.call(request).await?,
        };

        let found = &refreshed.listing.listing;
        let obstacle = refreshed.obstacle.as_ref();
        context.output.print(&refreshed, || match wait {
            true => listing::explain(found, obstacle, context.app.now()),
            false => listing::queued(found, delay.0, obstacle),
        })?;
        if wait && !refreshed.verified {
            let why = obstacle.map_or("`trueshelf status` may say why".to_owned(), ToString::to_string);
            bail!("the listing wasn't read in time, and stays due. {why}");
        }
        Ok(Exit::Done)
    }
}

impl Which {
    async fn resolve(self, context: &Context) -> Result<WhichListing> {
        let sku = self.sku.or(self.bare_sku).expect("clap requires one of them");
        let keys = match (self.seller, self.marketplace) {
            (Some(seller), Some(marketplace)) => return Ok(WhichListing { seller, marketplace, sku }),
            (seller, marketplace) => context.call(FindListings { sku, seller, marketplace }).await?,
        };
        match <[ListingKey; 1]>::try_from(keys) {
            Ok([key]) => Ok(key.into()),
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
