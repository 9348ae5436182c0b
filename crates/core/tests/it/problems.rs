//! What a read shows to be wrong, and how people name times.

use jiff::Timestamp;
use serde_json::{Value, json};
use trueshelf_core::ListingKey;
use trueshelf_core::problem::ProblemKind::*;
use trueshelf_core::problem::{Moment, NamedPeriod, Problem, ProblemKind, ProblemRecord, review, time_zone};

use crate::support::*;

/// The problems that are open after reads of these items, one after another.
fn open_after(items: &[Value]) -> Vec<ProblemRecord> {
    let mut open: Vec<ProblemRecord> = Vec::new();
    for item in items {
        let findings = snapshot(item.clone()).findings(&key(), at(0), false);
        let review = review(&key(), None, open.clone(), findings, at(0));
        open.retain(|it| review.closed.iter().chain(&review.updated).all(|changed| changed.kind != it.kind));
        open.extend(review.updated.into_iter().chain(review.opened));
    }
    open.sort_by_key(|problem| problem.kind);
    open
}

fn kinds_after(items: &[Value]) -> Vec<ProblemKind> {
    open_after(items).iter().map(|problem| problem.kind).collect()
}

fn sold_out(item: Value) -> Value {
    item.with("fulfillmentAvailability/0/quantity", 0)
}

fn erring() -> Value {
    unbuyable().with("issues", [issue("8541", "ERROR")])
}

#[test]
fn each_sure_cause_is_a_problem_of_its_own() {
    let offer = submitted("ALL", 12.5)
        .with("end_at/value", "2021-03-01")
        .with("minimum_seller_allowed_price", priced(20.0));
    let item = sold_out(item())
        .with("summaries/0/status", json!([]))
        .with("issues", [enforced("LISTING_SUPPRESSED"), issue("8541", "ERROR")])
        .with("attributes/purchasable_offer", [offer]);
    assert_eq!(
        kinds_after(&[item]),
        [Suppressed, PriceOutOfBounds, HiddenFromSearch, OfferClosed, OutOfStock]
    );
}

#[test]
fn a_listing_that_can_be_bought_has_a_problem_only_if_it_is_hidden_or_for_businesses() {
    assert_eq!(kinds_after(&[sold_out(item()).with("issues", [issue("1", "ERROR")])]), []);
    assert_eq!(kinds_after(&[item().with("offers", [offer("B2B", "9.00")])]), [BusinessOnly]);

    let hidden =
        item().with("summaries/0/status", ["BUYABLE"]).with("issues", [enforced("SEARCH_SUPPRESSED")]);
    let [problem] = &open_after(&[hidden])[..] else { panic!("it has one problem") };
    assert_eq!(problem.detail, "Hidden from search: Something is wrong (issue 900)");
    assert_eq!(problem.issue_codes, ["900"]);
}

#[test]
fn an_error_opens_a_problem_only_if_nothing_surer_explains_it_and_no_sell_out_closes_it() {
    assert_eq!(kinds_after(&[sold_out(erring())]), [OutOfStock]);
    assert_eq!(kinds_after(&[erring(), sold_out(erring())]), [Error, OutOfStock]);
    assert_eq!(kinds_after(&[erring(), sold_out(unbuyable())]), [OutOfStock]);
    assert_eq!(kinds_after(&[unbuyable(), erring()]), [Error]);
}

#[test]
fn a_warning_or_an_error_that_grows_into_a_suppression_opens_one() {
    let suppressed = unbuyable().with("issues", [enforced("LISTING_SUPPRESSED")]);
    for before in [
        item().with("issues", [issue("900", "WARNING")]),
        unbuyable().with("issues", [issue("900", "ERROR")]),
    ] {
        assert_eq!(kinds_after(&[before, suppressed.clone()]), [Suppressed]);
    }
}

