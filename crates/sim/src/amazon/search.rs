//! `searchListingsItems`.
//!
//! Pages are cut by position from the listings as they are at each call, so a change between two pages can
//! repeat or skip a listing. Amazon promises no better.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::Variation;
use super::faults::Distortion;
use super::index::{ListingIndex, Records};
use super::query::{Query, invalid};
use super::record::Record;
use super::reply::Reply;
use crate::ids::{Ids, digest};

const MOST_IDENTIFIERS: usize = 20;
const DEFAULT_PAGE_SIZE: usize = 10;
const LARGEST_PAGE_SIZE: usize = 20;
/// No page reaches past this many results.
const CEILING: usize = 1_000;
const TOKEN_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

const ANY_DATE: RangeInclusive<Timestamp> = Timestamp::MIN..=Timestamp::MAX;
const STATUSES: &[&str] = &["BUYABLE", "DISCOVERABLE"];
const OTHER_IDENTIFIER_TYPES: &[&str] = &["EAN", "FNSKU", "GTIN", "ISBN", "JAN", "MINSAN", "UPC"];

/// The parameters that must stay the same from page to page. Any other but `pageToken` is ignored.
const PARAMETERS: &[&str] = &[
    "marketplaceIds",
    "includedData",
    "issueLocale",
    "identifiers",
    "identifiersType",
    "variationParentSku",
    "packageHierarchySku",
    "createdAfter",
    "createdBefore",
    "lastUpdatedAfter",
    "lastUpdatedBefore",
    "withIssueSeverity",
    "withStatus",
    "withoutStatus",
    "sortBy",
    "sortOrder",
    "pageSize",
];

