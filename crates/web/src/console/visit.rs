//! What a handler is given, and what it can answer.

use std::convert::Infallible;

use axum::Extension;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use maud::Markup;
use serde::de::DeserializeOwned;
use trueshelf_app::{Access, App, Caller, Operation, Paging};

use super::links::link;
use crate::body;
use crate::params::Params;
use crate::problem::Problem;

/// One request by someone who has signed in.
#[derive(Clone)]
pub(super) struct Visit {
    pub(super) app: App,
    pub(super) caller: Caller,
    pub(super) now: Timestamp,
    pub(super) path: String,
    pub(super) query: Params,
}

impl Visit {
    pub(super) async fn call<O: Operation>(&self, request: O) -> Result<O::Output, Problem> {
        Ok(self.app.call(&self.caller, request).await?)
    }

    /// The request that the page's address makes. An address may have more in it, for other parts of the page.
    pub(super) fn request<R: DeserializeOwned>(&self) -> Result<R, Problem> {
        self.query.clone().take()
    }

    /// The page of a list that the address names.
    pub(super) fn paging(&self, limit: usize) -> Paging {
        let after = Some(self.param("after").to_owned()).filter(|after| !after.is_empty());
        Paging { limit: Some(limit), after }
    }

    pub(super) fn may(&self, access: Access) -> bool {
        self.caller.role.allows(access)
    }

    pub(super) fn operates(&self) -> bool {
        self.may(Access::Operate)
    }

    pub(super) fn administers_everything(&self) -> bool {
        self.may(Access::Administer) && self.sees_everything()
    }

    /// Whether to offer what concerns the whole installation.
    pub(super) fn sees_everything(&self) -> bool {
        self.caller.scope.is_everything()
    }

    /// A parameter as it was typed, or nothing.
    pub(super) fn param(&self, name: &str) -> &str {
        self.query.text(name)
    }

    /// The parameters that choose what a list has, which are all but its cursor.
    pub(super) fn filters(&self) -> impl Iterator<Item = (&str, &str)> {
        self.query.pairs().filter(|(name, _)| *name != "after")
    }

    pub(super) fn is_filtered(&self) -> bool {
        self.filters().next().is_some()
    }

    /// The first page of this list, with one parameter changed.
    pub(super) fn here_with(&self, name: &str, value: &str) -> String {
        let kept = self.filters().filter(|(given, _)| *given != name);
        link(&self.path, kept.chain([(name, value)]))
    }
}

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(parts.extensions.remove().expect("the guard lets no request by without one"))
    }
}

/// The fields of a form that a browser posted.
pub(super) struct Fields(pub(super) Params);

impl<S: Send + Sync> FromRequest<S> for Fields {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        Params::of_form(&body::receive_form(request.into_body()).await?).map(Self)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Section {
    Overview,
    Problems,
    Listings,
    Writes,
    Held,
    Warehouse,
    Clients,
    Sellers,
    Sweeps,
    Destinations,
    Nodes,
    Tokens,
    Audit,
}

/// A page, less its frame.
#[derive(Clone)]
pub(super) struct View {
    pub(super) section: Option<Section>,
    pub(super) title: String,
    pub(super) body: Markup,
}

impl View {
    pub(super) fn new(section: Section, title: impl ToString, body: Markup) -> Self {
        Self { section: Some(section), title: title.to_string(), body }
    }
}

impl IntoResponse for View {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}

/// What came of a form, to be told on the page that it came from.
#[derive(Clone)]
pub(super) struct Done {
    pub(super) went_well: bool,
    pub(super) message: String,
}

impl Done {
    pub(super) fn well(message: impl Into<String>) -> Self {
        Self { went_well: true, message: message.into() }
    }

    pub(super) fn badly(message: impl Into<String>) -> Self {
        Self { went_well: false, message: message.into() }
    }
}

impl IntoResponse for Done {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}
