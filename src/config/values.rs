//! Values that several sections have.

use std::time::Duration;

use serde::Deserialize;
use trueshelf_core::{MarketplaceId, parse_duration};
use trueshelf_engine::queue::QueueAddress;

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

/// How often something is done, or for how long.
#[derive(Deserialize, Clone, Copy)]
#[serde(try_from = "String")]
pub(super) struct Period(Duration);

impl TryFrom<String> for Period {
    type Error = String;

    /// Many programs take zero for "never" or "for ever", and here it would mean the opposite.
    fn try_from(text: String) -> Result<Self, String> {
        match parse_duration(&text)? {
            Duration::ZERO => {
                Err(r#"it can't be zero: for "never" or "for ever", write "36500d""#.to_owned())
            }
            period => Ok(Self::zero_as_never(&Span(period))),
        }
    }
}

impl Period {
    /// For how often a sweep runs, where zero has just the one sensible meaning.
    pub(super) fn zero_as_never(Span(period): &Span) -> Self {
        let never = Duration::from_hours(36_500 * 24);
        Self(if period.is_zero() { never } else { (*period).clamp(Duration::from_millis(100), never) })
    }

    pub(super) fn or(given: Option<Self>, default: Duration) -> Duration {
        given.map_or(default, |period| period.0)
    }
}

/// A day, with or without quotes. It stands for its start in UTC.
#[derive(Deserialize, Clone, Copy)]
#[serde(try_from = "toml::Value")]
pub(super) struct Day(pub(super) jiff::Timestamp);

impl TryFrom<toml::Value> for Day {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let text = value.as_datetime().map(ToString::to_string).or(value.as_str().map(str::to_owned));
        let start = text.and_then(|text| format!("{}T00:00Z", text.get(..10)?).parse().ok());
        start.map(Self).ok_or("expected a date, such as 2027-03-01")
    }
}

#[derive(Deserialize, Clone, PartialEq)]
#[serde(try_from = "String")]
pub(crate) struct Address(pub(crate) QueueAddress);

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

pub(super) fn http_url(text: &str) -> Result<url::Url, &'static str> {
    let url = url::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("expected a URL that starts with https:// or http://")
}

/// The root of a site. It goes into links that others see, and so has no password in it.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct PublicUrl(pub(super) url::Url);

impl TryFrom<String> for PublicUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_root = |url: &url::Url| {
            url.scheme().starts_with("http")
                && url.as_str() == format!("{}/", url.origin().ascii_serialization())
        };
        text.parse()
            .ok()
            .filter(is_root)
            .map(Self)
            .ok_or("expected a URL with no path, such as https://shelf.example.com")
    }
}
