//! Problems and reports as CSV files and workbooks.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rust_xlsxwriter::{Workbook, XlsxError};

use super::{Problem, Report, ReportedProblem};
use crate::sheet::{self, Format};
use crate::words::or_blank;

const PROBLEM_COLUMNS: [&str; 19] = [
    "id",
    "seller_id",
    "marketplace",
    "sku",
    "asin",
    "title",
    "kind",
    "detail",
    "issue_codes",
    "channel",
    "opened_at",
    "closed_at",
    "preexisting",
    "muted",
    "muted_until",
    "muted_by",
    "mute_note",
    "advice",
    "seller_central_url",
];

/// One of a report's tables.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    serde::Deserialize,
    schemars::JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReportTable {
    /// A row for each problem that was open at some time in the period.
    #[default]
    Problems,
    /// A row for each listing and cause, with its hours unbuyable.
    Hours,
    /// A row for each kind of problem.
    Kinds,
    /// A row for each day.
    Days,
    /// A row for each period in which listings couldn't be read.
    Unread,
}

enum Cell {
    Text(String),
    Number(f64),
    Time(Option<Timestamp>),
}

fn text(value: impl ToString) -> Cell {
    Cell::Text(value.to_string())
}

fn count(value: u64) -> Cell {
    Cell::Number(value as f64)
}

struct Table {
    name: String,
    header: Vec<&'static str>,
    rows: Vec<Vec<Cell>>,
}

/// A whole file, with times in `zone`.
pub fn problems_file(problems: &[Problem], format: Format, zone: &TimeZone) -> Result<Vec<u8>, String> {
    let rows = problems.iter().map(problem_cells).collect();
    let table = Table { name: "problems".to_owned(), header: PROBLEM_COLUMNS.into(), rows };
    match format {
        Format::Csv => table.csv(zone),
        Format::Xlsx => workbook(&[table], zone),
    }
}

impl Report {
    pub fn csv(&self, table: ReportTable) -> Result<Vec<u8>, String> {
        self.table(table).csv(&self.zone)
    }

    /// A summary, and then a sheet for each table.
    pub fn workbook(&self) -> Result<Vec<u8>, String> {
        let tables = <ReportTable as strum::VariantArray>::VARIANTS.iter().map(|table| self.table(*table));
        workbook(&[self.summary()].into_iter().chain(tables).collect::<Vec<_>>(), &self.zone)
    }

    fn summary(&self) -> Table {
        let rows = [
            ("seller_id", text(&self.seller_id)),
            ("time_zone", text(&self.time_zone)),
            ("since", Cell::Time(Some(self.since))),
            ("until", Cell::Time(Some(self.until))),
            ("made_at", Cell::Time(Some(self.made_at))),
            ("recorded_since", Cell::Time(self.recorded_since)),
            ("broke", count(self.totals.broke)),
            ("fixed", count(self.totals.fixed)),
            ("still_open", count(self.totals.still_open)),
            ("muted", count(self.totals.muted)),
            ("listings_unbuyable", count(self.totals.listings_unbuyable)),
            ("unbuyable_hours", Cell::Number(self.totals.unbuyable_hours)),
            ("unread_periods", count(self.totals.unread_periods)),
            ("note", text(self.note)),
        ];
        let rows = rows.into_iter().map(|(name, value)| vec![text(name), value]).collect();
        Table { name: "summary".to_owned(), header: vec!["name", "value"], rows }
    }

    fn table(&self, table: ReportTable) -> Table {
        use Cell::{Number, Time};
        let mut rows = Vec::new();
        let header = match table {
            ReportTable::Problems => {
                let all = self.broke.iter().chain(&self.fixed).chain(&self.still_open);
                let all: BTreeMap<_, _> = all.map(|it| ((it.problem.kind, it.problem.id), it)).collect();
                rows.extend(all.into_values().map(|reported| self.reported_cells(reported)));
                let own = ["broke", "fixed", "still_open", "lasted_hours", "hours_in_period", "unread_hours"];
                [&PROBLEM_COLUMNS[..], &own].concat()
            }
            ReportTable::Hours => {
                for it in &self.listings {
                    rows.extend(it.causes.iter().map(|cause| {
                        let listing = [text(it.marketplace_id.label()), text(&it.sku), text(cause.kind)];
                        listing
                            .into_iter()
                            .chain([cause.hours, it.unbuyable_hours, it.unread_hours].map(Number))
                            .collect()
                    }));
                }
                vec!["marketplace", "sku", "kind", "hours", "listing_unbuyable_hours", "listing_unread_hours"]
            }
            ReportTable::Kinds => {
                rows.extend(self.kinds.iter().map(|it| {
                    vec![
                        text(it.kind),
                        count(it.broke),
                        count(it.fixed),
                        count(it.still_open),
                        Number(it.unbuyable_hours),
                    ]
                }));
                vec!["kind", "broke", "fixed", "still_open", "unbuyable_hours"]
            }
            ReportTable::Days => {
                rows.extend(self.days.iter().map(|it| {
                    let day = [text(it.date), Number(it.hours), count(it.broke), count(it.fixed)];
                    day.into_iter().chain([it.unbuyable_hours, it.unread_hours].map(Number)).collect()
                }));
                vec!["date", "hours", "broke", "fixed", "unbuyable_hours", "unread_hours"]
            }
            ReportTable::Unread => {
                rows.extend(self.unread.iter().map(|it| {
                    let marketplace = it.marketplace_id.as_ref().map(|id| id.label());
                    let subject =
                        [or_blank(it.region), or_blank(marketplace), or_blank(it.sku.as_ref())].map(text);
                    subject.into_iter().chain([Time(Some(it.since)), Time(it.until), text(&it.why)]).collect()
                }));
                vec!["region", "marketplace", "sku", "since", "until", "why"]
            }
        };
        Table { name: table.to_string(), header, rows }
    }

