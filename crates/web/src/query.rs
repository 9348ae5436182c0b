//! Query parameters. An unknown or repeated one is refused: a mistyped filter would match everything.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use serde_json::Value;
use trueshelf_core::{MarketplaceId, parse_duration};
use trueshelf_store::{MAX_PAGE, PageRequest};

use crate::body;
use crate::problem::Problem;

const LONGEST_WAIT: Duration = Duration::from_mins(5);

#[derive(Clone, Default)]
pub(crate) struct Query {
    values: BTreeMap<String, String>,
    asked: Vec<&'static str>,
    /// Left out, a parameter widens an action, and an empty one is most likely a variable that wasn't set.
    refuses_empty: bool,
}

impl<S: Sync> FromRequestParts<S> for Query {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Self::decode(parts.uri.query().unwrap_or_default().as_bytes(), !parts.method.is_safe())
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
        let bytes = body::receive_form(body).await?;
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

/// The fields of a form that a browser posted.
pub(crate) struct Fields(pub(crate) Query);

impl<S: Send + Sync> FromRequest<S> for Fields {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        Query::decode(&body::receive_form(request.into_body()).await?, false).map(Self)
    }
}

impl Query {
    fn decode(encoded: &[u8], refuses_empty: bool) -> Result<Self, Problem> {
        // The parser would repair it, and so name another SKU.
        if percent_encoding::percent_decode(encoded).decode_utf8().is_err() {
            return Err(Problem::bad_request("the query must be percent-encoded UTF-8"));
        }
        let mut query = Self { refuses_empty, ..Self::default() };
        form_urlencoded::parse(encoded).into_owned().try_for_each(|(name, value)| query.add(name, value))?;
        Ok(query)
    }

    /// What no one has asked for yet.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// In a filter or a browser's form an empty value counts as none, as a blank field sends it.
    pub(crate) fn add(&mut self, name: String, value: String) -> Result<(), Problem> {
        if value.is_empty() && self.refuses_empty {
            return Err(Problem::bad_request(format!("`{name}` is empty: give it a value, or leave it out")));
        }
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

    /// How long to wait for something: a duration, or a bare number of seconds.
    pub(crate) fn wait(&mut self) -> Result<Duration, Problem> {
        let within_limit =
            |text: &str| match text.parse().map(Duration::from_secs).or_else(|_| parse_duration(text))? {
                wait if wait <= LONGEST_WAIT => Ok(wait),
                _ => Err("it can be at most 5 minutes".to_owned()),
            };
        Ok(self.parsed_by("wait", within_limit)?.unwrap_or_default())
    }

    pub(crate) fn marketplace(&mut self) -> Result<Option<MarketplaceId>, Problem> {
        self.parsed_by("marketplace", MarketplaceId::from_code_or_id)
    }

    /// Refuses whatever no one has asked for.
    pub(crate) fn finish(self) -> Result<(), Problem> {
        let Some(name) = self.values.keys().next() else { return Ok(()) };
        let taken = if self.asked.is_empty() { "none".to_owned() } else { self.asked.join(", ") };
        Err(Problem::bad_request(format!("there is no parameter `{name}`; this route takes {taken}")))
    }
}
