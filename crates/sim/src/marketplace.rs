//! What differs from one Amazon store to the next.

use serde::Serialize;

/// The marketplace id of amazon.com.
pub const US: &str = "ATVPDKIKX0DER";
/// The marketplace id of amazon.ca.
pub const CA: &str = "A2EUQ1WTGCTBG2";
/// The marketplace id of amazon.com.mx.
pub const MX: &str = "A1AM78C64UM0Y8";
/// The marketplace id of amazon.co.uk.
pub const UK: &str = "A1F83G8C2ARO7P";
/// The marketplace id of amazon.de.
pub const DE: &str = "A1PA6795UKMFR9";
/// The marketplace id of amazon.co.jp.
pub const JP: &str = "A1VC38T7YXB528";
/// The nine stores of a typical European seller: DE, UK, FR, IT, ES, NL, SE, PL and BE.
pub const EUROPE: [&str; 9] = [
    DE,
    UK,
    "A13V1IB3VIYZZH",
    "APJ6JRA9NG5V4",
    "A1RKKUPIHCS9HS",
    "A1805IZSGTT6HS",
    "A2NODRKZP88ZB9",
    "A1C3SOZRARQ6R3",
    "AMEN7PMS3EDWL",
];

/// A selling region. A call names one by Amazon's host for it, or by `/na`, `/eu` or `/fe` before its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    Na,
    Eu,
    Fe,
}

impl Region {
    pub(crate) fn with_code(code: &str) -> Option<Self> {
        match code {
            "na" => Some(Self::Na),
            "eu" => Some(Self::Eu),
            "fe" => Some(Self::Fe),
            _ => None,
        }
    }

    /// The one that an AWS region most likely serves.
    pub(crate) fn nearest(aws_region: &str) -> Self {
        match aws_region {
            _ if aws_region.starts_with("eu-") => Self::Eu,
            _ if aws_region.starts_with("ap-") || aws_region == "us-west-2" => Self::Fe,
            _ => Self::Na,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Marketplace {
    pub(crate) id: &'static str,
    code: &'static str,
    pub(crate) currency: &'static str,
    pub(crate) fba_channel: &'static str,
    pub(crate) region: Region,
    /// What follows `amazon.`.
    pub(crate) domain: &'static str,
    pub(crate) language: &'static str,
}

const fn store(
    id: &'static str,
    code: &'static str,
    currency: &'static str,
    region: Region,
    domain: &'static str,
    language: &'static str,
) -> Marketplace {
    let fba_channel = match region {
        Region::Na => "AMAZON_NA",
        Region::Eu => "AMAZON_EU",
        Region::Fe => "AMAZON_JP",
    };
    Marketplace { id, code, currency, fba_channel, region, domain, language }
}

pub(crate) static MARKETPLACES: [Marketplace; 23] = [
    store(US, "US", "USD", Region::Na, "com", "en"),
    store(CA, "CA", "CAD", Region::Na, "ca", "en"),
    store(MX, "MX", "MXN", Region::Na, "com.mx", "es"),
    store("A2Q3Y263D00KWC", "BR", "BRL", Region::Na, "com.br", "pt"),
    store(UK, "UK", "GBP", Region::Eu, "co.uk", "en"),
    store("A28R8C7NBKEWEA", "IE", "EUR", Region::Eu, "ie", "en"),
    store(DE, "DE", "EUR", Region::Eu, "de", "de"),
    store("A13V1IB3VIYZZH", "FR", "EUR", Region::Eu, "fr", "fr"),
    store("APJ6JRA9NG5V4", "IT", "EUR", Region::Eu, "it", "it"),
    store("A1RKKUPIHCS9HS", "ES", "EUR", Region::Eu, "es", "es"),
    store("A1805IZSGTT6HS", "NL", "EUR", Region::Eu, "nl", "nl"),
    store("AMEN7PMS3EDWL", "BE", "EUR", Region::Eu, "com.be", "fr"),
    store("A2NODRKZP88ZB9", "SE", "SEK", Region::Eu, "se", "sv"),
    store("A1C3SOZRARQ6R3", "PL", "PLN", Region::Eu, "pl", "pl"),
    store("A33AVAJ2PDY3EV", "TR", "TRY", Region::Eu, "com.tr", "tr"),
    store("ARBP9OOSHTCHU", "EG", "EGP", Region::Eu, "eg", "ar"),
    store("A17E79C6D8DWNP", "SA", "SAR", Region::Eu, "sa", "ar"),
    store("A2VIGQ35RCS4UG", "AE", "AED", Region::Eu, "ae", "en"),
    store("A21TJRUUN4KGV", "IN", "INR", Region::Eu, "in", "en"),
    store("AE08WJ6YKNBMC", "ZA", "ZAR", Region::Eu, "co.za", "en"),
    store(JP, "JP", "JPY", Region::Fe, "co.jp", "ja"),
    store("A39IBJ37TRP1C6", "AU", "AUD", Region::Fe, "com.au", "en"),
    store("A19VAU5U5O7RUS", "SG", "SGD", Region::Fe, "sg", "en"),
];

impl Marketplace {
    /// The store with this id. An unknown one behaves like the US.
    pub(crate) fn like(id: &str) -> &'static Self {
        Self::with_id(id).unwrap_or(&MARKETPLACES[0])
    }

    pub(crate) fn with_id(id: &str) -> Option<&'static Self> {
        MARKETPLACES.iter().find(|store| store.id == id)
    }

    /// Its ISO 3166 code.
    pub(crate) fn country(&self) -> &'static str {
        if self.code == "UK" { "GB" } else { self.code }
    }

    pub(crate) fn with_code(code: &str) -> Option<&'static Self> {
        MARKETPLACES.iter().find(|store| store.code.eq_ignore_ascii_case(code))
    }
}
