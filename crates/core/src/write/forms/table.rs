//! A CSV or XLSX file with a price, a quantity or both for each SKU.

use jiff::Timestamp;

use super::typed_price::{self, TypedPrice};
use crate::sheet::{self, Column, Counted, Options, Problems, Remedy, Row, Table};
use crate::write::{Sent, Want};
use crate::{MarketplaceId, parse_duration, parse_time, sku_list};

/// The columns that a file can have.
pub const COLUMNS: &[Column] = &[
    sku_list::COLUMNS[0],
    Column::optional("price", &["new price", "your price", "our price", "standard price"]),
    Column::optional("quantity", &["new quantity", "qty", "stock"]),
    Column::optional("currency", &["currency code"]),
    Column::optional("id", &["write id"]),
    Column::optional("batch", &[]),
    Column::optional("seller", &["seller id", "merchant id"]),
    Column::optional("marketplace", &["marketplace id"]),
    Column::optional("accepted_at", &[]),
    Column::optional("deadline", &[]),
];

/// Reads the file, all or nothing. A row with neither a price nor a quantity changed nothing, and is left out.
pub fn read(bytes: &[u8], options: &Options, now: Timestamp) -> Result<Table<Sent>, Problems> {
    let mut rows = Vec::new();
    let mut blank = Vec::new();
    let mut has_column = false;
    let mut notes = sheet::read_each(bytes, COLUMNS, options, &mut |number, row| {
        has_column |= row.has("price") || row.has("quantity");
        match sent(row, now)? {
            sent if sent.wants.is_empty() => blank.push(number),
            sent => rows.push((number, sent)),
        }
        Ok(Counted::Yes)
    })?;
    match blank[..] {
        [_, ..] if !has_column => {
            let why =
                "no header has `price` or `quantity`. If the file calls a column something else, map it";
            return Err(Problems { remedy: Some(Remedy::MapColumn("price")), ..why.to_owned().into() });
        }
        _ if rows.is_empty() => return Err("no row has a price or a quantity".to_owned().into()),
        [] => {}
        [row] => notes.push(format!("Row {row} was left out, since it has no price and no quantity.")),
        [first, ..] => notes.push(format!(
            "{} rows were left out, since they have no price and no quantity. The first is row {first}.",
            blank.len()
        )),
    }
    Ok(Table { rows, notes })
}

fn sent(row: &Row<'_>, now: Timestamp) -> Result<Sent, String> {
    let sku = row.key("sku")?;
    let currency = row.parsed_by("currency", typed_price::currency)?.flatten();
    let price = row.parsed_by("price", |text| typed_price::read(text, currency))?;
    let price = price.map(|TypedPrice { amount, currency }| Want::price(amount, currency));
    let quantity = row.number("quantity")?.map(Want::quantity);
    Ok(Sent {
        id: row.id("id")?,
        batch: row.id("batch")?,
        seller: row.id("seller")?,
        marketplace: row.parsed_by("marketplace", MarketplaceId::from_code_or_id)?,
        accepted_at: row.parsed_by("accepted_at", |text| parse_time(text, now))?,
        deadline: row.parsed_by("deadline", parse_duration)?,
        ..Sent::new(sku, price.into_iter().chain(quantity).collect())
    })
}
