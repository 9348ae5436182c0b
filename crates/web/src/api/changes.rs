use axum::Json;
use axum::extract::State;
use tokio::time::{Instant, sleep_until};
use trueshelf_core::change::ChangeType;
use trueshelf_store::{ChangeFilter, ChangePage};

use super::params::{Param, SELLER, WAIT, WAREHOUSE};
use super::{Answer, Route};
use crate::Site;
use crate::query::Query;

pub(super) fn routes() -> Vec<Route> {
    let types =
        Param::text("type", "Types, separated by commas. `listing.*` is a whole family.", "listing.*");
    vec![
        Route::get(
            "/v1/changes",
            list,
            "Follow the feed, oldest first; with `wait`, until there is a change",
        )
        .takes(&[types, SELLER, WAREHOUSE, WAIT])
        .gives_page::<ChangePage>()
        .fails(410, "The cursor is from before a restore, or behind what is kept: list again"),
    ]
}

async fn list(State(Site { engine, stop, .. }): State<Site>, mut query: Query) -> Answer<ChangePage> {
    let filter = ChangeFilter {
        types: query.parsed_by("type", ChangeType::matching)?.unwrap_or_default(),
        sellers: Vec::from_iter(query.parsed("seller")?),
        warehouses: Vec::from_iter(query.parsed("warehouse")?),
    };
    let (deadline, mut request) = (Instant::now() + query.wait()?, query.page()?);
    query.finish()?;
    loop {
        let page = engine.store().changes(filter.clone(), request.clone()).await?;
        if !page.items.is_empty() || Instant::now() >= deadline {
            return Ok(Json(page));
        }
        request.after = Some(page.next.to_string());
        if !page.more {
            tokio::select! {
                biased;
                () = stop.cancelled() => return Ok(Json(page)),
                () = sleep_until(deadline) => return Ok(Json(page)),
                passed = engine.store().until_feed_passes(page.next) => passed?,
            }
        }
    }
}