    fn reported_cells(&self, reported: &ReportedProblem) -> Vec<Cell> {
        let ReportedProblem { problem, lasted_hours, hours_in_period, unread_hours } = reported;
        let broke = !problem.preexisting && problem.opened_at >= self.since;
        let fixed = problem.closed_at.is_some_and(|at| at < self.until);
        let mut cells = problem_cells(problem);
        cells.extend([broke, fixed, !fixed].map(text));
        cells.extend([*lasted_hours, *hours_in_period, *unread_hours].map(Cell::Number));
        cells
    }
}

fn problem_cells(problem: &Problem) -> Vec<Cell> {
    let mute = problem.mute.as_ref();
    let cells: [Cell; PROBLEM_COLUMNS.len()] = [
        count(problem.id),
        text(&problem.key.seller_id),
        text(problem.key.marketplace_id.label()),
        text(&problem.key.sku),
        text(or_blank(problem.asin.as_ref())),
        text(or_blank(problem.title.as_ref())),
        text(problem.kind),
        text(&problem.detail),
        text(problem.issue_codes.join(" ")),
        text(or_blank(problem.channel.as_ref())),
        Cell::Time(Some(problem.opened_at)),
        Cell::Time(problem.closed_at),
        text(problem.preexisting),
        text(problem.muted),
        Cell::Time(mute.and_then(|mute| mute.until)),
        text(or_blank(mute.map(|mute| &mute.by))),
        text(or_blank(mute.and_then(|mute| mute.note.as_ref()))),
        text(&problem.advice),
        text(or_blank(problem.seller_central_url.as_ref())),
    ];
    cells.into()
}

impl Table {
    fn csv(&self, zone: &TimeZone) -> Result<Vec<u8>, String> {
        let spelled = |cell: &Cell| match cell {
            Cell::Text(text) => text.clone(),
            Cell::Number(number) => number.to_string(),
            Cell::Time(at) => {
                or_blank(at.map(|at| format!("{:.0}", at.display_with_offset(zone.to_offset(at)))))
            }
        };
        let rows: Vec<_> = self.rows.iter().map(|row| row.iter().map(spelled).collect()).collect();
        sheet::write(Format::Csv, &self.header, &rows)
    }
}

/// Numbers and times are typed, so that they can be summed and sorted. A text cell is never a formula.
fn workbook(tables: &[Table], zone: &TimeZone) -> Result<Vec<u8>, String> {
    const LONGEST_TEXT: usize = 32_000;
    let bold = rust_xlsxwriter::Format::new().set_bold();
    let plain = rust_xlsxwriter::Format::new().set_num_format("@");
    let time = rust_xlsxwriter::Format::new().set_num_format("yyyy-mm-dd hh:mm:ss");
    let write = || -> Result<_, XlsxError> {
        let mut workbook = Workbook::new();
        for Table { name, header, rows } in tables {
            let sheet = workbook.add_worksheet().set_name(name)?;
            sheet.write_row_with_format(0, 0, header.iter().copied(), &bold)?.set_freeze_panes(1, 0)?;
            sheet.set_column_range_width(0, header.len() as u16 - 1, 20)?;
            for (row, cells) in (1..).zip(rows) {
                for (column, cell) in (0..).zip(cells) {
                    match cell {
                        Cell::Text(text) => sheet.write_with_format(
                            row,
                            column,
                            crate::words::shortened(text, LONGEST_TEXT),
                            &plain,
                        )?,
                        Cell::Number(number) => sheet.write(row, column, *number)?,
                        Cell::Time(at) => {
                            sheet.write_with_format(row, column, at.map(|at| serial(at, zone)), &time)?
                        }
                    };
                }
            }
        }
        workbook.save_to_buffer()
    };
    write().map_err(|error| format!("this doesn't fit a workbook: {error}"))
}

/// A spreadsheet counts days on the wall clock, and 1970 starts at 25,569.
fn serial(at: Timestamp, zone: &TimeZone) -> f64 {
    (at.as_second() + i64::from(zone.to_offset(at).seconds())) as f64 / 86_400.0 + 25_569.0
}
