//! The part of the feed that a destination is to be sent.

use std::collections::BTreeSet;
use std::ops::Range;

use trueshelf_core::change::{Change, ChangeType, FeedCursor};
use trueshelf_core::client::{ClientName, Members};
use trueshelf_core::destination::{Lane, ProblemInterest, Sending};
use trueshelf_core::problem::Problem;
use trueshelf_core::warehouse::WarehouseId;
use trueshelf_core::{MarketplaceId, SellerId};

use crate::ops::{clients, feed, problems};
use crate::sql::{Conditions, Param, Tx, params};
use crate::{ChangePage, Result, Store};

/// Which changes a destination wants. An empty list means all.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DestinationFilter {
    /// The destination, if what it is given is to be noted, so that it hears when one of those sellers is erased.
    pub recipient: Option<String>,
    pub types: Vec<ChangeType>,
    /// Only about these sellers, or else the warehouses.
    pub sellers: Vec<SellerId>,
    /// Only about these warehouses, or else the sellers.
    pub warehouses: Vec<WarehouseId>,
    /// These add whichever sellers and warehouses they have at the time, which may be none.
    pub clients: Vec<ClientName>,
    /// Of the changes that are about a listing, only those in these marketplaces.
    pub marketplaces: Vec<MarketplaceId>,
    pub problems: ProblemInterest,
}

impl DestinationFilter {
    pub fn takes(&self, kind: ChangeType) -> bool {
        self.types.is_empty() || self.types.contains(&kind)
    }

    /// Whether it wants only some sellers and warehouses, even if those come to none.
    pub fn is_limited(&self) -> bool {
        !(self.sellers.is_empty() && self.warehouses.is_empty() && self.clients.is_empty())
    }

    /// With what its clients have, as if it had named those too.
    pub fn with(mut self, members: Members) -> Self {
        self.sellers.extend(members.sellers);
        self.warehouses.extend(members.warehouses);
        self
    }

    /// A reset is everyone's: it says that their copy may be wrong. A purge is for whoever may have the seller's data.
    fn conditions(&self, lane: Lane) -> Conditions<'_> {
        let Self { types, sellers, warehouses, marketplaces, .. } = self;
        // Lists, since SQLite refuses a chain of a thousand `OR`s.
        let among = |column, count| format!("{column} IN (NULL{})", ", ?".repeat(count));
        let mut conditions = Conditions::default();
        match lane {
            Lane::All => {}
            Lane::Problems => conditions.add("type LIKE 'problem.%'", []),
            Lane::Others => conditions.add("type NOT LIKE 'problem.%'", []),
        }
        if !types.is_empty() {
            conditions.add_if_any(
                "type",
                types.iter().copied().chain([ChangeType::FeedReset, ChangeType::SellerPurged]),
            );
        }
        if self.is_limited() {
            let reset = <&str>::from(ChangeType::FeedReset);
            let tests = [among("seller_id || ''", sellers.len()), among("warehouse || ''", warehouses.len())];
            let subjects = sellers.iter().map(Param::from).chain(warehouses.iter().map(Param::from));
            let had_it = "type = 'seller.purged'
                          AND seller_id || '' IN (SELECT seller_id FROM destination_sellers WHERE destination = ?)";
            let subjects = subjects.chain([Param::from(self.recipient.as_deref())]);
            conditions.add(&format!("(type = '{reset}' OR {} OR ({had_it}))", tests.join(" OR ")), subjects);
        }
        if !marketplaces.is_empty() {
            let test = format!("(marketplace_id IS NULL OR {})", among("marketplace_id", marketplaces.len()));
            conditions.add(&test, marketplaces.iter().map(Param::from));
        }
        conditions
    }
}

impl Store {
    /// The changes of `filter` in one lane that follow `cursors.start`, as far as `cursors.end`. The page ends
    /// before a problem that has yet to last long enough.
    pub async fn undelivered(
        &self,
        filter: DestinationFilter,
        lane: Lane,
        cursors: Range<FeedCursor>,
        limit: usize,
    ) -> Result<ChangePage> {
        let recipient = filter.recipient.clone();
        let reading = self.read(move |tx| {
            let members = clients::members_of(tx, &filter.clients)?;
            let filter = filter.with(members);
            let reach = cursors.end.sequence.saturating_sub(cursors.start.sequence).min(feed::MAX_SCAN);
            let mut page = feed::scan(tx, Some(cursors.start), filter.conditions(lane), limit, reach)?;
            page.more &= page.next < cursors.end;
            let page = judge_problems(tx, &filter.problems, page)?;
            let unnoted = filter.recipient.map(|name| sellers_new_to(tx, &name, &page)).transpose()?;
            Ok((page, unnoted.unwrap_or_default()))
        });
        let (page, unnoted) = reading.await?;
        if let Some(name) = recipient.filter(|_| !unnoted.is_empty()) {
            self.note_recipient(name, unnoted).await?;
        }
        Ok(page)
    }

    /// Notes that a destination is about to be sent data of these sellers.
    pub async fn note_recipient(&self, name: String, sellers: BTreeSet<SellerId>) -> Result<()> {
        let sql = "INSERT INTO destination_sellers (destination, seller_id) {rows} ON CONFLICT DO NOTHING";
        self.write(move |tx| tx.batch(sql, sellers.iter().map(|it| params![name.as_str(), it])).map(drop))
            .await
    }
}

fn sellers_new_to(tx: &Tx<'_>, name: &str, page: &ChangePage) -> Result<BTreeSet<SellerId>> {
    let sql = "SELECT seller_id FROM changes WHERE sequence IN ({rows})";
    let rows = tx.batch(sql, page.items.iter().map(|change| params![change.cursor.sequence]))?;
    let mut sellers: BTreeSet<SellerId> =
        rows.iter().filter_map(|row| row.scalar::<Option<_>>().transpose()).collect::<Result<_>>()?;
    let sql = "SELECT seller_id FROM destination_sellers WHERE (destination, seller_id) IN ({rows})";
    for row in tx.batch(sql, sellers.iter().map(|seller| params![name, seller]))? {
        sellers.remove(&row.scalar()?);
    }
    Ok(sellers)
}

fn judge_problems(tx: &Tx<'_>, interest: &ProblemInterest, mut page: ChangePage) -> Result<ChangePage> {
    let told: Vec<Option<Problem>> = page.items.iter().map(Change::problem).collect();
    let current =
        problems::rows::load(tx, told.iter().flatten().map(|problem| problem.id).collect::<Vec<_>>())?;
    for (change, told) in std::mem::take(&mut page.items).into_iter().zip(told) {
        // Retention may have removed the problem, and kept its change.
        let judge =
            |told: Problem| interest.judge(&told, change.at, current.get(&told.id).unwrap_or(&told), tx.now);
        match told.map_or(Sending::Now, judge) {
            Sending::Now => page.items.push(change),
            Sending::Never => {}
            Sending::NotYet => {
                let next = FeedCursor { sequence: change.cursor.sequence - 1, ..change.cursor };
                return Ok(ChangePage { next, more: false, ..page });
            }
        }
    }
    Ok(page)
}
