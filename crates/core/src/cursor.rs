use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

/// A place in the change feed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, schemars::JsonSchema)]
#[schemars(with = "String", inline)]
pub struct FeedCursor {
    /// Changes when the database is restored, so that no cursor from before that passes for a current one.
    pub epoch: u32,
    pub sequence: u64,
}

impl FeedCursor {
    /// Later than any other.
    pub const MAX: Self = Self { epoch: u32::MAX, sequence: u64::MAX };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("`after` is not a cursor of this list")]
pub struct InvalidCursor;

impl fmt::Display for FeedCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}{:012x}", self.epoch, self.sequence)
    }
}

impl FromStr for FeedCursor {
    type Err = InvalidCursor;

    fn from_str(text: &str) -> Result<Self, InvalidCursor> {
        let well_formed = text.len() == 20 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (epoch, sequence) = well_formed.then(|| text.split_at(8)).ok_or(InvalidCursor)?;
        Ok(Self {
            epoch: u32::from_str_radix(epoch, 16).map_err(|_| InvalidCursor)?,
            sequence: u64::from_str_radix(sequence, 16).map_err(|_| InvalidCursor)?,
        })
    }
}

impl Serialize for FeedCursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
