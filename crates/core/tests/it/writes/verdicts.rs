//! What each kind of write is compared with, and the rule of each verdict.

use trueshelf_core::write::Notice;
use trueshelf_core::write::Verdict::*;

use super::*;

#[test]
fn a_price_is_live_once_the_offer_has_it_and_keeps_its_evidence() {
    let mut story = Story::of(priced_at(20.0, "20.00"), price("21.50"));
    story.read(60, priced_at(21.5, "20.00")).is(Pending, "recorded, and not live yet");
    story.read(120, priced_at(21.5, "21.5")).is(Live, "The price is 21.5 USD");

    let field = json!(story.first().fields[0]);
    let amounts = ["before/submitted", "before/live", "last/submitted", "last/live"]
        .map(|path| field.pointer(&format!("/{path}/amount")).unwrap().clone());
    assert_eq!(amounts, ["20.00", "20.00", "21.50", "21.5"]);
    assert_eq!(
        (story.first().live_at, story.checks[0].took.map(|it| it.as_secs())),
        (Some(at(120)), Some(120))
    );
}

#[test]
fn a_read_that_began_before_the_write_was_accepted_does_not_count() {
    let mut story = Story::with_no_baseline(price("21.50").with("accepted_at", at(100).to_string()));
    story
        .read(99, priced_at(21.5, "21.50"))
        .read(100, priced_at(21.5, "21.50"))
        .is(Pending, "hasn't been read");
    story.read(101, priced_at(21.5, "21.50")).is(Live, "");
}

#[test]
fn a_price_is_of_one_audience_and_one_currency() {
    let both = |consumers: f64, businesses: f64| {
        item()
            .with("attributes/purchasable_offer", [submitted("B2B", businesses), submitted("ALL", consumers)])
            .with("offers", [offer("B2B", &businesses.to_string()), offer("B2C", &consumers.to_string())])
    };
    Story::of(both(20.0, 18.0), price("19")).stays(both(20.0, 18.0)).is(NeverShowed, "never recorded");
    Story::of(both(20.0, 18.0), price("19")).stays(both(20.0, 19.0)).is(NeverShowed, "never recorded");
    Story::of(both(20.0, 18.0), price("19").with("audience", "b2b")).read(60, both(20.0, 19.0)).is(Live, "");
    Story::with_no_baseline(price("19").with("currency", "CAD")).stays(both(19.0, 18.0)).is(NeverShowed, "");
}

#[test]
fn default_selectors_are_filled_in_on_either_side() {
    let bare = priced_at(21.5, "21.50").without("attributes/purchasable_offer/0/audience");
    let floor =
        |item: Value| item.with("attributes/purchasable_offer/0/minimum_seller_allowed_price", priced(400.0));
    let sent = json!([{"minimum_seller_allowed_price": [{"schedule": [{"value_with_tax": "400"}]}]}]);
    for item in [bare, priced_at(21.5, "21.50")] {
        Story::with_no_baseline(replace("purchasable_offer", sent.clone()))
            .read(60, floor(item))
            .is(Recorded, "");
    }
}

#[test]
fn a_sale_hides_a_price_and_fails_nothing() {
    let hidden = |until| on_sale(priced_at(21.5, "15.00"), 15.0, until);
    Story::with_no_baseline(price("21.50"))
        .read(60, hidden(9 * HOUR))
        .is(Unclear, "a sale at 15.00 USD hides it");

    let mut ending = Story::with_no_baseline(price("21.50"));
    ending.read(60, hidden(100)).is(Pending, "");
    ending.read(120, on_sale(priced_at(21.5, "21.50"), 15.0, 100)).is(Live, "");
}

#[test]
fn a_sale_at_the_wanted_amount_is_not_the_price() {
    let item = on_sale(priced_at(20.0, "15.00"), 15.0, 9 * HOUR);
    Story::of(item.clone(), price("15")).stays(item).is(NeverShowed, "never recorded");
}

#[test]
fn the_price_of_a_listing_that_shows_no_offer_is_unclear() {
    let sold_out = priced_at(21.5, "").with("offers", json!([])).with("summaries/0/status", ["DISCOVERABLE"]);
    Story::with_no_baseline(price("21.50"))
        .stays(sold_out)
        .is(Unclear, "no price while the listing can't be bought");
}

