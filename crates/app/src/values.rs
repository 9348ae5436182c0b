//! Parameters that people write as text. Each is read the same way from a flag, a query and a form.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::Timestamp;
use trueshelf_core::change::{ChangeType, FeedCursor};
use trueshelf_core::destination::ReplayFrom;
use trueshelf_core::problem::{self, Moment, MuteEnd, NamedPeriod};
use trueshelf_core::warehouse::{Country, StorageClass, files};
use trueshelf_core::{MarketplaceId, parse_duration};

macro_rules! text_value {
    ($(#[$doc:meta])* $name:ident($inner:ty), $parse:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, serde::Deserialize, schemars::JsonSchema)]
        #[serde(try_from = "String")]
        #[schemars(with = "String", inline, !try_from)]
        pub struct $name(pub $inner);

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $parse(text).map(Self).map_err(|problem| problem.to_string())
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }
    };
}

text_value!(
    /// A code such as US, or Amazon's id.
    Marketplace(MarketplaceId), MarketplaceId::from_code_or_id
);
text_value!(
    /// A length of time with its unit, such as 30s or 15m.
    Period(Duration), parse_duration
);
text_value!(
    /// A number of seconds, or a length of time with its unit, of up to 5 minutes.
    Wait(Duration), parse_wait
);
text_value!(
    /// `true`, `false`, or a length of time with its unit.
    WaitForRead(Option<Duration>), parse_wait_for_read
);
text_value!(
    /// A type of change, or a family of them such as `listing.*`.
    ChangeTypes(Vec<ChangeType>), ChangeType::matching
);
text_value!(
    /// A place in the feed.
    Cursor(FeedCursor), |text| FeedCursor::from_str(text).map_err(|_| "expected a cursor of the feed")
);
text_value!(
    /// A place in the feed, a time, `oldest` or `now`.
    ReplayStart(ReplayFrom), ReplayFrom::from_str
);
text_value!(
    /// A date, a time with its offset, or a length of time ago such as 24h.
    When(Moment), Moment::from_str
);
text_value!(
    /// today, yesterday, this_week, last_week, this_month, last_month, or a month such as 2026-09.
    CalendarPeriod(NamedPeriod), NamedPeriod::from_str
);
text_value!(
    /// A time zone's IANA name, such as Europe/Berlin.
    Zone(jiff::tz::TimeZone), problem::time_zone
);
text_value!(
    /// `closed`, `unmuted`, a date, a time with its offset, or a length of time such as 7d.
    MuteUntil(MuteEnd), MuteEnd::from_str
);
text_value!(
    /// `amazon`, `seller`, or a channel's code.
    Channel(String), parse_channel
);
text_value!(
    /// A storage class, or `unknown` for none.
    ClassOrNone(Option<StorageClass>), files::class
);
text_value!(
    /// Countries separated by commas, or `*` for all.
    Countries(BTreeSet<Country>), parse_countries
);
text_value!(
    /// A short note for other people.
    Remark(String), files::remark
);

impl When {
    /// A date stands for its start in UTC. `name` is the parameter's, for an error.
    pub fn instant(&self, name: &str, now: Timestamp) -> crate::Result<Timestamp> {
        let instant = self.0.as_start(now, &jiff::tz::TimeZone::UTC);
        instant.map_err(|problem| crate::Error::Invalid(format!("`{name}`: {problem}")))
    }
}

impl Wait {
    pub const LONGEST: Self = Self(Duration::from_mins(5));
}

pub(crate) fn marketplace_ids(marketplaces: Vec<Marketplace>) -> Vec<MarketplaceId> {
    marketplaces.into_iter().map(|marketplace| marketplace.0).collect()
}

/// Reads a flag whose values are an enum's, and lists them in the command's help.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

fn parse_wait(text: &str) -> Result<Duration, String> {
    match text.parse().map(Duration::from_secs).or_else(|_| parse_duration(text))? {
        wait if wait <= Wait::LONGEST.0 => Ok(wait),
        _ => Err("it can be at most 5 minutes".to_owned()),
    }
}

fn parse_wait_for_read(text: &str) -> Result<Option<Duration>, String> {
    match text.parse::<bool>() {
        Ok(wait) => Ok(wait.then_some(Duration::from_secs(30))),
        Err(_) => parse_duration(text).map(Some),
    }
}

/// Gives what the codes of the channels that are meant start with.
fn parse_channel(text: &str) -> Result<String, &'static str> {
    match text.trim().to_ascii_uppercase().as_str() {
        "SELLER" | "DEFAULT" => Ok("DEFAULT".to_owned()),
        "AMAZON" => Ok("AMAZON_".to_owned()),
        code if code.starts_with("AMAZON_") => Ok(code.to_owned()),
        _ => Err("expected `amazon`, `seller`, or a channel's code such as AMAZON_NA"),
    }
}

/// Blank text is more likely an unset variable than a wish to serve every country.
fn parse_countries(text: &str) -> Result<BTreeSet<Country>, String> {
    match files::countries(text).map_err(|error| error.to_string())? {
        none if none.is_empty() && text.trim() != "*" => Err("expected countries, or `*` for all".to_owned()),
        countries => Ok(countries),
    }
}
