//! What one read, taken alone, says of one want. Values are compared by what they mean, and only the fields that
//! were sent are compared, since Amazon adds its own and respells the rest.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::field::{CHANNEL, STOCK, default_of};
use super::{Amount, Entry, Evidence, Want};
use crate::listing::{Document, Price, State};
use crate::value::{Order, canonical, elements, whole_number};

pub(super) struct Comparison {
    pub(super) evidence: Evidence,
    /// Whether Amazon's attributes hold the wanted value.
    pub(super) is_recorded: bool,
    pub(super) shows: Shows,
    /// What was found, as a sentence.
    pub(super) why: String,
}

/// Whether the write has taken effect.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Shows {
    Yes,
    No,
    CantTell,
}

impl Want {
    /// Whether the attributes hold it.
    pub(crate) fn is_recorded_in(&self, document: &Document, read_at: Timestamp) -> bool {
        compare(self, Some(document), read_at).is_recorded
    }
}

/// `found` is none for a 404.
pub(super) fn compare(want: &Want, found: Option<&Document>, read_at: Timestamp) -> Comparison {
    let of = |submitted, live, is_recorded, (shows, why): Finding| Comparison {
        evidence: Evidence { submitted, live, read_at },
        is_recorded,
        shows,
        why,
    };
    let state = found.map_or(State::NotFound, Document::state);
    match (want, found) {
        (Want::Deletion, None) => of(Value::Null, json!(state), false, yes("Amazon has no such listing")),
        (Want::Deletion, Some(_)) => of(Value::Null, json!(state), false, no("Amazon still has the listing")),
        (Want::Creation, _) => of(Value::Null, json!(state), found.is_some(), creation(state)),
        (_, None) => of(Value::Null, Value::Null, false, no(NO_LISTING)),
        (Want::Price { amount, currency, audience }, Some(document)) => {
            let wanted = WantedPrice { amount, currency: currency.as_deref() };
            let offer = document.offered(audience, read_at);
            let sale = document.sale(audience, read_at);
            let finding =
                price(document, wanted, offer.submitted.as_ref(), offer.live.as_ref(), sale.as_ref());
            of(json!(offer.submitted), json!(offer.live), wanted.is(offer.submitted.as_ref()), finding)
        }
        (Want::Quantity { quantity: wanted, channel }, Some(document)) => {
            let entry = Entry::from([(CHANNEL.to_owned(), channel.clone())]);
            let submitted =
                chosen(document, STOCK, &entry).iter().find_map(|it| whole_number(&it["quantity"]));
            let live = document.live_quantity(channel);
            let wanted = i64::from(*wanted);
            of(
                json!(submitted),
                json!(live),
                submitted == Some(wanted),
                quantity(document, wanted, submitted, live),
            )
        }
        (Want::Attribute { name, entry, part, value }, Some(document)) => {
            let (submitted, is_held) = attribute(document, name, entry, part.as_deref(), value);
            let finding = match (document.has_attributes(), is_held) {
                (false, _) => cant_tell(NO_ATTRIBUTES),
                (true, true) if value.is_null() => yes("It is gone from Amazon's attributes"),
                (true, true) => yes("Amazon has stored it, and has no live view of it"),
                (true, false) => never_recorded(&Evidence::words(&submitted)),
            };
            of(submitted, Value::Null, finding.0 == Shows::Yes, finding)
        }
    }
}

const NO_LISTING: &str = "It was never recorded: Amazon has no listing with this SKU";
const NO_PRODUCT: &str = "It is recorded, not live: the SKU is attached to no product, as a mistyped one is";
const NO_ATTRIBUTES: &str = "Amazon's answer has no attributes, so what it has recorded can't be told";

type Finding = (Shows, String);

fn yes(why: impl Into<String>) -> Finding {
    (Shows::Yes, why.into())
}

fn no(why: impl Into<String>) -> Finding {
    (Shows::No, why.into())
}

fn cant_tell(why: impl Into<String>) -> Finding {
    (Shows::CantTell, why.into())
}

fn never_recorded(held: &str) -> Finding {
    no(format!("It was never recorded: Amazon's attributes have {held}"))
}

fn or_none(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "none".to_owned(), |value| value.to_string())
}

fn creation(state: State) -> Finding {
    match state {
        State::Buyable | State::NotBuyable => yes("The listing exists"),
        State::Incomplete => no("It is recorded, not live: Amazon has attached the SKU to no product"),
        State::Unknown | State::NotFound => no(NO_LISTING),
    }
}

#[derive(Clone, Copy)]
struct WantedPrice<'a> {
    amount: &'a Amount,
    currency: Option<&'a str>,
}

impl WantedPrice<'_> {
    fn is(self, price: Option<&Price>) -> bool {
        price.is_some_and(|Price { amount, currency }| {
            self.amount.is(amount)
                && self
                    .currency
                    .is_none_or(|wanted| currency.is_empty() || wanted.eq_ignore_ascii_case(currency))
        })
    }
}

