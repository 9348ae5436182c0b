//! Puts, patches and deletes, and what becomes of them.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;
use trueshelf_sim::{AmazonOptions, CA, Cause, Fate, Listing, Role, Sale, US, Write};

use crate::support::{Answer, Client, ITEMS, SECOND, SELLER, start, unlimited};

const OFFER: &str = "purchasable_offer";
const STOCK: &str = "fulfillment_availability";
const MINUTE: Duration = Duration::from_mins(1);

fn schedule(amount: impl Into<Value>) -> Value {
    json!([{ "schedule": [{ "value_with_tax": amount.into() }] }])
}

impl Client {
    async fn write_to(&self, target: &str, write: &Write) -> Answer {
        let method = match write {
            Write::Put(_) => "PUT",
            Write::Patch(_) => "PATCH",
            Write::Delete => "DELETE",
        };
        let body = write.body().map(Value::to_string).unwrap_or_default();
        self.send(method, &format!("{ITEMS}/{SELLER}/{target}"), body.into()).await
    }

    async fn write(&self, sku: &str, write: &Write) {
        let answer = self.write_to(&format!("{sku}?marketplaceIds={US}"), write).await;
        assert_eq!(answer.body["status"], "ACCEPTED", "{answer:?}");
    }

    async fn item(&self, sku: &str) -> Value {
        let datasets = "summaries,attributes,issues,offers,fulfillmentAvailability";
        self.read(&format!("/{sku}?marketplaceIds={US}&includedData={datasets}")).await.body
    }

    /// The mug's submitted and live price, and how many issues it has.
    async fn prices(&self) -> (f64, String, usize) {
        let item = self.item("MUG").await;
        (
            item["attributes"][OFFER][0]["our_price"][0]["schedule"][0]["value_with_tax"].as_f64().unwrap(),
            item["offers"][0]["price"]["amount"].as_str().unwrap().into(),
            item["issues"].as_array().unwrap().len(),
        )
    }

    fn mug(&self) -> Listing {
        self.amazon.listing(SELLER, US, "MUG").unwrap()
    }

