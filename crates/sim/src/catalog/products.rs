//! What the shop sells, and where.

use std::ops::Range;

use fastrand::Rng;
use serde_json::json;

use super::{prices, stock};
use crate::ids::asin_for;
use crate::marketplace::Marketplace;
use crate::{Cause, Listing, US, Variation};

/// The start of the SKU, the name, and the lowest price.
const PRODUCTS: &[(&str, &str, u32)] = &[
    ("MUG", "Stoneware Coffee Mug, 12 oz", 11),
    ("KETTLE", "Gooseneck Pour-Over Kettle, 1 L", 34),
    ("APRON", "Linen Apron with Pockets", 22),
    ("TOWEL", "Waffle Weave Kitchen Towels, Set of 4", 15),
    ("BOTTLE", "Insulated Steel Water Bottle, 24 oz", 18),
    ("LAMP", "Dimmable LED Desk Lamp", 29),
    ("THROW", "Knitted Cotton Throw Blanket", 38),
    ("PLANTER", "Ceramic Planter with Saucer, 6 in", 16),
    ("NOTEBOOK", "Dotted Hardcover Notebook, A5", 9),
    ("TOTE", "Waxed Canvas Tote Bag", 27),
    ("MAT", "Non-Slip Yoga Mat, 6 mm", 24),
    ("LEASH", "Braided Rope Dog Leash, 5 ft", 13),
    ("CABLE", "Braided USB-C Cable, 2 m", 8),
    ("SKILLET", "Enameled Cast Iron Skillet, 10 in", 42),
    ("BASKET", "Woven Storage Basket with Handles", 19),
    ("CLOCK", "Silent Wall Clock, 12 in", 21),
];

const BRANDS: &[&str] = &["Alderwick", "Brindle & Oak", "Fernhollow", "Larkmoor", "Tidewren"];

const COLORS: &[(&str, &str)] = &[
    ("RED", "Brick Red"),
    ("NVY", "Navy"),
    ("GRN", "Sage Green"),
    ("BLK", "Matte Black"),
    ("WHT", "Chalk White"),
    ("GRY", "Slate Gray"),
    ("YLW", "Mustard"),
];

const AWKWARD_ENDINGS: &[&str] = &[" GIFT BOX", "/2PK", "+LID", ",XL", "-10%OFF", "-GRÖSSE-M", "#2", "-A&B"];
const SKUS_PER_AWKWARD: usize = 20;
const PRODUCTS_PER_FAMILY: u32 = 40;
/// A little over seventy, since variation parents are not fulfilled at all.
const FBA_PERCENT: u32 = 72;
/// With the rest of the item, these give documents of 5 to 30 kB.
const CONTENT_BYTES: Range<usize> = 4_600..27_000;

/// One SKU, in stores of one region.
#[derive(Debug)]
pub(super) struct Product {
    pub(super) sku: String,
    /// Never empty.
    pub(super) stores: Vec<Store>,
}

#[derive(Debug)]
pub(super) struct Store {
    pub(super) marketplace: String,
    /// Its listing there, with no trouble and no special terms.
    pub(super) plain: Listing,
}

impl Product {
    pub(super) fn is_parent(&self) -> bool {
        matches!(self.stores[0].plain.variation, Some(Variation::Parent { .. }))
    }
}

/// How many of the seller's stores have a product that any of them could.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spread {
    Some,
    All,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Channel {
    Fba,
    Haul,
    Own,
    OwnByLocation,
}

/// What the members of a family have in common.
struct Design<'a> {
    prefix: &'static str,
    name: String,
    cents: u32,
    channel: Channel,
    marketplaces: Vec<&'a str>,
}

/// One product, or a parent and its children. They take the first of `serials`, and no two serial numbers
/// give the same SKU.
pub(super) fn invent(
    rng: &mut Rng,
    serials: Range<usize>,
    marketplaces: &[&str],
    spread: Spread,
) -> Vec<Product> {
    let design = Design::new(rng, marketplaces, spread);
    let children = rng.usize(2..=4);
    if rng.u32(..PRODUCTS_PER_FAMILY) == 0 && children < serials.len() {
        return design.family(rng, serials.start, children);
    }
    let (code, color) = *pick(rng, COLORS);
    vec![design.product(rng, design.sku(code, serials.start), color)]
}

pub(super) fn invent_with_sku(rng: &mut Rng, sku: &str) -> Product {
    let (_, color) = *pick(rng, COLORS);
    Design::new(rng, &[US], Spread::Some).product(rng, sku.to_owned(), color)
}

