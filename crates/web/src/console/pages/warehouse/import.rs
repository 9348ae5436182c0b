//! Spreadsheets in. An import is first a dry run, and is then made only if its edits are still those that were shown.

use axum::extract::Multipart;
use axum::extract::multipart::{MultipartError, MultipartRejection};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use maud::{Markup, html};
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use trueshelf_app::Upload;
use trueshelf_app::warehouse::*;
use trueshelf_core::parse_time;
use trueshelf_core::sheet::{MAX_FILE_BYTES, Problems, Remedy};
use trueshelf_core::warehouse::{Edit, ImportReport};
use trueshelf_core::words::{counted, listed};

use super::import_form::{ImportKind, form};
use super::parts::whereabouts;
use super::{WarehousePage, export};
use crate::body::{SEND_WITHIN, too_slow, turn_if_large};
use crate::console::frame::sentence;
use crate::console::pages::Shown;
use crate::console::parts::{card, facts, number, or_dash, prose};
use crate::console::visit::{Done, Visit};
use crate::params::Params;
use crate::problem::Problem;

/// Room for the largest file, and for the other fields.
pub(super) const MAX_FORM_BYTES: usize = MAX_FILE_BYTES + (1 << 20);
const ASSIGNMENTS_SHOWN: usize = 20;

pub(super) async fn show(visit: Visit) -> Shown {
    let page = WarehousePage::of(&visit).await?;
    let form = html! { @if visit.operates() { (form(&page, &Params::default(), None, false)) } };
    Ok(page.view("Files", html! { div.split { (form) (export::choices(&visit)) } }))
}

pub(super) async fn upload(
    visit: Visit,
    headers: HeaderMap,
    form_data: Result<Multipart, MultipartRejection>,
) -> Result<Response, Problem> {
    let form_data = form_data.map_err(|rejection| Problem::bad_request(rejection.body_text()))?;
    let _turn = turn_if_large(&headers).await;
    let (fields, new_file) =
        timeout(SEND_WITHIN, receive(form_data)).await.map_err(|_| too_slow(SEND_WITHIN))??;
    let previewed = fields.text("previewed").to_owned();
    let file = File::of(&visit, fields.without("previewed"), new_file).await?;

    let mut notice = None;
    if !previewed.is_empty() {
        match file.import(&visit, ("previewed", &previewed)).await {
            Ok(report) => return Ok(imported(&report).into_response()),
            Err(Problem { rows: Some(_), .. }) => {}
            Err(problem) => notice = Some(sentence(&problem.detail)),
        }
    }
    let (outcome, is_open) = match file.import(&visit, ("dry_run", "true")).await {
        Ok(report) => (preview(&report, &file.fields), false),
        Err(Problem { rows: Some(problems), .. }) => (refusal(&problems), true),
        Err(problem) => {
            (refusal(&problem.detail.replace("`as_of`", "\"When the file was true\"").into()), false)
        }
    };
    let options = file.parameters()?.take().unwrap_or_default();
    let layout = ShowLayout { bytes: file.bytes.clone(), columns: file.kind.columns(), options };
    let layout = visit.call(layout).await?;
    let page = WarehousePage::of(&visit).await?;
    let body = html! {
        @if let Some(notice) = notice { p.notice.bad role="alert" { (notice) } }
        div.split { (outcome) (form(&page, &file.fields, Some((file.kind, &layout)), is_open)) }
    };
    Ok(page.view("Import", body).into_response())
}

/// The form's fields, and its file if one was chosen.
async fn receive(mut form_data: Multipart) -> Result<(Params, Option<(String, Bytes)>), Problem> {
    let unreadable = |error: MultipartError| match error.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => Problem::new(
            status,
            format!("a file can be at most {} MiB: import it in parts", MAX_FILE_BYTES >> 20),
        ),
        _ => Problem::bad_request(error.body_text()),
    };
    let mut fields = Params::default();
    let mut file = None;
    while let Some(field) = form_data.next_field().await.map_err(unreadable)? {
        match (field.name().unwrap_or_default().to_owned(), field.file_name().map(str::to_owned)) {
            (name, file_name) if name == "file" => {
                let chosen = (file_name.unwrap_or_default(), field.bytes().await.map_err(unreadable)?);
                file = Some(chosen).filter(|(name, bytes)| !(name.is_empty() && bytes.is_empty()));
            }
            (name, _) => fields.add(&name, field.text().await.map_err(unreadable)?.trim().into())?,
        }
    }
    Ok((fields, file))
}

/// A file that is kept, and what the form says of it.
struct File {
    kind: ImportKind,
    fields: Params,
    bytes: Bytes,
}

impl File {
    async fn of(
        visit: &Visit,
        mut fields: Params,
        new_file: Option<(String, Bytes)>,
    ) -> Result<Self, Problem> {
        let kind =
            fields.text("kind").parse().map_err(|_| Problem::bad_request("`kind` is no kind of import"))?;
        let bytes = match new_file {
            Some((name, bytes)) => {
                fields = fields.without("kept").without("file_name");
                fields.add("kept", visit.call(KeepFile(bytes.clone())).await?.into())?;
                fields.add("file_name", name.into())?;
                bytes
            }
            None => visit.call(KeptFile(fields.text("kept").to_owned())).await?,
        };
        // `now` must not move on to the confirmation, and undo the events that come in between.
        if let Ok(as_of) = parse_time(fields.text("as_of"), visit.now) {
            fields = fields.without("as_of");
            fields.add("as_of", format!("{as_of:.3}").into())?;
        }
        Ok(Self { kind, fields, bytes })
    }

