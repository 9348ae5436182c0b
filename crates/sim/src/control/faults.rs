//! Control routes for faults and incidents.

use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;

use super::request::{Control, Input, Refusal, bad_request};
use crate::{Effect, Fault, Flaw, Operation};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FaultInput {
    effect: EffectInput,
    on: Option<Operation>,
    seller: Option<String>,
    marketplace: Option<String>,
    sku: Option<String>,
    times: Option<u32>,
    chance: Option<f64>,
    #[serde(default)]
    any_operation: bool,
    #[serde(default)]
    skip: u32,
    #[serde(default)]
    after_effect: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum EffectInput {
    ServerError,
    Throttle,
    Forbidden,
    Reply { status: u16, body: String },
    DelayMs(u32),
    Hang,
    OmitFromSearch,
    CutOff,
    NotFound,
    EmptyStatus,
    Mishandle(Flaw),
}

impl EffectInput {
    fn checked(self) -> Result<Effect, Refusal> {
        Ok(match self {
            Self::ServerError => Effect::ServerError,
            Self::Throttle => Effect::Throttle,
            Self::Forbidden => Effect::Forbidden,
            Self::Reply { status: status @ 200..=599, body } => Effect::Reply { status, body },
            Self::Reply { .. } => return Err(bad_request("`status` must be from 200 to 599")),
            Self::DelayMs(millis) => Effect::Delay(Duration::from_millis(millis.into())),
            Self::Hang => Effect::Hang,
            Self::OmitFromSearch => Effect::OmitFromSearch,
            Self::CutOff => Effect::CutOff,
            Self::NotFound => Effect::NotFound,
            Self::EmptyStatus => Effect::EmptyStatus,
            Self::Mishandle(flaw) => Effect::Mishandle(flaw),
        })
    }
}

pub(super) async fn add(
    State(control): State<Control>,
    Input(input): Input<FaultInput>,
) -> Result<StatusCode, Refusal> {
    let effect = input.effect.checked()?;
    let chance = input.chance.unwrap_or(1.0);
    if !(0.0..=1.0).contains(&chance) {
        return Err(bad_request("`chance` must be from 0 to 1"));
    }
    let FaultInput {
        on: operation,
        seller,
        marketplace,
        sku,
        times,
        any_operation: on_any_operation,
        skip,
        after_effect,
        ..
    } = input;
    control.amazon.fault(Fault {
        effect,
        operation,
        seller,
        marketplace,
        sku,
        times,
        chance,
        on_any_operation,
        skip,
        after_effect,
    });
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ClearInput {
    effect: Option<EffectInput>,
}

pub(super) async fn clear(
    State(control): State<Control>,
    Input(input): Input<ClearInput>,
) -> Result<StatusCode, Refusal> {
    match input.effect {
        Some(effect) => control.amazon.clear_faults_with(&effect.checked()?),
        None => control.amazon.clear_faults(),
    }
    Ok(StatusCode::NO_CONTENT)
}
