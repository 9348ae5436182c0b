//! How each kind of listing is written, and what a correct copy says about it.

use serde_json::{Value, json};
use tokio::time::advance;
use trueshelf_sim::{Amazon, Cause, Expected, FbaStock, Listing, Location, Sale, US, Variation};

use crate::support::{Client, SECOND, SELLER, start, unlimited};

fn put(listing: Listing) -> (Value, Expected) {
    let amazon = Amazon::new(unlimited());
    amazon.put(SELLER, US, "MUG", listing);
    (amazon.item(SELLER, US, "MUG").unwrap(), amazon.expected(SELLER, US, "MUG").unwrap())
}

fn in_two_locations(east: i64) -> Listing {
    Listing {
        quantity: Some(0),
        submitted_quantity: Some(0),
        locations: vec![Location { quantity: east, ..Location::new("east", 12) }, Location::new("west", 4)],
        ..Listing::default()
    }
}

#[tokio::test(start_paused = true)]
async fn given_attributes_replace_add_and_remove() {
    let given =
        json!({ "item_name": [{ "value": "Cup" }], "size": [{ "value": "L" }], "condition_type": null });
    let (item, _) = put(Listing { attributes: given.as_object().unwrap().clone(), ..Listing::default() });
    let names: Vec<_> = item["attributes"].as_object().unwrap().keys().collect();
    assert_eq!(names, ["fulfillment_availability", "item_name", "purchasable_offer", "size"]);
    assert_eq!(item["attributes"]["item_name"], given["item_name"]);
}

#[tokio::test(start_paused = true)]
async fn stock_by_location_is_shown_summed_and_announced_by_channel() {
    let (item, expected) = put(in_two_locations(10));
    assert_eq!(
        item["fulfillmentAvailability"][1],
        json!({ "fulfillmentChannelCode": "east", "quantity": 10 })
    );
    assert_eq!(item["attributes"]["fulfillment_availability"][1]["quantity"], 12);
    assert_eq!(expected.quantity, Some(14));
    assert_eq!(put(Listing { fba: true, ..Listing::default() }).1.quantity, None);

    let amazon = Amazon::new(unlimited());
    amazon.put(SELLER, US, "MUG", in_two_locations(10));
    let sold = amazon.put(SELLER, US, "MUG", in_two_locations(9));
    let payloads: Vec<_> = sold.iter().map(|notification| notification.bare()["Payload"].take()).collect();
    let told = json!({ "SellerId": SELLER, "Sku": "MUG", "FulfillmentChannelCode": "east", "Quantity": 9 });
    assert_eq!(payloads, [told]);
}

