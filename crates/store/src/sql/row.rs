//! The rows that a statement gives, read by column name.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use trueshelf_core::{ListingKey, Storefront};

use super::value::{Cell, FromCell};
use crate::{Error, Result};

/// The names of a statement's columns, which all of its rows share.
pub(super) type ColumnNames = Arc<[String]>;

/// The two databases name an expression differently, so one that is read by name needs an `AS`.
#[derive(Debug)]
pub(crate) struct Row {
    names: ColumnNames,
    cells: Vec<Cell>,
}

impl Row {
    pub(super) fn new(names: ColumnNames, cells: Vec<Cell>) -> Self {
        Self { names, cells }
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    pub(super) fn cells(&self) -> &[Cell] {
        &self.cells
    }

    pub(crate) fn get<T: FromCell>(&self, name: &str) -> Result<T> {
        self.at(self.position(name)?)
    }

    /// The value of a statement that has only one column.
    pub(crate) fn scalar<T: FromCell>(&self) -> Result<T> {
        if self.cells.len() == 1 { self.at(0) } else { Err(self.wrong_columns("more than one column")) }
    }

    /// Parses a column of JSON text. Read one that can be null into an `Option`.
    pub(crate) fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let text = match &self.cells[self.position(name)?] {
            Cell::Text(text) => text,
            Cell::Null => "null",
            Cell::Integer(_) | Cell::Bytes(_) => "",
        };
        serde_json::from_str(text).map_err(|error| Error::Corrupt(format!("{error} in `{name}`")))
    }

    pub(crate) fn storefront(&self) -> Result<Storefront> {
        Ok(Storefront { seller_id: self.get("seller_id")?, marketplace_id: self.get("marketplace_id")? })
    }

    pub(crate) fn key(&self) -> Result<ListingKey> {
        let Storefront { seller_id, marketplace_id } = self.storefront()?;
        Ok(ListingKey { seller_id, marketplace_id, sku: self.get("sku")? })
    }

    fn position(&self, name: &str) -> Result<usize> {
        let mut found = self.names.iter().enumerate().filter(|(_, column)| *column == name);
        match (found.next(), found.next()) {
            (Some((position, _)), None) => Ok(position),
            (Some(_), Some(_)) => Err(self.wrong_columns(&format!("more than one column `{name}`"))),
            (None, _) => Err(self.wrong_columns(&format!("no column `{name}`"))),
        }
    }

    fn at<T: FromCell>(&self, position: usize) -> Result<T> {
        T::from_cell(&self.cells[position]).ok_or_else(|| {
            Error::Corrupt(format!("expected {} in `{}`", std::any::type_name::<T>(), self.names[position]))
        })
    }

    fn wrong_columns(&self, problem: &str) -> Error {
        Error::database(format!("the statement has {problem}; its columns are {}", self.names.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use trueshelf_core::chain;

    use super::*;

    fn row() -> Row {
        let cells = vec![Cell::Integer(1), Cell::Text("[2]".into()), Cell::Null, Cell::Null, Cell::Null];
        Row::new(["id", "list", "absent", "twice", "twice"].map(String::from).into(), cells)
    }

    #[test]
    fn columns_are_read_by_name_in_any_order() {
        assert_eq!(row().json::<Vec<u32>>("list").unwrap(), [2]);
        assert_eq!(row().json::<Option<Vec<u32>>>("absent").unwrap(), None);
        assert_eq!(row().get::<u32>("id").unwrap(), 1);
    }

    #[test]
    fn an_error_names_the_column() {
        for (result, expected) in [
            (row().get::<u32>("di"), "no column `di`; its columns are id, list, absent, twice, twice"),
            (row().get("twice"), "more than one column `twice`"),
            (row().get("list"), "expected u32 in `list`"),
            (row().json("absent"), "in `absent`"),
            (row().scalar(), "more than one column;"),
        ] {
            let message = chain(&result.unwrap_err());
            assert!(message.contains(expected), "{message}");
        }
    }
}