    fn prices_seen(&self) -> Vec<String> {
        self.amazon.shopper_saw(SELLER, US, "MUG").into_iter().filter_map(|view| view.price).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn each_fate_is_accepted_alike_and_shows_only_later() {
    for (fate, submitted, live, issues) in [
        (Fate::live_after(MINUTE), 21.5, "21.50", 0),
        (Fate::rejected_after(MINUTE), 21.5, "12.50", 1),
        (Fate::Recorded { after: MINUTE }, 21.5, "12.50", 0),
        (Fate::Dropped, 12.5, "12.50", 0),
    ] {
        let client = Client::with_mug(unlimited()).await;
        client.amazon.plan_write(None, Some("MUG"), fate.clone());
        client.write("MUG", &Write::price("21.5")).await;
        sleep(MINUTE - SECOND).await;
        assert_eq!(client.prices().await, (12.5, "12.50".into(), 0), "{fate:?}");
        sleep(SECOND).await;
        assert_eq!(client.prices().await, (submitted, live.into(), issues), "{fate:?}");
        assert_eq!(client.prices_seen().last().unwrap(), live);
        assert_eq!(client.amazon.take_notifications().len(), issues, "a price is never announced");

        client.write("MUG", &Write::price("30")).await;
        assert_eq!(client.prices().await, (30.0, "30.00".into(), 0), "the next write has the usual fate");
        assert_eq!(client.mug().attributes, Default::default());
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_is_dated_by_its_fate_however_late_anyone_looks() {
    let client = Client::with_mug(AmazonOptions { lag: MINUTE, ..unlimited() }).await;
    client.amazon.set_usual_fate(Fate::Live { recorded_after: MINUTE, after: 3 * MINUTE });
    client.write("MUG", &Write::price("21.50")).await;
    sleep(3 * MINUTE + 59 * SECOND).await;
    assert_eq!(client.prices().await, (21.5, "12.50".into(), 0), "reads lag behind shoppers");
    assert_eq!(client.amazon.shopper_saw(SELLER, US, "MUG")[1].since, start() + 3 * MINUTE);
    sleep(SECOND).await;
    assert_eq!(client.prices().await.1, "21.50");
}

#[tokio::test(start_paused = true)]
async fn a_slow_write_never_undoes_a_later_one_and_holds_up_no_other_attribute() {
    let client = Client::with_mug(unlimited()).await;
    for (write, minutes) in [(Write::price("20"), 5), (Write::quantity(3), 5), (Write::price("30"), 1)] {
        client.amazon.submit(SELLER, US, "MUG", &write, Fate::live_after(minutes * MINUTE));
    }
    sleep(MINUTE).await;
    assert_eq!(client.mug().quantity, Some(10));
    sleep(10 * MINUTE).await;
    assert_eq!(client.prices().await, (30.0, "30.00".into(), 0));
    assert_eq!(client.prices_seen(), ["12.50", "30.00", "30.00"]);
    assert_eq!(client.mug().quantity, Some(3));
}

#[tokio::test(start_paused = true)]
async fn attributes_are_stored_with_default_selectors_and_prices_as_floats() {
    let client = Client::with_mug(unlimited()).await;
    let attributes = json!({
        OFFER: [{ "our_price": schedule(400), "map_price": schedule("390") }],
        STOCK: [{ "fulfillment_channel_code": "DEFAULT", "quantity": "4" }],
        "item_name": [{ "value": "Jug" }],
    });
    client.write("JUG", &Write::Put(json!({ "productType": "PRODUCT", "attributes": attributes }))).await;
    let item = client.item("JUG").await;
    let offer = json!({
        "audience": "ALL", "currency": "USD", "marketplace_id": US,
        "our_price": schedule(400.0), "map_price": schedule(390.0),
    });
    let stored = json!({
        OFFER: [offer],
        STOCK: [{ "fulfillment_channel_code": "DEFAULT", "quantity": 4, "marketplace_id": US }],
        "item_name": [{ "value": "Jug", "language_tag": "en_US", "marketplace_id": US }],
    });
    assert_eq!(item["attributes"], stored);
    assert_eq!(item["summaries"][0]["itemName"], "Jug");
    assert_eq!(item["summaries"][0]["status"], json!(["BUYABLE", "DISCOVERABLE"]));
}

#[tokio::test(start_paused = true)]
async fn a_sale_and_a_bound_outlast_replace_and_go_with_merge() {
    let client = Client::with_mug(unlimited()).await;
    let sale = Sale { price: "9.99".into(), starts: start(), ends: start() + 60 * MINUTE };
    let terms = Listing { sale: Some(sale), minimum_price: Some("5.00".into()), ..client.mug() };
    client.amazon.put(SELLER, US, "MUG", terms.clone());
    let entry =
        json!({ "our_price": schedule(20), "discounted_price": null, "minimum_seller_allowed_price": null });
    client.write("MUG", &Write::patch_of("replace", OFFER, entry.clone())).await;
    assert_eq!(client.mug(), Listing { price: Some("20.00".into()), ..terms });
    assert_eq!(client.prices().await.1, "9.99");
    client.write("MUG", &Write::patch_of("merge", OFFER, entry)).await;
    assert_eq!((client.prices().await.1, client.mug().minimum_price), ("20.00".into(), None));
}

#[tokio::test(start_paused = true)]
async fn an_offer_in_another_currency_is_stored_and_never_live() {
    let client = Client::with_mug(unlimited()).await;
    let entry = json!({ "currency": "EUR", "our_price": schedule(20) });
    client.write("MUG", &Write::patch_of("replace", OFFER, entry)).await;
    assert_eq!(client.item("MUG").await["attributes"][OFFER][1]["currency"], "EUR");
    assert_eq!(client.prices_seen(), ["12.50"]);
}

#[tokio::test(start_paused = true)]
async fn handling_time_outlasts_merge_and_goes_with_replace() {
    let client = Client::with_mug(unlimited()).await;
    let handling =
        async || client.item("MUG").await["attributes"][STOCK][0]["lead_time_to_ship_max_days"].clone();
    client.amazon.put(SELLER, US, "MUG", Listing { quantity: Some(7), ..client.mug() });
    let entry = json!({ "fulfillment_channel_code": "DEFAULT", "lead_time_to_ship_max_days": 3 });
    client.write("MUG", &Write::patch_of("merge", STOCK, entry)).await;
    assert_eq!(client.mug().quantity, Some(7), "what was sold stays sold");
    client.write("MUG", &Write::quantity(5)).await;
    assert_eq!(handling().await, 3);
    let entry = json!({ "fulfillment_channel_code": "DEFAULT", "quantity": 6 });
    client.write("MUG", &Write::patch_of("replace", STOCK, entry)).await;
    assert_eq!(handling().await, Value::Null);
}

#[tokio::test(start_paused = true)]
async fn stock_belongs_to_the_sku_in_every_store_and_is_announced_once() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.put(SELLER, CA, "MUG", Listing::new("Mug"));
    let in_canada = || client.amazon.listing(SELLER, CA, "MUG").unwrap();
    client.write("MUG", &Write::quantity(0)).await;
    assert_eq!((in_canada().quantity, in_canada().cause), (Some(0), Some(Cause::OutOfStock)));
    let mut kinds: Vec<_> =
        client.amazon.take_notifications().iter().map(|it| it.notification_type()).collect();
    kinds.sort_unstable();
    let status = "LISTINGS_ITEM_STATUS_CHANGE";
    assert_eq!(kinds, ["LISTINGS_ITEM_MFN_QUANTITY_CHANGE", status, status]);
    client.write("MUG", &Write::quantity(10)).await;
    assert_eq!(in_canada(), Listing::new("Mug"));
}

#[tokio::test(start_paused = true)]
async fn a_listing_becomes_fba_only_once_its_default_channel_is_deleted() {
    let client = Client::with_mug(unlimited()).await;
    let channel = |code| json!({ "fulfillment_channel_code": code });
    client.write("MUG", &Write::patch_of("add", STOCK, channel("AMAZON_NA"))).await;
    assert!(!client.mug().fba);
    client.write("MUG", &Write::patch_of("delete", STOCK, channel("DEFAULT"))).await;
    assert!(client.mug().fba && client.mug().buyable);
}

#[tokio::test(start_paused = true)]
async fn a_put_drops_the_facts_that_it_leaves_out_and_keeps_the_sales_terms() {
    let client = Client::with_mug(unlimited()).await;
    let names =
        async || Vec::from_iter(client.item("MUG").await["attributes"].as_object().unwrap().keys().cloned());
    let mut body = json!({
        "productType": "PRODUCT", "requirements": "LISTING_OFFER_ONLY", "attributes": { "color": [{ "value": "red" }] },
    });
    client.write("MUG", &Write::Put(body.clone())).await;
    assert!(names().await.contains(&"item_name".into()));
    body["requirements"] = "LISTING".into();
    client.write("MUG", &Write::Put(body)).await;
    let mut left = names().await;
    left.sort();
    assert_eq!(left, ["color", "condition_type", STOCK, OFFER]);
}

#[tokio::test(start_paused = true)]
async fn only_a_put_creates_a_listing_and_only_a_live_delete_removes_one() {
    let client = Client::with_mug(unlimited()).await;
    client.write("MUGG", &Write::price("20")).await;
    client.write("MUGG", &Write::Delete).await;
    assert_eq!(client.get("MUGG").await.status, 404);

    client.amazon.plan_write(Some(SELLER), None, Fate::rejected_after(Duration::ZERO));
    let put = json!({ "productType": "PRODUCT", "attributes": { "brand": [{ "value": "Gated" }] } });
    client.write("JUG", &Write::Put(put)).await;
    let item = client.item("JUG").await;
    assert_eq!((&item["summaries"], &item["issues"][0]["attributeNames"]), (&json!([]), &json!(["brand"])));

    client.amazon.plan_write(None, None, Fate::Recorded { after: Duration::ZERO });
    for status in [200, 404] {
        client.write("MUG", &Write::Delete).await;
        assert_eq!(client.get("MUG").await.status, status);
    }
    assert!(!client.amazon.shopper_saw(SELLER, US, "MUG")[1].listed);
}

#[tokio::test(start_paused = true)]
async fn a_preview_or_a_bad_write_changes_nothing() {
    let client = Client::with_mug(unlimited()).await;
    let mug = format!("MUG?marketplaceIds={US}");
    let preview = client.write_to(&format!("{mug}&mode=VALIDATION_PREVIEW"), &Write::price("20")).await;
    assert_eq!(preview.body["status"], "VALID");
    for write in [Write::price("cheap"), Write::quantity(-1), Write::patch_of("merge", "color", json!({}))] {
        let answer = client.write_to(&mug, &write).await.body;
        assert_eq!(
            (&answer["status"], &answer["issues"][0]["severity"]),
            (&json!("INVALID"), &json!("ERROR"))
        );
    }
    for write in [
        Write::Put(json!({ "attributes": {} })),
        Write::Patch(json!({ "productType": "PRODUCT", "patches": [] })),
        Write::patch_of("move", OFFER, json!({})),
        Write::patch_of("replace", "purchasable_offer/0", json!({})),
    ] {
        assert_eq!(client.write_to(&mug, &write).await.status, 400, "{write:?}");
    }
    client.amazon.set_roles(SELLER, &[Role::InventoryAndOrderTracking]);
    assert_eq!(client.write_to(&mug, &Write::Delete).await.status, 403);
    assert_eq!((client.mug(), client.amazon.submissions()), (Listing::new("Mug"), Vec::new()));
}

#[tokio::test(start_paused = true)]
async fn each_kind_of_write_has_its_own_five_calls_a_second() {
    let client = Client::with_mug(AmazonOptions::default()).await;
    let target = format!("MUG?marketplaceIds={US}");
    for write in [Write::price("20"), Write::Delete] {
        for _ in 0..5 {
            client.write("MUG", &write).await;
        }
        assert_eq!(client.write_to(&target, &write).await.status, 429);
        sleep(SECOND / 5).await;
        assert_eq!(client.write_to(&target, &write).await.headers["x-amzn-ratelimit-limit"], "5.0");
    }
}
