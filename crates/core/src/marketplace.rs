//! Amazon's stores, and the selling region that serves each.

use serde::{Deserialize, Serialize};

use crate::{InvalidId, MarketplaceId};

/// A selling region. Each has its own API host, and a seller authorises each apart.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum Region {
    /// The Americas.
    #[serde(alias = "na")]
    Na,
    /// Europe, the Middle East, Africa and India.
    #[serde(alias = "eu")]
    Eu,
    /// Japan, Australia and Singapore.
    #[serde(alias = "fe")]
    Fe,
}

impl Region {
    /// The AWS region that Amazon serves it from.
    pub fn aws_region(self) -> &'static str {
        match self {
            Self::Na => "us-east-1",
            Self::Eu => "eu-west-1",
            Self::Fe => "us-west-2",
        }
    }
}

/// A store's code, id, domain and region.
type Known = (&'static str, &'static str, &'static str, Region);

const KNOWN: [Known; 24] = [
    ("US", "ATVPDKIKX0DER", "amazon.com", Region::Na),
    ("CA", "A2EUQ1WTGCTBG2", "amazon.ca", Region::Na),
    ("MX", "A1AM78C64UM0Y8", "amazon.com.mx", Region::Na),
    ("BR", "A2Q3Y263D00KWC", "amazon.com.br", Region::Na),
    ("UK", "A1F83G8C2ARO7P", "amazon.co.uk", Region::Eu),
    ("GB", "A1F83G8C2ARO7P", "amazon.co.uk", Region::Eu),
    ("IE", "A28R8C7NBKEWEA", "amazon.ie", Region::Eu),
    ("DE", "A1PA6795UKMFR9", "amazon.de", Region::Eu),
    ("FR", "A13V1IB3VIYZZH", "amazon.fr", Region::Eu),
    ("IT", "APJ6JRA9NG5V4", "amazon.it", Region::Eu),
    ("ES", "A1RKKUPIHCS9HS", "amazon.es", Region::Eu),
    ("NL", "A1805IZSGTT6HS", "amazon.nl", Region::Eu),
    ("BE", "AMEN7PMS3EDWL", "amazon.com.be", Region::Eu),
    ("SE", "A2NODRKZP88ZB9", "amazon.se", Region::Eu),
    ("PL", "A1C3SOZRARQ6R3", "amazon.pl", Region::Eu),
    ("TR", "A33AVAJ2PDY3EV", "amazon.com.tr", Region::Eu),
    ("EG", "ARBP9OOSHTCHU", "amazon.eg", Region::Eu),
    ("SA", "A17E79C6D8DWNP", "amazon.sa", Region::Eu),
    ("AE", "A2VIGQ35RCS4UG", "amazon.ae", Region::Eu),
    ("IN", "A21TJRUUN4KGV", "amazon.in", Region::Eu),
    ("ZA", "AE08WJ6YKNBMC", "amazon.co.za", Region::Eu),
    ("JP", "A1VC38T7YXB528", "amazon.co.jp", Region::Fe),
    ("AU", "A39IBJ37TRP1C6", "amazon.com.au", Region::Fe),
    ("SG", "A19VAU5U5O7RUS", "amazon.sg", Region::Fe),
];

impl MarketplaceId {
    /// Reads a marketplace as people write it: a country code in either case, or an id.
    pub fn from_code_or_id(text: &str) -> Result<Self, InvalidId> {
        KNOWN.iter().find(|(code, ..)| code.eq_ignore_ascii_case(text)).map_or(text, |(_, id, ..)| id).parse()
    }

    /// The country code if the store is a known one, else the id.
    pub fn label(&self) -> &str {
        self.code().unwrap_or(self.as_str())
    }

    pub(crate) fn code(&self) -> Option<&'static str> {
        self.known().map(|(code, ..)| *code)
    }

    /// The selling region, if the store is a known one.
    pub fn region(&self) -> Option<Region> {
        self.known().map(|(.., region)| *region)
    }

    /// Where shoppers go, such as `amazon.de`, if the store is a known one.
    pub(crate) fn domain(&self) -> Option<&'static str> {
        self.known().map(|(_, _, domain, _)| *domain)
    }

    fn known(&self) -> Option<&'static Known> {
        KNOWN.iter().find(|(_, id, ..)| *id == self.as_str())
    }
}
