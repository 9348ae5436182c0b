//! Identifiers that look real and replay.

use fastrand::Rng;
use jiff::Timestamp;
use md5::{Digest, Md5};

/// A source of fresh identifiers.
#[derive(Debug)]
pub(crate) struct Ids(Rng);

impl Ids {
    /// The start is part of the seed: a simulator restarted with the same seed would otherwise reuse
    /// notification ids for other content, which a consumer rightly takes for a conflict.
    pub(crate) fn new(purpose: &str, seed: u64, start: Timestamp) -> Self {
        Self(Rng::with_seed(digest(&format!("{purpose} {seed} {start}")) as u64))
    }

    pub(crate) fn uuid(&mut self) -> String {
        uuid_from(self.0.u128(..))
    }

    /// 32 hexadecimal digits.
    pub(crate) fn hex(&mut self) -> String {
        format!("{:032x}", self.0.u128(..))
    }
}

/// The MD5 of `text`, as a number.
pub(crate) fn digest(text: &str) -> u128 {
    u128::from_be_bytes(Md5::digest(text).into())
}

/// Lays `bits` out as a version 4 UUID.
pub(crate) fn uuid_from(bits: u128) -> String {
    let hex = format!("{bits:032x}");
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

/// An ASIN that is always the same for the same `name`.
pub(crate) fn asin_for(name: &str) -> String {
    format!("B0{:08X}", digest(name) as u32)
}
