//! Importing and exporting the bin register. The body is the file itself.

use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use axum::{Extension, Json};
use jiff::Timestamp;
use strum::VariantArray;
use trueshelf_core::parse_time;
use trueshelf_core::sheet::{Format, Mapping, Options};
use trueshelf_core::warehouse::{ExportRequest, FileKind, Import, ImportReport, ImportRequest};
use trueshelf_engine::Engine;

use super::params::{COUNTRY, DRY_RUN, Param, SHEET_OPTIONS, WAREHOUSE};
use super::register::STATE;
use super::{Answer, Route, download};
use crate::auth::Actor;
use crate::body;
use crate::problem::Problem;
use crate::query::Query;

pub(super) const CSV: &str = "text/csv; charset=utf-8";
const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
pub(super) const TABLES: &[&str] = &["text/csv", XLSX];
const FILL: &str = "For rows that name none.";

/// What a file to import holds.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString, strum::VariantNames, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ImportKind {
    Bins,
    Assignments,
    Releases,
    Products,
    Classes,
    Aliases,
}

impl ImportKind {
    fn route(self) -> Route {
        let (summary, own): (_, &[Param]) = match self {
            Self::Bins => {
                ("Import bins", &[Param::flag("auto", "Have the file's warehouses hand out bins.")])
            }
            Self::Assignments => (
                "Import which SKU lives where",
                &[Param::flag("force", "Accept a blocked bin, or one of another class.")],
            ),
            Self::Releases => ("Confirm a list of bins empty", &[]),
            Self::Classes => ("Import SKUs' storage classes", &[]),
            Self::Aliases => ("Import which SKU each of Amazon's stands for", &[]),
            Self::Products => (
                "Seed or repair the catalogue",
                &[
                    Param::text("as_of", "When the file was true.", "2026-03-02T09:00:00Z").required(),
                    Param::flag("complete", "Withdraw what the file lacks, in its countries."),
                ],
            ),
        };
        let path = match self {
            Self::Releases => "/v1/assignments/release-file".to_owned(),
            _ => format!("/v1/{self}/import"),
        };
        Route::post(&path, handle_import, summary)
            .given(self)
            .takes_file(TABLES)
            .takes(own)
            .takes(&[DRY_RUN, WAREHOUSE.meaning(FILL), COUNTRY.meaning(FILL)])
            .takes(&SHEET_OPTIONS)
            .gives::<ImportReport>()
            .fails(404, "There is no such warehouse")
            .fails(409, "The rules forbid it")
            .fails(422, "The file is bad, and nothing was imported")
    }

    fn read(self, query: &mut Query, now: Timestamp) -> Result<Import, Problem> {
        Ok(match self {
            Self::Bins => Import::Bins { auto: query.flag("auto")? },
            Self::Assignments => Import::Assignments { force: query.flag("force")? },
            Self::Releases => Import::Releases,
            Self::Classes => Import::Classes,
            Self::Aliases => Import::Aliases,
            Self::Products => {
                let as_of = query.required_by("as_of", |text| parse_time(text, now))?;
                Import::Products { as_of, complete: query.flag("complete")? }
            }
        })
    }
}

pub(super) fn routes() -> Vec<Route> {
    let export = |kind: &FileKind| {
        let filters: &[Param] = match kind {
            FileKind::Bins => &[WAREHOUSE],
            FileKind::Assignments => &[WAREHOUSE, STATE],
            _ => &[],
        };
        Route::get(
            &format!("/v1/{kind}/export"),
            handle_export,
            "Download a file that imports again unchanged",
        )
        .given(*kind)
        .takes(&[Param::one_of::<Format>("format", "`csv` by default.")])
        .takes(filters)
        .gives_file(TABLES)
        .fails(404, "There is no such warehouse")
        .fails(409, "There is too much for this format")
    };
    <ImportKind as VariantArray>::VARIANTS
        .iter()
        .map(|kind| kind.route())
        .chain(FileKind::VARIANTS.iter().map(export))
        .collect()
}

async fn handle_import(
    State(engine): State<Engine>,
    Extension(kind): Extension<ImportKind>,
    Extension(Actor(actor)): Extension<Actor>,
    mut query: Query,
    headers: HeaderMap,
    body: Body,
) -> Answer<ImportReport> {
    let bytes = body::receive_file(&headers, body).await?;
    let request = import_request(&engine, kind, bytes, &mut query, actor)?;
    query.finish()?;
    import(&engine, request).await.map(Json)
}

pub(crate) fn import_request(
    engine: &Engine,
    kind: ImportKind,
    bytes: Vec<u8>,
    query: &mut Query,
    actor: String,
) -> Result<ImportRequest, Problem> {
    let (import, dry_run) = (kind.read(query, engine.store().now())?, query.flag("dry_run")?);
    let mut options = sheet_options(query)?;
    for column in ["warehouse", "country"] {
        options.fill.extend(query.parsed(column)?.map(|value| (column, value)));
    }
    Ok(ImportRequest { import, bytes, options, origin: format!("HTTP, token {actor}"), actor, dry_run })
}

pub(super) fn sheet_options(query: &mut Query) -> Result<Options, Problem> {
    Ok(Options {
        map: query.parsed_by("map", Mapping::parse_list)?.unwrap_or_default(),
        sheet: query.parsed("sheet")?,
        encoding: query.parsed("encoding")?,
        ..Options::default()
    })
}

pub(crate) async fn import(engine: &Engine, request: ImportRequest) -> Result<ImportReport, Problem> {
    let (import, actor) = (request.import, request.actor.clone());
    let report = engine.store().import(request).await?;
    if !report.dry_run {
        let (rows, assignments) = (report.rows, report.changed.counts.total());
        tracing::info!(actor, rows, held = report.held, assignments, "imported {import:?}");
    }
    Ok(report)
}

async fn handle_export(
    State(engine): State<Engine>,
    Extension(kind): Extension<FileKind>,
    query: Query,
) -> Result<Response, Problem> {
    export(&engine, kind, query).await
}

pub(crate) async fn export(engine: &Engine, kind: FileKind, mut query: Query) -> Result<Response, Problem> {
    let format = query.one_of("format")?.unwrap_or_default();
    let mut export = ExportRequest { kind, format, warehouse: None, state: None };
    if matches!(kind, FileKind::Bins | FileKind::Assignments) {
        export.warehouse = query.parsed("warehouse")?;
    }
    if kind == FileKind::Assignments {
        export.state = query.one_of("state")?;
    }
    query.finish()?;
    let media_type = match format {
        Format::Csv => CSV,
        Format::Xlsx => XLSX,
    };
    Ok(download(&format!("{kind}.{format}"), media_type, engine.store().export(export).await?))
}
