//! Whose events are taken, and for which marketplaces.

use trueshelf_core::event::HeldReason::{self, OutOfScope, Untrusted};
use trueshelf_core::event::{Event, MissingMarketplace, OtherMarketplaces, Scope, SellerScope, Verdict};

use crate::support::*;

fn stores(event: Event) -> Vec<String> {
    event.marketplace_ids.iter().map(|id| id.label().to_owned()).collect()
}

fn subscribed(subscription: &str, marketplaces: &[&str]) -> SellerScope {
    SellerScope { subscriptions: vec![subscription.to_owned()], ..selling_in(marketplaces) }
}

#[test]
fn guarantee_07_a_sender_that_is_not_configured_is_untrusted() {
    for message in [
        envelope(&status()).with("source", "my.own.bus"),
        envelope(&status()).with("source", source("111122223333", "another-app")),
        envelope(&status()).with("source", source("111122223333", &format!("{APP}-2"))),
        envelope(&status()).without("source"),
        status().with("NotificationMetadata/ApplicationId", "another-app"),
        status().without("NotificationMetadata/ApplicationId"),
        status().with("Payload/SellerId", "a1seller"),
        normalised().with("seller_id", "A2STRANGER"),
    ] {
        assert_eq!([reason(&message), reason(pipes(&sns(&message)))], [Untrusted; 2], "{message}");
    }
}

#[test]
fn an_empty_configuration_trusts_no_one() {
    for message in [status(), envelope(&status()), normalised()] {
        assert_eq!(held_in(&Scope::default(), message).reason, Untrusted);
    }
}

#[test]
fn the_aws_account_is_checked_only_where_it_is_pinned() {
    let elsewhere = envelope(&status()).with("source", source("999999999999", APP));
    let pinned = Scope { aws_account_id: Some("111122223333".to_owned()), ..scope() };
    assert_eq!(held_in(&pinned, &elsewhere).reason, Untrusted);
    assert_eq!(accepted_in(&pinned, envelope(&status())), accepted(elsewhere));
}

#[test]
fn a_subscription_is_checked_against_the_region_that_the_event_names() {
    let scope = scope_of([subscribed("sub-1", &[US]), subscribed("sub-eu", &[DE])]);
    assert_eq!(stores(accepted_in(&scope, status())), ["US"]);
    for message in [
        status().with("Payload/MarketplaceId", DE),
        status().without("NotificationMetadata/SubscriptionId"),
        quantity().with("NotificationMetadata/SubscriptionId", "sub-9"),
    ] {
        assert_eq!(held_in(&scope, message).reason, Untrusted);
    }
}

#[test]
fn a_normalised_record_is_checked_by_seller_and_marketplace_only() {
    let scope = Scope { application_id: None, ..scope_of([subscribed("sub-9", &[US])]) };
    assert_eq!(stores(accepted_in(&scope, normalised().with("source", "my-adapter"))), ["US"]);
    assert_eq!(held_in(&scope, normalised().with("marketplace_id", DE)).reason, OutOfScope);
}

#[test]
fn trusting_the_adapter_does_not_extend_to_amazons_forms() {
    let scope = Scope { trust_adapter: true, sellers: [].into(), ..scope() };
    assert_eq!(stores(accepted_in(&scope, normalised())), ["US"]);
    assert_eq!(held_in(&scope, status()).reason, Untrusted);
}

#[test]
fn another_marketplace_is_held_under_its_seller_unless_it_is_ignored() {
    let stray = status().with("Payload/MarketplaceId", DE);
    let held = held(&stray);
    assert_eq!((held.reason, held.seller_id), (OutOfScope, SELLER.parse().ok()));

    let scope =
        scope_of([SellerScope { other_marketplaces: OtherMarketplaces::Ignore, ..selling_in(&[US]) }]);
    assert_eq!(verdict(&scope, stray), Verdict::Ignore);
    assert_eq!(verdict(&scope, normalised().with("marketplace_id", DE)), Verdict::Ignore);
}

#[test]
fn guarantee_07_a_missing_marketplace_is_not_guessed_even_where_there_is_only_one() {
    for message in [status().without("Payload/MarketplaceId"), issues().with("Payload/MarketplaceId", "")] {
        assert_eq!(held_in(&scope_of([selling_in(&[US])]), message).reason, HeldReason::MissingMarketplace);
    }
}

#[test]
fn the_configuration_may_supply_a_missing_marketplace() {
    let supplied = |missing_marketplace| {
        let scope = scope_of([SellerScope { missing_marketplace, ..selling_in(&[US, CA]) }]);
        let event = accepted_in(&scope, status().without("Payload/MarketplaceId"));
        (event.claim.is_some(), stores(event).join(" "))
    };
    assert_eq!(supplied(MissingMarketplace::One(CA.parse().unwrap())), (true, "CA".to_owned()));
    assert_eq!(supplied(MissingMarketplace::All), (false, "CA US".to_owned()));
}

#[test]
fn a_quantity_event_concerns_each_marketplace_that_its_subscription_may_speak_for() {
    let anywhere = scope_of([selling_in(&[US, CA]), selling_in(&[DE])]);
    assert_eq!(stores(accepted_in(&anywhere, quantity())), ["DE", "CA", "US"]);
    let by_region = scope_of([subscribed("sub-1", &[US, CA]), subscribed("sub-eu", &[DE])]);
    assert_eq!(stores(accepted_in(&by_region, quantity())), ["CA", "US"]);
}