#[test]
fn a_quantity_is_live_once_the_channel_has_it() {
    let mut story = Story::of(stocked_at(3, 3), json!({"quantity": 10}));
    story.read(60, stocked_at(10, 3)).is(Pending, "recorded").read(120, stocked_at(10, 10)).is(Live, "10");

    let located =
        stocked_at(0, 0).with("fulfillmentAvailability", stock_in(&[("DEFAULT", 0), ("depot", 10)]));
    Story::with_no_baseline(json!({"quantity": 10, "channel": "depot"}))
        .read(60, located.clone())
        .is(Live, "");
    Story::with_no_baseline(json!({"quantity": 10})).stays(located).is(NeverShowed, "never recorded");
}

#[test]
fn a_lower_quantity_is_unclear_and_a_higher_one_never_showed() {
    let write = json!({"quantity": 10});
    Story::of(stocked_at(3, 3), write.clone())
        .stays(stocked_at(10, 8))
        .is(Unclear, "sales may have lowered it");
    Story::of(stocked_at(30, 30), write).stays(stocked_at(10, 30)).is(NeverShowed, "recorded, not live");
}

#[test]
fn sales_that_bring_the_stock_down_to_the_wanted_figure_are_not_the_write() {
    Story::of(stocked_at(10, 10), json!({"quantity": 9}))
        .stays(stocked_at(10, 9))
        .is(Unclear, "sales may have");
}

#[test]
fn a_later_notification_of_the_quantity_makes_it_live_once_it_is_recorded() {
    let notice = |quantity, second| Notice { channel: "DEFAULT", quantity, at: at(second) };
    let mut story = Story::of(stocked_at(3, 3), json!({"quantity": 10}));
    assert!(!story.checks[0].hear(&notice(10, -1)) && !story.checks[0].hear(&notice(9, 30)));
    assert!(story.checks[0].hear(&notice(10, 30)));
    story.read(60, stocked_at(3, 3)).is(Pending, "").read(120, stocked_at(10, 8)).is(Live, "A notification");
}

#[test]
fn no_stock_is_live_where_amazon_then_gives_no_figure() {
    let sold_out = stocked_at(0, 0)
        .with("fulfillmentAvailability", json!([]))
        .with("summaries/0/status", ["DISCOVERABLE"]);
    Story::of(stocked_at(3, 3), json!({"quantity": 0})).read(60, sold_out).is(Live, "can't be bought");
}

#[test]
fn handling_time_and_content_stop_at_recorded_and_only_what_was_sent_is_compared() {
    let handling = replace("fulfillment_availability", json!([{"lead_time_to_ship_max_days": 3}]));
    let slower =
        stocked_at(3, 3).with("attributes/fulfillment_availability/0/lead_time_to_ship_max_days", 3.0);
    Story::of(stocked_at(3, 3), handling).read(60, slower).is(Recorded, "no live view");

    let named = |name: &str| {
        let spanish = json!({"value": "Lámpara", "language_tag": "es_US", "marketplace_id": US});
        item().with(
            "attributes/item_name",
            [spanish, json!({"value": name, "language_tag": "en_US", "marketplace_id": US})],
        )
    };
    let rename = replace("item_name", json!([{"value": "Desk light", "language_tag": "en_US"}]));
    Story::of(named("Lamp"), rename)
        .read(60, named("Lamp"))
        .is(Pending, "")
        .read(120, named("Desk light"))
        .is(Recorded, "");
}

#[test]
fn fewer_or_reordered_bullet_points_are_not_the_old_ones() {
    let points = |texts: &[&str]| texts.iter().map(|text| json!({"value": text})).collect::<Value>();
    let with = |texts| item().with("attributes/bullet_point", points(texts));
    for sent in [&["a", "b"][..], &["c", "b", "a"]] {
        let mut story = Story::of(with(&["a", "b", "c"]), replace("bullet_point", points(sent)));
        story.read(60, with(&["a", "b", "c"])).is(Pending, "").read(120, with(sent)).is(Recorded, "");
    }
}

#[test]
fn nothing_follows_from_an_answer_with_no_attributes() {
    let removal = replace("color", json!([]));
    Story::with_no_baseline(removal).stays(item().with("attributes", json!({}))).is(Unclear, "no attributes");
}

#[test]
fn a_new_listing_is_recorded_when_it_is_no_404_and_live_with_a_summary() {
    let mut story = Story::with_no_baseline(put(json!({"color": [{"value": "green"}]})));
    story.read(60, GONE).is(Pending, "doesn't show it yet");
    story.read(120, without_product(item())).is(Pending, "recorded");
    story.read(180, item()).is(Live, "The listing exists");
}

