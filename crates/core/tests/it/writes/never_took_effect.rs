//! The ways in which sellers have reported that an accepted write never took effect.

use trueshelf_core::write::Verdict::*;

use super::*;

#[test]
fn a_price_for_a_mistyped_sku_by_patch_or_by_feed() {
    for write in [price_patch(21.5), feed(&[price_patch(21.5)])] {
        let stored_alone = without_product(priced_at(21.5, "21.50"));
        Story::with_no_baseline(write.clone()).stays(stored_alone).is(NeverShowed, "attached to no product");
        Story::with_no_baseline(write).stays(GONE).is(NeverShowed, "no listing with this SKU");
    }
}

#[test]
fn a_new_listing_that_fails_later_checks() {
    let write = put(json!({"color": [{"value": "green"}], "purchasable_offer": [submitted("ALL", 21.5)]}));
    let gated = with_error(without_product(priced_at(21.5, "21.50")), "5665", "brand");
    Story::with_no_baseline(write.clone()).read(60, gated.clone()).is(Rejected, "no product, and has errors");
    // Sent again, it meets the errors of the first try.
    Story::of(gated.clone(), write)
        .read(60, gated)
        .is(Pending, "")
        .read(120, priced_at(21.5, "21.50"))
        .is(Live, "");
}

#[test]
fn a_new_listing_that_is_still_missing_after_two_days() {
    let mut story =
        Story::with_no_baseline(put(json!({"color": [{"value": "green"}]})).with("deadline", "2d"));
    story.read(47 * HOUR, GONE).is(Pending, "").read(48 * HOUR, GONE).is(NeverShowed, "never recorded");
}

#[test]
fn a_price_that_stayed_the_same() {
    let old = priced_at(20.0, "20.00");
    Story::of(old.clone(), price_patch(21.5)).stays(old).is(NeverShowed, "attributes have 20.00 USD");
}

#[test]
fn a_quantity_that_is_only_in_the_attributes() {
    Story::of(stocked_at(0, 0), json!({"quantity": 25}))
        .stays(stocked_at(25, 0))
        .is(Unclear, "never went live");
    Story::of(stocked_at(25, 25), json!({"quantity": 0}))
        .stays(stocked_at(0, 25))
        .is(NeverShowed, "recorded, not live");
}

#[test]
fn a_sale_or_a_bound_that_would_not_go() {
    let plain = priced_at(20.0, "20.00");
    let bounded =
        plain.clone().with("attributes/purchasable_offer/0/minimum_seller_allowed_price", priced(18.0));
    let cases = [
        ("discounted_price", on_sale(plain.clone(), 15.0, 9 * HOUR)),
        ("minimum_seller_allowed_price", bounded),
    ];
    for (field, item) in cases {
        for nothing in [json!([]), Value::Null] {
            let write = replace("purchasable_offer", json!([{"currency": "USD", field: nothing}]));
            Story::of(item.clone(), write.clone()).stays(item.clone()).is(NeverShowed, "never recorded");
            Story::of(item.clone(), write).read(60, plain.clone()).is(Recorded, "gone");
        }
    }
}

#[test]
fn naming_amazons_channel_that_left_the_sellers_beside_it() {
    let amazons = json!({"fulfillment_channel_code": "AMAZON_NA"});
    let write = replace("fulfillment_availability", json!([amazons]));
    let own = stocked_at(3, 3);
    let with = |entries: Value| own.clone().with("attributes/fulfillment_availability", entries);
    let both = with(json!([own["attributes"]["fulfillment_availability"][0], amazons]));
    Story::of(own.clone(), write.clone()).stays(both).is(NeverShowed, "DEFAULT");
    Story::of(own.clone(), write).read(60, with(json!([amazons]))).is(Recorded, "");
}

#[test]
fn a_deleted_listing_that_stayed_or_came_back() {
    Story::of(item(), json!({"delete": true})).stays(item()).is(NeverShowed, "still has the listing");
    let mut story = Story::of(item(), json!({"delete": true}));
    story.read(60, GONE).is(Live, "").read(6 * HOUR, item()).is(Superseded, "the listing is back");
}

#[test]
fn a_text_edit_that_brought_issues_on_attributes_it_never_touched() {
    let hidden = with_error(item(), "18448", "size").with("summaries/0/status", ["BUYABLE"]);
    let mut story = Story::of(
        item().with("attributes/color/0/value", "red"),
        replace("color", json!([{"value": "green"}])),
    );
    story.read(60, hidden).is(Recorded, "New since the write: Something is wrong (issue 18448)");
}
