use anyhow::{Context as _, Result, bail};
use clap::{Args, Subcommand};
use serde_json::json;
use trueshelf_core::event::HeldReason;
use trueshelf_core::words::listed;
use trueshelf_core::{MarketplaceId, SellerId};
use trueshelf_engine::RetryRequest;
use trueshelf_store::{HeldFilter, HeldSelection};

use super::{Context, Paging, one_of};
use crate::exit::{Exit, Usage};
use crate::output::{counted, held, plain, with_next};

#[derive(Subcommand)]
pub(super) enum Held {
    /// List held messages, oldest first
    List {
        /// Only those held for this reason
        #[arg(long, value_parser = one_of::<HeldReason>())]
        reason: Option<HeldReason>,
        /// Only those that name this seller
        #[arg(long)]
        seller: Option<SellerId>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show one, with its body, what it clashes with, and what to do about it
    Show {
        /// Its id, from `held list`
        id: u64,
    },
    /// Decode messages again under today's configuration
    Retry {
        #[command(flatten)]
        which: Which,
        /// The marketplace of any event that names none: a code such as US, or an id
        #[arg(long, value_parser = MarketplaceId::from_code_or_id)]
        marketplace: Option<MarketplaceId>,
        /// Apply catalogue events that are possibly stale, or in conflict
        #[arg(long)]
        force: bool,
        /// Say what would happen, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Settle a conflict by having its listing read again
    Refresh {
        /// Its id, from `held list`
        id: u64,
    },
    /// Give messages up
    Discard(Which),
}

#[derive(Args)]
#[group(required = true, multiple = true)]
pub(super) struct Which {
    /// Their ids, from `held list`
    #[arg(value_name = "ID")]
    ids: Vec<u64>,
    /// All that are held for this reason
    #[arg(long, value_parser = one_of::<HeldReason>())]
    reason: Option<HeldReason>,
    /// All that name this seller
    #[arg(long)]
    seller: Option<SellerId>,
    /// All
    #[arg(long, conflicts_with = "ids")]
    all: bool,
}

impl From<Which> for HeldSelection {
    fn from(Which { ids, reason, seller, .. }: Which) -> Self {
        Self { ids, reasons: reason.into_iter().collect(), seller, seen: None }
    }
}

impl Held {
    pub(super) async fn run(self, Context { config, engine, output, actor, .. }: Context) -> Result<Exit> {
        let now = engine.store().now();
        match self {
            Self::List { reason, seller, paging } => {
                let page = engine
                    .store()
                    .held_list(
                        HeldFilter { reasons: Vec::from_iter(reason), sellers: Vec::from_iter(seller) },
                        paging.into(),
                    )
                    .await?;
                output.print(&page, || with_next(held::list(&page.items, now), page.next.as_deref()))?;
            }
            Self::Show { id } => {
                let case = engine
                    .held_case(id)
                    .await?
                    .with_context(|| format!("no held message has the id {id}"))?;
                output.print(&case, || held::show(&case, now))?;
            }
            Self::Retry { which, marketplace, force, dry_run } => {
                let settings = config.settings();
                if let Some(id) = &marketplace
                    && settings.accounts().iter().all(|account| !account.marketplaces.contains(id))
                {
                    bail!(Usage(format!("no configured seller is in the marketplace {}", id.label())));
                }
                let retried = engine
                    .retry_held(RetryRequest { selection: which.into(), marketplace, force, dry_run }, &actor)
                    .await?;
                output.print(&retried, || held::retried(&retried))?;
                return Ok(if retried.still_held + retried.held_anew > 0 { Exit::Held } else { Exit::Done });
            }
            Self::Refresh { id } => {
                let listings = engine.refresh_held(id, &actor).await?;
                output.print(&json!({"listings": listings}), || {
                    plain(&format!("{} will be read again.", listed(&listings)))
                })?;
            }
            Self::Discard(which) => {
                let discarded = engine.discard_held(which.into(), &actor).await?;
                output.print(&json!({"discarded": discarded}), || {
                    format!("{} discarded.", counted(discarded, "message"))
                })?;
            }
        }
        Ok(Exit::Done)
    }
}
