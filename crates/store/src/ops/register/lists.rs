//! Pages of assignments, bins, products and history.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use trueshelf_core::Sku;
use trueshelf_core::change::FeedCursor;
use trueshelf_core::warehouse::{
    Assignment, Bin, BinCode, Country, Product, State, StorageClass, WaitReason, WalkKey, WarehouseId,
};

use super::rows::{self, ASSIGNMENT, BIN, PRODUCT};
use crate::ops::feed;
use crate::sql::{Conditions, Row, Tx, params};
use crate::{Error, Page, PageRequest, Result, Store};

/// How each warehouse's assignments are ordered.
#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Order {
    /// As a picker passes their homes; then those with none, oldest first.
    Walk,
    /// By SKU, which nothing changes while a client pages.
    Sku,
}

/// Which assignments to list.
#[derive(Debug, Clone, Default)]
pub struct AssignmentFilter {
    /// Only in this warehouse.
    pub warehouse: Option<WarehouseId>,
    /// Only of this SKU.
    pub sku: Option<Sku>,
    /// Only in this state.
    pub state: Option<State>,
    /// Only waiting for this reason.
    pub reason: Option<WaitReason>,
    /// If absent, what waits or drains is in walk order, and any other list by SKU.
    pub order: Option<Order>,
}

/// Part of the list of assignments.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct AssignmentPage {
    /// The assignments.
    #[serde(flatten)]
    pub page: Page<Assignment>,
    /// The end of the feed when the page was read.
    pub feed_cursor: FeedCursor,
}

/// Which bins to list.
#[derive(Debug, Clone, Default)]
pub struct BinFilter {
    /// Only in this warehouse.
    pub warehouse: Option<WarehouseId>,
    /// Only with this label.
    pub bin: Option<BinCode>,
    /// Only in this zone.
    pub zone: Option<String>,
    /// Only of this class.
    pub class: Option<StorageClass>,
    /// Only those that could be handed out now, or only the others.
    pub open: Option<bool>,
    /// Only the blocked, or only the others.
    pub blocked: Option<bool>,
}

/// A bin, and what is in it.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct BinWithOccupants {
    /// The bin.
    #[serde(flatten)]
    pub bin: Bin,
    /// Its occupants.
    pub skus: BTreeSet<Sku>,
}

/// Which products to list.
#[derive(Debug, Clone, Default)]
pub struct ProductFilter {
    /// Only with this SKU.
    pub sku: Option<Sku>,
    /// Only in this country.
    pub country: Option<Country>,
}

/// Something that happened to a SKU.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct HistoryEntry {
    /// Its number.
    pub id: u64,
    /// When.
    #[schemars(with = "trueshelf_core::schema::Time")]
    pub at: Timestamp,
    /// What changed: its `product`, its `class` or an `assignment`.
    pub subject: String,
    /// Where, for an assignment.
    pub warehouse: Option<WarehouseId>,
    /// Who did it.
    pub actor: String,
    /// How: `event`, `import`, or the name of an action.
    pub cause: String,
    /// The event's id.
    pub message_id: Option<String>,
    /// The subject before; null if there was none.
    pub before: Value,
    /// The subject after.
    pub after: Value,
}

impl Store {
    /// Assignments that match `filter`, by warehouse.
    pub async fn assignments(&self, filter: AssignmentFilter, page: PageRequest) -> Result<AssignmentPage> {
        self.read(move |tx| {
            Ok(AssignmentPage { page: assignments(tx, &filter, &page)?, feed_cursor: feed::head(tx)? })
        })
        .await
    }

    /// Bins that match `filter`, by warehouse and in walk order.
    pub async fn bins(&self, filter: BinFilter, page: PageRequest) -> Result<Page<BinWithOccupants>> {
        self.read(move |tx| bins(tx, &filter, &page)).await
    }

    /// Products that match `filter`, by SKU and country.
    pub async fn products(&self, filter: ProductFilter, page: PageRequest) -> Result<Page<Product>> {
        self.read(move |tx| {
            let (after, mut conditions) = (page.after::<(Sku, Country)>()?, Conditions::default());
            if let Some((sku, country)) = &after {
                conditions.add("(sku, country) > (?, ?)", params![sku, country]);
            }
            conditions.add_if_some("sku = ?", filter.sku.as_ref());
            conditions.add_if_some("country = ?", filter.country.as_ref());
            let rows =
                select(tx, &format!("{PRODUCT} FROM products AS p"), &conditions, "sku, country", &page)?;
            let products = rows.into_iter().map(rows::product).collect::<Result<_>>()?;
            Ok(Page::cut(products, page.size(), |it: &Product| (it.key.sku.clone(), it.key.country.clone())))
        })
        .await
    }

    /// What happened to a SKU, oldest first. Naming a warehouse leaves out the others' assignments.
    pub async fn history(
        &self,
        sku: Sku,
        only: Option<WarehouseId>,
        page: PageRequest,
    ) -> Result<Page<HistoryEntry>> {
        self.read(move |tx| {
            let mut conditions = Conditions::default();
            conditions.add("sku = ?", params![&sku]);
            conditions.add_if_some("id > ?", page.after::<u64>()?);
            conditions.add_if_some("(warehouse = ? OR warehouse IS NULL)", only.as_ref());
            let from = "id, at, subject, warehouse, actor, cause, message_id, before, after FROM history";
            let entries = select(tx, from, &conditions, "id", &page)?.into_iter().map(history_entry);
            Ok(Page::cut(entries.collect::<Result<_>>()?, page.size(), |entry| entry.id))
        })
        .await
    }
}

