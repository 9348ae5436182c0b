//! Pages of assignments, bins and products.

use trueshelf_core::Sku;
use trueshelf_core::change::FeedCursor;
use trueshelf_core::warehouse::{
    Assignment, Bin, BinCode, BinWithOccupants, Country, Order, Product, Source, State, StorageClass,
    WaitReason, WalkKey, WarehouseId,
};

use super::rows::{self, ASSIGNMENT, BIN, PRODUCT};
use crate::ops::feed;
use crate::sql::{Conditions, Param, Row, Tx, params};
use crate::{Error, Page, PageRequest, Result, Store};

/// Which assignments to list. A field that is none or empty matches any.
#[derive(Debug, Clone, Default)]
pub struct AssignmentFilter {
    pub warehouses: Vec<WarehouseId>,
    pub sku: Option<Sku>,
    pub states: Vec<State>,
    /// Only those that wait for one of these reasons.
    pub reasons: Vec<WaitReason>,
    /// Only those that are assigned, and yet to be put away.
    pub to_put_away: bool,
    /// If absent, what waits, drains or is to be put away is in walk order, and any other list by SKU.
    pub order: Option<Order>,
}

/// Part of the list of assignments.
#[derive(Debug, Clone)]
pub struct AssignmentPage {
    pub page: Page<Assignment>,
    /// The end of the feed when the page was read.
    pub feed_cursor: FeedCursor,
}

/// Which bins to list. A field that is none or empty matches any.
#[derive(Debug, Clone, Default)]
pub struct BinFilter {
    pub warehouses: Vec<WarehouseId>,
    /// A label, in any letter case.
    pub bin: Option<BinCode>,
    pub zone: Option<String>,
    pub class: Option<StorageClass>,
    /// Only those that could be handed out now, or only the others.
    pub open: Option<bool>,
    /// Only the blocked, or only the others.
    pub blocked: Option<bool>,
}

/// Which products to list. A field that is none matches any.
#[derive(Debug, Clone, Default)]
pub struct ProductFilter {
    pub sku: Option<Sku>,
    pub country: Option<Country>,
}

impl Store {
    /// Assignments that match `filter`, by warehouse.
    pub async fn assignments(&self, filter: AssignmentFilter, page: PageRequest) -> Result<AssignmentPage> {
        self.read_in_scope(move |tx| {
            Ok(AssignmentPage { page: assignments(tx, &filter, &page)?, feed_cursor: feed::head(tx)? })
        })
        .await
    }

    /// Bins that match `filter`, by warehouse and in walk order.
    pub async fn bins(&self, filter: BinFilter, page: PageRequest) -> Result<Page<BinWithOccupants>> {
        self.read_in_scope(move |tx| bins(tx, &filter, &page)).await
    }

    /// Products that match `filter`, by SKU and country.
    pub async fn products(&self, filter: ProductFilter, page: PageRequest) -> Result<Page<Product>> {
        self.read_in_scope(move |tx| products(tx, &filter, &page)).await
    }
}

