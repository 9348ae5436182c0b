//! Write checks, from what is sent to its verdict.

mod after;
mod input;
mod never_took_effect;
mod overlapping;
mod schedule;
mod verdicts;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use trueshelf_core::listing::{Observation, Snapshot};
use trueshelf_core::sheet::{Options, Problems};
use trueshelf_core::write::{self, Defaults, NewCheck, Parts, Reading, Tracked, Verdict, WriteCheck};
use trueshelf_core::{ListingKey, Storefront};

use crate::support::*;

const MINUTE: i64 = 60;
const HOUR: i64 = 3600;
/// Stands for a 404.
const GONE: Value = Value::Null;

fn storefronts(stores: &[&str]) -> BTreeSet<Storefront> {
    let in_store = |store: &&str| Storefront { marketplace_id: store.parse().unwrap(), ..key().storefront() };
    stores.iter().map(in_store).collect()
}

fn checks_in(
    stores: &[&str],
    text: &str,
    defaults: &Defaults,
    second: i64,
) -> Result<Vec<NewCheck>, Problems> {
    let writes = write::read(text.as_bytes(), &Options::default(), &Parts::default(), at(second))?;
    write::checks_of(writes.rows, defaults, &storefronts(stores), at(second))
}

/// The checks of `LAMP`, and the reads of it in the US.
#[derive(Default)]
struct Story {
    checks: Vec<Tracked>,
    reads: Vec<(i64, Snapshot)>,
}

impl Story {
    /// A read found `item` a minute before `write` was accepted, at second 0.
    fn of(item: Value, write: Value) -> Self {
        let mut story = Self::default();
        story.read(-MINUTE, item).send(0, write);
        story
    }

    fn with_no_baseline(write: Value) -> Self {
        let mut story = Self::default();
        story.send(0, write);
        story
    }

    fn send(&mut self, second: i64, write: Value) -> &mut Self {
        let defaults = Defaults { marketplace: US.parse().ok(), ..Defaults::default() };
        let write = if write["messages"].is_null() { write.with("sku", "LAMP") } else { write };
        let checks = checks_in(&[US, CA, DE], &write.to_string(), &defaults, second).unwrap();
        self.checks
            .extend(checks.iter().zip(0..).map(|(new, place)| Tracked::new(new, place, "test", at(second))));
        self
    }

    fn read(&mut self, second: i64, item: Value) -> &mut Self {
        let observation = if item.is_null() { Observation::NotFound } else { found(item) };
        let last = self.reads.last().map(|(_, snapshot)| snapshot.clone()).unwrap_or_default();
        let snapshot = last.after(&observation, at(second));
        let reading = Reading::new(&key(), &snapshot, at(second));
        let watched: Vec<_> = self.checks.iter().filter(|it| it.is_watched).cloned().collect();
        for tracked in self.checks.iter_mut().filter(|it| it.is_watched && it.check.key == key()) {
            let before = self.reads.iter().rfind(|(second, _)| at(*second) <= tracked.check.accepted_at);
            let baseline = before.map(|(second, snapshot)| Reading::new(&key(), snapshot, at(*second)));
            *tracked = tracked.after(&reading, baseline.as_ref(), &watched, at(second));
        }
        self.reads.push((second, snapshot));
        self
    }

    fn first(&self) -> &WriteCheck {
        &self.checks[0].check
    }

    fn verdicts(&self) -> Vec<Verdict> {
        self.checks.iter().map(|it| it.check.verdict).collect()
    }

    /// The first check has this verdict, and these words in its detail.
    #[track_caller]
    fn is(&mut self, verdict: Verdict, words: &str) -> &mut Self {
        let check = self.first();
        assert!(
            check.verdict == verdict && check.detail.contains(words),
            "{}: {}",
            check.verdict,
            check.detail
        );
        assert_eq!(check.settled_at.is_none(), verdict == Verdict::Pending);
        self
    }

    /// It is pending while reads find `item`, until the one at its deadline.
    #[track_caller]
    fn stays(&mut self, item: Value) -> &mut Self {
        for second in [MINUTE, 10 * MINUTE, HOUR - 1] {
            self.read(second, item.clone()).is(Verdict::Pending, "");
        }
        self.read(HOUR, item)
    }
}

fn lamp_in(store: &str) -> ListingKey {
    ListingKey { marketplace_id: store.parse().unwrap(), ..key() }
}

/// A listing with this price in its attributes, and that one for shoppers.
fn priced_at(submitted_amount: f64, live: &str) -> Value {
    let offers = json!([offer("B2C", live)]);
    item().with("attributes/purchasable_offer", [submitted("ALL", submitted_amount)]).with("offers", offers)
}

/// The same for its stock.
fn stocked_at(submitted: i64, live: i64) -> Value {
    let entry = json!({"fulfillment_channel_code": "DEFAULT", "quantity": submitted, "marketplace_id": US});
    item()
        .with("attributes/fulfillment_availability", [entry])
        .with("fulfillmentAvailability", stock_in(&[("DEFAULT", live)]))
}

fn on_sale(item: Value, amount: f64, until: i64) -> Value {
    let sale =
        json!([{"schedule": [{"value_with_tax": amount, "start_at": at(-HOUR), "end_at": at(until)}]}]);
    item.with("attributes/purchasable_offer/0/discounted_price", sale)
}

fn with_error(item: Value, code: &str, attribute: &str) -> Value {
    item.with("issues", [issue(code, "ERROR").with("attributeNames", [attribute])])
}

fn without_product(item: Value) -> Value {
    item.with("summaries", json!([]))
}

fn price(amount: &str) -> Value {
    json!({"price": amount})
}

fn replace(attribute: &str, value: Value) -> Value {
    let patch = json!({"op": "replace", "path": format!("/attributes/{attribute}"), "value": value});
    json!({"patch": {"productType": "PRODUCT", "patches": [patch]}})
}

fn put(attributes: Value) -> Value {
    json!({"put": {"productType": "LAMP", "attributes": attributes}})
}

fn feed(messages: &[Value]) -> Value {
    let message = |(write, id): (&Value, u32)| {
        write["patch"].clone().with("messageId", id).with("sku", "LAMP").with("operationType", "PATCH")
    };
    let messages: Vec<_> = messages.iter().zip(1..).map(message).collect();
    json!({"header": {"sellerId": SELLER, "version": "2.0"}, "messages": messages})
}

fn price_patch(amount: f64) -> Value {
    replace("purchasable_offer", json!([{"currency": "USD", "our_price": priced(amount)}]))
}
