//! Why a listing can't be bought, and who can buy it at what price.

use serde_json::{Value, json};
use trueshelf_core::listing::{FbaStock, InventoryRow, ReasonCode, Snapshot, State};

use crate::support::*;

fn offering(item: Value, offers: &[Value]) -> Value {
    item.with("attributes/purchasable_offer", offers)
}

fn dated(field: &str, date: impl serde::Serialize) -> Value {
    submitted("ALL", 12.5).with(field, json!({"value": date}))
}

fn fba() -> Value {
    unbuyable().with("fulfillmentAvailability", json!([{"fulfillmentChannelCode": "AMAZON_NA"}]))
}

#[track_caller]
fn assert_reason(item: Value, code: ReasonCode, words: &str) {
    let facts = snapshot(item.clone()).facts;
    assert_eq!((facts.reason_code, facts.reason.as_deref()), (Some(code), Some(words)), "{item}");
}

#[test]
fn the_surest_reason_is_given() {
    let sold_out = || unbuyable().with("fulfillmentAvailability/0/quantity", 0);
    let children = json!([{"relationships": [{"type": "VARIATION", "childSkus": ["LAMP-S"]}]}]);
    let excused = enforced("LISTING_SUPPRESSED").with("enforcements/exemption/status", "EXEMPT");
    for (item, code) in [
        (item().with("issues", [issue("1", "ERROR")]), None),
        (sold_out().with("issues", [enforced("LISTING_SUPPRESSED")]), Some(ReasonCode::Suppressed)),
        (sold_out().with("issues", [enforced("CATALOG_ITEM_REMOVED")]), Some(ReasonCode::Suppressed)),
        (sold_out().with("relationships", children), Some(ReasonCode::VariationParent)),
        (sold_out().with("issues", [excused]), Some(ReasonCode::OutOfStock)),
        (unbuyable().with("issues", [issue("1", "ERROR")]), Some(ReasonCode::Error)),
        (unbuyable().without("offers"), Some(ReasonCode::NoPrice)),
        (unbuyable().with("issues", [issue("1", "WARNING")]), Some(ReasonCode::Unexplained)),
    ] {
        let facts = snapshot(item).facts;
        assert_eq!((facts.reason_code, facts.reason.is_some()), (code, code.is_some()));
    }
}

#[test]
fn a_closed_offer_gives_its_date_ahead_of_a_stray_error_a_missing_price_or_no_stock() {
    let stray_error = unbuyable().with("issues", [issue("8541", "ERROR")]);
    let sold_out = unbuyable().with("fulfillmentAvailability/0/quantity", 0);
    for item in [unbuyable(), fba(), unbuyable().without("offers"), stray_error, sold_out] {
        for date in ["2021-03-01T00:00:00.000Z", "2021-03-01", "2021-03-01T08:00:00"] {
            let closed = offering(item.clone(), &[dated("end_at", date)]);
            assert_reason(closed, ReasonCode::OfferClosed, "The offer ended on 2021-03-01");
        }
        let early = offering(item, &[dated("start_at", "2099-03-01T00:00:00.000Z")]);
        assert_reason(early, ReasonCode::OfferNotStarted, "The offer starts on 2099-03-01");
    }
}

#[test]
fn dates_that_close_no_offer_of_this_store_to_consumers_explain_nothing() {
    let closed = || dated("end_at", "2021-03-01");
    for offers in [
        vec![dated("end_at", Value::Null)],
        vec![dated("end_at", "2099-03-01").with("start_at/value", "2021-03-01")],
        vec![closed().with("marketplace_id", CA), submitted("ALL", 12.5)],
        vec![closed().with("audience", "B2B"), submitted("ALL", 12.5)],
        vec![closed(), submitted("BZR", 12.5)],
    ] {
        assert_reason(offering(unbuyable(), &offers), ReasonCode::Unexplained, "Amazon gives no reason");
    }
}

