//! The body of a put or a patch, and Amazon's answer to one.
//!
//! Only what was sent is wanted. A field that a write leaves out may stay or go, as Amazon pleases.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::listing::{Issue, SELLER_FULFILLED, is_amazons};
use crate::value::{elements, whole_number};
use crate::write::{Amount, Answer, EVERYONE, Entry, Want};
use crate::{MarketplaceId, Sku, quoted};

const OFFER: &str = "purchasable_offer";
const STOCK: &str = "fulfillment_availability";
const CHANNEL: &str = "fulfillment_channel_code";
const STORE: &str = "marketplace_id";

type Fields = Map<String, Value>;

/// What a body asks of Amazon.
#[derive(Debug, Clone, PartialEq)]
pub struct Asked {
    pub wants: Vec<Want>,
    /// The store that its entries name, if any does.
    pub marketplace: Option<MarketplaceId>,
}

/// Reads the body of `putListingsItem`.
pub fn put(body: &Value) -> Result<Asked, String> {
    let mut asked = replacement(body)?;
    asked.wants.insert(0, Want::Creation);
    Ok(asked)
}

/// Reads `attributes` as a `replace` of each, which is what a feed's `PARTIAL_UPDATE` is.
pub(super) fn replacement(body: &Value) -> Result<Asked, String> {
    let attributes = body["attributes"].as_object().filter(|attributes| !attributes.is_empty());
    let mut reading = Reading::default();
    for (name, value) in attributes.ok_or("`attributes` must be an object with at least one attribute")? {
        reading.set(name, value)?;
    }
    Ok(reading.finish())
}

/// Reads the body of `patchListingsItem`.
pub fn patch(body: &Value) -> Result<Asked, String> {
    let patches = body["patches"].as_array().filter(|patches| !patches.is_empty());
    let mut reading = Reading::default();
    for (number, patch) in (1..).zip(patches.ok_or("`patches` must be an array with at least one patch")?) {
        reading.patch(patch).map_err(|why| format!("patch {number}: {why}"))?;
    }
    Ok(reading.finish())
}

/// Reads Amazon's answer to a put, a patch or a delete, and the SKU that it names.
pub fn answer(answer: &Value) -> Result<(Option<Sku>, Answer), String> {
    let (is_accepted, issues) = match (answer["status"].as_str(), answer["errors"].as_array()) {
        (Some("ACCEPTED"), _) => (true, elements(&answer["issues"]).map(issue).collect()),
        (Some("INVALID"), _) => (false, elements(&answer["issues"]).map(issue).collect()),
        (Some("VALID"), _) => {
            return Err("the answer is `VALID`, so this was a preview, and Amazon saved nothing".into());
        }
        (None, Some(errors)) => {
            let code = quoted(errors.first().and_then(|error| error["code"].as_str()).unwrap_or_default());
            return Err(format!("the answer is the error {code}, so Amazon did not accept the write"));
        }
        _ => return Err("the answer's `status` must be ACCEPTED or INVALID".into()),
    };
    let sku = answer["sku"].as_str().map(str::parse::<Sku>).transpose().map_err(|error| error.to_string())?;
    let submission_id = answer["submissionId"].as_str().map(str::to_owned);
    Ok((sku, Answer { is_accepted, submission_id, issues }))
}

/// An issue of an answer, or of a feed's report, which names one attribute instead of several.
pub(super) fn issue(issue: &Value) -> Issue {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let code = &issue["code"];
    Issue {
        code: code.as_number().map(ToString::to_string).or_else(|| text(code)).unwrap_or_default(),
        attribute_names: elements(&issue["attributeNames"])
            .chain([&issue["attributeName"]])
            .filter_map(text)
            .collect(),
        severity: text(&issue["severity"]).unwrap_or_default(),
        message: text(&issue["message"]).unwrap_or_default(),
        categories: elements(&issue["categories"]).filter_map(text).collect(),
        enforcements: elements(&issue["enforcements"]["actions"])
            .filter_map(|it| text(&it["action"]))
            .collect(),
    }
}

