use sha2::{Digest as _, Sha256};

use crate::json::Json;

/// The first 128 bits of a SHA-256. Digests are stored, so how each is made must never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digest(pub [u8; 16]);

impl Digest {
    /// Each part is preceded by its length, so that parts can't run together.
    pub(crate) fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        Self(*hasher.finalize().first_chunk().expect("SHA-256 gives 32 bytes"))
    }

    /// The digest of JSON, whatever its spacing, escapes and key order.
    pub(super) fn of_json(mut json: Json<'_>) -> Self {
        sort_keys(&mut json);
        Self::of([json.to_bytes().as_slice()])
    }
}

fn sort_keys(json: &mut Json<'_>) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(sort_keys),
        Json::Object(members) => {
            members.sort_by(|(a, _), (b, _)| a.cmp(b));
            members.iter_mut().for_each(|(_, value)| sort_keys(value));
        }
        _ => {}
    }
}