#[test]
fn a_put_of_content_alone_on_a_listing_that_was_there_is_only_recorded() {
    let green = put(json!({"color": [{"value": "green"}]}));
    Story::of(item().with("attributes/color/0/value", "red"), green.clone())
        .read(60, item())
        .is(Recorded, "");
    Story::with_no_baseline(green).read(60, item()).is(Recorded, "");
}

#[test]
fn a_write_of_several_fields_has_the_verdict_of_its_worst() {
    let both = |live| {
        let offer = priced_at(21.5, "21.50");
        stocked_at(0, live)
            .with("offers", offer["offers"].clone())
            .with("attributes/purchasable_offer", [submitted("ALL", 21.5)])
    };
    let write = price("21.50").with("quantity", 0);
    Story::with_no_baseline(write.clone())
        .read(60, both(0))
        .is(Live, "price: The price is 21.50 USD. quantity: ");
    let mut story = Story::with_no_baseline(write);
    story.stays(both(4)).is(NeverShowed, "quantity: It is recorded, not live");
    assert_eq!(story.first().fields[0].verdict, Live);
}

#[test]
fn a_deletion_is_live_on_a_404() {
    Story::of(item(), json!({"delete": true}))
        .read(60, item())
        .is(Pending, "")
        .read(120, GONE)
        .is(Live, "no such listing");
}

#[test]
fn live_says_if_the_baseline_matched_already_and_counts_no_time() {
    let mut story = Story::of(priced_at(21.5, "21.50"), price("21.5"));
    story.read(60, priced_at(21.5, "21.50")).is(Live, "proves nothing");
    assert_eq!(story.checks[0].took, None);
}

#[test]
fn rejected_needs_an_error_that_is_new_and_names_the_field_and_says_that_it_is_inference() {
    let old = || priced_at(20.0, "20.00");
    let named = with_error(old(), "19037", "purchasable_offer");
    let by_category = old().with("issues", [issue("18155", "ERROR").with("categories", ["INVALID_PRICE"])]);
    for item in [named.clone(), by_category] {
        Story::of(old(), price("2")).read(60, item).is(Rejected, "inference");
    }
    let warned = named.clone().with("issues/0/severity", "WARNING");
    for item in [warned, with_error(old(), "90220", "color")] {
        Story::of(old(), price("2")).stays(item).is(NeverShowed, "never recorded");
    }
    Story::of(named.clone(), price("2")).stays(named.clone()).is(NeverShowed, "may be older");
    Story::with_no_baseline(price("2")).stays(named.clone()).is(NeverShowed, "(issue 19037)");
    Story::with_no_baseline(price("2")).read(60, old()).read(120, named).is(Rejected, "");
}

#[test]
fn content_that_is_stored_with_a_new_error_is_rejected() {
    let colour = replace("color", json!([{"value": "green"}]));
    let red = item().with("attributes/color/0/value", "red");
    Story::of(red.clone(), colour.clone())
        .read(60, with_error(item(), "90244", "color"))
        .is(Rejected, "90244");
    let mut late = Story::of(red, colour);
    late.read(60, item()).is(Recorded, "").read(300, with_error(item(), "90244", "color")).is(Rejected, "");
}

#[test]
fn what_amazon_refused_is_rejected_at_once_and_supersedes_nothing() {
    let answer = json!({"sku": "LAMP", "status": "INVALID", "submissionId": "f1", "issues": [issue("4000001", "ERROR")]});
    let mut story = Story::with_no_baseline(price("21.50").with("answer", answer.clone()));
    story.is(Rejected, "Amazon refused it: Something is wrong (issue 4000001)");
    assert_eq!((story.first().submission_id.as_deref(), story.checks[0].next_read_at), (Some("f1"), None));

    let mut story = Story::of(priced_at(20.0, "20"), price("21"));
    story.send(10, price("22").with("answer", answer)).read(60, priced_at(20.0, "20")).is(Pending, "");
}

#[test]
fn never_showed_tells_never_recorded_from_recorded_and_not_live() {
    let old = priced_at(20.0, "20.00");
    Story::of(old.clone(), price("21.50")).stays(old.clone()).is(NeverShowed, "never recorded");
    Story::of(old, price("21.50")).stays(priced_at(21.5, "20.00")).is(NeverShowed, "recorded, not live");
}

#[test]
fn a_listing_that_has_vanished_says_nothing_of_its_price() {
    Story::of(priced_at(20.0, "20"), price("21.50")).stays(GONE).is(Unclear, "no longer has the listing");
}
