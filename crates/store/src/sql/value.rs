//! Values on their way into and out of SQL. Only integers, text and bytes are ever stored.

use std::borrow::Cow;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;
use trueshelf_core::audit::AuditAction;
use trueshelf_core::change::ChangeType;
use trueshelf_core::client::ClientName;
use trueshelf_core::destination::Lane;
use trueshelf_core::event::catalog::Fate;
use trueshelf_core::event::{Digest, HeldReason};
use trueshelf_core::listing::{Cause, LossKind, Presence, ReasonCode, State};
use trueshelf_core::node::NodeId;
use trueshelf_core::problem::ProblemKind;
use trueshelf_core::sweep::SweepKind;
use trueshelf_core::warehouse::{
    self, BinCode, Blocked, Country, Mode, Origin, StorageClass, WaitReason, WalkKey, WarehouseId,
};
use trueshelf_core::write::{BatchName, Verdict, WriteId, WriteKind};
use trueshelf_core::{Generation, MarketplaceId, Region, SellerId, Sku};

use crate::Fence;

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
    &'a ClientName => |name| name.as_str().into(),
    &'a Country => |id| id.as_str().into(),
    &'a StorageClass => |id| id.as_str().into(),
    &'a BinCode => |id| id.as_str().into(),
    &'a NodeId => |node| node.0.as_str().into(),
    State => |state| Cow::Borrowed(state.into()),
    ChangeType => |kind| Cow::Borrowed(kind.into()),
    AuditAction => |action| Cow::Borrowed(action.into()),
    ReasonCode => |code| Cow::Borrowed(code.into()),
    ProblemKind => |kind| Cow::Borrowed(kind.into()),
    Verdict => |verdict| Cow::Borrowed(verdict.into()),
    WriteKind => |kind| Cow::Borrowed(kind.into()),
    &'a WriteId => |id| id.as_str().into(),
    &'a BatchName => |name| name.as_str().into(),
    LossKind => |kind| Cow::Borrowed(kind.into()),
    Lane => |lane| Cow::Borrowed(lane.into()),
    Date => |date| date.to_string().into(),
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

pub(crate) trait FromCell: Sized {
    fn from_cell(cell: &Cell) -> Option<Self>;
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: &Cell) -> Option<Self> {
        match cell {
            Cell::Null => Some(None),
            cell => T::from_cell(cell).map(Some),
        }
    }
}

macro_rules! from_cell {
    ($variant:ident { $($type:ty => $convert:expr),+ $(,)? }) => {$(
        impl FromCell for $type {
            fn from_cell(cell: &Cell) -> Option<Self> {
                let Cell::$variant(value) = cell else { return None };
                Some(value).and_then($convert)
            }
        }
    )+};
}

from_cell!(Integer {
    i64 => |&number| Some(number),
    u32 => |&number| number.try_into().ok(),
    u64 => |&number| number.try_into().ok(),
    bool => |&number| Some(number != 0),
    Timestamp => |&number| Timestamp::from_millisecond(number).ok(),
    Generation => |&number| number.try_into().ok().map(Generation),
    Fence => |&number| number.try_into().ok().map(Fence),
    Cause => |&number| Cause::from_repr(number.try_into().ok()?),
    Presence => |&number| Presence::from_repr(number.try_into().ok()?),
});

from_cell!(Text {
    String => |text| Some(text.clone()),
    SellerId => parsed,
    MarketplaceId => parsed,
    Sku => parsed,
    NodeId => |text| Some(NodeId(text.clone())),
    State => parsed,
    AuditAction => parsed,
    ReasonCode => parsed,
    ProblemKind => parsed,
    Verdict => parsed,
    WriteKind => parsed,
    WriteId => parsed,
    BatchName => parsed,
    LossKind => parsed,
    Lane => parsed,
    Date => parsed,
    HeldReason => parsed,
    Region => parsed,
    WarehouseId => parsed,
    ClientName => parsed,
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
    Vec<u8> => |bytes| Some(bytes.clone()),
    WalkKey => |bytes| Some(WalkKey(bytes.clone())),
    Digest => |bytes| bytes.as_slice().try_into().ok().map(Digest),
});

fn parsed<T: FromStr>(text: &impl AsRef<str>) -> Option<T> {
    text.as_ref().parse().ok()
}
