//! What settled write checks show.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use super::{Findings, Question};
use crate::listing::Document;
use crate::write::{EVERYONE, FieldCheck, OFFER, Verdict, Want, WriteCheck, WriteKind};

/// A listing on both sides of a write.
pub struct Around {
    /// As it was known when Amazon accepted the write.
    pub before: Option<Document>,
    /// As the read that settled the check left it.
    pub after: Document,
    pub settled_at: Timestamp,
}

/// Whether [`Findings::see_write_effect`] could count anything of it.
pub fn needs_documents(check: &WriteCheck) -> bool {
    is_live_patch_of_price(check) || check.fields.iter().any(|field| failure(field).is_some())
}

fn is_live_patch_of_price(check: &WriteCheck) -> bool {
    check.kind == WriteKind::Price && check.verdict == Verdict::Live
}

/// How a value failed that Amazon had accepted. One that it refused at once was never read.
fn failure(field: &FieldCheck) -> Option<&'static str> {
    match field.verdict {
        _ if field.last.is_none() || matches!(field.wanted, Want::Creation | Want::Deletion) => None,
        Verdict::Rejected => Some("rejected after it was accepted"),
        Verdict::NeverShowed => Some("never showed"),
        _ => None,
    }
}

fn dataset(want: &Want) -> &'static str {
    match want {
        Want::Price { .. } => "a price in offers",
        Want::Quantity { .. } => "a quantity in fulfillmentAvailability",
        Want::Attribute { .. } => "a value in attributes",
        Want::Creation => "a new listing in summaries",
        Want::Deletion => "a deletion",
    }
}

impl Findings {
    /// Counts how long a write took to show. One that went to several datasets took as long as the slowest.
    pub fn see_write_time(&mut self, check: &WriteCheck, took: Duration) {
        let datasets = BTreeSet::from_iter(check.fields.iter().map(|field| dataset(&field.wanted)));
        let outcome = match took.as_secs() {
            ..=90 => "showed within 90 s",
            91..=300 => "showed in 90 s to 5 min",
            301..=900 => "showed in 5 to 15 min",
            901..=3600 => "showed in 15 to 60 min",
            _ => "showed after an hour",
        };
        self.count(Question::WriteDelay, &Vec::from_iter(datasets), outcome);
    }

    /// Counts what a write left in the attributes.
    pub fn see_write_effect(&mut self, check: &WriteCheck, Around { before, after, settled_at }: &Around) {
        if !after.has_attributes() {
            return;
        }
        for field in &check.fields {
            let Some(failure) = failure(field) else { continue };
            let is_kept = field.wanted.is_recorded_in(after, *settled_at);
            let outcome = if is_kept { "the attributes have it" } else { "the attributes don't have it" };
            self.count(Question::WriteDelay, &[dataset(&field.wanted), failure], outcome);
        }
        let Some(before) = before.as_ref().filter(|_| is_live_patch_of_price(check)) else { return };
        let is_written = |audience: &&str| check.fields.iter().any(|it| it.wanted.is_of_offer_to(audience));
        let remaining = audiences(after);
        for other in audiences(before).into_iter().filter(|audience| !is_written(audience)) {
            let case = match other {
                EVERYONE => "the offer to everyone, after another audience's price went live",
                _ => "a further audience's offer, after another's price went live",
            };
            self.count(
                Question::OtherAudience,
                &[case],
                if remaining.contains(other) { "kept" } else { "gone" },
            );
        }
    }
}

fn audiences(document: &Document) -> BTreeSet<&str> {
    let offers = document.entries(OFFER).into_iter();
    offers.map(|offer| offer["audience"].as_str().unwrap_or(EVERYONE)).collect()
}
