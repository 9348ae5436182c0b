//! Write checks: asking for them, and seeing what became of the writes.

use std::time::Duration;

use bytes::Bytes;
use clap::Args;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueshelf_core::write::{
    self, BatchName, Defaults, Verdict, WriteCheck, WriteCount, WriteId, WriteKind, WriteSummary,
};
use trueshelf_core::{ListingKey, Obstacle, SellerId, Sku, parse_time, quoted};
pub use trueshelf_engine::Settling;
use trueshelf_store::TakenWrites;

use crate::filters::ONE_ITEM;
use crate::values::{Marketplace, Period, When, marketplace_ids, one_of};
use crate::work::Progress;
use crate::{Access, Call, Concerns, Error, Operation, Page, Paging, Result, SheetOptions, Upload};

/// A summary that nothing else narrows is of this long.
const USUAL_PERIOD: Duration = Duration::from_hours(24);

/// Check that writes to Amazon took effect. The parameters fill in what a write leaves out.
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct CheckWrites {
    /// A name for these writes together, such as one run of a repricer.
    #[arg(long)]
    pub batch: Option<BatchName>,
    /// The seller's id, if several are configured.
    #[arg(long)]
    pub seller: Option<SellerId>,
    /// The marketplace, as a code such as US or Amazon's id, if the seller is in several.
    #[arg(long)]
    pub marketplace: Option<Marketplace>,
    /// The SKU of a single put or patch, whose body has none.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Option<Sku>,
    /// When Amazon accepted the writes, as a time with its offset. The default is now.
    #[arg(long, value_name = "TIME")]
    pub accepted_at: Option<String>,
    /// How long after that they must have shown, up to 7 days. The default is 1h.
    #[arg(long, value_name = "DURATION")]
    pub deadline: Option<Period>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub sheet: SheetOptions,
    /// Amazon's answer to a single write, or its report of a feed, where that is a file of its own.
    #[arg(skip)]
    #[serde(skip)]
    pub answer: Option<Bytes>,
}

/// What became of a request's checks, which are all stored.
#[derive(Debug, Serialize, JsonSchema)]
pub struct WritesTaken {
    /// Checks that were new.
    pub accepted: u64,
    /// Checks that were already stored.
    pub duplicate: u64,
    /// What was passed over in the input.
    pub notes: Vec<String>,
    #[serde(skip)]
    stored: TakenWrites,
}

impl Operation for Upload<CheckWrites> {
    type Output = WritesTaken;
    const ACCESS: Access = Access::Push;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<WritesTaken> {
        let Upload { request, bytes, .. } = self;
        let now = call.store().now();
        let accepted_at = request.accepted_at.map(|text| parse_time(&text, now)).transpose();
        let defaults = Defaults {
            batch: request.batch,
            seller: request.seller,
            marketplace: request.marketplace.map(|marketplace| marketplace.0),
            accepted_at: accepted_at
                .map_err(|problem| Error::Invalid(format!("`accepted_at`: {problem}")))?
                .filter(|at| *at != now),
            deadline: request.deadline.map(|deadline| deadline.0),
        };
        let options = request.sheet.checked()?;
        let reading = tokio::task::spawn_blocking(move || {
            let parts = write::Parts { sku: request.sku, answer: request.answer.as_deref() };
            write::read(&bytes, &options, &parts, now)
        });
        let mut writes =
            reading.await.map_err(|error| Error::Failed(error.into()))?.map_err(Error::BadFile)?;
        let notes = std::mem::take(&mut writes.notes);
        let stored = call.engine().check_table_of_writes(writes, &defaults, call.actor()).await?;
        Ok(WritesTaken { accepted: stored.accepted, duplicate: stored.duplicate, notes, stored })
    }
}

/// Waits for the verdicts of checks that were just taken in, and reads whichever sellers no service owns.
pub struct SettleWritesHere(pub WritesTaken, pub Progress<Settling>);

/// What became of the writes that were waited for.
#[derive(Debug, Serialize)]
pub struct Settled {
    #[serde(flatten)]
    pub summary: WriteSummary,
    /// Those that are neither live nor recorded, in the order in which they were given.
    pub not_live: Vec<WriteCheck>,
    /// What holds up the reads of those that are still pending, if anything does.
    pub obstacle: Option<Obstacle>,
}

impl Operation for SettleWritesHere {
    type Output = Settled;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Settled> {
        let Settling { summary, obstacle, unsuccessful } =
            call.engine().settle_writes(&self.0.stored, call.outside()?, self.1).await?;
        Ok(Settled { summary, obstacle, not_live: call.store().numbered_writes(unsuccessful).await? })
    }
}

