//! What happened to one seller's listings in a period.

use std::time::Duration;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueshelf_core::SellerId;
use trueshelf_core::problem::{NamedPeriod, Period, Report, ReportRequest, ReportTable};
use trueshelf_core::sheet::Format;
use trueshelf_store::MAX_PAGE;

use super::{ProblemFile, time_of, written, zone_or_utc};
use crate::values::{CalendarPeriod, Marketplace, When, Zone, marketplace_ids, one_of};
use crate::{Access, Call, Concerns, Error, Operation, Paging, Result};

const WEEK: Duration = Duration::from_hours(7 * 24);
const MOST_REPORTS: usize = 50;

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct WhichReport {
    /// The seller. It is needed only if several are configured.
    #[arg(long)]
    pub seller: Option<SellerId>,
    /// Only in these marketplaces, each a code such as US or Amazon's id.
    #[arg(long, value_delimiter = ',')]
    pub marketplace: Vec<Marketplace>,
    /// today, yesterday, this_week, last_week, this_month, last_month, or a month such as 2026-09. The default is today
    /// and the six days before.
    #[arg(long)]
    pub period: Option<CalendarPeriod>,
    /// The start, in place of `period`: a date, a time with its offset, or a length of time ago such as 24h.
    #[arg(long, value_name = "WHEN")]
    pub since: Option<When>,
    /// The end, in place of `period`. A date includes that day. The default is today.
    #[arg(long, value_name = "WHEN")]
    pub until: Option<When>,
    /// The time zone whose days are meant, such as Europe/Berlin. The default is UTC.
    #[arg(long, value_name = "ZONE")]
    pub time_zone: Option<Zone>,
    /// Leave muted problems out of the lists and the hours.
    #[arg(long)]
    pub without_muted: bool,
}

impl WhichReport {
    async fn report(self, call: Call<'_>, limit: usize) -> Result<Report> {
        let seller_id = call.named_or_only(self.seller)?;
        let marketplaces = marketplace_ids(self.marketplace);
        call.check_storefronts(std::slice::from_ref(&seller_id), &marketplaces).await?;

        let now = call.store().now();
        let zone = zone_or_utc(self.time_zone);
        let since = time_of("since", self.since, |it| it.as_start(now, &zone))?;
        let until = time_of("until", self.until, |it| it.as_end(now, &zone))?;
        let period = match (self.period, since, until) {
            (named, None, None) => named.map(|it| it.0).unwrap_or_default().resolve(now, zone),
            (Some(_), ..) => Err("give either `period`, or `since` and `until`".to_owned()),
            (None, since, Some(until)) => {
                Period::new(since.unwrap_or_else(|| until.checked_sub(WEEK).unwrap_or(until)), until, zone)
            }
            (None, Some(since), None) => NamedPeriod::Today
                .resolve(now, zone.clone())
                .and_then(|today| Period::new(since, today.until(), zone)),
        };
        let period = period.map_err(Error::Invalid)?;
        if period.since() > now {
            return Err(Error::invalid("the period hasn't begun"));
        }
        let request =
            ReportRequest { seller_id, marketplaces, period, with_muted: !self.without_muted, limit };
        Ok(call.store().report(request).await?)
    }
}

/// Report what broke, what was fixed, what is still open, and the hours that listings couldn't be bought.
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct ShowReport {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichReport,
    /// The most items in each list, from 1 to 1,000. The default is 100. Totals count everything.
    #[arg(long)]
    #[schemars(range(min = 1, max = MAX_PAGE))]
    pub limit: Option<usize>,
}

impl Operation for ShowReport {
    type Output = Report;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Report> {
        let limit = Paging { limit: self.limit, after: None }.checked()?.limit;
        self.which.report(call, limit).await
    }
}

/// Report on each of a client's sellers, for one period. Without a client, it is each seller that the token has.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ShowReports {
    #[schemars(flatten)]
    pub each: ShowReport,
}

/// One report for each seller.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Reports {
    pub reports: Vec<Report>,
}

impl Operation for ShowReports {
    type Output = Reports;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Reports> {
        let ShowReport { which, limit } = self.each;
        let marketplaces = marketplace_ids(which.marketplace.clone());
        call.check_storefronts(which.seller.as_slice(), &marketplaces).await?;
        let mut sellers = call.engine().status().await?.sellers;
        sellers.retain(|it| which.seller.as_ref().is_none_or(|named| *named == it.seller_id));
        if sellers.len() > MOST_REPORTS {
            return Err(Error::Declined(format!(
                "there are more than {MOST_REPORTS} sellers: name a `client`"
            )));
        }
        let mut reports = Vec::new();
        for seller in sellers {
            let mut marketplace = which.marketplace.clone();
            marketplace.retain(|it| seller.marketplaces.contains(&it.0));
            if marketplace.is_empty() == marketplaces.is_empty() {
                let which = WhichReport { seller: Some(seller.seller_id), marketplace, ..which.clone() };
                reports.push(ShowReport { which, limit }.run(call).await?);
            }
        }
        Ok(Reports { reports })
    }
}

/// Write a whole report as CSV or XLSX.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ExportReport {
    #[schemars(flatten)]
    pub which: WhichReport,
    #[schemars(flatten)]
    pub file: ReportFileOptions,
}

#[derive(Debug, Clone, Copy, Default, Args, Deserialize, JsonSchema)]
pub struct ReportFileOptions {
    /// `csv` has one of the report's tables, and is the default. `xlsx` has them all.
    #[arg(long, value_parser = one_of::<Format>())]
    pub format: Option<Format>,
    /// The table that a CSV file has. The default is `problems`.
    #[arg(long, value_parser = one_of::<ReportTable>())]
    pub table: Option<ReportTable>,
}

impl Operation for ExportReport {
    type Output = ProblemFile;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<ProblemFile> {
        let format = self.file.format.unwrap_or_default();
        let table = match (format, self.file.table) {
            (Format::Csv, table) => Some(table.unwrap_or_default()),
            (Format::Xlsx, None) => None,
            (Format::Xlsx, Some(_)) => {
                return Err(Error::invalid("`table` is for CSV: a workbook has every table"));
            }
        };
        let report = self.which.report(call, usize::MAX).await?;
        let (first, last) = report.dates();
        let part = table.map(|table| format!("-{table}")).unwrap_or_default();
        let bytes =
            written(move || table.map_or_else(|| report.workbook(), |table| report.csv(table))).await?;
        Ok(ProblemFile { name: format!("report-{first}-to-{last}{part}"), format, bytes })
    }
}
