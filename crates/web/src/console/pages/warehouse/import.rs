//! Spreadsheets in. An import is first a dry run, whose page carries the file back for the real one, so
//! that any node can finish it and nothing is kept in between.

use axum::extract::Multipart;
use axum::extract::multipart::{MultipartError, MultipartRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use maud::{Markup, html};
use serde::de::DeserializeOwned;
use strum::VariantArray;
use tokio::time::timeout;
use trueshelf_app::Upload;
use trueshelf_app::warehouse::{
    ImportAliases, ImportAssignments, ImportBins, ImportClasses, ImportProducts, ImportReleases,
    WarehouseImport,
};
use trueshelf_core::parse_time;
use trueshelf_core::sheet::Problems;
use trueshelf_core::warehouse::ImportReport;
use trueshelf_core::words::counted;

use super::{WarehousePage, export, whereabouts};
use crate::body::{MAX_REQUEST_BYTES, SEND_WITHIN, too_slow};
use crate::console::pages::{ROWS, Shown};
use crate::console::parts::{card, facts, number, or_dash, prose};
use crate::console::visit::{Done, Visit};
use crate::params::Params;
use crate::problem::Problem;

/// Room for the largest file in base64, and for the other fields.
pub(in crate::console) const MAX_FORM_BYTES: usize = MAX_REQUEST_BYTES / 2 * 3;

/// What a file to import holds.
#[derive(Clone, Copy, strum::Display, strum::EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
enum ImportKind {
    Bins,
    Assignments,
    Releases,
    Products,
    Classes,
    Aliases,
}

pub(in crate::console) async fn show(visit: Visit) -> Shown {
    let body =
        html! { div.split { @if visit.operates() { (form(&Params::default())) } (export::choices(&visit)) } };
    Ok(WarehousePage::of(&visit).await?.view("Files", body))
}

pub(in crate::console) async fn upload(
    visit: Visit,
    form_data: Result<Multipart, MultipartRejection>,
) -> Result<Response, Problem> {
    let form_data = form_data.map_err(|rejection| Problem::bad_request(rejection.body_text()))?;
    let Received { mut fields, bytes, is_confirmed } =
        timeout(SEND_WITHIN, Received::from(form_data)).await.map_err(|_| too_slow(SEND_WITHIN))??;
    // `now` must not move on to the confirmation, and undo the events that come in between.
    if let Ok(as_of) = parse_time(fields.text("as_of"), visit.now) {
        fields = fields.without("as_of");
        fields.add("as_of", as_of.to_string().into())?;
    }
    let body = match import(&visit, &fields, bytes.clone(), !is_confirmed).await {
        Ok(ImportReport { rows, created, updated, held, .. }) if is_confirmed => {
            let held =
                if held > 0 { format!(", {held} held as older than what is stored") } else { String::new() };
            return Ok(Done::well(format!(
                "Imported {}: {created} new, {updated} changed{held}.",
                counted(rows, "row")
            ))
            .into_response());
        }
        Ok(report) => preview(&report, &fields, &bytes),
        Err(Problem { rows: Some(problems), .. }) => {
            html! { div.split { (form(&fields)) (refusal(&problems)) } }
        }
        Err(problem) => return Err(problem),
    };
    Ok(WarehousePage::of(&visit).await?.view("Import", body).into_response())
}

async fn import(
    visit: &Visit,
    fields: &Params,
    bytes: Bytes,
    dry_run: bool,
) -> Result<ImportReport, Problem> {
    let kind =
        fields.text("kind").parse().map_err(|_| Problem::bad_request("`kind` is no kind of import"))?;
    let mut fields = fields.clone().without("dry_run");
    fields.add("dry_run", dry_run.into())?;
    match kind {
        ImportKind::Bins => call::<ImportBins>(visit, fields, bytes).await,
        ImportKind::Assignments => call::<ImportAssignments>(visit, fields, bytes).await,
        ImportKind::Releases => call::<ImportReleases>(visit, fields, bytes).await,
        ImportKind::Products => call::<ImportProducts>(visit, fields, bytes).await,
        ImportKind::Classes => call::<ImportClasses>(visit, fields, bytes).await,
        ImportKind::Aliases => call::<ImportAliases>(visit, fields, bytes).await,
    }
}

/// The form has the fields of every kind, and `R` takes its own.
async fn call<R>(visit: &Visit, mut fields: Params, bytes: Bytes) -> Result<ImportReport, Problem>
where
    R: WarehouseImport + DeserializeOwned,
{
    visit.call(Upload::over_http(fields.take::<R>()?, bytes, &visit.caller)).await
}

#[derive(Default)]
struct Received {
    fields: Params,
    bytes: Bytes,
    is_confirmed: bool,
}

impl Received {
    async fn from(mut form_data: Multipart) -> Result<Self, Problem> {
        let too_large = || {
            Problem::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                "a file can be at most 16 MiB here; the command line takes larger ones",
            )
        };
        let unreadable = |error: MultipartError| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(),
            _ => Problem::bad_request(error.body_text()),
        };
        let mut upload = Self::default();
        while let Some(field) = form_data.next_field().await.map_err(unreadable)? {
            match field.name().unwrap_or_default().to_owned() {
                name if name == "file" => upload.bytes = field.bytes().await.map_err(unreadable)?,
                name if name == "previewed" => {
                    let decoded = STANDARD.decode(field.bytes().await.map_err(unreadable)?);
                    upload.bytes = decoded.map_err(|error| Problem::bad_request(error.to_string()))?.into();
                    upload.is_confirmed = true;
                }
                name => upload.fields.add(&name, field.text().await.map_err(unreadable)?.trim().into())?,
            }
        }
        if upload.bytes.len() > MAX_REQUEST_BYTES { Err(too_large()) } else { Ok(upload) }
    }
}