/// The flags, the parameters and the console's filters of both the list and the summary.
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct WriteFilter {
    /// Only the writes of this batch.
    #[arg(long)]
    pub batch: Option<BatchName>,
    /// Only with these verdicts.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Verdict>())]
    pub verdict: Vec<Verdict>,
    /// Only these sellers' writes.
    #[arg(long, value_delimiter = ',')]
    pub seller: Vec<SellerId>,
    /// Only in these marketplaces, each a code such as US or Amazon's id.
    #[arg(long, value_delimiter = ',')]
    pub marketplace: Vec<Marketplace>,
    /// Only with exactly this SKU.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Option<Sku>,
    /// Only of these kinds.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<WriteKind>())]
    pub kind: Vec<WriteKind>,
    /// Only those that took effect, and were undone by no known write.
    #[arg(long)]
    pub undone: bool,
    /// Only those accepted then or later: a date, a time with its offset, or a length of time ago such as 24h.
    #[arg(long, value_name = "WHEN")]
    pub since: Option<When>,
}

impl WriteFilter {
    pub fn of_listing(ListingKey { seller_id, marketplace_id, sku }: ListingKey) -> Self {
        Self {
            seller: vec![seller_id],
            marketplace: vec![Marketplace(marketplace_id)],
            sku: Some(sku),
            ..Self::default()
        }
    }

    async fn checked(self, call: Call<'_>) -> Result<trueshelf_store::WriteFilter> {
        let marketplaces = marketplace_ids(self.marketplace);
        call.check_storefronts(&self.seller, &marketplaces).await?;
        Ok(trueshelf_store::WriteFilter {
            id: None,
            batch: self.batch,
            sellers: self.seller,
            marketplaces,
            sku: self.sku,
            verdicts: self.verdict,
            kinds: self.kind,
            only_undone: self.undone,
            since: self.since.map(|since| since.instant("since", call.store().now())).transpose()?,
        })
    }
}

/// List write checks, the latest first.
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct ListWrites {
    #[command(flatten)]
    #[schemars(flatten)]
    pub filter: WriteFilter,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListWrites {
    type Output = Page<WriteCheck>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        Ok(call.store().writes(self.filter.checked(call).await?, self.paging.checked()?).await?.into())
    }
}

/// Show one write check, with its evidence.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ShowWrite {
    /// The write's id.
    #[arg(allow_hyphen_values = true)]
    pub id: WriteId,
    /// The seller's id, if several have a write with that id.
    #[arg(long)]
    pub seller: Option<SellerId>,
}

impl Operation for ShowWrite {
    type Output = WriteCheck;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<WriteCheck> {
        let name = quoted(self.id.as_str());
        let filter = trueshelf_store::WriteFilter {
            id: Some(self.id),
            sellers: self.seller.into_iter().collect(),
            ..trueshelf_store::WriteFilter::default()
        };
        let mut found = call.store().writes(filter, ONE_ITEM).await?;
        match (found.items.pop(), found.next) {
            (Some(check), None) => Ok(check),
            (Some(_), Some(_)) => {
                Err(Error::Invalid(format!("several sellers have a write {name}: give `seller`")))
            }
            (None, _) => Err(Error::NotFound(format!("no write has the id {name}"))),
        }
    }
}

/// Count write checks by verdict, and say how long writes take to go live. With no `batch`, `sku` or `since`, it is
/// of the last 24 hours.
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct SummariseWrites {
    #[command(flatten)]
    #[schemars(flatten)]
    pub filter: WriteFilter,
}

/// What became of some writes.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "WriteSummary")]
pub struct Summarised {
    /// It counts the writes that were accepted from then on. It is null if it goes back as far as they are kept.
    #[schemars(with = "Option<trueshelf_core::schema::Time>")]
    pub since: Option<Timestamp>,
    #[serde(flatten)]
    pub summary: WriteSummary,
}

impl Operation for SummariseWrites {
    type Output = Summarised;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Summarised> {
        let mut filter = self.filter.checked(call).await?;
        // A mistyped batch would read as "nothing is pending, and nothing failed".
        if let Some(batch) = &filter.batch {
            let whole = trueshelf_store::WriteFilter { batch: Some(batch.clone()), ..Default::default() };
            if call.store().writes(whole, ONE_ITEM).await?.items.is_empty() {
                return Err(Error::NotFound(format!("no write is of the batch {}", quoted(batch.as_str()))));
            }
        } else if filter.sku.is_none() {
            filter.since.get_or_insert(call.store().now() - USUAL_PERIOD);
        }
        let since = filter.since;
        Ok(Summarised { since, summary: WriteSummary::of(&call.store().count_writes(filter).await?) })
    }
}

/// The checks that are pending, and those that were settled within this long.
pub struct CountRecentWrites(pub Duration);

impl Operation for CountRecentWrites {
    type Output = Vec<WriteCount>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        Ok(call.store().count_recent_writes(call.store().now() - self.0).await?)
    }
}