#[test]
fn the_attributes_show_other_causes_too() {
    use ReasonCode::*;
    let with = |name: &str, value: Value| unbuyable().with(&format!("attributes/{name}"), [value]);
    let own = |field: &str, value: Value| json!({"fulfillment_channel_code": "DEFAULT", field: value});
    let bounded =
        |bound: &str, amount| with("purchasable_offer", submitted("ALL", 12.5).with(bound, priced(amount)));
    let stray_error = [issue("8541", "ERROR")];
    for (item, code, words) in [
        (
            with("parentage_level", json!({"value": "parent"})),
            VariationParent,
            "A variation parent: only its children are sold",
        ),
        (
            with("merchant_release_date", json!({"value": "2099-05-01T00:00:00Z"})),
            OfferNotStarted,
            "It goes on sale on 2099-05-01",
        ),
        (
            with("fulfillment_availability", own("restock_date", json!("2099-06-01"))),
            OutOfStock,
            "Out of stock until 2099-06-01",
        ),
        (
            with("fulfillment_availability", own("quantity", json!(0))).without("fulfillmentAvailability"),
            OutOfStock,
            "Out of stock",
        ),
        (
            bounded("minimum_seller_allowed_price", 15.0),
            PriceOutOfBounds,
            "Its price, 12.50 USD, is below the minimum that the seller set, 15.00 USD",
        ),
        (
            bounded("maximum_seller_allowed_price", 9.99),
            PriceOutOfBounds,
            "Its price, 12.50 USD, is above the maximum that the seller set, 9.99 USD",
        ),
        (
            with("skip_offer", json!({"value": true})).without("offers"),
            NoPrice,
            "It was listed with no offer",
        ),
        (unbuyable().without("offers"), NoPrice, "It has no price"),
    ] {
        assert_reason(item.with("issues", stray_error.clone()), code, words);
    }
    assert_reason(
        unbuyable().without("fulfillmentAvailability"),
        OutOfStock,
        "Out of stock: Amazon has been given no quantity",
    );
}

#[test]
fn a_price_that_was_submitted_is_not_missing_and_the_likeliest_error_is_blamed() {
    let not_live = offering(unbuyable().without("offers"), &[submitted("ALL", 12.5)]);
    assert_reason(not_live.clone(), ReasonCode::Unexplained, "Amazon gives no reason");

    let approval = issue("18299", "ERROR").with("categories", ["QUALIFICATION_REQUIRED"]);
    let errors = not_live.with("issues", [issue("100", "ERROR"), approval]);
    assert_reason(errors, ReasonCode::Error, "Amazon reports an error: Something is wrong (issue 18299)");
}

#[test]
fn stock_by_location_is_summed_and_is_the_sellers_own() {
    let submitted =
        ["3b1f6c52", "c94d2e07"].map(|code| json!({"fulfillment_channel_code": code, "quantity": 12}));
    let stocked = item()
        .with("fulfillmentAvailability", stock_in(&[("DEFAULT", 0), ("3b1f6c52", 10), ("c94d2e07", 4)]))
        .with("attributes/fulfillment_availability", submitted);
    let facts = snapshot(stocked).facts;
    assert_eq!(
        (facts.quantity, facts.submitted_quantity, facts.channel.as_deref()),
        (Some(14), Some(24), Some("DEFAULT"))
    );

    let sold_out = unbuyable().with("fulfillmentAvailability", stock_in(&[("DEFAULT", 0), ("3b1f6c52", 0)]));
    assert_reason(sold_out, ReasonCode::OutOfStock, "Out of stock");
}