/// A body's wants so far. Patches apply in order, so a later want takes the place of one that it contradicts.
#[derive(Default)]
struct Reading {
    /// By attribute, then by the audience, channel or language of the entry, then by field. None is the whole.
    wants: BTreeMap<String, BTreeMap<Option<String>, WantsByField>>,
    marketplace: Option<MarketplaceId>,
}

type WantsByField = BTreeMap<Option<String>, Want>;

impl Reading {
    fn patch(&mut self, patch: &Value) -> Result<(), String> {
        let path = patch["path"].as_str().unwrap_or_default();
        let name = path.strip_prefix("/attributes/").filter(|name| !name.is_empty() && !name.contains('/'));
        let name = name.ok_or_else(|| {
            format!("`path` is {}: expected a whole attribute, such as /attributes/{OFFER}", quoted(path))
        })?;
        match patch["op"].as_str() {
            Some("add" | "replace" | "merge") => self.set(name, &patch["value"]),
            Some("delete") => self.delete(name, &patch["value"]),
            _ => Err("`op` must be add, replace, merge or delete".into()),
        }
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let entries = self.entries(name, value)?;
        if entries.is_empty() {
            return self.delete(name, &Value::Null);
        }
        let wants = self.wants.entry(name.to_owned()).or_default();
        wants.remove(&None);
        if name == OFFER || name == STOCK {
            return entries.into_iter().try_for_each(|fields| self.set_fields(name, fields));
        }
        let mut by_language: BTreeMap<Entry, Vec<Value>> = BTreeMap::new();
        for fields in entries {
            by_language.entry(selectors(name, fields)).or_default().push(fields.clone().into());
        }
        for (entry, values) in by_language {
            wants.insert(identity(name, &entry), whole(name, entry, values.into()));
        }
        Ok(())
    }

    /// One entry of an offer or of stock, whose fields are each wanted for themselves.
    fn set_fields(&mut self, name: &str, fields: &Fields) -> Result<(), String> {
        let entry = selectors(name, fields);
        let wants = self.wants.entry(name.to_owned()).or_default().entry(identity(name, &entry)).or_default();
        wants.remove(&None);
        for (field, value) in fields {
            if field != STORE && !selector_names(name).contains(&field.as_str()) {
                wants.extend(field_want(name, &entry, field, value)?.map(|want| (Some(field.clone()), want)));
            }
        }
        if wants.is_empty() {
            let value = json!([entry]);
            *wants = whole(name, entry, value);
        }
        Ok(())
    }

    fn delete(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let entries = if value.is_null() { Vec::new() } else { self.entries(name, value)? };
        let mut entries: Vec<_> = entries.into_iter().map(|fields| selectors(name, fields)).collect();
        let wants = self.wants.entry(name.to_owned()).or_default();
        if entries.is_empty() || entries.iter().any(Entry::is_empty) {
            wants.clear();
            entries = vec![Entry::new()];
        }
        wants.extend(
            entries.into_iter().map(|entry| (identity(name, &entry), whole(name, entry, Value::Null))),
        );
        Ok(())
    }

