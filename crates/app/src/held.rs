//! Messages that couldn't be understood or attributed.

use std::collections::BTreeMap;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueshelf_core::event::{HeldMessage, HeldReason};
use trueshelf_core::{ListingKey, SellerId};
use trueshelf_engine::RetryRequest;
pub use trueshelf_engine::{HeldCase, Retried};
use trueshelf_store::HeldFilter;
pub use trueshelf_store::HeldMark;

use crate::values::{Marketplace, one_of};
use crate::{Access, Call, Concerns, Error, Operation, Page, Paging, Result};

/// List the held messages that are unresolved, oldest first.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListHeld {
    /// Only those held for these reasons.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<HeldReason>())]
    pub reason: Vec<HeldReason>,
    /// Only those that name these sellers.
    #[arg(long, value_delimiter = ',')]
    pub seller: Vec<SellerId>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListHeld {
    type Output = Page<HeldMessage>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        call.check_sellers(&self.seller).await?;
        let filter = HeldFilter { reasons: self.reason, sellers: self.seller };
        Ok(call.store().held_list(filter, self.paging.checked()?).await?.into())
    }
}

/// How many messages are held for each reason, and the mark that lets an action leave out any that come later.
pub struct CountHeld;

impl Operation for CountHeld {
    type Output = (BTreeMap<HeldReason, u64>, HeldMark);
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let mark = call.store().held_mark().await?;
        Ok((call.store().held_counts().await?, mark))
    }
}

/// Show one held message, with its body and what it clashes with.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ShowHeld {
    /// The message's id, from the list.
    pub id: u64,
}

impl Operation for ShowHeld {
    type Output = HeldCase;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<HeldCase> {
        let case = call.engine().held_case(self.id).await?;
        case.ok_or_else(|| Error::NotFound(format!("no held message has the id {}", self.id)))
    }
}

#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct HeldSelection {
    /// The messages with these ids.
    pub id: Vec<u64>,
    /// All that are held for these reasons.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<HeldReason>())]
    pub reason: Vec<HeldReason>,
    /// All that name this seller.
    #[arg(long)]
    pub seller: Option<SellerId>,
    /// Every message. This is needed if nothing else is named.
    #[arg(long, conflicts_with = "id")]
    pub all: bool,
    /// Leaves out what came after the list that the caller saw.
    #[arg(skip)]
    #[serde(skip)]
    pub seen: Option<HeldMark>,
}

impl HeldSelection {
    /// Naming nothing is not a way to name everything.
    async fn checked(self, call: Call<'_>) -> Result<trueshelf_store::HeldSelection> {
        let Self { id, reason, seller, all, seen } = self;
        if id.is_empty() && reason.is_empty() && seller.is_none() && !all {
            return Err(Error::invalid("give `id`, `reason`, `seller` or `all`"));
        }
        call.check_sellers(seller.as_slice()).await?;
        Ok(trueshelf_store::HeldSelection { ids: id, reasons: reason, seller, seen })
    }
}

/// Decode held messages again, under today's configuration.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct RetryHeld {
    #[command(flatten)]
    #[schemars(flatten)]
    pub selection: HeldSelection,
    /// The marketplace of any event that names none: a code such as US, or Amazon's id.
    #[arg(long)]
    pub marketplace: Option<Marketplace>,
    /// Apply catalogue events that are possibly stale, or in conflict.
    #[arg(long)]
    pub force: bool,
    /// Say what would happen, and change nothing.
    #[arg(long)]
    pub dry_run: bool,
}

impl Operation for RetryHeld {
    type Output = Retried;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Retried> {
        let Self { selection, marketplace, force, dry_run } = self;
        let marketplace = marketplace.map(|marketplace| marketplace.0);
        if let Some(id) = marketplace.as_ref().filter(|id| !call.settings().marketplaces_of(&[]).contains(id))
        {
            return Err(Error::Invalid(format!("no configured seller is in the marketplace {}", id.label())));
        }
        let request = RetryRequest { selection: selection.checked(call).await?, marketplace, force, dry_run };
        Ok(call.engine().retry_held(request, call.actor()).await?)
    }
}

/// Settle a conflict by having its listing read again.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct RefreshHeld {
    /// The message's id, from the list.
    pub id: u64,
}

/// The listings that will be read.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ToBeRead {
    pub listings: Vec<ListingKey>,
}

impl Operation for RefreshHeld {
    type Output = ToBeRead;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<ToBeRead> {
        Ok(ToBeRead { listings: call.engine().refresh_held(self.id, call.actor()).await? })
    }
}

/// Give held messages up, so that they are never taken in.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct DiscardHeld {
    #[command(flatten)]
    #[schemars(flatten)]
    pub selection: HeldSelection,
}

/// How many messages were given up.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Discarded {
    pub discarded: u64,
}

impl Operation for DiscardHeld {
    type Output = Discarded;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Discarded> {
        Ok(Discarded {
            discarded: call.engine().discard_held(self.selection.checked(call).await?, call.actor()).await?,
        })
    }
}
