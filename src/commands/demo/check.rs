//! Compares the demo's copy with the simulated Amazon: each stored item, and what trueshelf made of it with
//! what the simulator knows to be true.

use std::collections::BTreeSet;

use trueshelf_core::listing::{Freshness, ListingWithDocument, State};
use trueshelf_sim::Amazon;

/// A seller, a marketplace and a SKU.
pub(super) type Key = (String, String, String);

/// In words, each way in which `copy` isn't Amazon's. It may keep those of `ever_listed` that were deleted.
pub(super) fn differences(copy: &[ListingWithDocument], amazon: &Amazon, ever_listed: &[Key]) -> Vec<String> {
    let mut unmatched = BTreeSet::from_iter(amazon.keys());
    let mut found = Vec::new();
    for stored in copy {
        let key = &stored.listing.key;
        let ids = (key.seller_id.to_string(), key.marketplace_id.to_string(), key.sku.to_string());
        unmatched.remove(&ids);
        let name = format!("{} in {}", key.sku, key.marketplace_id.label());
        let wrong =
            if ever_listed.contains(&ids) { wrong_fields(stored, amazon) } else { vec!["never at Amazon"] };
        found.extend(wrong.into_iter().map(|field| format!("{name}: {field}")));
    }
    found.extend(
        unmatched.into_iter().map(|(_, marketplace, sku)| format!("{sku} in {marketplace}: missing")),
    );
    found
}

fn wrong_fields(
    ListingWithDocument { listing, document }: &ListingWithDocument,
    amazon: &Amazon,
) -> Vec<&'static str> {
    let seller = listing.key.seller_id.as_str();
    let marketplace = listing.key.marketplace_id.as_str();
    let sku = listing.key.sku.as_str();
    let Some(truth) = amazon.expected(seller, marketplace, sku) else {
        return if listing.state == State::NotFound { Vec::new() } else { vec!["no longer at Amazon"] };
    };
    let facts = &listing.facts;
    let amount = |text: Option<&String>| text.map(|text| text.parse::<f64>().ok());
    let checks = [
        ("freshness", !matches!(listing.freshness, Freshness::Dirty | Freshness::Failing)),
        ("document", *document == amazon.item(seller, marketplace, sku)),
        ("state", <&str>::from(listing.state) == truth.state),
        ("reason", facts.reason_code.map(<&str>::from) == truth.reason_code),
        ("price", amount(facts.price.as_ref().map(|price| &price.amount)) == amount(truth.price.as_ref())),
        ("quantity", facts.quantity == truth.quantity),
        ("business_only", facts.business_only.unwrap_or(false) == truth.business_only),
    ];
    checks.into_iter().filter_map(|(field, is_right)| (!is_right).then_some(field)).collect()
}

#[cfg(test)]
mod tests {
    use trueshelf_core::ListingKey;
    use trueshelf_core::listing::{Document, Listing, Observation, Presence, Progress, Snapshot};
    use trueshelf_sim::{self as sim, AmazonOptions, US};

    use super::*;

    fn copy_of(amazon: &Amazon, sku: &str) -> ListingWithDocument {
        let key = ListingKey {
            seller_id: "S".parse().unwrap(),
            marketplace_id: US.parse().unwrap(),
            sku: sku.parse().unwrap(),
        };
        let item = amazon.item("S", US, sku).map(|item| Document::parse(&key, &item.to_string()).unwrap());
        let found = item.map_or(Observation::NotFound, Observation::Found);
        let snapshot = Snapshot::default().after(&found, amazon.now());
        let mut progress = Progress::default();
        progress.accept(Presence::Gone, &found, amazon.now(), &[]);
        ListingWithDocument {
            listing: Listing::new(key, &progress, &snapshot),
            document: snapshot.document.as_deref().cloned(),
        }
    }

    #[tokio::test]
    async fn the_comparison_finds_what_is_stale_deleted_missing_invented_or_misjudged() {
        let amazon = Amazon::new(AmazonOptions::default());
        let put = |sku, listing| drop(amazon.put("S", US, sku, listing));
        let mug = || sim::Listing::new("Mug");
        ["SAME", "STALE", "DELETED"].into_iter().for_each(|sku| put(sku, mug()));
        put("MISJUDGED", sim::Listing { buyable: false, cause: Some(sim::Cause::OfferClosed), ..mug() });
        let copy = ["SAME", "STALE", "DELETED", "INVENTED", "MISJUDGED"].map(|sku| copy_of(&amazon, sku));
        put("STALE", sim::Listing { price: Some("9.99".to_owned()), ..mug() });
        put("MISSING", mug());
        let ever_listed = amazon.keys();
        amazon.delete("S", US, "DELETED");

        assert_eq!(
            differences(&copy, &amazon, &ever_listed),
            [
                "STALE in US: document",
                "STALE in US: price",
                "DELETED in US: no longer at Amazon",
                "INVENTED in US: never at Amazon",
                "MISJUDGED in US: reason",
                "MISSING in ATVPDKIKX0DER: missing",
            ]
        );
    }
}
