//! A `GET`: who asks, for what, and for which client.

use std::time::Duration;

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi;
use aide::operation::{ParamLocation, add_parameters, parameters_from_schema};
use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::request::Parts;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::Instant;
use trueshelf_app::{App, Concerns, Operation};
use trueshelf_core::client::ClientName;

use super::extract::{Authorised, Query};
use crate::headers;
use crate::params::Params;
use crate::problem::Problem;

/// A token can be revoked while its long poll waits.
const AUTHORISE_AGAIN_AFTER: Duration = Duration::from_secs(1);

#[derive(Default, Deserialize, JsonSchema)]
struct ClientFilter {
    /// Answer as for a token that has only what these clients have.
    client: Vec<ClientName>,
}

/// A request in the query, from a caller who may make it.
pub(super) struct Asked<O> {
    pub(super) authorised: Authorised<O>,
    pub(super) request: O,
    headers: HeaderMap,
}

impl<O: Operation> Asked<O> {
    pub(super) async fn answer(self) -> Result<O::Output, Problem> {
        let start = Instant::now();
        let answer = self.authorised.call(self.request).await?;
        if start.elapsed() > AUTHORISE_AGAIN_AFTER {
            self.authorised.app.authorise(&headers::tokens(&self.headers), O::ACCESS).await?;
        }
        Ok(answer)
    }
}

impl<O: Operation + DeserializeOwned> FromRequestParts<App> for Asked<O> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let mut authorised = Authorised::<O>::from_request_parts(parts, app).await?;
        let query = parts.uri.query().unwrap_or_default().as_bytes();
        // Most likely a variable that wasn't set, and the answer would have every client's data.
        if form_urlencoded::parse(query).any(|(name, value)| name == "client" && value.is_empty()) {
            return Err(Problem::bad_request("`client` is empty: give it a value, or leave it out"));
        }
        let mut params = Params::of_form(query)?;
        let ClientFilter { client } = match O::CONCERNS {
            Concerns::Scope => params.take()?,
            Concerns::Installation => ClientFilter::default(),
        };
        let request = params.parse()?;
        authorised.caller = app.for_clients(authorised.caller, &client).await?;
        Ok(Self { authorised, request, headers: parts.headers.clone() })
    }
}

impl<O: Operation + JsonSchema> OperationInput for Asked<O> {
    fn operation_input(context: &mut GenContext, operation: &mut openapi::Operation) {
        Authorised::<O>::operation_input(context, operation);
        Query::<O>::operation_input(context, operation);
        if O::CONCERNS == Concerns::Scope {
            let mut schema = ClientFilter::json_schema(&mut context.schema);
            schema.remove("required");
            let parameters = parameters_from_schema(context, schema, ParamLocation::Query);
            add_parameters(context, operation, parameters);
        }
    }
}
