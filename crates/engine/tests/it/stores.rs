//! A seller in several stores, with SKUs in only some.

use trueshelf_core::listing::State;
use trueshelf_sim::{CA, Catalog, Listing, MX, Operation, US};

use crate::rig::*;

async fn in_three_stores() -> Rig {
    let rig = Rig::with(Setup { marketplaces: &[US, CA, MX], ..Setup::default() }).await;
    rig.amazon.set_marketplaces(SELLER, &[US, CA, MX]);
    rig
}

#[tokio::test(start_paused = true)]
async fn a_quantity_event_is_read_only_where_the_sku_is_and_adds_no_listing() {
    let rig = in_three_stores().await;
    let _service = rig.serve().await;
    rig.change_silently(MUG, mug());
    for (quantity, gets) in [(9, 3), (8, 4)] {
        rig.change(MUG, Listing { quantity: Some(quantity), ..mug() }).await;
        rig.until_verified(1.0).await;
        assert_eq!((rig.status().await.listings, rig.amazon.calls_to(Operation::Get)), (1, gets));
    }
    assert_eq!(rig.feed().await, ["listing.discovered", "listing.quantity_changed"]);
}

#[tokio::test(start_paused = true)]
async fn a_mistyped_refresh_says_that_there_is_no_such_listing_and_keeps_none() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    let refreshed = rig.refresh("MUG-RDE").await;
    let listing = refreshed.listing.listing;
    assert!(refreshed.verified && listing.is_never_listed() && listing.state == State::NotFound);
    assert_eq!((rig.status().await.listings, rig.feed().await.len()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn the_same_facts_in_another_spelling_add_nothing_to_the_feed() {
    let rig = Rig::new().await;
    let listings = skus(100).into_iter().map(|sku| (Catalog::new(rig.amazon.clone(), 0).sample(&sku), sku));
    let listings: Vec<_> = listings.collect();
    let mut changes = Vec::new();
    for respelled in [false, true] {
        for (listing, sku) in &listings {
            rig.change_silently(sku, Listing { respelled, content_bytes: 2000, ..listing.clone() });
        }
        assert!(rig.sweep().await.is_complete());
        rig.assert_equal_to_amazon().await;
        changes.push(rig.changes("listing.*").await.len());
    }
    assert_eq!(changes[0], changes[1]);
}
