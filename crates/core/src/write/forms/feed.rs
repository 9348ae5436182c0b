//! A `JSON_LISTINGS_FEED` document, and its processing report.
//!
//! The report lists only what went wrong, so a message that it doesn't fault is taken as accepted.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::request::{self, Asked};
use crate::listing::Issue;
use crate::sheet::{Problems, Table};
use crate::value::{elements, whole_number};
use crate::write::{Answer, Sent, Want};
use crate::{InvalidId, SellerId, quoted};

/// Amazon's own limit.
pub const MAX_MESSAGES: usize = 25_000;

/// Reads every message, all or nothing. Each is numbered by its `messageId`.
pub fn read(document: &Value, report: Option<&Value>) -> Result<Table<Sent>, Problems> {
    let messages = messages(document)?;
    let seller =
        document["header"]["sellerId"].as_str().ok_or("the feed has no `header.sellerId`".to_owned())?;
    let seller: SellerId = seller.parse().map_err(|error| format!("`header.sellerId`: {error}"))?;
    let report = report.map(|report| Report::read(report, &seller, &messages)).transpose()?;

    let mut rows = Vec::new();
    let mut problems = Problems::default();
    for (&number, message) in &messages {
        match sent(number, message, report.as_ref()) {
            Ok(sent) => rows.push((number, Sent { seller: Some(seller.clone()), ..sent })),
            Err(why) => problems.add(number, why),
        }
    }
    problems.into_result()?;
    share_store(&mut rows);
    let notes = report.into_iter().flat_map(|report| report.notes).chain(repeated_skus(&rows)).collect();
    Ok(Table { rows, notes })
}

type Messages<'a> = BTreeMap<u64, &'a Value>;

fn message_id(message: &Value) -> Option<u64> {
    whole_number(&message["messageId"])?.try_into().ok()
}

fn messages(document: &Value) -> Result<Messages<'_>, String> {
    let messages = match document["messages"].as_array() {
        None if document.get("summary").is_some() => {
            return Err(
                "this is a processing report, which doesn't say what was sent: give the feed too".into()
            );
        }
        Some(messages) if (1..=MAX_MESSAGES).contains(&messages.len()) => messages,
        _ => return Err(format!("a feed's `messages` must be an array of 1 to {MAX_MESSAGES} messages")),
    };
    let mut by_id = Messages::new();
    for (place, message) in (1..).zip(messages) {
        let id = message_id(message)
            .ok_or_else(|| format!("the feed's message in place {place} has no `messageId`"))?;
        if by_id.insert(id, message).is_some() {
            return Err(format!("two of the feed's messages have the `messageId` {id}"));
        }
    }
    Ok(by_id)
}

fn sent(number: u64, message: &Value, report: Option<&Report>) -> Result<Sent, String> {
    let sku = message["sku"].as_str().ok_or("`sku` is missing, or is not text")?;
    let answer = report.map(|report| report.answer(number));
    let Asked { wants, marketplace } = match asked(message) {
        // What Amazon refused needs no meaning.
        Err(_) if answer.as_ref().is_some_and(|answer| !answer.is_accepted) => {
            Asked { wants: Vec::new(), marketplace: None }
        }
        asked => asked?,
    };
    let id = report.map(|report| format!("{}-{number}", report.feed_id).parse());
    let id = id.transpose().map_err(|error: InvalidId| format!("the report's `feedId`: {error}"))?;
    let sku = sku.parse().map_err(|error: InvalidId| error.to_string())?;
    Ok(Sent { id, marketplace, answer, ..Sent::new(sku, wants) })
}

fn asked(message: &Value) -> Result<Asked, String> {
    match message["operationType"].as_str() {
        Some("UPDATE") => request::put(message),
        Some("PARTIAL_UPDATE") => request::replacement(message),
        Some("PATCH") => request::patch(message),
        Some("DELETE") => Ok(Asked { wants: vec![Want::Deletion], marketplace: None }),
        _ => Err("`operationType` must be UPDATE, PARTIAL_UPDATE, PATCH or DELETE".into()),
    }
}