#[test]
fn a_variation_parent_has_no_problem_of_stock_price_or_search() {
    let parent = sold_out(erring())
        .without("offers")
        .with("summaries/0/status", json!([]))
        .with("attributes/parentage_level", [json!({"value": "parent"})]);
    let [record] = &open_after(std::slice::from_ref(&parent))[..] else { panic!("it has one problem") };
    let problem = Problem::new(record.clone(), None, None, at(0));
    assert_eq!(
        (problem.kind, problem.needs_attention, problem.is_worth_telling()),
        (VariationParent, false, false)
    );
    let suppressed = parent.with("issues", [enforced("LISTING_SUPPRESSED")]);
    assert_eq!(kinds_after(&[suppressed]), [Suppressed, VariationParent]);
}

#[test]
fn links_lead_to_the_listings_own_store_whatever_is_in_its_sku() {
    let links = |marketplace: &str| {
        let key = ListingKey {
            marketplace_id: marketplace.parse().unwrap(),
            sku: "A&b /é#".parse().unwrap(),
            ..key()
        };
        let record = ProblemRecord { key, ..open_after(&[unbuyable()]).remove(0) };
        let problem = Problem::new(record, Some("B0LAMP".to_owned()), None, at(0));
        json!([problem.seller_central_url, problem.product_url])
    };
    let inventory = "https://sellercentral.amazon.de/myinventory/inventory?searchField=all";
    let expected = [
        format!("{inventory}&searchTerm=A%26b%20%2F%C3%A9%23&mons_sel_mkid={DE}"),
        "https://www.amazon.de/dp/B0LAMP".into(),
    ];
    assert_eq!(links(DE), json!(expected));
    assert_eq!(links("UNKNOWN"), json!([null, null]));
}

#[test]
fn a_named_period_follows_the_calendar_of_its_time_zone() {
    // Still Sunday in New York, on the day that its clocks went back.
    let now: Timestamp = "2026-11-02T03:00:00Z".parse().unwrap();
    for (name, since, until) in [
        ("today", "2026-11-01T04:00:00Z", "2026-11-02T05:00:00Z"),
        ("yesterday", "2026-10-31T04:00:00Z", "2026-11-01T04:00:00Z"),
        ("this_week", "2026-10-26T04:00:00Z", "2026-11-02T05:00:00Z"),
        ("last_week", "2026-10-19T04:00:00Z", "2026-10-26T04:00:00Z"),
        ("this_month", "2026-11-01T04:00:00Z", "2026-12-01T05:00:00Z"),
        ("last_month", "2026-10-01T04:00:00Z", "2026-11-01T04:00:00Z"),
        ("2024-02", "2024-02-01T05:00:00Z", "2024-03-01T05:00:00Z"),
    ] {
        let zone = time_zone("America/New_York").unwrap();
        let period = name.parse::<NamedPeriod>().unwrap().resolve(now, zone).unwrap();
        assert_eq!(json!([period.since(), period.until()]), json!([since, until]), "{name}");
    }
    assert!("2026-13".parse::<NamedPeriod>().is_err() && time_zone("Mars/Olympus").is_err());
    assert!(time_zone("Asia/Calcutta").is_ok(), "Chrome still calls it that");
}

#[test]
fn a_date_is_a_whole_day_and_a_time_needs_its_offset() {
    let zone = time_zone("Asia/Tokyo").unwrap();
    let day: Moment = "2026-09-16".parse().unwrap();
    let bounds = [day.as_start(at(0), &zone).unwrap(), day.as_end(at(0), &zone).unwrap()];
    assert_eq!(json!(bounds), json!(["2026-09-15T15:00:00Z", "2026-09-16T15:00:00Z"]));
    let hour: Moment = "1h".parse().unwrap();
    assert_eq!((hour.as_start(at(0), &zone), hour.as_deadline(at(0), &zone)), (Ok(at(-3600)), Ok(at(3600))));
    assert!("2026-09-16T10:00".parse::<Moment>().is_err());
    assert!("9999-12-31".parse::<Moment>().unwrap().as_end(at(0), &zone).is_err());
}
