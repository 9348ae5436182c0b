//! Finds a credential by its bytes, not its field, so that it works through any wrapper and on broken JSON.

use std::sync::LazyLock;

use regex::bytes::Regex;

static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    // Each wrapper adds backslashes.
    Regex::new(r#"(?-u)amzn1\.oa2-cs\.|Atz[ar]\||(?i:client_?secret)\\*"(\s|\\+[nrt])*:"#)
        .expect("the pattern is valid")
});

pub(super) fn carries_secret(bytes: &[u8]) -> bool {
    let may_be_disguised = || bytes.contains(&b'\\') || bytes.contains(&0);
    MARKS.is_match(bytes) || (may_be_disguised() && MARKS.is_match(&undisguised(bytes)))
}

/// A serialiser may write any character as a Unicode escape, and a wrapper may escape that again. Without its
/// zero bytes, UTF-16 that came with no byte-order mark reads as plain text.
fn undisguised(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(bytes.len());
    for &byte in bytes.iter().filter(|byte| **byte != 0) {
        plain.push(byte);
        while let [before @ .., b'\\', b'u', b'0', b'0', high, low] = plain.as_slice()
            && let [Some(high), Some(low)] = [high, low].map(|digit| char::from(*digit).to_digit(16))
        {
            plain.truncate(before.iter().rposition(|byte| *byte != b'\\').map_or(0, |last| last + 1));
            plain.push((high << 4 | low) as u8);
        }
    }
    plain
}