impl<'a> Design<'a> {
    fn new(rng: &mut Rng, marketplaces: &[&'a str], spread: Spread) -> Self {
        let (prefix, name, lowest_price) = *pick(rng, PRODUCTS);
        // Amazon has Haul and stock by location only in the US.
        let has_us = marketplaces.contains(&US);
        let channel = match rng.u32(..100) < FBA_PERCENT {
            true if has_us && rng.u32(..25) == 0 => Channel::Haul,
            true => Channel::Fba,
            false if has_us && rng.u32(..4) == 0 => Channel::OwnByLocation,
            false => Channel::Own,
        };
        Self {
            prefix,
            name: format!("{} {name}", pick(rng, BRANDS)),
            cents: 100 * (lowest_price + rng.u32(..8)) + pick(rng, &[0, 49, 95, 99]),
            channel,
            marketplaces: match channel {
                Channel::Haul | Channel::OwnByLocation => vec![US],
                Channel::Fba | Channel::Own if spread == Spread::All => marketplaces.to_vec(),
                Channel::Fba | Channel::Own => some_of(rng, marketplaces),
            },
        }
    }

    fn sku(&self, variant: &str, serial: usize) -> String {
        let mut sku = format!("{}-{variant}-{}", self.prefix, 1001 + serial);
        if serial % SKUS_PER_AWKWARD == SKUS_PER_AWKWARD / 2 {
            sku.push_str(AWKWARD_ENDINGS[serial / SKUS_PER_AWKWARD % AWKWARD_ENDINGS.len()]);
        }
        sku
    }

    fn product(&self, rng: &mut Rng, sku: String, color: &str) -> Product {
        let mut listing = bare_listing(rng, &sku, &format!("{}, {color}", self.name));
        listing.fba = matches!(self.channel, Channel::Fba | Channel::Haul);
        if self.channel == Channel::OwnByLocation {
            listing.locations = stock::locations(rng);
        }
        stock::deliver(rng, &mut listing);
        self.in_each_store(sku, |marketplace| match self.channel {
            Channel::Haul => {
                Listing { haul_price: Some(prices::local(self.cents / 3, US)), ..listing.clone() }
            }
            _ => Listing { price: Some(prices::local(self.cents, marketplace)), ..listing.clone() },
        })
    }

    fn family(&self, rng: &mut Rng, first_serial: usize, children: usize) -> Vec<Product> {
        let parent_sku = self.sku("PARENT", first_serial);
        let mut family = Vec::new();
        for (serial, (code, color)) in (first_serial + 1..).zip(&COLORS[..children]) {
            let mut child = self.product(rng, self.sku(code, serial), color);
            for Store { marketplace, plain } in &mut child.stores {
                plain.variation = Some(Variation::Child { parent: parent_sku.clone() });
                let value =
                    json!([{ "value": color, "language_tag": "en_US", "marketplace_id": marketplace }]);
                plain.attributes.insert("color".to_owned(), value);
            }
            family.push(child);
        }
        let parent = Listing {
            buyable: false,
            cause: Some(Cause::VariationParent),
            variation: Some(Variation::Parent { children: family.iter().map(|it| it.sku.clone()).collect() }),
            ..bare_listing(rng, &parent_sku, &self.name)
        };
        family.push(self.in_each_store(parent_sku, |_| parent.clone()));
        family
    }

    fn in_each_store(&self, sku: String, listing_in: impl Fn(&str) -> Listing) -> Product {
        let store = |&id: &&str| Store { marketplace: id.to_owned(), plain: listing_in(id) };
        Product { sku, stores: self.marketplaces.iter().map(store).collect() }
    }
}

/// With no price and no stock.
fn bare_listing(rng: &mut Rng, sku: &str, title: &str) -> Listing {
    // Cubing makes small documents the commonest.
    let extra = CONTENT_BYTES.len() * rng.usize(..=100).pow(3) / 1_000_000;
    Listing {
        asin: asin_for(sku),
        price: None,
        quantity: None,
        submitted_quantity: None,
        content_bytes: CONTENT_BYTES.start + extra,
        ..Listing::new(title)
    }
}

/// One store, most often the first, and about half of the others in its region.
fn some_of<'a>(rng: &mut Rng, marketplaces: &[&'a str]) -> Vec<&'a str> {
    let home = if rng.u32(..4) == 0 { *pick(rng, marketplaces) } else { marketplaces[0] };
    let is_near = |id| Marketplace::like(id).region == Marketplace::like(home).region;
    marketplaces.iter().copied().filter(|&id| id == home || (is_near(id) && rng.bool())).collect()
}

pub(super) fn pick<'a, T>(rng: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[rng.usize(..choices.len())]
}
