//! The bodies of a put and a patch, and what Amazon refuses in them.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::edit::{Change, Edit, Entry, OFFER, Op, STOCK};
use super::normalise::normalise;
use crate::{Issue, Operation};

/// A request to change a listing, with its body as Amazon's model describes it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Write {
    Put(Value),
    Patch(Value),
    Delete,
}

impl Write {
    /// A patch of the regular price for all shoppers, such as `"21.50"`, with no selector.
    pub fn price(price: &str) -> Self {
        let amount = price.parse::<f64>().map_or_else(|_| json!(price), Value::from);
        Self::patch_of(
            "replace",
            OFFER,
            json!({ "our_price": [{ "schedule": [{ "value_with_tax": amount }] }] }),
        )
    }

    /// A patch of the stock in the channel `DEFAULT`.
    pub fn quantity(quantity: i64) -> Self {
        Self::patch_of("merge", STOCK, json!({ "fulfillment_channel_code": "DEFAULT", "quantity": quantity }))
    }

    /// A patch with one operation on one entry of an attribute.
    pub fn patch_of(op: &str, attribute: &str, entry: Value) -> Self {
        let patch = json!({ "op": op, "path": format!("/attributes/{attribute}"), "value": [entry] });
        Self::Patch(json!({ "productType": "PRODUCT", "patches": [patch] }))
    }

    /// A delete has none.
    pub fn body(&self) -> Option<&Value> {
        match self {
            Self::Put(body) | Self::Patch(body) => Some(body),
            Self::Delete => None,
        }
    }

    pub(super) fn operation(&self) -> Operation {
        match self {
            Self::Put(_) => Operation::Put,
            Self::Patch(_) => Operation::Patch,
            Self::Delete => Operation::Delete,
        }
    }
}

pub(super) enum Refusal {
    /// It doesn't fit the model, and gets 400.
    Malformed(String),
    /// It gets 200, with the status `INVALID`.
    Invalid(Issue),
}

fn invalid(attribute: &str, why: &str) -> Refusal {
    let message = format!("The provided value for '{attribute}' is invalid: {why}.");
    Refusal::Invalid(Issue {
        attribute_names: vec![attribute.to_owned()],
        ..Issue::error("4000001", &message)
    })
}

#[derive(Deserialize)]
struct PutBody {
    requirements: Option<Requirements>,
    attributes: Map<String, Value>,
}

#[derive(PartialEq, Deserialize)]
enum Requirements {
    #[serde(rename = "LISTING")]
    Whole,
    #[serde(rename = "LISTING_PRODUCT_ONLY")]
    ProductOnly,
    #[serde(rename = "LISTING_OFFER_ONLY")]
    OfferOnly,
}

#[derive(Deserialize)]
struct PatchBody {
    patches: Vec<Patch>,
}

#[derive(Deserialize)]
struct Patch {
    op: Op,
    path: String,
    value: Option<Vec<Entry>>,
}

impl Edit {
    pub(super) fn parse(write: &Write, marketplace: &str) -> Result<Self, Refusal> {
        match write {
            Write::Put(body) => {
                let PutBody { requirements, attributes } = read(body)?;
                let changes = attributes.into_iter().map(|(attribute, value)| {
                    let entries = serde_json::from_value(value)
                        .map_err(|_| invalid(&attribute, "it must be a list of objects"))?;
                    change(Op::Replace, &attribute, entries, marketplace)
                });
                let drops_facts = requirements != Some(Requirements::OfferOnly);
                Ok(Self::Put { changes: changes.collect::<Result<_, _>>()?, drops_facts })
            }
            Write::Patch(body) => {
                let PatchBody { patches } = read(body)?;
                if patches.is_empty() {
                    return Err(Refusal::Malformed("Invalid body: 'patches' is empty.".into()));
                }
                let changes = patches.into_iter().map(|Patch { op, path, value }| {
                    let attribute =
                        path.strip_prefix("/attributes/").filter(|it| !it.is_empty() && !it.contains('/'));
                    let attribute = attribute.ok_or_else(|| {
                        Refusal::Malformed(format!("Invalid path '{path}' provided in patch."))
                    })?;
                    change(op, attribute, value.unwrap_or_default(), marketplace)
                });
                Ok(Self::Patch(changes.collect::<Result<_, _>>()?))
            }
            Write::Delete => Ok(Self::Delete),
        }
    }
}

fn read<T: DeserializeOwned>(body: &Value) -> Result<T, Refusal> {
    if !body["productType"].is_string() {
        return Err(Refusal::Malformed("Invalid body: missing field `productType`".into()));
    }
    T::deserialize(body).map_err(|error| Refusal::Malformed(format!("Invalid body: {error}")))
}

fn change(op: Op, attribute: &str, mut entries: Vec<Entry>, marketplace: &str) -> Result<Change, Refusal> {
    let has_selectors = [OFFER, STOCK].contains(&attribute);
    if op == Op::Merge && !has_selectors {
        return Err(invalid(attribute, "it can't be merged"));
    }
    if entries.is_empty() && (op != Op::Delete || has_selectors) {
        return Err(invalid(attribute, "it is empty"));
    }
    for entry in &mut entries {
        normalise(attribute, entry, marketplace).map_err(|why| invalid(attribute, why))?;
    }
    Ok(Change { op, attribute: attribute.to_owned(), entries })
}
