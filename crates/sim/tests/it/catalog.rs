use trueshelf_sim::{Amazon, Catalog, US};

use crate::support::{SELLER, unlimited};

#[tokio::test(start_paused = true)]
async fn a_stocked_shop_has_distinct_skus_and_some_awkward_ones() {
    let amazon = Amazon::new(unlimited());
    let mut catalog = Catalog::new(amazon.clone(), 1);
    assert!(catalog.change_one().is_empty());
    catalog.stock(SELLER, US, 100);
    catalog.stock(SELLER, US, 100);
    let keys = amazon.keys();
    assert_eq!(keys.len(), 200);
    for awkward in [' ', '/', '+', ',', '%', 'Ö'] {
        assert!(keys.iter().any(|(_, _, sku)| sku.contains(awkward)), "no SKU has {awkward:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn every_change_notifies_and_nine_in_ten_listings_stay_healthy() {
    let amazon = Amazon::new(unlimited());
    let mut catalog = Catalog::new(amazon.clone(), 1);
    catalog.stock(SELLER, US, 500);
    for _ in 0..10_000 {
        assert!(!catalog.change_one().is_empty());
    }
    let listings: Vec<_> =
        amazon.keys().iter().filter_map(|(_, _, sku)| amazon.listing(SELLER, US, sku)).collect();
    assert!((430..470).contains(&listings.iter().filter(|listing| listing.is_healthy()).count()));
    assert!(listings.iter().all(|listing| listing.quantity.is_none_or(|left| left > 0 || !listing.buyable)));
}

#[tokio::test(start_paused = true)]
async fn a_seed_replays() {
    let run = |seed| {
        let mut catalog = Catalog::new(Amazon::new(unlimited()), seed);
        catalog.stock(SELLER, US, 20);
        (0..100).flat_map(|_| catalog.change_one()).collect::<Vec<_>>()
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}
