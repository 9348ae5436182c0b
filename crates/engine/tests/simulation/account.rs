//! The listings of an untidy account, and the ways in which they change.
//!
//! A listing keeps its true `cause` only through changes that can't affect it. After any other its reason is a
//! matter of opinion, and is not compared.

use trueshelf_sim::{Catalog, Cause, FbaStock, Issue, Listing};

use crate::stage::Stage;

/// One of the catalogue's listings, without the bulk that would slow a history down.
pub(crate) fn sample(stage: &Stage, sku: &str, buyable: bool) -> Listing {
    let mut catalog = Catalog::new(stage.amazon.clone(), stage.fork_dice().u64(..));
    let listing = std::iter::repeat_with(|| catalog.sample(sku)).find(|it| it.buyable == buyable).unwrap();
    Listing { content_bytes: 0, ..listing }
}

/// What becomes of a listing. None is a deletion.
pub(crate) fn changed(stage: &Stage, sku: &str, old: Listing) -> Option<Listing> {
    let number = stage.below(50);
    let cause = None;
    Some(match stage.below(16) {
        0 | 1 => return None,
        2 | 3 => sample(stage, sku, !old.buyable),
        4 => Listing { buyable: !old.buyable, cause, ..old },
        5 => Listing { discoverable: !old.discoverable, ..old },
        6 => Listing { has_summary: !old.has_summary, cause, ..old },
        7 => Listing { price: Some(format!("{}.50", number + 1)), cause, ..old },
        8 => Listing { title: format!("{sku} {number}"), ..old },
        9 => Listing { issues: ["8541", "90220"][number % 3..].iter().map(issue).collect(), cause, ..old },
        10 => Listing { respelled: !old.respelled, ..old },
        11 if old.fba && old.is_healthy() => {
            let stock = FbaStock { inbound: number as u32, ..FbaStock::default() };
            Listing { buyable: false, fba_stock: Some(stock), cause: sold_out(&old), ..old }
        }
        11 | 12 if old.fba => {
            Listing { fba_stock: old.fba_stock.map(|it| FbaStock { inbound: number as u32, ..it }), ..old }
        }
        _ => restocked(old, number),
    })
}

/// A buyable listing that was edited freely may show another cause as soon as it can't be bought.
fn sold_out(listing: &Listing) -> Option<Cause> {
    (listing.offer_starts.is_none() && listing.offer_ends.is_none()).then_some(Cause::OutOfStock)
}

/// With stock of the seller's own, which Amazon announces without naming a store.
pub(crate) fn restocked(mut listing: Listing, units: usize) -> Listing {
    match listing.locations.first_mut() {
        Some(location) => location.quantity = units as i64,
        None => listing.quantity = Some(units as i64),
    }
    Listing { fba: false, fba_stock: None, cause: None, ..listing }
}

fn issue(code: &&str) -> Issue {
    Issue::error(code, "Something is wrong.")
}