    /// The fields as an import's request takes them.
    fn parameters(&self) -> Result<Params, Problem> {
        let mut parameters = self.fields.clone().without("dry_run");
        if !matches!(self.kind, ImportKind::Products) {
            parameters = parameters.without("country");
        }
        if self.kind.columns().iter().all(|column| column.name != "warehouse") {
            parameters = parameters.without("warehouse");
        }
        for column in self.kind.columns() {
            // Headers are compared by their letters, and after a comma this sign would start another mapping.
            let header = self.fields.text(&self.kind.field_of(column)).replace('=', " ");
            if !header.is_empty() {
                parameters.add("map", format!("{}={header}", column.name).into())?;
            }
        }
        Ok(parameters)
    }

    async fn import(&self, visit: &Visit, (name, value): (&str, &str)) -> Result<ImportReport, Problem> {
        let mut parameters = self.parameters()?;
        parameters.add(name, value.into())?;
        let bytes = self.bytes.clone();
        match self.kind {
            ImportKind::Bins => call::<ImportBins>(visit, parameters, bytes).await,
            ImportKind::Assignments => call::<ImportAssignments>(visit, parameters, bytes).await,
            ImportKind::Releases => call::<ImportReleases>(visit, parameters, bytes).await,
            ImportKind::Products => call::<ImportProducts>(visit, parameters, bytes).await,
            ImportKind::Classes => call::<ImportClasses>(visit, parameters, bytes).await,
            ImportKind::Aliases => call::<ImportAliases>(visit, parameters, bytes).await,
        }
    }
}

/// The form has the fields of every kind, and `R` takes its own.
async fn call<R>(visit: &Visit, mut fields: Params, bytes: Bytes) -> Result<ImportReport, Problem>
where
    R: WarehouseImport + DeserializeOwned,
{
    visit.call(Upload::over_http(fields.take::<R>()?, bytes, &visit.caller)).await
}

fn imported(ImportReport { rows, created, updated, held, .. }: &ImportReport) -> Done {
    let held = if *held > 0 { format!(", {held} held as older than what is stored") } else { String::new() };
    Done::well(format!("Imported {}: {created} new, {updated} changed{held}.", counted(*rows, "row")))
}

fn preview(report: &ImportReport, fields: &Params) -> Markup {
    let ImportReport { edits, new_warehouses, changed, .. } = report;
    let confirm = html! {
        form.inline method="post" action="/warehouse/files" enctype="multipart/form-data" {
            @for (name, value) in fields.pairs() { input type="hidden" name=(name) value=(value); }
            input type="hidden" name="previewed" value=(report.digest);
            a.button href="/warehouse/files" { "Cancel" }
            button.primary { "Import " (counted(report.rows, "row")) }
        }
    };
    let counts = [
        ("New", report.created),
        ("Changed", report.updated),
        ("Unchanged", report.unchanged),
        ("Older than what is stored", report.held),
    ];
    let unshown = (report.created + report.updated)
        .saturating_sub(edits.iter().flat_map(|edit| edit.row).count() as u64);
    card(
        "Preview: nothing is stored yet",
        confirm,
        html! {
            (facts(counts.map(|(name, count)| (name, html! { (number(count)) }))))
            @if !new_warehouses.is_empty() { p.notice.warn { b { "New warehouse: " (listed(new_warehouses)) } ". Check the spelling." } }
            @for note in &report.notes { p.notice.plain { (prose(note)) } }
            @if !edits.is_empty() {
                table.fixed {
                    thead { tr { th { "What" } th { "From" } th { "To" } } }
                    tbody {
                        @for Edit { row, what, from, to } in edits {
                            tr { td { span.id { (what) } @if let Some(row) = row { small.quiet { "row " (row) } } } td { (or_dash(from.as_ref())) } td { (or_dash(to.as_ref())) } }
                        }
                    }
                }
            }
            @if unshown > 0 { p.lede { "And " (number(unshown)) " more." } }
            @if changed.counts.total() > 0 {
                details.card-foot {
                    summary { "Where products will be, as things stand: " (counted(changed.counts.total(), "change")) }
                    ul { @for it in changed.assignments.iter().take(ASSIGNMENTS_SHOWN) { li { span.id { (it.sku) } ", " (it.warehouse) ": " (whereabouts(it)) } } }
                }
            }
        },
    )
}

fn refusal(Problems { errors, error_count, remedy }: &Problems) -> Markup {
    let advice = match remedy {
        Some(Remedy::MapColumn(_)) => "Say which of its columns is which, and preview it again.",
        Some(Remedy::ChooseSheet) => "Choose the sheet, and preview it again.",
        Some(Remedy::NameEncoding) => "Choose its encoding, and preview it again.",
        None => "Mend the file or change how it is read, and preview it again.",
    };
    card(
        "Nothing was imported",
        html! {},
        html! {
            p.notice.bad role="alert" { "The file has " (counted(*error_count as u64, "problem")) ". " (advice) }
            table {
                thead { tr { th.figure { "Row" } th { "Problem" } } }
                tbody { @for problem in errors { tr { td.figure { (or_dash(problem.row)) } td { (prose(&problem.message)) } } } }
            }
        },
    )
}
