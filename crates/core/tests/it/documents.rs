//! Which answers count, and what is drawn from them.

use serde_json::{Value, json};
use trueshelf_core::listing::{
    DATASETS, Document, DocumentError, Observation, Price, ReasonCode, Snapshot, State,
};
use trueshelf_core::{MAX_JSON_BYTES, MAX_JSON_DEPTH};

use crate::support::*;

fn parse(answer: impl ToString) -> Result<Document, DocumentError> {
    Document::parse(&key(), &answer.to_string())
}

#[test]
fn guarantee_06_an_answer_that_is_not_an_item_does_not_count() {
    for answer in [
        "",
        "{}",
        "null",
        "<html>",
        r#"{"errors": []}"#,
        r#"{"sku": "LAMP", "summaries": {}}"#,
        r#"{"sku": "LAMP", "summaries": [{}]}"#,
        r#"{"sku": "LAMP", "attributes": 7}"#,
        r#"{"sku": "OTHER", "sku": "LAMP"}"#,
        r#"["LAMP", [], [], [], [], []]"#,
    ] {
        assert!(matches!(parse(answer), Err(DocumentError::Unreadable(_))), "{answer}");
    }
}

#[test]
fn guarantee_06_an_answer_about_another_sku_does_not_count() {
    for sku in ["OTHER", "lamp", "LAMP "] {
        assert!(
            matches!(parse(item().with("sku", sku)), Err(DocumentError::OtherSku(named)) if named == sku)
        );
    }
}

#[test]
fn guarantee_06_an_answer_about_another_store_does_not_count() {
    let issue_in =
        |stores: &[&str]| item().with("issues", [issue("1", "ERROR").with("marketplaceIds", stores)]);
    for answer in [
        item().with("summaries/0/marketplaceId", CA),
        item().with("summaries", [US, CA].map(|id| json!({"marketplaceId": id, "status": []}))),
        item().with("offers/0/marketplaceId", CA),
        item().with("relationships", [json!({"marketplaceId": CA})]),
        issue_in(&[CA]),
    ] {
        assert!(matches!(parse(&answer), Err(DocumentError::OtherMarketplace(id)) if id == CA), "{answer}");
    }
    assert!(parse(issue_in(&[CA, US])).is_ok());
}

#[test]
fn a_document_has_the_same_limits_as_an_event() {
    assert!(parse(padded(item(), MAX_JSON_BYTES)).is_ok());
    assert!(matches!(parse(padded(item(), MAX_JSON_BYTES + 1)), Err(DocumentError::TooLarge(_))));
    assert!(parse(item().with("deep", nested(MAX_JSON_DEPTH - 1))).is_ok());
    assert!(matches!(parse(item().with("deep", nested(MAX_JSON_DEPTH))), Err(DocumentError::Unreadable(_))));
}

#[test]
fn a_document_has_every_dataset_and_keeps_unknown_fields() {
    let document = parse(json!({"sku": "LAMP", "attributes": null, "novel": 1})).unwrap();
    assert_eq!(DATASETS.map(|name| document.json()[name].to_string()), ["[]", "{}", "[]", "[]", "[]", "[]"]);
    assert_eq!(document.json()["novel"], 1);
}

#[test]
fn a_healthy_listing_gives_its_facts_and_no_reason() {
    assert_eq!(
        json!(snapshot(item()).facts),
        json!({
            "asin": "B0LAMP", "title": "Desk lamp", "discoverable": true,
            "price": {"amount": "12.50", "currency": "USD"},
            "submitted_price": null, "business_only": false,
            "quantity": 7, "submitted_quantity": null, "channel": "DEFAULT", "fba_stock": null,
            "issues": [], "reason": null, "reason_code": null,
        })
    );
}

#[test]
fn buyable_and_discoverable_are_independent() {
    for (status, state, discoverable) in [
        (json!(["BUYABLE"]), State::Buyable, false),
        (json!(["DISCOVERABLE"]), State::NotBuyable, true),
        (json!([]), State::NotBuyable, false),
    ] {
        let read = snapshot(item().with("summaries/0/status", status));
        assert_eq!((read.state, read.facts.discoverable), (state, Some(discoverable)));
    }
}

#[test]
fn report_13_an_item_with_no_summary_is_incomplete() {
    let read = snapshot(json!({"sku": "LAMP", "summaries": [], "issues": [issue("13013", "ERROR")]}));
    assert_eq!((read.state, read.facts.reason_code), (State::Incomplete, Some(ReasonCode::Incomplete)));
    assert_eq!(read.facts.discoverable, None);
    assert!(read.facts.reason.unwrap().contains("13013"));
}

#[test]
fn report_14_live_stock_is_told_apart_from_submitted_stock() {
    let submitted = json!([{"fulfillment_channel_code": "DEFAULT", "quantity": 12}]);
    let sold_out = item().with("fulfillmentAvailability/0/quantity", 0);
    let facts = snapshot(sold_out.with("attributes/fulfillment_availability", submitted)).facts;
    assert_eq!((facts.quantity, facts.submitted_quantity), (Some(0), Some(12)));
}

