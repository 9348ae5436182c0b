//! Values on their way into and out of SQL. Only integers, text and bytes are ever stored.

use std::borrow::Cow;
use std::str::FromStr;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use trueshelf_core::event::catalog::Fate;
use trueshelf_core::event::{Digest, HeldReason};
use trueshelf_core::listing::{Cause, LossKind, Presence, ReasonCode, State};
use trueshelf_core::sweep::SweepKind;
use trueshelf_core::warehouse::{
    self, BinCode, Blocked, Country, Mode, Origin, StorageClass, WaitReason, WalkKey, WarehouseId,
};
use trueshelf_core::{Generation, ListingKey, MarketplaceId, Region, SellerId, Sku, Storefront};

use crate::{Error, Fence, NodeId, Result};

/// A parameter. Even a null has a type, which a database that checks them needs.
#[derive(Debug, Clone)]
pub(crate) enum Param<'a> {
    Integer(Option<i64>),
    Text(Option<Cow<'a, str>>),
    Bytes(Option<&'a [u8]>),
}

macro_rules! params {
    () => { [] as [$crate::sql::Param<'static>; 0] };
    ($($value:expr),+ $(,)?) => { [$($crate::sql::Param::from($value)),+] };
}
pub(crate) use params;

/// A value that is stored as JSON text.
pub(crate) struct Json<T>(pub(crate) T);

macro_rules! into_param {
    ($variant:ident { $($type:ty => $convert:expr),+ $(,)? }) => {$(
        impl<'a> From<Option<$type>> for Param<'a> {
            fn from(value: Option<$type>) -> Self {
                Self::$variant(value.map($convert))
            }
        }

        impl<'a> From<$type> for Param<'a> {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }
    )+};
}

into_param!(Integer {
    i64 => |number| number,
    u32 => i64::from,
    bool => i64::from,
    u64 => |number| i64::try_from(number).unwrap_or(i64::MAX),
    Timestamp => Timestamp::as_millisecond,
    Generation => |generation| generation.0.cast_signed(),
    Fence => |fence| fence.0.cast_signed(),
    Cause => |cause| cause as i64,
    Presence => |presence| presence as i64,
});

into_param!(Text {
    &'a str => text,
    &'a SellerId => |id| id.as_str().into(),
    &'a MarketplaceId => |id| id.as_str().into(),
    &'a Sku => |sku| sku.as_str().into(),
    String => |owned| text(&owned).into_owned().into(),
    &'a WarehouseId => |id| id.as_str().into(),
    &'a Country => |id| id.as_str().into(),
    &'a StorageClass => |id| id.as_str().into(),
    &'a BinCode => |id| id.as_str().into(),
    &'a NodeId => |node| node.0.as_str().into(),
    State => |state| Cow::Borrowed(state.into()),
    ReasonCode => |code| Cow::Borrowed(code.into()),
    LossKind => |kind| Cow::Borrowed(kind.into()),
    HeldReason => |reason| Cow::Borrowed(reason.into()),
    SweepKind => |name| Cow::Borrowed(name.into()),
    Fate => |name| Cow::Borrowed(name.into()),
    Mode => |name| Cow::Borrowed(name.into()),
    Blocked => |name| Cow::Borrowed(name.into()),
    Origin => |name| Cow::Borrowed(name.into()),
    WaitReason => |name| Cow::Borrowed(name.into()),
    warehouse::State => |name| Cow::Borrowed(name.into()),
    Region => |region| Cow::Borrowed(region.into()),
});

into_param!(Bytes {
    &'a [u8] => |bytes| bytes,
    &'a WalkKey => |key| key.0.as_slice(),
    &'a Digest => |digest| digest.0.as_slice(),
});

/// Not every database takes a NUL in text. Identifiers have none; other text can spare it.
fn text(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { text.replace('\0', "\u{FFFD}").into() } else { text.into() }
}

impl<T: Serialize> From<Option<Json<T>>> for Param<'_> {
    fn from(value: Option<Json<T>>) -> Self {
        Self::Text(
            value.map(|Json(value)| serde_json::to_string(&value).expect("our types serialise").into()),
        )
    }
}

impl<T: Serialize> From<Json<T>> for Param<'_> {
    fn from(value: Json<T>) -> Self {
        Some(value).into()
    }
}

/// One column of one row.
#[derive(Debug, Hash)]
pub(crate) enum Cell {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl From<&Param<'_>> for Cell {
    fn from(param: &Param<'_>) -> Self {
        let cell = match param {
            Param::Integer(number) => number.map(Self::Integer),
            Param::Text(text) => text.as_deref().map(|text| Self::Text(text.to_owned())),
            Param::Bytes(bytes) => bytes.map(|bytes| Self::Bytes(bytes.to_vec())),
        };
        cell.unwrap_or(Self::Null)
    }
}

/// A row, whose columns are taken from left to right.
#[derive(Debug)]
pub(crate) struct Row(std::vec::IntoIter<Cell>);

impl Row {
    pub(super) fn new(cells: Vec<Cell>) -> Self {
        Self(cells.into_iter())
    }

    pub(super) fn cells(&self) -> &[Cell] {
        self.0.as_slice()
    }

    pub(crate) fn take<T: FromCell>(&mut self) -> Result<T> {
        let unreadable = || Error::Corrupt(format!("expected {}", std::any::type_name::<T>()));
        self.0.next().and_then(T::from_cell).ok_or_else(unreadable)
    }

    pub(crate) fn take_json<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let parse =
            |text: String| serde_json::from_str(&text).map_err(|error| Error::Corrupt(error.to_string()));
        self.take::<Option<String>>()?.map(parse).transpose()
    }

    /// For a column that is never null.
    pub(crate) fn take_parsed<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.take_json()?.ok_or_else(|| Error::Corrupt("expected JSON, not null".to_owned()))
    }

    pub(crate) fn take_storefront(&mut self) -> Result<Storefront> {
        Ok(Storefront { seller_id: self.take()?, marketplace_id: self.take()? })
    }

    pub(crate) fn take_key(&mut self) -> Result<ListingKey> {
        Ok(ListingKey { seller_id: self.take()?, marketplace_id: self.take()?, sku: self.take()? })
    }
}

