//! A handler for each shape of route, and for the few routes that have a status of their own.

use std::time::Duration;

use axum::Json;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use trueshelf_app::held::{HeldCase, ShowHeld};
use trueshelf_app::refresh::{RefreshListing, Refreshed};
use trueshelf_app::work::{CatchUp, Reconcile, Sweep, SweepStarted};
use trueshelf_app::writes::{CheckWrites, WritesTaken};
use trueshelf_app::{Operation, Upload};

use super::answers::{Awaited, File, Started};
use super::extract::{Authorised, Form, NoParams, Query, Table, Writes};
use super::query::Asked;
use crate::download::Download;
use crate::problem::Problem;

/// A refresh's delay and wait together. A request shouldn't stay open for longer.
const LONGEST_REFRESH: Duration = Duration::from_mins(10);

type Answer<T> = Result<T, Problem>;

pub(super) async fn read<O: Operation>(asked: Asked<O>) -> Answer<Json<O::Output>> {
    asked.answer().await.map(Json)
}

pub(super) async fn act<O: Operation>(
    caller: Authorised<O>,
    Form(request): Form<O>,
) -> Answer<Json<O::Output>> {
    caller.call(request).await.map(Json)
}

pub(super) async fn upload<R, const LIMIT: usize>(
    caller: Authorised<Upload<R>>,
    Table(request, bytes, _turn): Table<R, LIMIT>,
) -> Answer<Json<<Upload<R> as Operation>::Output>>
where
    Upload<R>: Operation,
{
    caller.call(Upload::over_http(request, bytes, &caller.caller)).await.map(Json)
}

pub(super) async fn download<O>(asked: Asked<O>) -> Answer<File<O::Output>>
where
    O: Operation<Output: Download>,
{
    File::of(asked.answer().await?).await
}

/// A download that is a `POST`, since it is work to make.
pub(super) async fn make<O>(caller: Authorised<O>, Form(request): Form<O>) -> Answer<File<O::Output>>
where
    O: Operation<Output: Download>,
{
    File::of(caller.call(request).await?).await
}

pub(super) async fn show_held(
    caller: Authorised<ShowHeld>,
    _: Query<NoParams>,
    request: Result<Path<ShowHeld>, PathRejection>,
) -> Answer<Json<HeldCase>> {
    let Path(request) = request.map_err(|_| Problem::not_found("no held message has this id"))?;
    caller.call(request).await.map(Json)
}

pub(super) async fn check_writes(
    caller: Authorised<Upload<CheckWrites>>,
    Writes(table): Writes,
) -> Answer<Json<WritesTaken>> {
    upload(caller, table).await
}

pub(super) async fn refresh(
    caller: Authorised<RefreshListing>,
    Form(request): Form<RefreshListing>,
) -> Answer<Awaited<Refreshed>> {
    let delay = request.delay.as_ref().map(|delay| delay.0).unwrap_or_default();
    let wait = request.wait.as_ref().and_then(|wait| wait.0);
    if wait.is_some_and(|wait| wait.saturating_add(delay) > LONGEST_REFRESH) {
        return Err(Problem::bad_request("`delay` and `wait` together can be at most 10 minutes"));
    }
    let refreshed = caller.call(request).await?;
    Ok(Awaited { is_done: refreshed.verified, body: refreshed })
}

pub(super) async fn reconcile(
    caller: Authorised<Reconcile>,
    Form(request): Form<Reconcile>,
) -> Answer<Awaited<CatchUp>> {
    let state = caller.call(request).await?;
    Ok(Awaited { is_done: state.is_complete(), body: state })
}

pub(super) async fn sweep(
    caller: Authorised<Sweep>,
    Form(request): Form<Sweep>,
) -> Answer<Started<SweepStarted>> {
    caller.call(request).await.map(Started)
}
