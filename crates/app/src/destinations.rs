//! Webhooks, Slack and SQS, as they follow the feed.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::destination::DestinationStatus;
pub use trueshelf_engine::Tested;

use crate::values::{Cursor, ReplayStart};
use crate::{Access, Call, Error, Operation, Page, Paging, Result};

/// List destinations, with how far each has got and why any is stuck.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListDestinations {
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListDestinations {
    type Output = Page<DestinationStatus>;
    const ACCESS: Access = Access::Read;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let destinations = call.store().destinations().await?;
        Ok(self.paging.checked()?.of_sorted(destinations, |destination| destination.name.clone())?.into())
    }
}

/// Send a `destination.test`, as a change would be sent.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct TestDestination {
    /// The destination's name in the configuration.
    pub name: String,
}

impl Operation for TestDestination {
    type Output = Tested;
    const ACCESS: Access = Access::Operate;

    async fn run(self, call: Call<'_>) -> Result<Tested> {
        let outside = call.outside()?;
        call.engine()
            .test_destination(&self.name, call.actor(), &outside.delivery_clients)
            .await
            .map_err(Error::of_configured)
    }
}

/// Have a destination go on from another place in the feed.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ReplayDestination {
    /// The destination's name in the configuration.
    pub name: String,
    /// Go on after this cursor. `oldest` is all that is kept, and `now` passes over all that waits.
    #[arg(long, visible_alias = "from", value_name = "CURSOR")]
    pub after: ReplayStart,
}

impl Operation for ReplayDestination {
    type Output = DestinationStatus;
    const ACCESS: Access = Access::Operate;

    async fn run(self, call: Call<'_>) -> Result<DestinationStatus> {
        let moved = call.store().replay(self.name, self.after.0).await.map_err(Error::of_configured)?;
        tracing::info!(actor = call.actor(), destination = moved.name, "replay after {}", moved.cursor);
        Ok(moved)
    }
}

/// Pass over the change that a receiver refuses.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct SkipChange {
    /// The destination's name in the configuration.
    pub name: String,
    /// Only if it is stuck at this change.
    #[arg(long)]
    pub cursor: Option<Cursor>,
}

impl Operation for SkipChange {
    type Output = DestinationStatus;
    const ACCESS: Access = Access::Operate;

    async fn run(self, call: Call<'_>) -> Result<DestinationStatus> {
        let expected = self.cursor.map(|cursor| cursor.0);
        let moved = call.store().skip(self.name, expected).await.map_err(Error::of_configured)?;
        tracing::warn!(actor = call.actor(), destination = moved.name, "skipped {}", moved.cursor);
        Ok(moved)
    }
}