#[test]
fn stock_at_amazon_is_unknown_and_not_zero() {
    let channels = json!([{"fulfillmentChannelCode": "AMAZON_NA"}]);
    let facts = snapshot(unbuyable().with("fulfillmentAvailability", channels)).facts;
    assert_eq!((facts.quantity, facts.channel.as_deref()), (None, Some("AMAZON_NA")));
    assert_eq!(facts.reason_code, Some(ReasonCode::Unexplained));
}

#[test]
fn the_price_is_the_one_for_all_consumers() {
    let members = offer("B2C", "11.00").with("audience/value", "MEMBERS");
    let everyone = offer("B2C", "").with("audience/value", "ALL").with("price/amount", 12.5);
    let facts = snapshot(item().with("offers", [offer("B2B", "9.00"), members, everyone])).facts;
    assert_eq!(facts.price, Some(Price { amount: "12.5".to_owned(), currency: "USD".to_owned() }));
}

#[test]
fn an_exemption_holds_until_it_expires() {
    let enforcements = |expiry| {
        snapshot(item().with("issues", [exempt_until(at(expiry))])).facts.issues()[0].enforcements.len()
    };
    assert_eq!([enforcements(1), enforcements(0)], [0, 1]);
}

#[test]
fn a_listing_that_is_gone_keeps_its_document_and_can_come_back() {
    let first = snapshot(item());
    let gone = first.after(&Observation::NotFound, at(10)).after(&Observation::NotFound, at(20));
    assert_eq!((gone.state, gone.since.state), (State::NotFound, Some(at(10))));
    assert_eq!((&gone.document, gone.facts.reason_code), (&first.document, Some(ReasonCode::NotFound)));

    let back = gone.after(&found(item()), at(30));
    assert_eq!((back.state, back.since.state, back.facts), (State::Buyable, Some(at(30)), first.facts));
}

#[test]
fn a_minor_field_that_is_absent_or_odd_costs_that_field_alone() {
    let issues =
        [json!({"message": "No code"}), json!({"code": 8541, "severity": null, "categories": "odd"})];
    let odd = item()
        .with("issues", issues)
        .with("summaries/0/itemName", 7)
        .with("offers/0", json!({"price": {"currency": "USD", "amount": "12.50"}}))
        .with("fulfillmentAvailability/0/quantity", "7");
    let read = snapshot(odd);
    let facts = &read.facts;
    assert_eq!((read.state, &facts.title, facts.quantity), (State::Buyable, &None, Some(7)));
    assert_eq!(facts.price, snapshot(item()).facts.price);
    assert_eq!(Vec::from_iter(facts.issues().iter().map(ToString::to_string)), ["No code", " (issue 8541)"]);
}

#[test]
fn guarantee_06_an_answer_is_doubtful_if_it_suddenly_lacks_what_no_listing_can() {
    let before = snapshot(item());
    for (after, missing) in [
        (item().without("summaries"), Some("summary")),
        (item().with("summaries/0/status", Value::Null), Some("status")),
        (item().without("attributes"), Some("attributes")),
        (item().without("offers"), Some("offer")),
        (item().without("fulfillmentAvailability"), Some("fulfilment channel")),
        (item().without("summaries").without("attributes"), Some("summary or attributes")),
        (unbuyable().without("offers").without("fulfillmentAvailability"), None),
        (item().with("summaries/0/status", json!([])), None),
    ] {
        assert_eq!(before.newly_missing(&found(after.clone())).as_deref(), missing);
        assert_eq!(snapshot(after.clone()).newly_missing(&found(after.clone())), None);
        assert_eq!(Snapshot::default().newly_missing(&found(after)), None);
    }
}

#[test]
fn each_since_belongs_to_its_own_fact() {
    let hidden = item().with("summaries/0/status", ["BUYABLE"]);
    let sold_out = item().with("summaries/0/status", json!([])).with("fulfillmentAvailability/0/quantity", 0);
    let suppressed = sold_out.clone().with("issues", [enforced("LISTING_SUPPRESSED")]);
    let mut read = snapshot(item());
    for (second, item) in [(10, hidden), (20, sold_out), (30, suppressed.clone()), (40, suppressed)] {
        read = read.after(&found(item), at(second));
    }
    let since =
        |read: &Snapshot| [read.since.hidden, read.since.state, read.since.unbuyable, read.since.reason];
    assert_eq!(since(&read), [10, 20, 20, 30].map(|second| Some(at(second))));

    let gone = read.after(&Observation::NotFound, at(50));
    assert_eq!(since(&gone), [None, Some(at(50)), Some(at(20)), Some(at(50))]);
    assert_eq!(since(&gone.after(&found(item()), at(60))), [None, Some(at(60)), None, None]);
}
