//! A listing's pages in its own marketplace.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{ListingKey, MarketplaceId};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// The inventory's search, which also finds a listing with no product. One sign-in serves several marketplaces,
/// and `mons_sel_mkid` selects among them.
pub(super) fn seller_central(key: &ListingKey) -> Option<String> {
    Some(format!(
        "https://sellercentral.{}/myinventory/inventory?searchField=all&searchTerm={}&mons_sel_mkid={}",
        key.marketplace_id.domain()?,
        utf8_percent_encode(key.sku.as_str(), RESERVED),
        key.marketplace_id
    ))
}

pub(super) fn product_page(marketplace: &MarketplaceId, asin: &str) -> Option<String> {
    Some(format!("https://www.{}/dp/{}", marketplace.domain()?, utf8_percent_encode(asin, RESERVED)))
}
