use axum::extract::State;
use axum::{Extension, Json};
use trueshelf_core::SellerId;
use trueshelf_core::seller::Purged;
use trueshelf_engine::{Engine, Seller};
use trueshelf_store::Page;

use super::params::SELLER;
use super::{Answer, Route};
use crate::auth::{Access, Actor};
use crate::problem::Problem;
use crate::query::{Form, Query};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/sellers", list, "List sellers, with their backlog, credentials and sweeps")
            .gives_page::<Page<Seller>>(),
        Route::get("/v1/sellers/show", show, "One seller")
            .takes(&[SELLER.required()])
            .gives::<Seller>()
            .fails(404, "Nothing is known of it"),
        Route::post("/v1/sellers/purge", purge, "Erase all that is stored about a seller")
            .needs(Access::Administer)
            .takes(&[SELLER.required()])
            .gives::<Purged>()
            .fails(404, "Nothing is known of it")
            .fails(409, "A live node still lists it"),
    ]
}

async fn list(State(engine): State<Engine>, mut query: Query) -> Answer<Page<Seller>> {
    let page = query.page()?;
    query.finish()?;
    Ok(Json(page.of_sorted(engine.status().await?.sellers, |seller| seller.seller_id.clone())?))
}

async fn show(State(engine): State<Engine>, mut query: Query) -> Answer<Seller> {
    let id: SellerId = query.required("seller")?;
    query.finish()?;
    let seller = engine.status().await?.sellers.into_iter().find(|seller| seller.seller_id == id);
    seller.map(Json).ok_or_else(|| Problem::not_found(format!("nothing is known of the seller {id}")))
}

async fn purge(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Answer<Purged> {
    let id = query.required("seller")?;
    query.finish()?;
    let purged = engine.store().purge(id, actor.clone()).await?;
    tracing::info!(actor, "erased the seller {}", purged.seller_id);
    Ok(Json(purged))
}