fn select(
    tx: &Tx<'_>,
    from: &str,
    conditions: &Conditions<'_>,
    order: &str,
    page: &PageRequest,
) -> Result<Vec<Row>> {
    let sql = format!("SELECT {from} WHERE {} ORDER BY {order} LIMIT {}", conditions.sql(), page.size() + 1);
    tx.query(&sql, &conditions.params)
}

fn assignments(tx: &Tx<'_>, filter: &AssignmentFilter, page: &PageRequest) -> Result<Page<Assignment>> {
    let state = filter.state.or(filter.reason.map(|_| State::Waiting));
    let is_work = matches!(state, Some(State::Waiting | State::Draining));
    let by_walk = filter.order.map_or(is_work, |order| order == Order::Walk);
    let (order, within) =
        if by_walk { ("warehouse, walk, sku", "walk, sku") } else { ("warehouse, sku", "sku") };

    let (after, mut conditions) =
        (page.after::<(WarehouseId, Option<String>, Sku)>()?, Conditions::default());
    let walk = after.as_ref().and_then(|(_, walk, _)| hex::decode(walk.as_ref()?).ok());
    if let Some((warehouse, _, sku)) = &after {
        if walk.is_some() != by_walk {
            return Err(Error::InvalidCursor);
        }
        // SQLite seeks to the cursor only if it leaves out the leading column that the filter fixes.
        let across = Some(warehouse).filter(|_| filter.warehouse.as_ref() != Some(warehouse));
        let key =
            across.map(Into::into).into_iter().chain(walk.as_deref().map(Into::into)).chain(params![sku]);
        let key: Vec<_> = key.collect();
        let (columns, marks) = (across.map_or(within, |_| order), vec!["?"; key.len()].join(", "));
        conditions.add(&format!("({columns}) > ({marks})"), key);
    }
    conditions.add_if_some("warehouse = ?", filter.warehouse.as_ref());
    conditions.add_if_some("sku = ?", filter.sku.as_ref());
    conditions.add_if_some("state = ?", state);
    conditions.add_if_some("reason = ?", filter.reason);

    let rows = select(tx, &format!("{ASSIGNMENT}, a.walk FROM assignments AS a"), &conditions, order, page)?;
    let placed = rows.into_iter().map(|mut row| Ok((rows::assignment(&mut row)?, row.take()?)));
    let key = |(it, walk): &(Assignment, WalkKey)| {
        (it.warehouse.clone(), by_walk.then(|| hex::encode(&walk.0)), it.sku.clone())
    };
    let Page { items, next } = Page::cut(placed.collect::<Result<_>>()?, page.size(), key);
    Ok(Page { items: items.into_iter().map(|(assignment, _)| assignment).collect(), next })
}

pub(super) fn bins(tx: &Tx<'_>, filter: &BinFilter, page: &PageRequest) -> Result<Page<BinWithOccupants>> {
    let (after, mut conditions) = (page.after::<(WarehouseId, String)>()?, Conditions::default());
    let walk =
        after.as_ref().map(|(_, walk)| hex::decode(walk)).transpose().map_err(|_| Error::InvalidCursor)?;
    match after.as_ref().zip(walk.as_deref()) {
        Some(((warehouse, _), walk)) if filter.warehouse.as_ref() != Some(warehouse) => {
            conditions.add("(warehouse, walk) > (?, ?)", params![warehouse, walk]);
        }
        after => conditions.add_if_some("walk > ?", after.map(|(_, walk)| walk)),
    }
    conditions.add_if_some("warehouse = ?", filter.warehouse.as_ref());
    // Naming every warehouse lets a label be sought in each, by key. Given a subquery, PostgreSQL scans instead.
    if filter.bin.is_some() && filter.warehouse.is_none() {
        conditions.add_if_any("warehouse", rows::directory(tx)?.0.into_keys().map(|name| name.to_string()));
    }
    conditions.add_if_some("folded = ?", filter.bin.as_ref().map(BinCode::folded));
    conditions.add_if_some("zone = ?", filter.zone.as_deref());
    conditions.add_if_some("class = ?", filter.class.as_ref());
    conditions.add_if_some("open = ?", filter.open);
    conditions.add_if_some("CASE WHEN blocked IS NULL THEN 0 ELSE 1 END = ?", filter.blocked);

    let order = if filter.bin.is_some() { "warehouse" } else { "warehouse, walk" };
    let rows = select(tx, &format!("{BIN} FROM bins AS b"), &conditions, order, page)?;
    let bins = rows.into_iter().map(rows::bin).collect::<Result<_>>()?;
    let Page { items, next } =
        Page::cut(bins, page.size(), |bin: &Bin| (bin.warehouse.clone(), hex::encode(bin.walk().0)));
    let mut occupants = rows::occupants(tx, &items)?;
    let filled = |bin: Bin| {
        let skus = occupants.remove(&(bin.warehouse.clone(), bin.code.clone())).unwrap_or_default();
        BinWithOccupants { bin, skus }
    };
    Ok(Page { items: items.into_iter().map(filled).collect(), next })
}

fn history_entry(mut row: Row) -> Result<HistoryEntry> {
    Ok(HistoryEntry {
        id: row.take()?,
        at: row.take()?,
        subject: row.take()?,
        warehouse: row.take()?,
        actor: row.take()?,
        cause: row.take()?,
        message_id: row.take()?,
        before: row.take_parsed()?,
        after: row.take_parsed()?,
    })
}