#[tokio::test(start_paused = true)]
async fn an_offer_is_live_only_within_its_dates() {
    let closed = Listing { offer_ends: Some(start()), ..Listing::default() };
    let (item, expected) = put(Listing { buyable: false, cause: Some(Cause::OfferClosed), ..closed.clone() });
    assert_eq!(item["attributes"]["purchasable_offer"][0]["end_at"]["value"], "2026-03-02T09:00:00.000Z");
    assert_eq!(item["offers"], json!([]));
    assert_eq!((expected.state, expected.reason_code), ("not_buyable", Some("offer_closed")));

    for (listing, is_live) in [
        (Listing { shows_closed_offer: true, ..closed }, true),
        (Listing { offer_ends: Some(start() + SECOND), ..Listing::default() }, true),
        (Listing { offer_starts: Some(start()), ..Listing::default() }, true),
        (Listing { offer_starts: Some(start() + SECOND), ..Listing::default() }, false),
    ] {
        assert_eq!(put(listing.clone()).1.price.is_some(), is_live, "{listing:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_listing_without_a_summary_is_expected_to_be_incomplete() {
    let (_, expected) =
        put(Listing { has_summary: false, cause: Some(Cause::Incomplete), ..Listing::default() });
    assert_eq!((expected.state, expected.reason_code), ("incomplete", Some("incomplete")));
}

#[tokio::test(start_paused = true)]
async fn only_a_running_sale_sets_the_live_price() {
    let until = |ends| Listing {
        sale: Some(Sale { price: "9.99".into(), starts: start() - 60 * SECOND, ends }),
        minimum_price: Some("8".into()),
        ..Listing::default()
    };
    let (item, expected) = put(until(start() + SECOND));
    let offer = &item["attributes"]["purchasable_offer"][0];
    let submitted = |name: &str| offer[name][0]["schedule"][0]["value_with_tax"].as_f64().unwrap();
    assert_eq!(
        ["our_price", "discounted_price", "minimum_seller_allowed_price"].map(submitted),
        [12.5, 9.99, 8.0]
    );
    assert_eq!(item["offers"][0]["price"]["amount"], "9.99");
    assert_eq!(expected.price.unwrap(), "9.99");
    assert_eq!(put(until(start())).1.price.unwrap(), "12.50");
}

#[tokio::test(start_paused = true)]
async fn haul_is_for_consumers_and_a_business_offer_is_not() {
    let business = Listing { business_price: Some("11.90".into()), ..Listing::default() };
    let haul = Listing { price: None, haul_price: Some("4.99".into()), ..Listing::default() };
    for (listing, last_offer, price, business_only) in [
        (business.clone(), ["B2B", "B2B"], Some("12.50"), false),
        (Listing { price: None, ..business }, ["B2B", "B2B"], None, true),
        (haul, ["B2C", "BZR"], Some("4.99"), false),
    ] {
        let (item, expected) = put(listing);
        let offer = item["offers"].as_array().unwrap().last().unwrap();
        assert_eq!([&offer["offerType"], &offer["audience"]["value"]], last_offer);
        assert_eq!((expected.price.as_deref(), expected.business_only), (price, business_only));
    }
}

#[tokio::test(start_paused = true)]
async fn a_family_names_its_members_and_is_found_by_its_parent() {
    let client = Client::with_mug(unlimited()).await;
    for (sku, variation, level, relatives, relative) in [
        ("CUPS", Variation::Parent { children: vec!["RED".into()] }, "parent", "childSkus", "RED"),
        ("RED", Variation::Child { parent: "CUPS".into() }, "child", "parentSkus", "CUPS"),
    ] {
        client.amazon.put(SELLER, US, sku, Listing { variation: Some(variation), ..Listing::default() });
        let item = client.amazon.item(SELLER, US, sku).unwrap();
        assert_eq!(item["attributes"]["parentage_level"][0]["value"], level);
        assert_eq!(item["relationships"][0]["relationships"][0][relatives], json!([relative]));
    }
    assert_eq!(client.search("variationParentSku=CUPS").await.skus(), ["RED"]);
}

#[tokio::test(start_paused = true)]
async fn respelling_and_fba_stock_are_neither_announced_nor_an_update() {
    let amazon = Amazon::new(unlimited());
    amazon.put(SELLER, US, "MUG", in_two_locations(10));
    advance(SECOND).await;
    let respelled = Listing { respelled: true, fba_stock: Some(FbaStock::default()), ..in_two_locations(10) };
    assert!(amazon.put(SELLER, US, "MUG", respelled).is_empty());

    let item = amazon.item(SELLER, US, "MUG").unwrap();
    assert_eq!(item["summaries"][0]["lastUpdatedDate"], "2026-03-02T09:00:00.000Z");
    assert_eq!(item["summaries"][0]["status"], json!(["DISCOVERABLE", "BUYABLE"]));
    assert_eq!(item["offers"][0]["price"]["amount"], "12.5");
    assert_eq!(
        item["attributes"]["purchasable_offer"][0]["our_price"][0]["schedule"][0]["value_with_tax"],
        "12.50"
    );
    assert_eq!(item["fulfillmentAvailability"][0]["fulfillmentChannelCode"], "west");
}

#[tokio::test(start_paused = true)]
async fn content_has_the_size_asked_for_and_is_the_same_at_each_read() {
    let with = |content_bytes| put(Listing { content_bytes, ..Listing::default() }).0.to_string();
    for asked in [4_000, 12_000, 28_000] {
        let added = with(asked).len() - with(0).len();
        assert!((asked - 50..asked + 600).contains(&added), "{added} for {asked}");
        assert_eq!(with(asked), with(asked));
    }
}
