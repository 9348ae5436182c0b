use axum::extract::State;
use axum::{Extension, Json};
use trueshelf_engine::{Engine, Tested};
use trueshelf_store::{DestinationStatus, Page};

use super::params::Param;
use super::{Answer, Route};
use crate::Site;
use crate::auth::Actor;
use crate::query::{Form, Query};

const NAME: Param = Param::text("name", "The destination's name in the configuration.", "erp").required();
const UNKNOWN: &str = "There is no such destination";

pub(super) fn routes() -> Vec<Route> {
    let after = Param::text(
        "after",
        "A cursor, `oldest` for all that is kept, or `now` to pass over all that waits.",
        "oldest",
    );
    vec![
        Route::get("/v1/destinations", list, "List destinations, with how far each has got")
            .gives_page::<Page<DestinationStatus>>(),
        Route::post("/v1/destinations/test", test, "Send a `destination.test`")
            .takes(&[NAME])
            .gives_with::<Tested>(200, "It was tried: see `delivered`")
            .fails(404, UNKNOWN),
        Route::post("/v1/destinations/replay", replay, "Have a destination go on from another place")
            .takes(&[NAME, after.required()])
            .gives::<DestinationStatus>()
            .fails(404, UNKNOWN)
            .fails(410, "The feed no longer has that place"),
        Route::post("/v1/destinations/skip", skip, "Pass over the change that a receiver refuses")
            .takes(&[
                NAME,
                Param::text("cursor", "Only if it is stuck at this change.", "5f3a9c1e000000000412"),
            ])
            .gives::<DestinationStatus>()
            .fails(404, UNKNOWN)
            .fails(409, "It refuses no change, or another"),
    ]
}

async fn list(State(engine): State<Engine>, mut query: Query) -> Answer<Page<DestinationStatus>> {
    let page = query.page()?;
    query.finish()?;
    Ok(Json(page.of_sorted(engine.store().destinations().await?, |it| it.name.clone())?))
}

async fn test(
    State(site): State<Site>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Answer<Tested> {
    let name: String = query.required("name")?;
    query.finish()?;
    Ok(Json(site.engine.test_destination(&name, &actor, &site.delivery_clients).await?))
}

async fn replay(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Answer<DestinationStatus> {
    let (name, after) = (query.required("name")?, query.required("after")?);
    query.finish()?;
    Ok(Json(engine.replay_destination(name, after, &actor).await?))
}

async fn skip(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Answer<DestinationStatus> {
    let (name, cursor) = (query.required("name")?, query.parsed("cursor")?);
    query.finish()?;
    Ok(Json(engine.skip_refused(name, cursor, &actor).await?))
}
