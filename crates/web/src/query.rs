//! Query parameters. An unknown or repeated one is refused: a mistyped filter would match everything.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use serde_json::Value;
use trueshelf_store::{MAX_PAGE, PageRequest};

use crate::problem::Problem;

const MAX_FORM_BYTES: usize = 64 << 10;

pub(crate) struct Query {
    values: BTreeMap<String, String>,
    asked: Vec<&'static str>,
}

impl<S: Sync> FromRequestParts<S> for Query {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let mut query = Self { values: BTreeMap::new(), asked: Vec::new() };
        let encoded = parts.uri.query().unwrap_or_default().as_bytes();
        // The parser would repair it, and so name another SKU.
        if percent_encoding::percent_decode(encoded).decode_utf8().is_err() {
            return Err(Problem::bad_request("the query must be percent-encoded UTF-8"));
        }
        let pairs = form_urlencoded::parse(encoded);
        pairs.into_owned().try_for_each(|(name, value)| query.add(name, value))?;
        Ok(query)
    }
}

/// The parameters of a `POST`. They may also come as a JSON object, which spares a SKU its encoding.
pub(crate) struct Form(pub(crate) Query);

impl<S: Send + Sync> FromRequest<S> for Form {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let (mut parts, body) = request.into_parts();
        let mut query = Query::from_request_parts(&mut parts, state).await?;
        let invalid =
            |error: &dyn Display| Problem::bad_request(format!("the body must be a JSON object: {error}"));
        let bytes = axum::body::to_bytes(body, MAX_FORM_BYTES).await.map_err(|error| invalid(&error))?;
        if bytes.trim_ascii().is_empty() {
            return Ok(Self(query));
        }
        let fields: BTreeMap<String, Value> =
            serde_json::from_slice(&bytes).map_err(|error| invalid(&error))?;
        for (name, value) in fields {
            match value {
                Value::Null => {}
                Value::String(text) => query.add(name, text)?,
                // A SKU written as a number has lost its zeros.
                Value::Number(id) if name == "id" => query.add(name, id.to_string())?,
                Value::Bool(flag) => query.add(name, flag.to_string())?,
                _ => return Err(Problem::bad_request(format!("`{name}` must be a string"))),
            }
        }
        Ok(Self(query))
    }
}

impl Query {
    /// An empty value counts as none, as a form with a blank field sends it.
    fn add(&mut self, name: String, value: String) -> Result<(), Problem> {
        if !value.is_empty() && self.values.insert(name.clone(), value).is_some() {
            return Err(Problem::bad_request(format!("`{name}` is given twice")));
        }
        Ok(())
    }

    pub(crate) fn parsed_by<T, E: Display>(
        &mut self,
        name: &'static str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Problem> {
        self.asked.push(name);
        let invalid = |error: &dyn Display| Problem::bad_request(format!("`{name}`: {error}"));
        let Some(value) = self.values.remove(name) else { return Ok(None) };
        match parse(&value) {
            // No stored text has one, and not every database can even compare with it.
            Ok(_) if value.contains('\0') => Err(invalid(&"it contains a NUL character")),
            parsed => parsed.map(Some).map_err(|error| invalid(&error)),
        }
    }

    pub(crate) fn parsed<T: FromStr<Err: Display>>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<T>, Problem> {
        self.parsed_by(name, str::parse)
    }

    pub(crate) fn required_by<T, E: Display>(
        &mut self,
        name: &'static str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, Problem> {
        self.parsed_by(name, parse)?.ok_or_else(|| Problem::bad_request(format!("`{name}` is required")))
    }

    pub(crate) fn required<T: FromStr<Err: Display>>(&mut self, name: &'static str) -> Result<T, Problem> {
        self.required_by(name, str::parse)
    }

    pub(crate) fn flag(&mut self, name: &'static str) -> Result<bool, Problem> {
        Ok(self.parsed(name)?.unwrap_or(false))
    }

    pub(crate) fn one_of<T: FromStr + strum::VariantNames>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<T>, Problem> {
        self.parsed_by(name, |value| {
            value.parse().map_err(|_| format!("expected one of {}", T::VARIANTS.join(", ")))
        })
    }

    pub(crate) fn page(&mut self) -> Result<PageRequest, Problem> {
        let in_range = |value: &str| {
            let limit = value.parse().ok().filter(|limit| (1..=MAX_PAGE).contains(limit));
            limit.ok_or_else(|| format!("expected a number from 1 to {MAX_PAGE}"))
        };
        let limit = self.parsed_by("limit", in_range)?.unwrap_or(PageRequest::default().limit);
        Ok(PageRequest { after: self.parsed("after")?, limit })
    }

    /// Refuses whatever no one has asked for.
    pub(crate) fn finish(self) -> Result<(), Problem> {
        let Some(name) = self.values.keys().next() else { return Ok(()) };
        let taken = if self.asked.is_empty() { "none".to_owned() } else { self.asked.join(", ") };
        Err(Problem::bad_request(format!("there is no parameter `{name}`; this route takes {taken}")))
    }
}
