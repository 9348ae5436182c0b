//! One check in JSON: the short form, or one of Amazon's own bodies with what names it.

use std::fmt::Display;
use std::str::FromStr;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::forms::{feed, request};
use super::{Amount, EVERYONE, Sent, Want};
use crate::listing::{SELLER_FULFILLED, is_amazons};
use crate::sheet::Table;
use crate::value::whole_number;
use crate::{MarketplaceId, Sku, parse_duration, parse_time, quoted};

const KEYS: &str = "`id`, `batch`, `seller`, `marketplace`, `sku`, `accepted_at`, `deadline`, `price`, `currency`, \
                    `audience`, `quantity`, `channel`, `put`, `patch`, `delete`, `answer`, `feed` and `report`";

/// The keys of an object that have yet to be read.
struct Keys(Map<String, Value>);

/// The writes of one JSON value. Those of a feed have their message's number, and any other has 0.
pub(super) fn open(value: Value, now: Timestamp) -> Result<Table<Sent>, String> {
    let Value::Object(keys) = value else { return Err("expected a JSON object".to_owned()) };
    let mut keys = Keys(keys);
    keys.wrap_bare_body();

    let id = keys.parsed("id")?;
    let batch = keys.parsed("batch")?;
    let seller = keys.parsed("seller")?;
    let marketplace = keys.text("marketplace", MarketplaceId::from_code_or_id)?;
    let accepted_at = keys.text("accepted_at", |text| parse_time(text, now))?;
    let deadline = keys.text("deadline", parse_duration)?;
    let mut table = match keys.take("feed") {
        Some(document) => feed::read(&document, keys.take("report").as_ref()).map_err(|problems| {
            let each = problems.errors.iter().map(|problem| match problem.row {
                Some(number) => format!("message {number}: {}", problem.message),
                None => problem.message.clone(),
            });
            each.collect::<Vec<_>>().join("; ")
        })?,
        None => Table { rows: vec![(0, keys.write()?)], notes: Vec::new() },
    };
    keys.finish()?;

    for (number, sent) in &mut table.rows {
        sent.id = match (&id, *number) {
            (None, _) => sent.id.take(),
            (Some(id), 0) => Some(super::WriteId::clone(id)),
            (Some(id), number) => Some(format!("{id}-{number}").parse().map_err(|error| format!("{error}"))?),
        };
        sent.batch = batch.clone().or(sent.batch.take());
        sent.seller = agreed("seller", seller.clone(), sent.seller.take())?;
        sent.marketplace = agreed("marketplace", marketplace.clone(), sent.marketplace.take())?;
        sent.accepted_at = accepted_at;
        sent.deadline = deadline;
    }
    Ok(table)
}

/// What the check says, or Amazon's own part of it. Where both do, they must say the same.
fn agreed<T: PartialEq + Display>(
    name: &str,
    given: Option<T>,
    amazons: Option<T>,
) -> Result<Option<T>, String> {
    match (given, amazons) {
        (Some(given), Some(amazons)) if given != amazons => Err(format!(
            "`{name}` is {}, but Amazon's body or answer names {}",
            quoted(&given.to_string()),
            quoted(&amazons.to_string())
        )),
        (given, amazons) => Ok(given.or(amazons)),
    }
}

impl Keys {
    /// Amazon's body may stand beside the other keys, with no key of its own.
    fn wrap_bare_body(&mut self) {
        let bodies = [
            ("feed", "messages", &["header", "messages"][..]),
            ("patch", "patches", &["productType", "patches"]),
            ("put", "attributes", &["productType", "requirements", "attributes"]),
        ];
        for (key, mark, parts) in bodies {
            if self.0.contains_key(mark) && !self.0.contains_key(key) {
                let body: Map<_, _> = parts.iter().filter_map(|part| self.0.remove_entry(*part)).collect();
                self.0.insert(key.to_owned(), body.into());
            }
        }
    }

