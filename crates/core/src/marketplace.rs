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
#[strum(serialize_all = "UPPERCASE")]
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

const KNOWN: [(&str, &str, Region); 24] = [
    ("US", "ATVPDKIKX0DER", Region::Na),
    ("CA", "A2EUQ1WTGCTBG2", Region::Na),
    ("MX", "A1AM78C64UM0Y8", Region::Na),
    ("BR", "A2Q3Y263D00KWC", Region::Na),
    ("UK", "A1F83G8C2ARO7P", Region::Eu),
    ("GB", "A1F83G8C2ARO7P", Region::Eu),
    ("IE", "A28R8C7NBKEWEA", Region::Eu),
    ("DE", "A1PA6795UKMFR9", Region::Eu),
    ("FR", "A13V1IB3VIYZZH", Region::Eu),
    ("IT", "APJ6JRA9NG5V4", Region::Eu),
    ("ES", "A1RKKUPIHCS9HS", Region::Eu),
    ("NL", "A1805IZSGTT6HS", Region::Eu),
    ("BE", "AMEN7PMS3EDWL", Region::Eu),
    ("SE", "A2NODRKZP88ZB9", Region::Eu),
    ("PL", "A1C3SOZRARQ6R3", Region::Eu),
    ("TR", "A33AVAJ2PDY3EV", Region::Eu),
    ("EG", "ARBP9OOSHTCHU", Region::Eu),
    ("SA", "A17E79C6D8DWNP", Region::Eu),
    ("AE", "A2VIGQ35RCS4UG", Region::Eu),
    ("IN", "A21TJRUUN4KGV", Region::Eu),
    ("ZA", "AE08WJ6YKNBMC", Region::Eu),
    ("JP", "A1VC38T7YXB528", Region::Fe),
    ("AU", "A39IBJ37TRP1C6", Region::Fe),
    ("SG", "A19VAU5U5O7RUS", Region::Fe),
];

impl MarketplaceId {
    /// Reads a marketplace as people write it: a country code in either case, or an id.
    pub fn from_code_or_id(text: &str) -> Result<Self, InvalidId> {
        KNOWN.iter().find(|(code, ..)| code.eq_ignore_ascii_case(text)).map_or(text, |(_, id, _)| id).parse()
    }

    /// The country code if the store is a known one, else the id.
    pub fn label(&self) -> &str {
        self.known().map_or(self.as_str(), |(code, ..)| code)
    }

    /// The selling region, if the store is a known one.
    pub fn region(&self) -> Option<Region> {
        self.known().map(|(.., region)| *region)
    }

    fn known(&self) -> Option<&'static (&'static str, &'static str, Region)> {
        KNOWN.iter().find(|(_, id, _)| *id == self.as_str())
    }
}