    /// Also learns which store they name.
    fn entries<'v>(&mut self, name: &str, value: &'v Value) -> Result<Vec<&'v Fields>, String> {
        let entries =
            value.as_array().and_then(|it| it.iter().map(Value::as_object).collect::<Option<Vec<_>>>());
        let entries =
            entries.ok_or_else(|| format!("the value of {} must be an array of objects", quoted(name)))?;
        for store in entries.iter().filter_map(|fields| fields.get(STORE)?.as_str()) {
            let store: MarketplaceId = store.parse().map_err(|error| format!("`{STORE}`: {error}"))?;
            let first = self.marketplace.get_or_insert_with(|| store.clone());
            if *first != store {
                let [first, second] = [&*first, &store].map(|it| quoted(it.label()));
                return Err(format!("it names both {first} and {second}: give each store's write by itself"));
            }
        }
        Ok(entries)
    }

    fn finish(mut self) -> Asked {
        // Amazon adds its own channel beside `DEFAULT`, and the offer then stays seller-fulfilled.
        if let Some(channels) = self.wants.get_mut(STOCK)
            && channels
                .iter()
                .any(|(code, wants)| code.as_deref().is_some_and(is_amazons) && !is_removal(wants))
        {
            let entry = selectors(STOCK, &Fields::new());
            channels.entry(identity(STOCK, &entry)).or_insert_with(|| whole(STOCK, entry, Value::Null));
        }
        let wants = self.wants.into_values().flat_map(BTreeMap::into_values).flat_map(BTreeMap::into_values);
        Asked { wants: wants.collect(), marketplace: self.marketplace }
    }
}

fn is_removal(wants: &WantsByField) -> bool {
    matches!(wants.get(&None), Some(Want::Attribute { value: Value::Null, .. }))
}

fn whole(name: &str, entry: Entry, value: Value) -> WantsByField {
    [(None, Want::Attribute { name: name.to_owned(), entry, part: None, value })].into()
}

/// The first tells one entry from another within a store.
fn selector_names(attribute: &str) -> &'static [&'static str] {
    match attribute {
        OFFER => &["audience", "currency"],
        STOCK => &[CHANNEL],
        _ => &["language_tag"],
    }
}

fn identity(attribute: &str, entry: &Entry) -> Option<String> {
    entry.get(selector_names(attribute)[0]).cloned()
}

/// With Amazon's defaults filled in.
fn selectors(attribute: &str, fields: &Fields) -> Entry {
    let selector = |name: &&str| {
        let default = match *name {
            "audience" => Some(EVERYONE),
            CHANNEL => Some(SELLER_FULFILLED),
            _ => None,
        };
        Some(((*name).to_owned(), fields.get(*name).and_then(Value::as_str).or(default)?.to_owned()))
    };
    selector_names(attribute).iter().filter_map(selector).collect()
}

fn field_want(name: &str, entry: &Entry, field: &str, value: &Value) -> Result<Option<Want>, String> {
    let value = if value.as_array().is_some_and(Vec::is_empty) { &Value::Null } else { value };
    Ok(Some(match (name, field) {
        (OFFER, "our_price") if !value.is_null() && !is_scheduled(value) => Want::Price {
            amount: regular_price(value).map_err(|why| format!("`our_price`: {why}"))?,
            currency: entry.get("currency").cloned(),
            audience: entry["audience"].clone(),
        },
        // Amazon counts its own stock, whatever a write says.
        (STOCK, "quantity") if is_amazons(&entry[CHANNEL]) => return Ok(None),
        (STOCK, "quantity") if !value.is_null() => Want::Quantity {
            quantity: whole_number(value).and_then(|units| units.try_into().ok()).ok_or_else(|| {
                format!("`quantity` is {}: expected a whole number, 0 or more", quoted(&value.to_string()))
            })?,
            channel: entry[CHANNEL].clone(),
        },
        _ => Want::Attribute {
            name: name.to_owned(),
            entry: entry.clone(),
            part: Some(field.to_owned()),
            value: value.clone(),
        },
    }))
}

/// Whether it has several prices, or a date, so that no one price need be live now.
fn is_scheduled(our_price: &Value) -> bool {
    let steps = || elements(our_price).flat_map(|it| elements(&it["schedule"]));
    steps().count() > 1 || steps().any(|step| !step["start_at"].is_null() || !step["end_at"].is_null())
}

fn regular_price(our_price: &Value) -> Result<Amount, String> {
    match &our_price[0]["schedule"][0]["value_with_tax"] {
        Value::Null => Err(r#"expected [{"schedule": [{"value_with_tax": 21.50}]}]"#.into()),
        amount => amount.clone().try_into(),
    }
}