pub(crate) trait FromCell: Sized {
    fn from_cell(cell: Cell) -> Option<Self>;
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell) -> Option<Self> {
        match cell {
            Cell::Null => Some(None),
            cell => T::from_cell(cell).map(Some),
        }
    }
}

macro_rules! from_cell {
    ($variant:ident { $($type:ty => $convert:expr),+ $(,)? }) => {$(
        impl FromCell for $type {
            fn from_cell(cell: Cell) -> Option<Self> {
                let Cell::$variant(value) = cell else { return None };
                Some(value).and_then($convert)
            }
        }
    )+};
}

from_cell!(Integer {
    u32 => |number| number.try_into().ok(),
    u64 => |number| number.try_into().ok(),
    bool => |number| Some(number != 0),
    Timestamp => |number| Timestamp::from_millisecond(number).ok(),
    Generation => |number| number.try_into().ok().map(Generation),
    Fence => |number| number.try_into().ok().map(Fence),
    Cause => |number| Cause::from_repr(number.try_into().ok()?),
    Presence => |number| Presence::from_repr(number.try_into().ok()?),
});

from_cell!(Text {
    String => Some,
    SellerId => |text| text.try_into().ok(),
    MarketplaceId => |text| text.try_into().ok(),
    Sku => |text| text.try_into().ok(),
    NodeId => |text| Some(NodeId(text)),
    State => parsed,
    ReasonCode => parsed,
    LossKind => parsed,
    HeldReason => parsed,
    Region => parsed,
    WarehouseId => parsed,
    Country => parsed,
    StorageClass => parsed,
    BinCode => parsed,
    SweepKind => parsed,
    Fate => parsed,
    Mode => parsed,
    Blocked => parsed,
    Origin => parsed,
    WaitReason => parsed,
    warehouse::State => parsed,
});

from_cell!(Bytes {
    Vec<u8> => Some,
    WalkKey => |bytes| Some(WalkKey(bytes)),
    Digest => |bytes| bytes.try_into().ok().map(Digest),
});

fn parsed<T: FromStr>(text: String) -> Option<T> {
    text.parse().ok()
}