#[test]
fn only_businesses_can_buy_a_listing_with_no_open_offer_to_consumers() {
    let to_businesses = || offer("B2B", "11.90").with("audience/value", "B2B");
    let haul = offer("B2C", "4.99").with("audience/value", "BZR");
    let both = || item().with("offers", [offer("B2C", "12.50"), to_businesses()]);
    for (item, business_only, price) in [
        (offering(item().with("offers", [to_businesses()]), &[submitted("B2B", 11.9)]), true, None),
        (offering(both(), &[dated("end_at", "2021-03-01"), submitted("B2B", 11.9)]), true, Some("12.50")),
        (both(), false, Some("12.50")),
        (item().with("offers", [haul]), false, Some("4.99")),
    ] {
        let Snapshot { state, facts, .. } = snapshot(item);
        assert_eq!(
            (state, facts.reason_code, facts.business_only),
            (State::Buyable, None, Some(business_only))
        );
        assert_eq!(facts.price.map(|price| price.amount).as_deref(), price);
    }
}

#[test]
fn a_sale_lowers_the_price_and_not_the_submitted_price() {
    let sale = json!([{"schedule": [{"value_with_tax": 9.5, "start_at": at(-10), "end_at": at(10)}]}]);
    let offers = [submitted("B2B", 8.0), submitted("ALL", 12.5).with("discounted_price", sale)];
    let facts = snapshot(offering(item(), &offers).with("offers/0/price/amount", "9.50")).facts;
    assert_eq!(
        [facts.price, facts.submitted_price].map(|it| it.unwrap().to_string()),
        ["9.50 USD", "12.50 USD"]
    );
}

fn row(fn_sku: &str, [fulfillable, inbound, reserved]: [u64; 3]) -> InventoryRow {
    let stock = FbaStock { fulfillable, inbound, reserved, unfulfillable: 0, read_at: at(5) };
    InventoryRow { fn_sku: Some(fn_sku.to_owned()), stock }
}

#[test]
fn an_fba_listing_with_nothing_fulfillable_is_out_of_stock() {
    use ReasonCode::*;
    let labelled = || fba().with("summaries/0/fnSku", "X-NEW");
    let with_own_stock =
        labelled().with("fulfillmentAvailability", stock_in(&[("AMAZON_NA", 0), ("DEFAULT", 3)]));
    let once_own = labelled().with(
        "attributes/fulfillment_availability",
        [json!({"fulfillment_channel_code": "DEFAULT", "quantity": 5})],
    );
    let unknown = "Amazon gives no reason; check its stock at Amazon";
    for (item, rows, code, words) in [
        (labelled(), vec![row("X-NEW", [0, 0, 0])], OutOfStock, "Out of stock at Amazon"),
        (
            labelled().with("issues", [issue("1", "ERROR")]),
            vec![row("X-OLD", [9, 0, 0]), row("X-NEW", [0, 40, 2])],
            OutOfStock,
            "Out of stock at Amazon, with 40 inbound, 2 reserved",
        ),
        (
            labelled(),
            vec![row("X-NEW", [6, 0, 0])],
            Unexplained,
            "Amazon gives no reason, though it has stock to ship",
        ),
        (once_own, vec![row("X-NEW", [0, 0, 0])], OutOfStock, "Out of stock at Amazon"),
        (with_own_stock, vec![row("X-NEW", [0, 0, 0])], Unexplained, "Amazon gives no reason"),
        (labelled(), vec![row("X-OLD", [0, 0, 0])], Unexplained, unknown),
        (labelled(), vec![], Unexplained, unknown),
    ] {
        let facts = snapshot(item).with_inventory(&key(), &rows, at(0)).facts;
        assert_eq!((facts.reason_code, facts.reason.as_deref()), (Some(code), Some(words)));
    }
}

#[test]
fn stock_at_amazon_outlasts_a_read_until_the_listing_can_be_bought() {
    let sold_out = snapshot(fba()).with_inventory(&key(), &[row("X", [0, 40, 0])], at(0));
    assert_eq!(sold_out.after(&found(fba()), at(60)).facts, sold_out.facts);

    let restocked = sold_out.after(&found(fba().with("summaries/0/status", ["BUYABLE"])), at(60));
    assert_eq!((restocked.facts.fba_stock, restocked.wants_fba_stock()), (None, false));
}
