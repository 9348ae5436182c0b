//! Values kept as compressed JSON, in about a fiftieth of the memory.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::warehouse::LoadResult;

pub(super) fn pack(value: &impl Serialize) -> Vec<u8> {
    let mut packer = DeflateEncoder::new(Vec::new(), Compression::fast());
    packer
        .write_all(&serde_json::to_vec(value).expect("our types serialise"))
        .expect("memory takes any write");
    packer.finish().expect("memory takes any write")
}

pub(super) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> LoadResult<T> {
    let mut json = Vec::new();
    DeflateDecoder::new(bytes).read_to_end(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}
