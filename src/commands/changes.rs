use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use trueshelf_core::SellerId;
use trueshelf_core::change::ChangeType;
use trueshelf_core::warehouse::WarehouseId;
use trueshelf_store::{ChangeFilter, ChangePage, PageRequest, Store};

use super::{Context, Paging};
use crate::exit::{Exit, Usage};
use crate::output::{change, with_next};

const FOLLOW_EVERY: Duration = Duration::from_millis(200);

#[derive(Args)]
pub(super) struct Changes {
    /// Only these types, separated by commas; `listing.*` is a whole family
    #[arg(long = "type", value_name = "TYPES")]
    types: Option<String>,
    /// Only those about this seller
    #[arg(long)]
    seller: Option<SellerId>,
    /// Only those about this warehouse
    #[arg(long)]
    warehouse: Option<WarehouseId>,
    /// Go on printing changes as they happen; with --json, one to a line
    #[arg(long, short)]
    follow: bool,
    /// Skip all that is in the feed already
    #[arg(long, conflicts_with = "after")]
    from_now: bool,
    #[command(flatten)]
    paging: Paging,
}

impl Changes {
    pub(super) async fn run(self, Context { engine, output, .. }: Context) -> Result<Exit> {
        let types = self
            .types
            .as_deref()
            .map(ChangeType::matching)
            .transpose()
            .map_err(|error| anyhow!(Usage(error)))?;
        let filter = ChangeFilter {
            types: types.unwrap_or_default(),
            sellers: Vec::from_iter(self.seller),
            warehouses: Vec::from_iter(self.warehouse),
        };
        let (store, mut request) = (engine.store(), PageRequest::from(self.paging));
        if self.from_now {
            request.after = Some(store.feed_head().await?.to_string());
        }

        loop {
            let page = next_page(store, &filter, &mut request).await?;
            if !self.follow {
                let lines: Vec<_> = page.items.iter().map(change::line).collect();
                let text = if lines.is_empty() { "No changes.".to_owned() } else { lines.join("\n") };
                output.print(&page, || with_next(text, request.after.as_deref().filter(|_| page.more)))?;
                return Ok(Exit::Done);
            }
            page.items.iter().try_for_each(|item| output.print_line(item, || change::line(item)))?;
            if !page.more {
                tokio::time::sleep(FOLLOW_EVERY).await;
            }
        }
    }
}

/// The next page that has anything in it, or the end of the feed. Moves `request` past it.
async fn next_page(store: &Store, filter: &ChangeFilter, request: &mut PageRequest) -> Result<ChangePage> {
    loop {
        let page = store.changes(filter.clone(), request.clone()).await?;
        request.after = Some(page.next.to_string());
        if !page.items.is_empty() || !page.more {
            return Ok(page);
        }
    }
}
