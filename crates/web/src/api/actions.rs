//! Daily work in the bin register. Each route only reads its parameters into an [`Action`].

use axum::extract::State;
use axum::{Extension, Json};
use trueshelf_core::warehouse::{Action, Blocked, ChangedAssignments, Mode, WarehouseSettings, files};
use trueshelf_engine::Engine;

use super::params::{self, Param};
use super::{Answer, Route};
use crate::auth::Actor;
use crate::problem::Problem;
use crate::query::{Form, Query};

pub(crate) type Reader = fn(&mut Query) -> Result<Action, Problem>;

const WAREHOUSE: Param = params::WAREHOUSE.required();
const SKU: Param = params::SKU.required();
const BIN: Param = params::BIN.required();

pub(super) fn routes() -> Vec<Route> {
    let route = |path, reader: Reader, summary, params: &[Param]| {
        Route::post(path, handle, summary)
            .given(reader)
            .takes(params)
            .gives_with::<ChangedAssignments>(
                200,
                "The assignments that changed, those served from the line included",
            )
            .fails(404, "There is no such warehouse, bin or assignment")
            .fails(409, "The rules forbid it")
    };
    let to = Param::text("to", "The bin to move to.", "A-02").required();
    let from = Param::text("from", "The extra bin to move from, if not the home bin.", "A-01");
    let with = Param::text("with", "The other SKU.", "MUG-BLUE").required();
    let force = Param::flag("force", "Also a SKU that is still wanted.");
    let class = Param::text("class", "A storage class; `unknown` forgets it.", "frozen").required();
    let direction = Param::one_of::<Blocked>("direction", "`both` by default.");
    let reason = Param::text("reason", "Why, for whoever finds it blocked.", "Broken shelf");
    let settings = [
        WAREHOUSE,
        Param::one_of::<Mode>("mode", "Who chooses bins."),
        Param::text("event_id", "What events call it.", "RENO"),
        Param::text("countries", "Whose events mean it by that id, separated by commas.", "US"),
        Param::text("default_class", "The class of a SKU that has none.", "standard"),
    ];
    vec![
        route("/v1/assignments/move", relocate, "Move a SKU to a bin", &[WAREHOUSE, SKU, to, from]),
        route("/v1/assignments/add-bin", add_bin, "Give a SKU an extra bin", &[WAREHOUSE, SKU, BIN]),
        route("/v1/assignments/swap", swap, "Swap two SKUs' home bins", &[WAREHOUSE, SKU, with]),
        route(
            "/v1/assignments/release",
            release,
            "Confirm that a SKU's bins, or one bin, are empty",
            &[WAREHOUSE, params::SKU, params::BIN, force],
        ),
        route("/v1/classes/set", set_class, "Say how a SKU must be stored", &[SKU, class]),
        route("/v1/bins/block", block, "Block a bin", &[WAREHOUSE, BIN, direction, reason]),
        route("/v1/bins/unblock", unblock, "Unblock a bin", &[WAREHOUSE, BIN]),
        route("/v1/bins/retire", retire, "Take an empty bin out of use", &[WAREHOUSE, BIN]),
        route("/v1/bins/reinstate", reinstate, "Put a retired bin back in use", &[WAREHOUSE, BIN]),
        route("/v1/warehouses/set", set_warehouse, "Change a warehouse's settings", &settings),
    ]
}

async fn handle(
    State(engine): State<Engine>,
    Extension(reader): Extension<Reader>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(query): Form,
) -> Answer<ChangedAssignments> {
    act(&engine, reader, query, &actor).await.map(Json)
}

pub(crate) async fn act(
    engine: &Engine,
    reader: Reader,
    mut query: Query,
    actor: &str,
) -> Result<ChangedAssignments, Problem> {
    let action = reader(&mut query)?;
    query.finish()?;
    let changed = engine.store().act(actor.to_owned(), action.clone()).await?;
    tracing::info!(actor, assignments = changed.counts.total(), "{action:?}");
    Ok(changed)
}

pub(crate) fn relocate(it: &mut Query) -> Result<Action, Problem> {
    let (warehouse, sku) = (it.required("warehouse")?, it.required("sku")?);
    Ok(Action::Move { warehouse, sku, to: it.required("to")?, from: it.parsed("from")? })
}

fn add_bin(it: &mut Query) -> Result<Action, Problem> {
    Ok(Action::AddBin {
        warehouse: it.required("warehouse")?,
        sku: it.required("sku")?,
        bin: it.required("bin")?,
    })
}

fn swap(it: &mut Query) -> Result<Action, Problem> {
    Ok(Action::Swap {
        warehouse: it.required("warehouse")?,
        sku: it.required("sku")?,
        with: it.required("with")?,
    })
}

pub(crate) fn release(it: &mut Query) -> Result<Action, Problem> {
    let (warehouse, force) = (it.required("warehouse")?, it.flag("force")?);
    match (it.parsed("sku")?, it.parsed("bin")?) {
        (None, None) => Err(Problem::bad_request("`sku` or `bin` is required")),
        (sku, bin) => Ok(Action::Release { warehouse, sku, bin, force }),
    }
}

pub(crate) fn set_class(it: &mut Query) -> Result<Action, Problem> {
    Ok(Action::SetClass { sku: it.required("sku")?, class: it.required_by("class", files::class)? })
}

pub(crate) fn block(it: &mut Query) -> Result<Action, Problem> {
    let (warehouse, bin) = (it.required("warehouse")?, it.required("bin")?);
    let direction = it.one_of("direction")?.unwrap_or(Blocked::Both);
    Ok(Action::Block { warehouse, bin, direction, reason: it.parsed_by("reason", files::remark)? })
}

pub(crate) fn unblock(it: &mut Query) -> Result<Action, Problem> {
    Ok(Action::Unblock { warehouse: it.required("warehouse")?, bin: it.required("bin")? })
}

fn retire(it: &mut Query) -> Result<Action, Problem> {
    Ok(Action::Retire { warehouse: it.required("warehouse")?, bin: it.required("bin")? })
}

fn reinstate(it: &mut Query) -> Result<Action, Problem> {
    Ok(Action::Reinstate { warehouse: it.required("warehouse")?, bin: it.required("bin")? })
}

pub(crate) fn set_warehouse(it: &mut Query) -> Result<Action, Problem> {
    let settings = WarehouseSettings {
        mode: it.one_of("mode")?,
        event_id: it.parsed("event_id")?,
        countries: it.parsed_by("countries", files::countries)?,
        default_class: it.parsed_by("default_class", files::class)?,
    };
    let warehouse = it.required("warehouse")?;
    if settings == WarehouseSettings::default() {
        return Err(Problem::bad_request("give `mode`, `event_id`, `countries` or `default_class`"));
    }
    Ok(Action::SetWarehouse { warehouse, settings })
}