enum Scope<'a> {
    All,
    Skus(BTreeSet<&'a str>),
    Asins(BTreeSet<&'a str>),
    ChildrenOf(&'a str),
    /// By a barcode or a package hierarchy, which simulated listings don't have.
    Nothing,
}

impl<'a> Scope<'a> {
    fn parse(query: &'a Query) -> Result<Self, Reply> {
        let identifiers = query.list("identifiers");
        let relationships = ["variationParentSku", "packageHierarchySku"]
            .into_iter()
            .filter_map(|name| query.get(name))
            .count();
        if relationships + usize::from(!identifiers.is_empty()) > 1 {
            let why = "Only one of 'identifiers', 'variationParentSku' and 'packageHierarchySku' is allowed.";
            return Err(Reply::invalid_input(why));
        }
        match (query.get("identifiersType"), identifiers.len()) {
            (None, 0) if relationships == 0 => Ok(Self::All),
            (None, 0) => Ok(query.get("variationParentSku").map_or(Self::Nothing, Self::ChildrenOf)),
            (Some(_), count) if count == 0 || count > MOST_IDENTIFIERS => Err(invalid("identifiers")),
            (Some("SKU"), _) => Ok(Self::Skus(identifiers.into_iter().collect())),
            (Some("ASIN"), _) => Ok(Self::Asins(identifiers.into_iter().collect())),
            (Some(other), _) if OTHER_IDENTIFIER_TYPES.contains(&other) => Ok(Self::Nothing),
            _ => Err(invalid("identifiersType")),
        }
    }
}

#[derive(Clone, Copy)]
enum SortBy {
    Sku,
    Created,
    Updated,
}

/// The time that page tokens age by. It can be pushed on, to expire them all.
pub(super) struct PageClock {
    started: Instant,
    skipped: Duration,
}

impl PageClock {
    pub(super) fn new() -> Self {
        Self { started: Instant::now(), skipped: Duration::ZERO }
    }

    pub(super) fn expire_tokens(&mut self) {
        self.skipped += TOKEN_LIFETIME;
    }

    pub(super) fn seconds(&self) -> usize {
        (self.started.elapsed() + self.skipped).as_secs() as usize
    }
}

/// What a page token says.
#[derive(Clone, Copy)]
struct Position {
    offset: usize,
    /// Counted for the first page only, since counting visits every match.
    total: usize,
    /// Ties the token to its seller and parameters.
    fingerprint: usize,
    /// By the [`PageClock`].
    expires: usize,
}

impl Position {
    /// Never the same twice, so a client can't spot an endless first page by comparing tokens.
    fn to_token(self, ids: &mut Ids) -> String {
        let Self { offset, total, fingerprint, expires } = self;
        let text = format!("{offset} {total} {fingerprint} {expires} {}", &ids.uuid()[..8]);
        format!("{}==", hex::encode(text))
    }

    fn from_token(token: &str) -> Option<Self> {
        let text = String::from_utf8(hex::decode(token.strip_suffix("==")?).ok()?).ok()?;
        let mut numbers = text.split(' ').map(|number| number.parse().ok());
        Some(Self {
            offset: numbers.next()??,
            total: numbers.next()??,
            fingerprint: numbers.next()??,
            expires: numbers.next()??,
        })
    }
}

pub(super) struct Search<'a> {
    scope: Scope<'a>,
    created: RangeInclusive<Timestamp>,
    updated: RangeInclusive<Timestamp>,
    severities: Vec<&'a str>,
    with_status: Vec<&'a str>,
    without_status: Vec<&'a str>,
    sort_by: SortBy,
    descending: bool,
    page_size: usize,
    fingerprint: usize,
    /// When the tokens of this page expire.
    expires: usize,
    resume: Option<Position>,
}

impl<'a> Search<'a> {
    pub(super) fn parse(seller: &str, query: &'a Query, clock: &PageClock) -> Result<Self, Reply> {
        let dates = |after, before| -> Result<_, Reply> {
            Ok(query.date(after)?.unwrap_or(Timestamp::MIN)..=query.date(before)?.unwrap_or(Timestamp::MAX))
        };
        let values: Vec<_> = PARAMETERS.iter().map(|name| query.get(name)).collect();
        let fingerprint = digest(&format!("{seller} {values:?}")) as usize;
        let resume = query.get("pageToken").map(|token| {
            Position::from_token(token)
                .filter(|position| position.fingerprint == fingerprint && position.offset < CEILING)
                .filter(|position| position.expires > clock.seconds())
                .ok_or_else(|| invalid("pageToken"))
        });
        Ok(Self {
            scope: Scope::parse(query)?,
            created: dates("createdAfter", "createdBefore")?,
            updated: dates("lastUpdatedAfter", "lastUpdatedBefore")?,
            severities: query.choices("withIssueSeverity", &["WARNING", "ERROR"])?,
            with_status: query.choices("withStatus", STATUSES)?,
            without_status: query.choices("withoutStatus", STATUSES)?,
            sort_by: match query.get("sortBy") {
                Some("sku") => SortBy::Sku,
                Some("createdDate") => SortBy::Created,
                Some("lastUpdatedDate") | None => SortBy::Updated,
                Some(_) => return Err(invalid("sortBy")),
            },
            descending: match query.get("sortOrder") {
                Some("ASC") => false,
                Some("DESC") | None => true,
                Some(_) => return Err(invalid("sortOrder")),
            },
            page_size: match query.get("pageSize").map(str::parse) {
                None => DEFAULT_PAGE_SIZE,
                Some(Ok(size @ 1..=LARGEST_PAGE_SIZE)) => size,
                Some(_) => return Err(invalid("pageSize")),
            },
            fingerprint,
            expires: clock.seconds() + TOKEN_LIFETIME.as_secs() as usize,
            resume: resume.transpose()?,
        })
    }

    pub(super) fn run<'s>(&self, index: &'s ListingIndex, distortion: &Distortion) -> Page<'s> {
        let matches = || self.candidates(index).filter(|record| self.accepts(record, distortion));
        let position = self.resume.unwrap_or_else(|| Position {
            offset: 0,
            total: if self.accepts_all() && distortion.omitted.is_empty() {
                index.len()
            } else {
                matches().count()
            },
            fingerprint: self.fingerprint,
            expires: self.expires,
        });
        let mut rest = matches().take(CEILING).skip(position.offset);
        let records = rest.by_ref().take(self.page_size).collect();
        let at = |offset| Position { offset, expires: self.expires, ..position };
        Page {
            records,
            total: position.total,
            next: rest.next().map(|_| at(position.offset + self.page_size)),
            previous: position.offset.checked_sub(self.page_size).map(at),
        }
    }

    /// Every match and perhaps more, in the order asked for.
    fn candidates<'s>(&self, index: &'s ListingIndex) -> Records<'s> {
        let ascending: Records<'s> = match (&self.scope, self.sort_by) {
            (Scope::Nothing, _) => Box::new(std::iter::empty()),
            (Scope::Skus(skus), sort_by) => {
                let mut records: Vec<_> = skus.iter().filter_map(|sku| index.get(sku)).collect();
                match sort_by {
                    SortBy::Sku => {}
                    SortBy::Created => records.sort_by_key(|record| record.created),
                    SortBy::Updated => records.sort_by_key(|record| record.updated),
                }
                Box::new(records.into_iter())
            }
            (_, SortBy::Sku) => index.in_sku_order(),
            (_, SortBy::Created) => index.created_within(&self.created),
            (_, SortBy::Updated) => index.updated_within(&self.updated),
        };
        if self.descending { Box::new(ascending.rev()) } else { ascending }
    }

    fn accepts(&self, record: &Record, distortion: &Distortion) -> bool {
        let listing = &record.listing;
        let shows_status = !distortion.without_status.contains(&record.sku);
        let has_status = |status| shows_status && listing.status().contains(status);
        let in_scope = match &self.scope {
            Scope::Asins(asins) => listing.has_summary && asins.contains(listing.asin.as_str()),
            Scope::ChildrenOf(sku) => {
                matches!(&listing.variation, Some(Variation::Child { parent }) if parent == sku)
            }
            _ => true,
        };
        in_scope
            && !distortion.omitted.contains(&record.sku)
            && self.created.contains(&record.created)
            && self.updated.contains(&record.updated)
            && (self.severities.is_empty() || self.severities.iter().any(|each| listing.has_issue_of(each)))
            && self.with_status.iter().all(has_status)
            && !self.without_status.iter().any(has_status)
    }

    pub(super) fn is_by_sku_alone(&self) -> bool {
        matches!(self.scope, Scope::Skus(_)) && self.has_no_filter()
    }

    fn accepts_all(&self) -> bool {
        matches!(self.scope, Scope::All) && self.has_no_filter()
    }

    fn has_no_filter(&self) -> bool {
        self.created == ANY_DATE
            && self.updated == ANY_DATE
            && [&self.severities, &self.with_status, &self.without_status].iter().all(|list| list.is_empty())
    }
}

pub(super) struct Page<'a> {
    records: Vec<&'a Record>,
    total: usize,
    next: Option<Position>,
    previous: Option<Position>,
}

impl Page<'_> {
    pub(super) fn render(&self, item: impl Fn(&str) -> Option<Value>, ids: &mut Ids) -> Value {
        let mut body = json!({ "numberOfResults": self.total });
        body["items"] = self.records.iter().filter_map(|record| item(&record.sku)).collect();
        for (name, position) in [("nextToken", self.next), ("previousToken", self.previous)] {
            if let Some(position) = position {
                body["pagination"][name] = position.to_token(ids).into();
            }
        }
        body
    }
}
