use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use trueshelf_sim::{Amazon, CA, Catalog, Cause, DE, Listing, MX, US, Variation};

use crate::support::{SELLER, start, unlimited};

const STORES: [&str; 3] = [US, CA, MX];

fn account(marketplaces: &[&str], skus: usize) -> (Amazon, Catalog) {
    let amazon = Amazon::new(unlimited());
    let mut catalog = Catalog::new(amazon.clone(), 1);
    catalog.stock_stores(SELLER, marketplaces, skus);
    (amazon, catalog)
}

/// By SKU and marketplace.
fn listings(amazon: &Amazon) -> BTreeMap<(String, String), Listing> {
    let entry = |(_, marketplace, sku): (String, String, String)| {
        let listing = amazon.listing(SELLER, &marketplace, &sku).unwrap();
        ((sku, marketplace), listing)
    };
    amazon.keys().into_iter().map(entry).collect()
}

fn percent(listings: &BTreeMap<(String, String), Listing>, holds: impl Fn(&Listing) -> bool) -> usize {
    100 * listings.values().filter(|listing| holds(listing)).count() / listings.len()
}

/// Every cause but an error that Amazon's answers would show.
fn evident_causes(listing: &Listing) -> Vec<Cause> {
    let number = |price: &Option<String>| price.as_ref().map(|price| price.parse::<f64>().unwrap());
    let exceeds = |high, low| number(high).zip(number(low)).is_some_and(|(high, low)| high > low);
    let is_parent = matches!(listing.variation, Some(Variation::Parent { .. }));
    let has_price =
        [&listing.price, &listing.haul_price, &listing.business_price].iter().any(|it| it.is_some());
    let is_suppressed =
        listing.issues.iter().any(|it| it.enforcement.as_deref() == Some("LISTING_SUPPRESSED"));
    let is_sold_out = match listing.fba {
        true => listing.fba_stock.is_some_and(|stock| stock.fulfillable == 0),
        false => listing.quantity == Some(0) && listing.locations.iter().all(|it| it.quantity == 0),
    };
    let is_mispriced =
        exceeds(&listing.minimum_price, &listing.price) || exceeds(&listing.price, &listing.maximum_price);
    let signs = [
        (Cause::Incomplete, !listing.has_summary),
        (Cause::Suppressed, is_suppressed),
        (Cause::VariationParent, is_parent),
        (Cause::OfferClosed, listing.offer_ends.is_some_and(|ends| ends <= start())),
        (Cause::OfferNotStarted, listing.offer_starts.is_some_and(|starts| starts > start())),
        (Cause::OutOfStock, is_sold_out),
        (Cause::PriceOutOfBounds, is_mispriced),
        (Cause::NoPrice, !has_price && !is_parent),
    ];
    signs.into_iter().filter_map(|(cause, shows)| shows.then_some(cause)).collect()
}