/// A feed goes to one store, and a message about stock alone doesn't name it.
fn share_store(rows: &mut [(u64, Sent)]) {
    let mut named: BTreeSet<_> = rows.iter().filter_map(|(_, sent)| sent.marketplace.clone()).collect();
    if named.len() == 1 {
        let store = named.pop_first();
        rows.iter_mut().for_each(|(_, sent)| sent.marketplace.clone_from(&store));
    }
}

fn repeated_skus(rows: &[(u64, Sent)]) -> Option<String> {
    let mut seen = BTreeSet::new();
    let (_, first) = rows.iter().find(|(_, sent)| !seen.insert(&sent.sku))?;
    Some(format!(
        "Several messages are about one SKU, such as {}. Amazon may apply them in any order.",
        quoted(first.sku.as_str())
    ))
}

struct Report {
    feed_id: String,
    by_message: BTreeMap<u64, Vec<Issue>>,
    /// The error with which Amazon refused the whole feed.
    refusal: Option<Issue>,
    notes: Vec<String>,
}

fn is_error(issue: &Issue) -> bool {
    issue.severity == "ERROR"
}

impl Report {
    fn read(report: &Value, seller: &SellerId, messages: &Messages<'_>) -> Result<Self, String> {
        let (Some(feed_id), true) = (report["header"]["feedId"].as_str(), report["summary"].is_object())
        else {
            return Err("the report is no processing report: it needs `header.feedId` and `summary`".into());
        };
        // That of a feed which Amazon couldn't read names no seller.
        let named =
            report["header"]["sellerId"].as_str().filter(|it| !it.is_empty() && *it != seller.as_str());
        if let Some(other) = named {
            return Err(other_feed(&format!("its seller is {}", quoted(other))));
        }
        let count = |name: &str| report["summary"][name].as_u64();
        let mut by_message: BTreeMap<u64, Vec<Issue>> = BTreeMap::new();
        let mut unattached_error = None;
        for issue in elements(&report["issues"]) {
            match message_of(issue, messages)? {
                Some(id) => by_message.entry(id).or_default().push(request::issue(issue)),
                None => unattached_error = unattached_error.or(Some(request::issue(issue)).filter(is_error)),
            }
        }

        let total = messages.len() as u64;
        let processed = count("messagesProcessed").unwrap_or(total);
        if processed > total {
            return Err(other_feed(&format!("it counts {processed} messages, and the feed has {total}")));
        }
        let refusal = unattached_error.take_if(|_| count("messagesAccepted") == Some(0));
        let mut notes = Vec::from_iter(
            unattached_error
                .map(|it| format!("The report has an error that names no message: {}", quoted(&it.message))),
        );
        if processed < total && refusal.is_none() {
            notes.push(format!(
                "Amazon processed {processed} of the {total} messages, and doesn't say which."
            ));
        }
        Ok(Self { feed_id: feed_id.to_owned(), by_message, refusal, notes })
    }

    fn answer(&self, message: u64) -> Answer {
        let issues: Vec<_> =
            self.by_message.get(&message).into_iter().flatten().chain(&self.refusal).cloned().collect();
        Answer {
            is_accepted: !issues.iter().any(is_error),
            submission_id: Some(self.feed_id.clone()),
            issues,
        }
    }
}

fn other_feed(why: &str) -> String {
    format!("the report is of another feed: {why}")
}

/// Real reports have lacked `sku`, so it only confirms the `messageId`.
fn message_of(issue: &Value, messages: &Messages<'_>) -> Result<Option<u64>, String> {
    let Some(id) = message_id(issue) else { return Ok(None) };
    let message = messages.get(&id).ok_or_else(|| other_feed(&format!("this one has no message {id}")))?;
    match issue["sku"].as_str().filter(|sku| message["sku"].as_str().is_some_and(|sent| sent != *sku)) {
        Some(other) => Err(other_feed(&format!("its message {id} is about {}", quoted(other)))),
        None => Ok(Some(id)),
    }
}