fn price(
    document: &Document,
    wanted: WantedPrice<'_>,
    submitted: Option<&Price>,
    live: Option<&Price>,
    sale: Option<&Price>,
) -> Finding {
    let is_recorded = wanted.is(submitted);
    let state = document.state();
    // A sale at the wanted amount is not the regular price.
    if wanted.is(live) && state != State::Incomplete && (is_recorded || !wanted.is(sale)) {
        return yes(format!("The price is {}", or_none(live)));
    }
    match (live, sale) {
        _ if !document.has_attributes() => {
            let why = format!("Shoppers get {}. {NO_ATTRIBUTES}", or_none(live));
            if live.is_some() { no(why) } else { cant_tell(why) }
        }
        _ if !is_recorded => never_recorded(&or_none(submitted)),
        _ if state == State::Incomplete => no(NO_PRODUCT),
        (_, Some(sale)) => cant_tell(format!("It is recorded, and a sale at {sale} hides it")),
        (None, _) if state == State::NotBuyable => {
            cant_tell("It is recorded, and Amazon shows no price while the listing can't be bought")
        }
        _ => no(format!("It is recorded, not live: shoppers get {}", or_none(live))),
    }
}

fn quantity(document: &Document, wanted: i64, submitted: Option<i64>, live: Option<i64>) -> Finding {
    let is_recorded = submitted == Some(wanted);
    let state = document.state();
    match live {
        _ if state == State::Incomplete && is_recorded => no(NO_PRODUCT),
        Some(live) if live == wanted && state != State::Incomplete => yes(format!("The quantity is {live}")),
        Some(live) if live > wanted && !document.has_attributes() => {
            no(format!("The live quantity is {live}. {NO_ATTRIBUTES}"))
        }
        _ if !document.has_attributes() => cant_tell(NO_ATTRIBUTES),
        _ if !is_recorded => never_recorded(&or_none(submitted)),
        Some(live) if live < wanted => cant_tell(format!(
            "It is recorded, and the live quantity is {live}: sales may have lowered it, or it never went live"
        )),
        Some(live) => no(format!("It is recorded, not live: the live quantity is {live}")),
        None if document.is_shipped_by_amazon() => no("It is recorded, not live: Amazon ships this listing"),
        None if wanted == 0 && state == State::NotBuyable => yes("There is no stock"),
        None => no("It is recorded, not live: Amazon shows no live quantity"),
    }
}

/// The entries of an attribute that `selectors` pick.
fn chosen<'a>(document: &'a Document, name: &str, selectors: &Entry) -> Vec<&'a Value> {
    let mut entries = document.entries(name);
    entries.retain(|entry| {
        selectors.iter().all(|(name, wanted)| {
            entry[name].as_str().or(default_of(name)).is_none_or(|found| found == wanted)
        })
    });
    entries
}

/// What Amazon holds in that place, and whether it is `wanted`.
fn attribute(
    document: &Document,
    name: &str,
    selectors: &Entry,
    part: Option<&str>,
    wanted: &Value,
) -> (Value, bool) {
    let mut entries = chosen(document, name, selectors);
    let Some(part) = part else {
        // A write in one language leaves the others as they are.
        let languages: Option<Vec<_>> = elements(wanted).map(|entry| entry.get("language_tag")).collect();
        if let Some(languages) = languages.filter(|languages| !languages.is_empty()) {
            entries.retain(|entry| entry.get("language_tag").is_none_or(|tag| languages.contains(&tag)));
        }
        let held: Value = entries.into_iter().cloned().collect();
        let order = Order::of_attribute(name);
        let is_held = holds(&canonical(&held, order), &canonical(wanted, order), order);
        return (if held[0].is_null() { Value::Null } else { held }, is_held);
    };
    let held = entries.iter().find_map(|entry| entry.get(part)).cloned().unwrap_or_default();
    // What a value means can depend on its name.
    let meaning = |value: &Value| canonical(&json!({part: value}), Order::Any);
    let is_held = holds(&meaning(&held), &meaning(wanted), Order::Any);
    (held, is_held)
}

/// Whether `held` has all that was `sent`, and no further entries. Both are canonical.
fn holds(held: &Value, sent: &Value, order: Order) -> bool {
    match (held, sent) {
        (Value::Object(held), Value::Object(sent)) => sent.iter().all(|(name, sent)| match held.get(name) {
            _ if name == "marketplace_id" => true,
            Some(held) => holds(held, sent, Order::Any),
            None => default_of(name).is_some_and(|usual| sent == usual),
        }),
        (Value::Array(held), Value::Array(sent)) if held.len() != sent.len() => false,
        (Value::Array(held), Value::Array(sent)) if order == Order::Matters => {
            held.iter().zip(sent).all(|(held, sent)| holds(held, sent, Order::Any))
        }
        (Value::Array(held), Value::Array(sent)) => {
            sent.iter().all(|sent| held.iter().any(|held| holds(held, sent, Order::Any)))
                && held.iter().all(|held| sent.iter().any(|sent| holds(held, sent, Order::Any)))
        }
        _ => held == sent,
    }
}
