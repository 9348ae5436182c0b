//! Webhooks, Slack and SQS, as they follow the feed.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::audit::{AuditAction, NewAuditEntry};
use trueshelf_core::destination::{DestinationStatus, Skipped, SkippedChange};
pub use trueshelf_engine::Tested;

use crate::values::{Cursor, ReplayStart};
use crate::{Access, Call, Concerns, Error, Operation, Page, Paging, Result};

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
    const CONCERNS: Concerns = Concerns::Installation;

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
    /// Send one seller's latest report instead.
    #[arg(long)]
    pub report: bool,
}

impl Operation for TestDestination {
    type Output = Tested;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Tested> {
        let outside = call.outside()?;
        let clients = &outside.delivery_clients;
        let (what, sent) = if self.report {
            ("a report", Box::pin(call.engine().test_report(&self.name, clients)).await)
        } else {
            ("a test", Box::pin(call.engine().test_destination(&self.name, call.actor(), clients)).await)
        };
        let entry = NewAuditEntry::new(call.actor(), AuditAction::DestinationTested, &self.name);
        Ok(audited(call, entry, what, sent.map_err(Error::of_configured)?).await)
    }
}

/// Have a destination go on from another place in the feed.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ReplayDestination {
    /// The destination's name in the configuration.
    pub name: String,
    /// Go on after this cursor, or from this time. `oldest` is all that is kept, and `now` passes over all that waits.
    #[arg(long, visible_alias = "from", value_name = "CURSOR|TIME")]
    pub after: ReplayStart,
}

impl Operation for ReplayDestination {
    type Output = DestinationStatus;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<DestinationStatus> {
        let moved = call.store().replay(self.name, self.after.0, call.actor().to_owned());
        let moved = moved.await.map_err(Error::of_configured)?;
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
    type Output = Skipped;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Skipped> {
        let expected = self.cursor.map(|cursor| cursor.0);
        let skipping = call.store().skip(self.name, expected, call.actor().to_owned());
        let skipped = skipping.await.map_err(Error::of_configured)?;
        tracing::warn!(
            actor = call.actor(),
            destination = skipped.status.name,
            "skipped {}",
            skipped.change.cursor
        );
        Ok(skipped)
    }
}

/// List the changes that a destination was made to pass over, the latest first.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListSkipped {
    /// The destination's name in the configuration.
    pub name: String,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListSkipped {
    type Output = Page<SkippedChange>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let skipped = call.store().skipped_changes(self.name, self.paging.checked()?).await;
        Ok(skipped.map_err(Error::of_configured)?.into())
    }
}

/// Send a change that was skipped, and no other.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ResendChange {
    /// The destination's name in the configuration.
    pub name: String,
    /// The change's cursor, from the list of those skipped.
    #[arg(long)]
    pub cursor: Cursor,
}

impl Operation for ResendChange {
    type Output = Tested;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Tested> {
        let Self { name, cursor: Cursor(cursor) } = self;
        let outside = call.outside()?;
        tracing::info!(actor = call.actor(), destination = name, "sending {cursor} again");
        let sent = Box::pin(call.engine().resend(&name, cursor, &outside.delivery_clients)).await;
        let entry = NewAuditEntry::new(call.actor(), AuditAction::DestinationResent, &name);
        Ok(audited(call, entry, &format!("change {cursor}"), sent.map_err(Error::of_configured)?).await)
    }
}

/// Have a destination that is stopped or failing try again now, from where it is.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ResumeDestination {
    /// The destination's name in the configuration.
    pub name: String,
}

impl Operation for ResumeDestination {
    type Output = DestinationStatus;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<DestinationStatus> {
        let resumed = call.store().resume(self.name, call.actor().to_owned());
        let resumed = resumed.await.map_err(Error::of_configured)?;
        tracing::info!(actor = call.actor(), destination = resumed.name, "resumed");
        Ok(resumed)
    }
}

/// What was sent can't be taken back, so the caller hears how it went even if the entry can't be stored.
async fn audited(call: Call<'_>, entry: NewAuditEntry, what: &str, sent: Tested) -> Tested {
    let entry = entry.with(format!("{what}, {}", if sent.delivered { "delivered" } else { "not delivered" }));
    if let Err(error) = call.store().record_audit(entry.clone()).await {
        tracing::error!(?entry, "can't add to the audit trail: {}", trueshelf_core::chain(&error));
    }
    sent
}