#[tokio::test(start_paused = true)]
async fn a_stocked_shop_has_distinct_skus_and_some_awkward_ones() {
    let (amazon, mut catalog) = account(&[US], 0);
    assert!(catalog.change_one().is_empty());
    catalog.stock(SELLER, US, 100);
    (0..100).for_each(|_| drop(catalog.stock(SELLER, US, 1)));
    let keys = amazon.keys();
    assert_eq!(keys.len(), 200);
    for awkward in [' ', '/', '+', ',', '%', 'Ö'] {
        assert!(keys.iter().any(|(_, _, sku)| sku.contains(awkward)), "no SKU has {awkward:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_few_hundred_skus_have_every_kind_of_untidiness() {
    let (amazon, _) = account(&STORES, 300);
    let listings = listings(&amazon);
    let causes: BTreeSet<_> = listings.values().filter_map(|listing| listing.cause).collect();
    assert_eq!(causes.len(), 10, "{causes:?}");
    for cause in causes {
        assert_eq!(serde_json::to_value(cause).unwrap(), cause.code());
    }
    assert!((65..=78).contains(&percent(&listings, |listing| listing.fba)));

    let has = |holds: fn(&Listing) -> bool| listings.values().any(holds);
    assert!(has(|it| it.locations.len() > 1));
    assert!(has(|it| it.haul_price.is_some()));
    assert!(has(|it| it.sale.is_some()));
    assert!(has(|it| it.buyable && it.price.is_none() && it.business_price.is_some()));
    assert!(has(|it| it.fba_stock.is_some_and(|stock| stock.fulfillable == 0 && stock.inbound > 0)));
    assert!(has(|it| !it.buyable && it.issues.iter().any(|issue| issue.code == "8541")));

    for (_, marketplace, sku) in amazon.keys() {
        let bytes = amazon.item(SELLER, &marketplace, &sku).unwrap().to_string().len();
        assert!((5_000..=30_000).contains(&bytes), "{sku} has {bytes} bytes");
    }
}

#[tokio::test(start_paused = true)]
async fn a_sku_is_in_some_stores_of_one_region_which_share_its_own_stock() {
    let (amazon, mut catalog) = account(&[US, CA, MX, DE], 200);
    for _ in 0..2_000 {
        let told: Vec<_> = catalog.change_one().iter().map(|it| it.bare()["Payload"].to_string()).collect();
        assert_eq!(BTreeSet::from_iter(&told).len(), told.len(), "{told:?}");
    }
    let listings = listings(&amazon);
    let mut stores = BTreeMap::<_, Vec<_>>::new();
    for ((sku, marketplace), listing) in &listings {
        let (first_store, first) = *stores.entry(sku).or_default().first().unwrap_or(&(marketplace, listing));
        assert_eq!(listing.quantity, first.quantity, "{sku}");
        assert_eq!(marketplace == DE, first_store == DE, "{sku}");
        stores.entry(sku).or_default().push((marketplace, listing));
    }
    assert_eq!(BTreeSet::from_iter(stores.values().map(Vec::len)), BTreeSet::from([1, 2, 3]));
}

#[tokio::test(start_paused = true)]
async fn the_recorded_cause_is_the_only_one_and_most_listings_stay_healthy() {
    let (amazon, mut catalog) = account(&[US], 500);
    for _ in 0..20 {
        let listings = listings(&amazon);
        assert!((82..=94).contains(&percent(&listings, Listing::is_healthy)));
        assert!(percent(&listings, |listing| listing.cause == Some(Cause::Unexplained)) < 2);
        for listing in listings.values() {
            let evident = listing.cause.filter(|cause| !matches!(cause, Cause::Error | Cause::Unexplained));
            assert_eq!(evident_causes(listing), Vec::from_iter(evident), "{listing:?}");
            assert_eq!(listing.buyable, listing.cause.is_none(), "{listing:?}");
            if !listing.buyable && evident.is_none() {
                assert_eq!(
                    listing.issues.is_empty(),
                    listing.cause == Some(Cause::Unexplained),
                    "{listing:?}"
                );
            }
        }
        (0..500).for_each(|_| drop(catalog.change_one()));
    }
}

#[tokio::test(start_paused = true)]
async fn every_listing_that_changes_is_named_by_a_notification() {
    let (amazon, mut catalog) = account(&STORES, 30);
    let mut before = listings(&amazon);
    for _ in 0..2_000 {
        let payloads: Vec<Value> =
            catalog.change_one().iter().map(|it| it.bare()["Payload"].take()).collect();
        assert!(!payloads.is_empty());
        let after = listings(&amazon);
        for key in before.keys().chain(after.keys()).filter(|&key| before.get(key) != after.get(key)) {
            let (sku, marketplace) = key;
            let names_it =
                |it: &Value| it["Sku"] == **sku && it.get("MarketplaceId").is_none_or(|id| id == marketplace);
            assert!(payloads.iter().any(names_it), "{key:?} is not in {payloads:?}");
        }
        before = after;
    }
}

#[tokio::test(start_paused = true)]
async fn samples_are_as_untidy_but_are_not_put() {
    let (amazon, mut catalog) = account(&[US], 0);
    let causes: BTreeSet<_> =
        (0..400).filter_map(|number| catalog.sample(&format!("{number}")).cause).collect();
    assert_eq!(causes.len(), 9, "{causes:?}");
    assert!(amazon.keys().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_seed_replays() {
    let run = |seed| {
        let mut catalog = Catalog::new(Amazon::new(unlimited()), seed);
        catalog.stock_stores(SELLER, &STORES, 20);
        (0..100).flat_map(|_| catalog.change_one()).collect::<Vec<_>>()
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}
