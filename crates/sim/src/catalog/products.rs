//! What the shop sells, and what Amazon finds wrong with it.

use fastrand::Rng;

use crate::ids::asin_for;
use crate::{Issue, Listing};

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

/// The code, severity, attribute, enforcement and message.
const ISSUES: &[(&str, &str, &str, Option<&str>, &str)] = &[
    (
        "18320",
        "ERROR",
        "main_product_image_locator",
        Some("SEARCH_SUPPRESSED"),
        "The main image is missing or does not have a pure white background.",
    ),
    (
        "18155",
        "ERROR",
        "purchasable_offer",
        Some("LISTING_SUPPRESSED"),
        "The price is below the minimum price that you set for this offer.",
    ),
    (
        "18304",
        "ERROR",
        "brand",
        Some("LISTING_SUPPRESSED"),
        "You need approval to list products of this brand.",
    ),
    (
        "90220",
        "ERROR",
        "country_of_origin",
        Some("LISTING_SUPPRESSED"),
        "'Country of Origin' is required but missing.",
    ),
    ("18448", "WARNING", "material", None, "'Material' is recommended for this product type but missing."),
];

fn pick<T: Copy>(dice: &mut Rng, choices: &[T]) -> T {
    choices[dice.usize(..choices.len())]
}

/// A SKU and its healthy listing. No two serial numbers give the same SKU.
pub(super) fn invent(dice: &mut Rng, serial: usize) -> (String, Listing) {
    let (family, name, lowest_price) = pick(dice, PRODUCTS);
    let (color_code, color) = pick(dice, COLORS);
    let mut sku = format!("{family}-{color_code}-{}", 1001 + serial);
    if serial % SKUS_PER_AWKWARD == SKUS_PER_AWKWARD / 2 {
        sku.push_str(AWKWARD_ENDINGS[serial / SKUS_PER_AWKWARD % AWKWARD_ENDINGS.len()]);
    }
    let fba = dice.u32(..6) == 0;
    let quantity = (!fba).then(|| delivery(dice));
    let listing = Listing {
        asin: asin_for(&sku),
        price: Some(format!("{}.{}", lowest_price + dice.u32(..8), pick(dice, &["00", "49", "95", "99"]))),
        quantity,
        submitted_quantity: quantity,
        fba,
        ..Listing::new(&format!("{} {name}, {color}", pick(dice, BRANDS)))
    };
    (sku, listing)
}

/// How many arrive from the supplier.
pub(super) fn delivery(dice: &mut Rng) -> i64 {
    12 * dice.i64(1..=8)
}

pub(super) fn issue(dice: &mut Rng) -> Issue {
    let (code, severity, attribute, enforcement, message) = pick(dice, ISSUES);
    Issue {
        severity: severity.to_owned(),
        attribute_names: vec![attribute.to_owned()],
        enforcement: enforcement.map(String::from),
        ..Issue::error(code, message)
    }
}
