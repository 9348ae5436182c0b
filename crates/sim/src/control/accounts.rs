//! Control routes for sellers, reports and subscriptions.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::request::{Control, Input, Refusal, bad_request, marketplace_id};
use crate::{ReportPlan, Role, refresh_token};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SellerInput {
    seller: String,
    roles: Option<Vec<Role>>,
    marketplaces: Option<Vec<String>>,
    /// By marketplace.
    #[serde(default)]
    suspended: BTreeMap<String, bool>,
}

pub(super) async fn put_seller(
    State(Control { amazon, .. }): State<Control>,
    Input(SellerInput { seller, roles, marketplaces, suspended }): Input<SellerInput>,
) -> Result<Json<Value>, Refusal> {
    if seller.is_empty() {
        return Err(bad_request("`seller` is empty"));
    }
    let suspended: Vec<_> = suspended
        .iter()
        .map(|(name, &flag)| Ok((marketplace_id(name)?, flag)))
        .collect::<Result<_, Refusal>>()?;
    if let Some(marketplaces) = marketplaces {
        let ids: Vec<_> = marketplaces.iter().map(|name| marketplace_id(name)).collect::<Result<_, _>>()?;
        amazon.set_marketplaces(&seller, &ids);
    }
    for (marketplace, is_suspended) in suspended {
        amazon.set_suspended(&seller, marketplace, is_suspended);
    }
    if let Some(roles) = roles {
        amazon.set_roles(&seller, &roles);
    }
    amazon.add_seller(&seller);
    Ok(Json(json!({ "refresh_token": refresh_token(&seller) })))
}

pub(super) async fn set_report_plan(
    State(control): State<Control>,
    Input(plan): Input<ReportPlan>,
) -> StatusCode {
    control.amazon.set_report_plan(plan);
    StatusCode::NO_CONTENT
}

pub(super) async fn plan_next_report(
    State(control): State<Control>,
    Input(plan): Input<ReportPlan>,
) -> StatusCode {
    control.amazon.plan_next_report(plan);
    StatusCode::NO_CONTENT
}

pub(super) async fn list_subscriptions(State(Control { amazon, .. }): State<Control>) -> Json<Value> {
    Json(json!({ "destinations": amazon.destinations(), "subscriptions": amazon.subscriptions() }))
}
