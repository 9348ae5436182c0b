//! A request's parameters, from its query or its body, read into one of `app`'s request types.
//!
//! Parameters are a flat list of text, and a request type has numbers, flags, lists and nested groups. serde's
//! `flatten` would lose both a field's type and its name, so this walks the type and asks for each field by name.
//! Whatever is left over is refused, since a mistyped filter would match everything.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use serde_json::Value;

use crate::problem::Problem;

#[derive(Clone, Default)]
pub(crate) struct Params {
    values: BTreeMap<String, Vec<Value>>,
    /// The names that a request type has asked for, to be told to whoever gave another.
    asked: Vec<&'static str>,
    /// Left out, a parameter widens an action, and an empty or null one is most likely a variable that wasn't set.
    refuses_empty: bool,
}

impl Params {
    /// For a filter or a browser's form, where a blank field sends an empty value that means none.
    pub(crate) fn of_form(encoded: &[u8]) -> Result<Self, Problem> {
        Self::default().with(encoded)
    }

    pub(crate) fn of_action(query: &[u8]) -> Result<Self, Problem> {
        Self { refuses_empty: true, ..Self::default() }.with(query)
    }

    fn with(mut self, encoded: &[u8]) -> Result<Self, Problem> {
        // The parser would repair it, and so name another SKU.
        if percent_encoding::percent_decode(encoded).decode_utf8().is_err() {
            return Err(Problem::bad_request("the query must be percent-encoded UTF-8"));
        }
        form_urlencoded::parse(encoded).try_for_each(|(name, value)| self.add(&name, value.into()))?;
        Ok(self)
    }

    pub(crate) fn add(&mut self, name: &str, value: Value) -> Result<(), Problem> {
        let is_empty = value == "" || value.is_null() || value.as_array().is_some_and(Vec::is_empty);
        match value {
            _ if is_empty && self.refuses_empty => {
                return Err(Problem::bad_request(format!(
                    "`{name}` is empty: give it a value, or leave it out"
                )));
            }
            _ if is_empty => {}
            Value::Array(items) => self.values.entry(name.to_owned()).or_default().extend(items),
            value => self.values.entry(name.to_owned()).or_default().push(value),
        }
        Ok(())
    }

    pub(crate) fn without(mut self, name: &str) -> Self {
        self.values.remove(name);
        self
    }

    /// With no script to add an offset, a browser's field for a time sends none. The console says that it is in UTC.
    pub(crate) fn with_utc_for(mut self, name: &str) -> Self {
        for value in self.values.get_mut(name).into_iter().flatten() {
            if let Some(at) =
                value.as_str().and_then(|text| format!("{text}Z").parse::<jiff::Timestamp>().ok())
            {
                *value = at.to_string().into();
            }
        }
        self
    }

    /// The text that no one has asked for yet.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        let named =
            self.values.iter().flat_map(|(name, values)| values.iter().map(move |value| (name, value)));
        named.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }

    /// A parameter as it was typed, or nothing.
    pub(crate) fn text(&self, name: &str) -> &str {
        self.pairs().find(|(given, _)| *given == name).map_or("", |(_, value)| value)
    }

    /// Takes out the parameters that `T` has fields for.
    pub(crate) fn take<T: DeserializeOwned>(&mut self) -> Result<T, Problem> {
        T::deserialize(Field { params: self, name: "", item: None })
            .map_err(|error| Problem::bad_request(error.to_string()))
    }

    /// The same, and refuses any other.
    pub(crate) fn parse<T: DeserializeOwned>(mut self) -> Result<T, Problem> {
        let request = self.take()?;
        let Some(name) = self.values.keys().next() else { return Ok(request) };
        let taken = if self.asked.is_empty() { "none".to_owned() } else { self.asked.join(", ") };
        Err(Problem::bad_request(format!("there is no parameter `{name}`; this route takes {taken}")))
    }
}

#[derive(Debug, thiserror::Error)]
enum Error {
    /// What a field's type says of a value, without knowing the field's name.
    #[error("{0}")]
    OfValue(String),
    #[error("{0}")]
    Named(String),
}

impl de::Error for Error {
    fn custom<T: Display>(problem: T) -> Self {
        Self::OfValue(problem.to_string())
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self::OfValue(format!("expected one of {}", expected.join(", ")))
    }
}

/// One field of a request, or one `item` of a field that is a list.
struct Field<'p> {
    params: &'p mut Params,
    name: &'static str,
    item: Option<Value>,
}

impl Field<'_> {
    fn values(&mut self) -> Vec<Value> {
        self.params.asked.push(self.name);
        self.params.values.remove(self.name).unwrap_or_default()
    }

    fn is_absent(&mut self) -> bool {
        !self.params.values.contains_key(self.name) && self.values().is_empty()
    }

    fn text(mut self, takes_number: bool) -> Result<String, Error> {
        let values = self.item.take().map_or_else(|| self.values(), |item| vec![item]);
        let problem = match values.as_slice() {
            [] => "is required",
            // No stored text has one, and not every database can even compare with it.
            [Value::String(text)] if text.contains('\0') => "contains a NUL character",
            [Value::String(text)] if text.is_empty() => "has an empty item",
            [Value::String(text)] => return Ok(text.clone()),
            [Value::Bool(flag)] => return Ok(flag.to_string()),
            [Value::Number(number)] if takes_number => return Ok(number.to_string()),
            // A SKU written as a number has lost its zeros.
            [_] => "must be a string",
            _ => "is given twice",
        };
        Err(Error::Named(format!("`{}` {problem}", self.name)))
    }
}

impl<'de> Deserializer<'de> for Field<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_string(self.text(false)?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u64(
            self.text(true)?.parse().map_err(|_| Error::OfValue("expected a whole number".into()))?,
        )
    }

    fn deserialize_bool<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        if self.is_absent() {
            return visitor.visit_bool(false);
        }
        visitor.visit_bool(
            self.text(false)?.parse().map_err(|_| Error::OfValue("expected true or false".into()))?,
        )
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        if self.is_absent() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_enum(StrDeserializer::new(&self.text(false)?))
    }

    /// A list may be given with commas, or by repeating its name.
    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let items = self.values().into_iter().flat_map(|value| match value {
            Value::String(text) => text.split(',').map(Value::from).collect(),
            other => vec![other],
        });
        visitor.visit_seq(Items { items: items.collect::<Vec<_>>().into_iter(), field: self })
    }

    /// A nested group's fields are in the same flat list as its parent's.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_map(Fields { names: names.iter(), field: self })
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 f64 char str string bytes byte_buf unit newtype_struct tuple tuple_struct map
        identifier ignored_any
    }
}

struct Items<'p> {
    field: Field<'p>,
    items: std::vec::IntoIter<Value>,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(item) = self.items.next() else { return Ok(None) };
        seed.deserialize(Field { params: self.field.params, name: self.field.name, item: Some(item) })
            .map(Some)
    }
}

struct Fields<'p> {
    field: Field<'p>,
    names: std::slice::Iter<'static, &'static str>,
}

impl<'de> de::MapAccess<'de> for Fields<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(name) = self.names.next() else { return Ok(None) };
        self.field.name = name;
        seed.deserialize(StrDeserializer::new(name)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let name = self.field.name;
        seed.deserialize(Field { params: self.field.params, name, item: None }).map_err(|error| match error {
            Error::OfValue(problem) => Error::Named(format!("`{name}`: {problem}")),
            named => named,
        })
    }
}
