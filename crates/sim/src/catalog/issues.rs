//! What Amazon finds wrong with listings.

use crate::Issue;

/// The code, the attribute at fault and the message.
pub(super) type Finding = (&'static str, &'static str, &'static str);

pub(super) const SUPPRESSING: &[Finding] = &[
    ("18304", "brand", "You need approval to list products of this brand."),
    ("90220", "country_of_origin", "'Country of Origin' is required but missing."),
];
pub(super) const BAD_IMAGE: Finding = (
    "18320",
    "main_product_image_locator",
    "The main image is missing or does not have a pure white background.",
);
pub(super) const UNMATCHED: Finding =
    ("8560", "externally_assigned_product_identifier", "The barcode matches no product in the catalog.");
pub(super) const BELOW_MINIMUM: Finding =
    ("19037", "purchasable_offer", "The price is below the minimum that you set for this offer.");
pub(super) const ABOVE_MAXIMUM: Finding =
    ("19038", "purchasable_offer", "The price is above the maximum that you set for this offer.");
pub(super) const BLOCKING: Finding =
    ("90220", "batteries_required", "'Are batteries required?' is required but missing.");
/// An error that stops nothing.
pub(super) const BYSTANDER: Finding = ("8541", "color", "The color differs from the one in the catalog.");
pub(super) const ADVICE: Finding =
    ("18448", "material", "'Material' is recommended for this product type but missing.");

pub(super) fn error((code, attribute, message): Finding) -> Issue {
    Issue { attribute_names: vec![attribute.to_owned()], ..Issue::error(code, message) }
}

pub(super) fn enforced(finding: Finding, action: &str) -> Issue {
    Issue { enforcement: Some(action.to_owned()), ..error(finding) }
}

pub(super) fn warning(finding: Finding) -> Issue {
    Issue { severity: "WARNING".to_owned(), ..error(finding) }
}
