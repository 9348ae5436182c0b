//! What a handler is given, and what it can answer.

use std::convert::Infallible;

use axum::Extension;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use maud::Markup;
use trueshelf_engine::Engine;
use trueshelf_store::Store;

use super::frame::Section;
use super::parts::link;
use crate::Site;
use crate::auth::{Access, Caller};
use crate::query::Query;

/// One request by someone who has signed in.
#[derive(Clone)]
pub(super) struct Visit {
    pub(super) site: Site,
    pub(super) caller: Caller,
    pub(super) now: Timestamp,
    pub(super) path: String,
    pub(super) query: Query,
}

impl Visit {
    pub(super) fn engine(&self) -> &Engine {
        &self.site.engine
    }

    pub(super) fn store(&self) -> &Store {
        self.site.engine.store()
    }

    pub(super) fn actor(&self) -> &str {
        &self.caller.name
    }

    pub(super) fn may(&self, access: Access) -> bool {
        self.caller.role.allows(access)
    }

    pub(super) fn operates(&self) -> bool {
        self.may(Access::Operate)
    }

    /// A parameter as it was typed, or nothing.
    pub(super) fn param(&self, name: &str) -> &str {
        self.query.pairs().find(|(given, _)| *given == name).map_or("", |(_, value)| value)
    }

    /// The first page of this list, with one parameter changed.
    pub(super) fn here_with(&self, name: &str, value: &str) -> String {
        let kept = self.query.pairs().filter(|(given, _)| ![name, "after"].contains(given));
        link(&self.path, kept.chain([(name, value)]))
    }
}

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(parts.extensions.remove().expect("the guard lets no request by without one"))
    }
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
