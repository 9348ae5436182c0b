//! Having the service do now what it would do later, or only when asked.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use trueshelf_engine::queue::Recovered;
use trueshelf_engine::{CatchUp, Engine, SweepRequest, SweepStarted};
use trueshelf_store::Page;

use super::params::{MARKETPLACE, SELLER, WAIT};
use super::{Answer, Route};
use crate::Site;
use crate::auth::Actor;
use crate::problem::Problem;
use crate::query::{Form, Query};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::post("/v1/reconcile", reconcile, "Try failing listings again now, and wait for what is due")
            .takes(&[WAIT])
            .gives_with::<CatchUp>(200, "All is read")
            .gives_with::<CatchUp>(202, "Some are still to be read, or failing"),
        Route::post("/v1/sweep", sweep, "List every SKU and read every listing again")
            .takes(&[SELLER, MARKETPLACE])
            .gives_with::<SweepStarted>(202, "Started: `/v1/sellers` tells how it goes")
            .fails(404, "No configured seller and marketplace matches"),
        Route::post("/v1/recover", recover, "Drain the dead-letter queues through the ordinary intake")
            .gives_with::<Page<Recovered>>(200, "What came of each queue")
            .fails(409, "No dead-letter queue is configured"),
    ]
}

async fn reconcile(
    State(engine): State<Engine>,
    Form(mut query): Form,
) -> Result<(StatusCode, Json<CatchUp>), Problem> {
    let wait = query.wait()?;
    query.finish()?;
    let state = engine.wait_to_catch_up(wait).await?;
    Ok((if state.is_complete() { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(state)))
}

async fn sweep(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(query): Form,
) -> Result<(StatusCode, Json<SweepStarted>), Problem> {
    Ok((StatusCode::ACCEPTED, Json(start_sweep(&engine, query, &actor).await?)))
}

pub(crate) async fn start_sweep(
    engine: &Engine,
    mut query: Query,
    actor: &str,
) -> Result<SweepStarted, Problem> {
    let request = SweepRequest { seller: query.parsed("seller")?, marketplace: query.marketplace()? };
    query.finish()?;
    let started = engine.start_sweep(&request).await?;
    tracing::info!(actor, storefronts = started.storefronts.len(), "sweep asked for");
    Ok(started)
}

async fn recover(
    State(site): State<Site>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(query): Form,
) -> Answer<Page<Recovered>> {
    query.finish()?;
    Ok(Json(Page { items: drain_dead_letters(&site, &actor).await?, next: None }))
}

pub(crate) async fn drain_dead_letters(site: &Site, actor: &str) -> Result<Vec<Recovered>, Problem> {
    if site.dead_letters.is_empty() {
        let detail = "no dead-letter queue is configured: list them as `dead_letters` under [[queues]]";
        return Err(Problem::new(StatusCode::CONFLICT, detail));
    }
    let mut recovered = Vec::new();
    for queue in site.dead_letters.iter() {
        recovered.push(site.engine.recover(queue, actor, |_| {}).await);
    }
    Ok(recovered)
}
