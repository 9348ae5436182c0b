//! Reading the change feed.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep_until};
use trueshelf_core::change::{Change, ChangeType, FeedCursor};
use trueshelf_core::warehouse::WarehouseId;
use trueshelf_core::{SellerId, Sku};
use trueshelf_store::ChangeFilter;

use crate::values::{ChangeTypes, Wait, When};
use crate::{Access, Call, Concerns, Error, Operation, Paging, Result};

/// Read the change feed, oldest first.
#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct ListChanges {
    /// Only these types. `listing.*` is a whole family.
    #[arg(long = "type", value_name = "TYPES")]
    #[serde(rename = "type")]
    pub types: Vec<ChangeTypes>,
    /// Only those about these sellers.
    #[arg(long, value_delimiter = ',')]
    pub seller: Vec<SellerId>,
    /// Only those about this warehouse, or these with commas between.
    #[arg(long)]
    pub warehouse: Option<WarehouseId>,
    /// Only those about exactly this SKU, in any store or warehouse.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Option<Sku>,
    /// Only those recorded at or after this: a time with its offset, a date in UTC, or a length of time ago.
    #[arg(long, value_name = "TIME")]
    pub since: Option<When>,
    /// How long to wait for a change if there is none yet: seconds or a duration, up to 5 minutes.
    #[arg(long)]
    pub wait: Option<Wait>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

/// Part of the feed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ChangePage {
    /// The changes, oldest first.
    pub items: Vec<Change>,
    /// How far the feed was scanned. Give it as `after` to go on from there.
    pub next: FeedCursor,
    /// Whether the feed goes on past `next`.
    pub more: bool,
}

impl Operation for ListChanges {
    type Output = ChangePage;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<ChangePage> {
        let deadline = Instant::now() + self.wait.map(|wait| wait.0).unwrap_or_default();
        let mut request = self.paging.checked()?;
        let filter = ChangeFilter {
            types: self.types.into_iter().flat_map(|types| types.0).collect(),
            sellers: self.seller,
            warehouses: call.warehouses_named(self.warehouse).await?,
            sku: self.sku,
            since: self.since.map(|since| since.instant("since", call.store().now())).transpose()?,
        };
        check(&filter, call).await?;
        loop {
            let found = call.store().changes(filter.clone(), request.clone()).await?;
            let page = ChangePage { items: found.items, next: found.next, more: found.more };
            if !page.items.is_empty() || Instant::now() >= deadline {
                return Ok(page);
            }
            request.after = Some(page.next.to_string());
            if !page.more {
                tokio::select! {
                    biased;
                    () = call.stop().cancelled() => return Ok(page),
                    () = sleep_until(deadline) => return Ok(page),
                    passed = call.store().until_feed_passes(page.next) => passed?,
                }
            }
        }
    }
}

/// A change is about a warehouse if it is an assignment's, and then about no seller.
async fn check(filter: &ChangeFilter, call: Call<'_>) -> Result<()> {
    let ChangeFilter { types, sellers, warehouses, .. } = filter;
    let wants_assignments = types.is_empty() || types.contains(&ChangeType::AssignmentChanged);
    let only_assignments = !warehouses.is_empty() || *types == [ChangeType::AssignmentChanged];
    if only_assignments && !(wants_assignments && sellers.is_empty()) {
        return Err(Error::invalid(
            "only `assignment.changed` is about a warehouse, and it is about no seller",
        ));
    }
    for seller in sellers {
        // The reader of a seller who was erased must get `seller.purged`, and may go on asking.
        if let Err(unknown) = call.check_sellers(std::slice::from_ref(seller)).await
            && !call.store().feed_mentions(seller.clone()).await?
        {
            return Err(unknown);
        }
    }
    Ok(())
}

/// The cursor that only later changes follow.
pub struct FindEndOfFeed;

impl Operation for FindEndOfFeed {
    type Output = FeedCursor;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<FeedCursor> {
        Ok(call.store().feed_head().await?)
    }
}
