//! Daily work in the bin register. Each route only reads its parameters into an [`Action`].

use axum::extract::State;
use axum::routing::post;
use axum::{Extension, Json, Router};
use trueshelf_core::warehouse::{Blocked, files};
use trueshelf_engine::Engine;
use trueshelf_store::{Action, Changed, WarehouseSettings};

use super::Answer;
use crate::auth::Actor;
use crate::problem::Problem;
use crate::query::{Form, Query};

type Reader = fn(&mut Query) -> Result<Action, Problem>;

const ACTIONS: [(&str, Reader); 10] = [
    ("/v1/assignments/move", |it| {
        let (warehouse, sku) = (it.required("warehouse")?, it.required("sku")?);
        Ok(Action::Move { warehouse, sku, to: it.required("to")?, from: it.parsed("from")? })
    }),
    ("/v1/assignments/add-bin", |it| {
        Ok(Action::AddBin {
            warehouse: it.required("warehouse")?,
            sku: it.required("sku")?,
            bin: it.required("bin")?,
        })
    }),
    ("/v1/assignments/swap", |it| {
        Ok(Action::Swap {
            warehouse: it.required("warehouse")?,
            sku: it.required("sku")?,
            with: it.required("with")?,
        })
    }),
    ("/v1/assignments/release", release),
    ("/v1/classes/set", |it| {
        Ok(Action::SetClass { sku: it.required("sku")?, class: it.required_by("class", files::class)? })
    }),
    ("/v1/bins/block", |it| {
        let (warehouse, bin) = (it.required("warehouse")?, it.required("bin")?);
        let direction = it.one_of("direction")?.unwrap_or(Blocked::Both);
        Ok(Action::Block { warehouse, bin, direction, reason: it.parsed_by("reason", files::remark)? })
    }),
    ("/v1/bins/unblock", |it| {
        Ok(Action::Unblock { warehouse: it.required("warehouse")?, bin: it.required("bin")? })
    }),
    ("/v1/bins/retire", |it| {
        Ok(Action::Retire { warehouse: it.required("warehouse")?, bin: it.required("bin")? })
    }),
    ("/v1/bins/reinstate", |it| {
        Ok(Action::Reinstate { warehouse: it.required("warehouse")?, bin: it.required("bin")? })
    }),
    ("/v1/warehouses/set", set_warehouse),
];

pub(crate) fn routes() -> Router<Engine> {
    ACTIONS
        .into_iter()
        .fold(Router::new(), |router, (path, reader)| router.route(path, post(act).layer(Extension(reader))))
}

async fn act(
    State(engine): State<Engine>,
    Extension(reader): Extension<Reader>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Answer<Changed> {
    let action = reader(&mut query)?;
    query.finish()?;
    let changed = engine.store().act(actor.clone(), action.clone()).await?;
    tracing::info!(actor, assignments = changed.counts.total(), "{action:?}");
    Ok(Json(changed))
}

fn release(query: &mut Query) -> Result<Action, Problem> {
    let (warehouse, force) = (query.required("warehouse")?, query.flag("force")?);
    match (query.parsed("sku")?, query.parsed("bin")?) {
        (None, None) => Err(Problem::bad_request("`sku` or `bin` is required")),
        (sku, bin) => Ok(Action::Release { warehouse, sku, bin, force }),
    }
}

fn set_warehouse(query: &mut Query) -> Result<Action, Problem> {
    let settings = WarehouseSettings {
        mode: query.one_of("mode")?,
        event_id: query.parsed("event_id")?,
        countries: query.parsed_by("countries", files::countries)?,
        default_class: query.parsed_by("default_class", files::class)?,
    };
    let warehouse = query.required("warehouse")?;
    if settings == WarehouseSettings::default() {
        return Err(Problem::bad_request("give `mode`, `event_id`, `countries` or `default_class`"));
    }
    Ok(Action::SetWarehouse { warehouse, settings })
}