/// A scope shows only some products of its own SKUs, so one page can take several queries.
fn products(tx: &Tx<'_>, filter: &ProductFilter, page: &PageRequest) -> Result<Page<Product>> {
    let key = |it: &Product| (it.key.sku.clone(), it.key.country.clone());
    let directory = tx.directory()?;
    let mut after = page.after::<(Sku, Country)>()?;
    let mut products = Vec::new();
    loop {
        let mut conditions = Conditions::default();
        if let Some((sku, country)) = &after {
            conditions.add("(sku, country) > (?, ?)", params![sku, country]);
        }
        if !tx.scope.is_everything() {
            conditions.add("sku IN (SELECT sku FROM assignments WHERE {own warehouse warehouse})", []);
        }
        conditions.add_if_some("sku = ?", filter.sku.as_ref());
        conditions.add_if_some("country = ?", filter.country.as_ref());
        let found = select(tx, &format!("{PRODUCT} FROM products"), &conditions, "sku, country", page)?;
        let found: Vec<_> = rows::all(found, rows::product)?;
        after = found.get(page.size()).map(key);
        products.extend(found.into_iter().filter_map(|it| directory.visible_product(it, &tx.scope)));
        if after.is_none() || products.len() > page.size() {
            return Ok(Page::cut(products, page.size(), key));
        }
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
    // Only a waiting SKU has a reason, and the state is in an index.
    let only_waiting = filter.states.is_empty() && !filter.reasons.is_empty();
    let states = if only_waiting { &[State::Waiting] } else { filter.states.as_slice() };
    let is_work = filter.to_put_away
        || (!states.is_empty() && states.iter().all(|it| matches!(it, State::Waiting | State::Draining)));
    let by_walk = filter.order.map_or(is_work, |order| order == Order::Walk);

    let after = page.after::<(WarehouseId, Option<String>, Sku)>()?;
    let walk = after.as_ref().and_then(|(_, walk, _)| hex::decode(walk.as_ref()?).ok());
    let mut conditions = Conditions::default();
    if let Some((warehouse, _, sku)) = &after {
        if walk.is_some() != by_walk {
            return Err(Error::InvalidCursor);
        }
        let walk = walk.as_deref().map(|walk| ("walk", walk.into()));
        add_after(
            &mut conditions,
            &filter.warehouses,
            warehouse,
            walk.into_iter().chain([("sku", sku.into())]),
        );
    }
    conditions.add_if_any("warehouse", &filter.warehouses);
    conditions.add("{own warehouse warehouse}", []);
    conditions.add_if_some("sku = ?", filter.sku.as_ref());
    if filter.to_put_away {
        conditions.add("to_put_away = 1 AND state = 'assigned'", []);
    }
    conditions.add_if_any("state", states.iter().copied());
    conditions.add_if_any("reason", filter.reasons.iter().copied());

    let order = if by_walk { "warehouse, walk, sku" } else { "warehouse, sku" };
    let found = select(tx, &format!("{ASSIGNMENT}, walk FROM assignments"), &conditions, order, page)?;
    let placed = rows::all(found, |row| Ok((rows::assignment(row)?, row.get("walk")?)))?;
    let key = |(it, walk): &(Assignment, WalkKey)| {
        (it.warehouse.clone(), by_walk.then(|| hex::encode(&walk.0)), it.sku.clone())
    };
    let Page { items, next } = Page::cut(placed, page.size(), key);
    Ok(Page { items: items.into_iter().map(|(assignment, _)| assignment).collect(), next })
}

fn bins(tx: &Tx<'_>, filter: &BinFilter, page: &PageRequest) -> Result<Page<BinWithOccupants>> {
    let after = page.after::<(WarehouseId, String)>()?;
    let walk =
        after.as_ref().map(|(_, walk)| hex::decode(walk)).transpose().map_err(|_| Error::InvalidCursor)?;
    let mut conditions = Conditions::default();
    if let Some(((warehouse, _), walk)) = after.as_ref().zip(walk.as_deref()) {
        add_after(&mut conditions, &filter.warehouses, warehouse, [("walk", walk.into())]);
    }
    conditions.add_if_any("warehouse", &filter.warehouses);
    conditions.add("{own warehouse warehouse}", []);
    // Naming every warehouse lets a label be sought in each, by key. Given a subquery, PostgreSQL scans instead.
    if filter.bin.is_some() && filter.warehouses.is_empty() {
        conditions.add_if_any("warehouse", tx.directory()?.0.into_keys().map(|name| name.to_string()));
    }
    conditions.add_if_some("folded = ?", filter.bin.as_ref().map(BinCode::folded));
    conditions.add_if_some("zone = ?", filter.zone.as_deref());
    conditions.add_if_some("class = ?", filter.class.as_ref());
    conditions.add_if_some("open = ?", filter.open);
    conditions.add_if_some("CASE WHEN blocked IS NULL THEN 0 ELSE 1 END = ?", filter.blocked);

    let order = if filter.bin.is_some() { "warehouse" } else { "warehouse, walk" };
    let bins = rows::all(select(tx, &format!("{BIN} FROM bins"), &conditions, order, page)?, rows::bin)?;
    let Page { items, next } =
        Page::cut(bins, page.size(), |bin: &Bin| (bin.warehouse.clone(), hex::encode(bin.walk().0)));
    Ok(Page { items: tx.with_occupants(items)?, next })
}

/// Adds that a row comes after a cursor, which is a `warehouse` and then the `rest` of the columns.
fn add_after<'p>(
    conditions: &mut Conditions<'p>,
    filter: &[WarehouseId],
    warehouse: &'p WarehouseId,
    rest: impl IntoIterator<Item = (&'static str, Param<'p>)>,
) {
    // SQLite seeks to the cursor only if it leaves out a leading column that the filter fixes.
    let leading = (filter != std::slice::from_ref(warehouse)).then(|| ("warehouse", warehouse.into()));
    let (columns, values): (Vec<_>, Vec<_>) = leading.into_iter().chain(rest).unzip();
    conditions.add(&format!("({}) > ({})", columns.join(", "), vec!["?"; values.len()].join(", ")), values);
}
