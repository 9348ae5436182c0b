//! The four checks of a listing against its bins, and when no verdict is honest.

use trueshelf_core::Generation;
use trueshelf_core::listing::{self, Facts, Freshness, Listing, ReasonCode};
use trueshelf_core::warehouse::State::*;
use trueshelf_core::warehouse::{Comparison, State, Supply, WarehouseSide};

use crate::support::*;
use crate::warehouse::{assignment, id, product};

fn buyable() -> Listing {
    Listing {
        key: key(),
        state: listing::State::Buyable,
        since: snapshot(item()).since,
        freshness: Freshness::Clean,
        error: None,
        generation: Generation(1),
        applied_generation: Generation(1),
        verified_at: Some(at(5)),
        next_read_at: None,
        version: 1,
        facts: snapshot(item()).facts,
    }
}

fn unbuyable(state: listing::State, quantity: i64) -> Listing {
    Listing { state, facts: Facts { quantity: Some(quantity), ..buyable().facts }, ..buyable() }
}

/// `active` is none where the catalogue has no such product.
fn side(active: Option<bool>, states: &[State]) -> WarehouseSide {
    let assignments: Vec<_> = states.iter().copied().map(assignment).collect();
    let can_be_picked = assignments.iter().any(|it| it.bin.is_some());
    WarehouseSide {
        sku: id("X"),
        product: active.map(|active| product("US", active, &["W1"])),
        assignments,
        can_be_picked,
    }
}

fn verdict(side: WarehouseSide, listing: &Listing) -> String {
    match side.compare(listing, at(0)) {
        Comparison::Differs(mismatch) => format!("{} {}", mismatch.priority, mismatch.check),
        other => format!("{other:?}"),
    }
}

#[test]
fn what_can_be_bought_needs_a_product_and_a_bin_to_pick_from() {
    for (side, expected) in [
        (side(Some(true), &[Assigned]), "Agrees"),
        (side(Some(true), &[Waiting, Assigned]), "Agrees"),
        (side(Some(false), &[Draining]), "high selling_withdrawn"),
        (side(Some(true), &[Released]), "high selling_withdrawn"),
        (side(Some(true), &[Draining, Released]), "low selling_withdrawn"),
        (side(Some(true), &[Waiting]), "high nowhere_to_pick"),
        (WarehouseSide { can_be_picked: false, ..side(Some(true), &[Assigned]) }, "high nowhere_to_pick"),
        (side(None, &[]), "high no_product"),
    ] {
        assert_eq!(verdict(side.clone(), &buyable()), expected, "{side:?}");
    }
}

#[test]
fn what_has_a_bin_and_cannot_be_bought_ranks_first_with_stock_or_an_issue() {
    use listing::State::{NotBuyable, NotFound};
    let for_sale = || side(Some(true), &[Assigned]);
    let (mut with_issue, mut hidden) = (unbuyable(NotBuyable, 0), for_sale());
    with_issue.facts.issues = snapshot(item().with("issues", vec![issue("8541", "ERROR")])).facts.issues;
    hidden.product.as_mut().unwrap().snapshot.published = false;
    for (side, listing, expected) in [
        (for_sale(), with_issue, "high cannot_be_bought"),
        (for_sale(), unbuyable(NotBuyable, 3), "high cannot_be_bought"),
        (for_sale(), unbuyable(NotBuyable, 0), "low cannot_be_bought"),
        (for_sale(), unbuyable(NotFound, 0), "low cannot_be_bought"),
        (hidden, unbuyable(NotBuyable, 3), "Agrees"),
        (side(Some(true), &[Waiting]), unbuyable(NotBuyable, 3), "Agrees"),
        (side(Some(false), &[Draining]), unbuyable(NotBuyable, 3), "Agrees"),
        (side(None, &[]), unbuyable(NotBuyable, 3), "low no_product"),
        (side(None, &[]), unbuyable(NotFound, 3), "Agrees"),
    ] {
        assert_eq!(verdict(side.clone(), &listing), expected, "{side:?}");
    }
}

#[test]
fn what_amazon_holds_and_what_is_not_known_gets_no_verdict() {
    let of = |facts| verdict(side(None, &[]), &Listing { facts, ..buyable() });
    assert_eq!(of(Facts { channel: Some("AMAZON_NA".into()), ..buyable().facts }), "FulfilledByAmazon");
    assert_eq!(of(Facts { channel: None, ..buyable().facts }), "Unknown");
    assert_eq!(of(Facts { reason_code: Some(ReasonCode::VariationParent), ..buyable().facts }), "Agrees");
    for freshness in [Freshness::Dirty, Freshness::Failing, Freshness::Unconfirmed] {
        assert_eq!(verdict(side(None, &[]), &Listing { freshness, ..buyable() }), "Unknown");
    }
    assert_eq!(verdict(side(None, &[Assigned]), &buyable()), "Unknown");
}

#[test]
fn a_recent_change_on_either_side_gets_its_grace() {
    let withdrawn = || side(Some(false), &[Draining]);
    let (mut new_product, mut new_state) = (withdrawn(), withdrawn());
    new_product.product.as_mut().unwrap().changed_at = at(1);
    new_state.assignments[0].since = at(1);
    assert_eq!(verdict(new_product, &buyable()), "TooRecent");
    assert_eq!(verdict(new_state, &buyable()), "TooRecent");
    assert_eq!(
        verdict(
            withdrawn(),
            &Listing { since: listing::Since { state: Some(at(1)), ..buyable().since }, ..buyable() }
        ),
        "TooRecent"
    );
}

#[test]
fn a_mismatch_shows_the_age_of_both_sides() {
    let Comparison::Differs(it) = side(Some(false), &[]).compare(&buyable(), at(0)) else {
        panic!("they agree")
    };
    assert_eq!((it.verified_at, it.product_as_of), (Some(at(5)), Some(at(0))));
}

#[test]
fn a_marketplace_has_only_the_catalogue_that_the_user_gave_it() {
    let supply = |seller: Option<&str>, marketplace, country| Supply {
        seller: seller.map(id),
        marketplace: id(marketplace),
        country: id(country),
        warehouses: Vec::new(),
    };
    let all = [
        supply(None, CA, "CA"),
        supply(Some("OTHER"), US, "ES"),
        supply(None, US, "US"),
        supply(Some(SELLER), US, "MX"),
    ];
    let chosen = |count| Supply::of(&key().storefront(), &all[..count]).map(|it| it.country.as_str());
    assert_eq!([2, 3, 4].map(chosen), [None, Some("US"), Some("MX")]);
}