fn form(typed: &Params) -> Markup {
    let value = |name| Some(typed.text(name)).filter(|value| !value.is_empty());
    let text = |name, title: &str, example: &str| html! { label { (title) input name=(name) value=[value(name)] placeholder=(example); } };
    let flag = |name, title: &str| html! { label.check { input type="checkbox" name=(name) value="true" checked[value(name).is_some()]; (title) } };
    card(
        "Import",
        html! {},
        html! {
            form.stack.import method="post" action="/warehouse/files" enctype="multipart/form-data" {
                label {
                    "What the file holds"
                    select name="kind" {
                        @for kind in ImportKind::VARIANTS {
                            @let name = kind.to_string();
                            option value=(name) selected[value("kind") == Some(&name)] { (described(*kind)) }
                        }
                    }
                }
                label { "File: Excel, CSV or TSV" input type="file" name="file" required; }
                div.for-bins { (flag("auto", "These bins are empty: start handing them out")) }
                div.for-assignments { (flag("force", "Accept blocked bins, and bins of another class")) }
                div.for-products.stack {
                    (text("as_of", "When the file was true", "2026-03-02T09:00:00Z, or now"))
                    (flag("complete", "It is the whole catalogue: withdraw what it lacks"))
                }
                details open[["warehouse", "country", "map", "sheet", "encoding"].into_iter().any(|name| value(name).is_some())] {
                    summary { "If the file is laid out differently" }
                    div.stack {
                        (text("warehouse", "Warehouse, for rows that name none", ""))
                        (text("country", "Country, for rows that name none", ""))
                        (text("map", "What it calls the columns", "sku=Item, bin=Location"))
                        (text("sheet", "Sheet", ""))
                        (text("encoding", "Encoding, if not UTF-8", "windows-1252"))
                    }
                }
                div { button.primary { "Preview" } }
            }
        },
    )
}

fn described(kind: ImportKind) -> &'static str {
    match kind {
        ImportKind::Bins => "Bins: warehouse, bin, zone…",
        ImportKind::Assignments => "Where products are: warehouse, sku, bin",
        ImportKind::Releases => "Emptied bins: warehouse, sku",
        ImportKind::Products => "Catalogue: country, sku, active, warehouses",
        ImportKind::Classes => "Storage classes: sku, class",
        ImportKind::Aliases => "Amazon's SKUs: alias, sku",
    }
}

fn preview(report: &ImportReport, fields: &Params, bytes: &[u8]) -> Markup {
    let confirm = html! {
        form.inline method="post" action="/warehouse/files" enctype="multipart/form-data" {
            @for (name, value) in fields.pairs() { input type="hidden" name=(name) value=(value); }
            input type="hidden" name="previewed" value=(STANDARD.encode(bytes));
            a.button href="/warehouse/files" { "Cancel" }
            button.primary { "Import " (counted(report.rows, "row")) }
        }
    };
    let counts = [
        ("New", report.created),
        ("Changed", report.updated),
        ("Unchanged", report.unchanged),
        ("Older than what is stored", report.held),
        ("Products that move", report.changed.counts.total()),
    ];
    card(
        "Preview: nothing is stored yet",
        confirm,
        html! {
            (facts(counts.map(|(name, count)| (name, html! { (number(count)) }))))
            @for note in &report.notes { p.notice.warn { (prose(note)) } }
            @if !report.changed.assignments.is_empty() {
                table {
                    thead { tr { th { "Product" } th.wide { "Warehouse" } th { "Will be" } } }
                    tbody { @for it in report.changed.assignments.iter().take(ROWS) { tr { td.id { (it.sku) } td.wide { (it.warehouse) } td { (whereabouts(it)) } } } }
                }
            }
        },
    )
}

fn refusal(Problems { errors, error_count }: &Problems) -> Markup {
    card(
        "Nothing was imported",
        html! {},
        html! {
            p.notice.bad role="alert" { "The file has " (counted(*error_count as u64, "problem")) ". Mend it, and choose it again." }
            table {
                thead { tr { th.figure { "Row" } th { "Problem" } } }
                tbody { @for problem in errors { tr { td.figure { (or_dash(problem.row)) } td { (prose(&problem.message)) } } } }
            }
        },
    )
}
