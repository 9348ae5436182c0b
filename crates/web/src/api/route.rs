//! A route, declared once for both the router and `/openapi.json`.

use axum::Extension;
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodRouter, get, post};
use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::params::{AFTER, LIMIT, Param};
use crate::Site;
use crate::auth::Access;

pub(crate) struct Route {
    pub(crate) method: Method,
    pub(crate) path: String,
    /// None lets anyone in.
    pub(super) access: Option<Access>,
    pub(super) handler: MethodRouter<Site>,
    pub(super) tag: &'static str,
    pub(super) summary: &'static str,
    pub(super) params: Vec<Param>,
    /// The media types of a body that is a file. Any other `POST` has its parameters for a body.
    pub(super) upload: &'static [&'static str],
    pub(super) outcomes: Vec<(u16, &'static str, Content)>,
}

pub(super) enum Content {
    Json(fn(&mut SchemaGenerator) -> Schema),
    File(&'static [&'static str]),
    Problem,
}

impl Route {
    /// It needs a token that may read.
    pub(super) fn get<T: 'static>(path: &str, handler: impl Handler<T, Site>, summary: &'static str) -> Self {
        Self::new(Method::GET, path, Access::Read, get(handler), summary)
    }

    /// It needs a token that may operate.
    pub(super) fn post<T: 'static>(
        path: &str,
        handler: impl Handler<T, Site>,
        summary: &'static str,
    ) -> Self {
        Self::new(Method::POST, path, Access::Operate, post(handler), summary)
    }

    fn new(
        method: Method,
        path: &str,
        access: Access,
        handler: MethodRouter<Site>,
        summary: &'static str,
    ) -> Self {
        let (path, access) = (path.to_owned(), Some(access));
        Self {
            method,
            path,
            access,
            handler,
            tag: "",
            summary,
            params: Vec::new(),
            upload: &[],
            outcomes: Vec::new(),
        }
    }

    pub(super) fn needs(self, access: impl Into<Option<Access>>) -> Self {
        Self { access: access.into(), ..self }
    }

    /// For a handler that several routes share.
    pub(super) fn given(self, value: impl Clone + Send + Sync + 'static) -> Self {
        Self { handler: self.handler.layer(Extension(value)), ..self }
    }

    pub(super) fn takes(mut self, params: &[Param]) -> Self {
        self.params.extend(params);
        self
    }

    pub(super) fn takes_file(self, upload: &'static [&'static str]) -> Self {
        Self { upload, ..self }
            .fails(413, "The body is over 16 MiB")
            .fails(415, "The body is compressed, or a form")
    }

    pub(super) fn gives<T: JsonSchema>(self) -> Self {
        self.gives_with::<T>(200, "Done")
    }

    pub(super) fn gives_page<T: JsonSchema>(self) -> Self {
        self.takes(&[LIMIT, AFTER]).gives_with::<T>(200, "A page")
    }

    pub(super) fn gives_with<T: JsonSchema>(self, status: u16, when: &'static str) -> Self {
        self.ends(status, when, Content::Json(SchemaGenerator::subschema_for::<T>))
    }

    pub(super) fn gives_file(self, media_types: &'static [&'static str]) -> Self {
        self.ends(200, "The file", Content::File(media_types))
    }

    pub(super) fn fails(self, status: u16, when: &'static str) -> Self {
        self.ends(status, when, Content::Problem)
    }

    fn ends(mut self, status: u16, when: &'static str, content: Content) -> Self {
        self.outcomes.push((status, when, content));
        self
    }
}
