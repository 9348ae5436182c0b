//! Guarantees 1, 3 and 7: what becomes of each message.

use std::collections::BTreeMap;

use super::{Key, Product, Sight, Sights, Verdict, count, guarantee};
use crate::journal::Row;

#[derive(Debug)]
pub(crate) enum Meaning {
    Notification {
        id: String,
        notice: Notice,
    },
    Product(Product),
    /// To be held, for this reason.
    Unusable(&'static str),
    Secret,
    Ignored,
}

/// The listings that a notification may concern.
#[derive(Debug, Clone)]
pub(crate) struct Notice {
    /// One in each of the seller's stores, unless it names one.
    pub(crate) keys: Vec<Key>,
    pub(crate) names_marketplace: bool,
}

struct Message {
    meaning: Meaning,
    stored: bool,
}

#[derive(Default)]
pub(super) struct Messages {
    /// By serial number.
    sent: BTreeMap<usize, Message>,
    bodies: BTreeMap<String, usize>,
    /// The message that was first stored under each identity.
    identities: BTreeMap<String, usize>,
}

/// The work that one commit's messages call for.
#[derive(Default)]
pub(super) struct News {
    pub(super) notices: Vec<Notice>,
    /// In order, each with whether it was held as stale.
    pub(super) products: Vec<(Product, bool)>,
}

impl Messages {
    pub(super) fn next_serial(&self) -> usize {
        self.sent.len() + 1
    }

    pub(super) fn add(&mut self, meaning: Meaning, forms: impl FnOnce(usize) -> Vec<String>) -> Vec<String> {
        let serial = self.next_serial();
        let forms = forms(serial);
        self.bodies.extend(forms.iter().map(|form| (form.clone(), serial)));
        self.sent.insert(serial, Message { meaning, stored: false });
        forms
    }

    pub(super) fn serial_of(&self, body: &str) -> usize {
        self.bodies[body]
    }

    pub(super) fn is_stored(&self, serial: usize) -> bool {
        self.sent[&serial].stored
    }

    pub(super) fn secret(&self) -> Option<usize> {
        self.sent.iter().find(|(_, it)| matches!(it.meaning, Meaning::Secret)).map(|(serial, _)| *serial)
    }

    pub(super) fn unstored(&self) -> Option<usize> {
        let mut wanted = self.sent.iter().filter(|(_, it)| !matches!(it.meaning, Meaning::Ignored));
        wanted.find(|(_, it)| !it.stored).map(|(serial, _)| *serial)
    }

    pub(super) fn acknowledge(&self, serial: usize, by_deleting: bool) -> Verdict {
        let Message { meaning, stored } = &self.sent[&serial];
        let is_ignored = matches!(meaning, Meaning::Ignored);
        guarantee!(1, *stored || is_ignored, "message {serial} was acknowledged, and is not stored");
        let is_secret = matches!(meaning, Meaning::Secret);
        guarantee!(7, !(is_secret && by_deleting), "the only copy of a secret was deleted");
        Ok(())
    }

    pub(super) fn commit(&mut self, rows: &[Row], sights: &mut Sights) -> Verdict<News> {
        let mut news = News::default();
        for row in rows {
            match row {
                Row::Event { serial, marketplace } => {
                    let Meaning::Notification { id, notice } = store(&mut self.sent, *serial, 3)? else {
                        return Err(format!("guarantee 7 is broken: message {serial} passed for an event"));
                    };
                    let first = *self.identities.entry(id.clone()).or_insert(*serial);
                    guarantee!(3, first == *serial, "messages {first} and {serial} share an identity");
                    let named = notice.names_marketplace.then(|| &notice.keys[0].1);
                    guarantee!(
                        7,
                        marketplace.as_ref() == named,
                        "message {serial} is filed in {marketplace:?}"
                    );
                    news.notices.push(notice.clone());
                    count(sights, Sight::StoredEvent);
                }
                Row::CatalogEvent { serial } => {
                    let Meaning::Product(product) = store(&mut self.sent, *serial, 3)? else {
                        return Err(format!("guarantee 7 is broken: message {serial} passed for a product"));
                    };
                    let is_held =
                        |row: &Row| matches!(row, Row::Held { serial: it, .. } if *it == Some(*serial));
                    news.products.push((*product, rows.iter().any(is_held)));
                }
                Row::Lost { table } => {
                    return Err(format!("guarantee 1 is broken: a row of {table} was removed or rewritten"));
                }
                _ => {}
            }
        }
        // Last, since a conflict can be with an event of the same commit.
        for row in rows {
            if let Row::Held { serial, reason, body } = row {
                count(sights, self.hold(*serial, reason, body.as_deref(), rows)?);
            }
        }
        Ok(news)
    }

    fn hold(
        &mut self,
        serial: Option<usize>,
        reason: &str,
        body: Option<&str>,
        rows: &[Row],
    ) -> Verdict<Sight> {
        let serial = serial.or(self.secret()).unwrap_or_default();
        if rows.iter().any(|row| matches!(row, Row::CatalogEvent { serial: it } if *it == serial)) {
            guarantee!(7, reason == "possibly_stale", "product event {serial} was held as {reason}");
            return Ok(Sight::StaleProduct);
        }
        let (expected, sight) = match store(&mut self.sent, serial, if reason == "conflict" { 3 } else { 7 })?
        {
            Meaning::Notification { id, .. } if self.identities.contains_key(id) => {
                ("conflict", Sight::Conflict)
            }
            Meaning::Unusable(expected) => {
                let is_whole = body.is_some_and(|body| self.bodies.get(body) == Some(&serial));
                guarantee!(7, is_whole, "message {serial} was held without its bytes");
                (*expected, Sight::Unusable)
            }
            Meaning::Secret => {
                guarantee!(7, body.is_none(), "a secret was stored");
                ("secret", Sight::Secret)
            }
            _ => ("nothing", Sight::Unusable),
        };
        guarantee!(
            7,
            reason == expected,
            "message {serial} was held as {reason}, and should be as {expected}"
        );
        Ok(sight)
    }
}

/// A message gets one row, however often it comes. A second breaks `guarantee`.
fn store(sent: &mut BTreeMap<usize, Message>, serial: usize, guarantee: u8) -> Verdict<&Meaning> {
    let message = sent.get_mut(&serial).ok_or("guarantee 7 is broken: what was stored was never sent")?;
    guarantee!(guarantee, !std::mem::replace(&mut message.stored, true), "message {serial} was stored again");
    Ok(&message.meaning)
}
