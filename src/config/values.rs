//! Values that several sections have.

use std::time::Duration;

use serde::Deserialize;
use trueshelf_core::{MarketplaceId, parse_duration};

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Span(pub(super) Duration);

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        parse_duration(&text).map(Self)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Marketplace(pub(super) MarketplaceId);

impl TryFrom<String> for Marketplace {
    type Error = trueshelf_core::InvalidId;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        MarketplaceId::from_code_or_id(&text).map(Self)
    }
}