    fn write(&mut self) -> Result<Sent, String> {
        let answer = self.take("answer").map(|answer| request::answer(&answer)).transpose();
        let (answered_sku, answer) = answer.map_err(|problem| format!("`answer`: {problem}"))?.unzip();
        let sku: Option<Sku> = agreed("sku", self.parsed("sku")?, answered_sku.flatten())?;
        let is_refused = answer.as_ref().is_some_and(|answer| !answer.is_accepted);

        let mut forms = Vec::new();
        for (key, read) in [("put", request::put as fn(&Value) -> _), ("patch", request::patch)] {
            match self.take(key).map(|body| read(&body)) {
                Some(Ok(asked)) => forms.push((asked.wants, asked.marketplace)),
                // Amazon found the same fault, and its refusal is the verdict.
                Some(Err(_)) if is_refused => forms.push((Vec::new(), None)),
                Some(Err(problem)) => return Err(format!("`{key}`: {problem}")),
                None => {}
            }
        }
        match self.take("delete") {
            Some(Value::Bool(true)) => forms.push((vec![Want::Deletion], None)),
            None | Some(Value::Bool(false)) => {}
            Some(_) => return Err("`delete`: expected true".to_owned()),
        }
        let short: Vec<_> = self.price()?.into_iter().chain(self.quantity()?).collect();
        forms.extend((!short.is_empty()).then_some((short, None)));

        self.finish()?;
        match (sku, <[_; 1]>::try_from(forms)) {
            (None, _) => Err("it has no `sku`".to_owned()),
            (Some(sku), Ok([(wants, marketplace)])) => {
                Ok(Sent { marketplace, answer, ..Sent::new(sku, wants) })
            }
            (_, Err(none)) if none.is_empty() => Err(
                "it says nothing of what was written: give `price`, `quantity`, `put`, `patch` or `delete`"
                    .to_owned(),
            ),
            (_, Err(_)) => {
                Err("give only one of `put`, `patch`, `delete`, and `price` with `quantity`".to_owned())
            }
        }
    }

    fn price(&mut self) -> Result<Option<Want>, String> {
        let Some(amount) = self.take("price") else { return Ok(None) };
        let amount = Amount::try_from(amount).map_err(|problem| format!("`price`: {problem}"))?;
        let currency = self.text("currency", |code| {
            match code.len() == 3 && code.bytes().all(|it| it.is_ascii_alphabetic()) {
                true => Ok(code.to_ascii_uppercase()),
                false => Err("expected a code such as USD"),
            }
        })?;
        let audience = self.parsed::<String>("audience")?.map(|code| code.to_ascii_uppercase());
        Ok(Some(Want::Price { amount, currency, audience: audience.unwrap_or_else(|| EVERYONE.to_owned()) }))
    }

    fn quantity(&mut self) -> Result<Option<Want>, String> {
        let Some(quantity) = self.take("quantity") else { return Ok(None) };
        let quantity = whole_number(&quantity).and_then(|number| number.try_into().ok());
        let quantity = quantity.ok_or("`quantity`: expected a whole number, 0 or more")?;
        match self.parsed("channel")?.unwrap_or_else(|| SELLER_FULFILLED.to_owned()) {
            channel if is_amazons(&channel) => {
                Err("`channel`: no write sets the stock that Amazon ships".to_owned())
            }
            channel => Ok(Some(Want::Quantity { quantity, channel })),
        }
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key).filter(|value| !value.is_null())
    }

    fn parsed<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<Option<T>, String> {
        self.text(key, str::parse)
    }

    fn text<T, E: Display>(
        &mut self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>, String> {
        let parsed = match self.take(key) {
            None => return Ok(None),
            Some(Value::String(text)) => parse(&text),
            Some(Value::Number(number)) if number.is_u64() => parse(&number.to_string()),
            Some(_) => return Err(format!("`{key}`: expected text")),
        };
        parsed.map(Some).map_err(|problem| format!("`{key}`: {problem}"))
    }

    /// A misspelt key would leave a check with a default that its sender didn't mean.
    fn finish(&self) -> Result<(), String> {
        match self.0.iter().find(|(_, value)| !value.is_null()) {
            Some((key, _)) => Err(format!("{} has no use here; the keys of a check are {KEYS}", quoted(key))),
            None => Ok(()),
        }
    }
}
