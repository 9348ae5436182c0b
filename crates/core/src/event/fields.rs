//! Reading fields out of Amazon's and AWS's objects, whose key case can't be relied on.

use super::held::Rejection;
use super::{HeldReason, Record};
use crate::ids::check_id;
use crate::json::{Json, MAX_JSON_BYTES};

impl<'a> Json<'a> {
    /// The member called `name` in any case. A null counts as absent.
    pub(super) fn field(&self, name: &str) -> Result<Option<&Json<'a>>, Rejection> {
        let mut values = self.members().iter().filter(|(key, _)| key.eq_ignore_ascii_case(name));
        let Some((_, first)) = values.next() else { return Ok(None) };
        if values.any(|(_, other)| other != first) {
            return Err(Rejection::malformed(format!("`{name}` is given twice, with different values")));
        }
        Ok(Some(first).filter(|value| **value != Json::Null))
    }

    pub(super) fn optional_text(&self, name: &str) -> Result<Option<&str>, Rejection> {
        let not_text = || Rejection::malformed(format!("`{name}` must be a string"));
        self.field(name)?.map(|value| value.as_str().ok_or_else(not_text)).transpose()
    }

    pub(super) fn text(&self, name: &str) -> Result<&str, Rejection> {
        self.optional_text(name)?.ok_or_else(|| Rejection::malformed(format!("`{name}` is missing")))
    }

    pub(super) fn object(&self, name: &str) -> Result<&Json<'a>, Rejection> {
        match self.field(name)? {
            Some(object @ Json::Object(_)) => Ok(object),
            Some(_) => Err(Rejection::malformed(format!("`{name}` must be an object"))),
            None => Err(Rejection::malformed(format!("`{name}` is missing"))),
        }
    }

    /// A member that is worth having, but not worth holding the message for.
    pub(crate) fn hint(&self, name: &str) -> Option<&Json<'a>> {
        self.field(name).ok().flatten()
    }
}

/// One part of an identity.
pub(super) fn identity_part(what: &'static str, text: &str) -> Result<String, Rejection> {
    check_id(what, text, 1024)?;
    Ok(text.to_owned())
}

pub(super) fn text_of(record: Record<'_>) -> Result<&str, Rejection> {
    if record.length > MAX_JSON_BYTES {
        let detail = format!("the event is {} bytes long; the limit is {MAX_JSON_BYTES}", record.length);
        return Err(Rejection::new(HeldReason::TooLarge, detail));
    }
    str::from_utf8(record.bytes).map_err(|error| Rejection::malformed(format!("not valid UTF-8: {error}")))
}

pub(super) fn parse(text: &str) -> Result<Json<'_>, Rejection> {
    match Json::parse(text) {
        Ok(object @ Json::Object(_)) => Ok(object),
        Ok(_) => Err(Rejection::malformed("an event must be a JSON object")),
        Err(error) => Err(Rejection::malformed(format!("not valid JSON: {error}"))),
    }
}
