//! Importing and exporting the bin register. The body is the file itself.

use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use jiff::Timestamp;
use strum::VariantArray;
use trueshelf_core::parse_time;
use trueshelf_core::sheet::{Format, Mapping, Options};
use trueshelf_engine::Engine;
use trueshelf_store::{Export, FileKind, Import, ImportReport, ImportRequest};

use super::Answer;
use crate::auth::Actor;
use crate::body;
use crate::problem::Problem;
use crate::query::Query;

type Reader = fn(&mut Query, Timestamp) -> Result<Import, Problem>;

const IMPORTS: [(&str, Reader); 6] = [
    ("/v1/bins/import", |it, _| Ok(Import::Bins { auto: it.flag("auto")? })),
    ("/v1/assignments/import", |it, _| Ok(Import::Assignments { force: it.flag("force")? })),
    ("/v1/assignments/release-file", |_, _| Ok(Import::Releases)),
    ("/v1/classes/import", |_, _| Ok(Import::Classes)),
    ("/v1/aliases/import", |_, _| Ok(Import::Aliases)),
    ("/v1/products/import", |it, now| {
        let as_of = it.required_by("as_of", |text| parse_time(text, now))?;
        Ok(Import::Products { as_of, complete: it.flag("complete")? })
    }),
];

pub(crate) fn imports() -> Router<Engine> {
    IMPORTS.into_iter().fold(Router::new(), |router, (path, reader)| {
        router.route(path, post(import).layer(Extension(reader)))
    })
}

pub(crate) fn exports() -> Router<Engine> {
    let add = |router: Router<Engine>, kind: &FileKind| {
        router.route(&format!("/v1/{kind}/export"), get(export).layer(Extension(*kind)))
    };
    FileKind::VARIANTS.iter().fold(Router::new(), add)
}

async fn import(
    State(engine): State<Engine>,
    Extension(reader): Extension<Reader>,
    Extension(Actor(actor)): Extension<Actor>,
    mut query: Query,
    headers: HeaderMap,
    body: Body,
) -> Answer<ImportReport> {
    let bytes = body::receive(&headers, body).await?.into();
    // A form's own lines would pass for a title above the header, and its last one for a row.
    let media_type = headers.get(CONTENT_TYPE).map(|value| value.as_bytes().to_ascii_lowercase());
    if media_type.is_some_and(|media_type| media_type.starts_with(b"multipart/")) {
        let detail =
            "send the file itself as the body, as `curl --data-binary @FILE` does, and not in a form";
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, detail));
    }
    let (import, dry_run) = (reader(&mut query, engine.store().now())?, query.flag("dry_run")?);
    let mut options = Options {
        map: query.parsed_by("map", Mapping::parse_list)?.unwrap_or_default(),
        sheet: query.parsed("sheet")?,
        encoding: query.parsed("encoding")?,
        ..Options::default()
    };
    for column in ["warehouse", "country"] {
        options.fill.extend(query.parsed(column)?.map(|value| (column, value)));
    }
    query.finish()?;
    let origin = format!("HTTP, token {actor}");
    let request = ImportRequest { import, bytes, options, origin, actor: actor.clone(), dry_run };
    let report = engine.store().import(request).await?;
    if !dry_run {
        let (rows, assignments) = (report.rows, report.changed.counts.total());
        tracing::info!(actor, rows, held = report.held, assignments, "imported {import:?}");
    }
    Ok(Json(report))
}

async fn export(
    State(engine): State<Engine>,
    Extension(kind): Extension<FileKind>,
    mut query: Query,
) -> Result<impl IntoResponse, Problem> {
    let format = query.one_of("format")?.unwrap_or_default();
    let mut export = Export { kind, format, warehouse: None, state: None };
    if matches!(kind, FileKind::Bins | FileKind::Assignments) {
        export.warehouse = query.parsed("warehouse")?;
    }
    if kind == FileKind::Assignments {
        export.state = query.one_of("state")?;
    }
    query.finish()?;
    let media_type = match format {
        Format::Csv => "text/csv; charset=utf-8",
        Format::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    };
    let attachment = format!("attachment; filename=\"{kind}.{format}\"");
    Ok((
        [(CONTENT_TYPE, media_type.to_owned()), (CONTENT_DISPOSITION, attachment)],
        engine.store().export(export).await?,
    ))
}
