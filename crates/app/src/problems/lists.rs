//! Problems, a page at a time or as a file.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueshelf_core::change::FeedCursor;
use trueshelf_core::problem::{Problem, ProblemKind, problems_file};
use trueshelf_core::sheet::Format;
use trueshelf_core::{ListingKey, SellerId, Sku};

use super::{ProblemFile, time_of, written, zone_or_utc};
use crate::values::{Channel, Marketplace, When, Zone, marketplace_ids, one_of};
use crate::{Access, Call, Concerns, Error, Operation, Paging, Result};

/// A file is made in memory.
const MOST_EXPORTED: u64 = 250_000;

/// The flags, the parameters and the console's filters of both the list and the export.
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct ProblemFilter {
    /// Only these sellers' problems.
    #[arg(long, value_delimiter = ',')]
    pub seller: Vec<SellerId>,
    /// Only in these marketplaces, each a code such as US or Amazon's id.
    #[arg(long, value_delimiter = ',')]
    pub marketplace: Vec<Marketplace>,
    /// Only with exactly this SKU.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Option<Sku>,
    /// Only of these kinds.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<ProblemKind>())]
    pub kind: Vec<ProblemKind>,
    /// Only those that one of these issues causes, by Amazon's code.
    #[arg(long, value_delimiter = ',', value_name = "CODE")]
    pub issue_code: Vec<String>,
    /// Only of listings that are shipped by `amazon` or by the `seller`, or in one channel such as AMAZON_NA.
    #[arg(long)]
    pub channel: Option<Channel>,
    /// Only the open ones or, if false, only the closed.
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub open: Option<bool>,
    /// Only the muted ones or, if false, only the others.
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub muted: Option<bool>,
    /// Only those that are open, not muted, and not variation parents.
    #[arg(long)]
    pub needs_attention: bool,
    /// Only those that opened then or later: a date, a time with its offset, or a length of time ago such as 24h.
    #[arg(long, value_name = "WHEN")]
    pub since: Option<When>,
    /// Only those that opened before then. A date includes that day.
    #[arg(long, value_name = "WHEN")]
    pub until: Option<When>,
    /// The time zone of any date, and of a file's times, such as Europe/Berlin. The default is UTC.
    #[arg(long, value_name = "ZONE")]
    pub time_zone: Option<Zone>,
}

impl ProblemFilter {
    pub fn of_listing(ListingKey { seller_id, marketplace_id, sku }: ListingKey) -> Self {
        Self {
            seller: vec![seller_id],
            marketplace: vec![Marketplace(marketplace_id)],
            sku: Some(sku),
            ..Self::default()
        }
    }

    async fn checked(self, call: Call<'_>) -> Result<trueshelf_store::ProblemFilter> {
        let marketplaces = marketplace_ids(self.marketplace);
        call.check_storefronts(&self.seller, &marketplaces).await?;
        let now = call.store().now();
        let zone = zone_or_utc(self.time_zone);
        let since = time_of("since", self.since, |it| it.as_start(now, &zone))?;
        let until = time_of("until", self.until, |it| it.as_end(now, &zone))?;
        if since.zip(until).is_some_and(|(since, until)| since >= until) {
            return Err(Error::invalid("`until` must be later than `since`"));
        }
        let only_parents = !self.kind.is_empty() && !self.kind.iter().any(|kind| kind.needs_attention());
        if self.needs_attention && (self.open == Some(false) || self.muted == Some(true) || only_parents) {
            return Err(Error::invalid(
                "no problem needs attention if it is closed, muted or a variation parent",
            ));
        }
        if self.issue_code.iter().any(|code| code.trim().is_empty()) {
            return Err(Error::invalid("an issue's code is empty"));
        }
        Ok(trueshelf_store::ProblemFilter {
            sellers: self.seller,
            marketplaces,
            sku: self.sku,
            kinds: self.kind,
            issue_codes: self.issue_code.iter().map(|code| code.trim().to_owned()).collect(),
            channel: self.channel.map(|channel| channel.0),
            open: self.open,
            muted: self.muted,
            needs_attention: self.needs_attention,
            since,
            until,
        })
    }
}

/// List problems, the latest to open first.
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct ListProblems {
    #[command(flatten)]
    #[schemars(flatten)]
    pub filter: ProblemFilter,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

/// Part of the list of problems.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "ListingProblemPage")]
pub struct ProblemPage {
    pub items: Vec<Problem>,
    /// What to give as `after` for the next page. It is null on the last one.
    pub next: Option<String>,
    /// How many match, on all pages together.
    pub total: u64,
    /// It is false if there are more than `total`. A list that can have closed problems is counted up to 10,000.
    pub total_is_exact: bool,
    /// The end of the feed when the page was read. Follow the feed from here to hear of later problems.
    pub feed_cursor: FeedCursor,
}

impl Operation for ListProblems {
    type Output = ProblemPage;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<ProblemPage> {
        let found = call.store().problems(self.filter.checked(call).await?, self.paging.checked()?).await?;
        Ok(ProblemPage {
            items: found.page.items,
            next: found.page.next,
            total: found.total,
            total_is_exact: found.is_total_exact,
            feed_cursor: found.feed_cursor,
        })
    }
}

/// One listing's open problems, the worst first.
pub struct ListOpenProblems(pub ListingKey);

impl Operation for ListOpenProblems {
    type Output = Vec<Problem>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let filter = ProblemFilter { open: Some(true), ..ProblemFilter::of_listing(self.0) };
        let mut problems = ListProblems { filter, paging: Paging::default() }.run(call).await?.items;
        problems.sort_by_key(|problem| problem.kind);
        Ok(problems)
    }
}

/// Write problems as CSV or XLSX.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ExportProblems {
    /// The kind of file. The default is csv.
    #[arg(long, value_parser = one_of::<Format>())]
    pub format: Option<Format>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub filter: ProblemFilter,
}

impl Operation for ExportProblems {
    type Output = ProblemFile;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<ProblemFile> {
        let format = self.format.unwrap_or_default();
        let zone = zone_or_utc(self.filter.time_zone.clone());
        let too_many =
            format!("a file can have at most {MOST_EXPORTED} problems: add a filter, such as `since`");
        let problems = call.store().all_problems(self.filter.checked(call).await?, MOST_EXPORTED).await?;
        let problems = problems.ok_or(Error::Declined(too_many))?;
        let bytes = written(move || problems_file(&problems, format, &zone)).await?;
        Ok(ProblemFile { name: "problems".to_owned(), format, bytes })
    }
}
