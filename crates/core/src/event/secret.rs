//! Finds a credential by its bytes, not its field, so that it works through any wrapper and on broken JSON.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    // Each wrapper adds backslashes.
    Regex::new(r#"(?-u)amzn1\.oa2-cs\.|Atz[ar]\||(?i:client_?secret)\\*"(\s|\\+[nrt])*:"#)
        .expect("the pattern is valid")
});

/// A serialiser may write any character so, and each wrapper may escape the escape.
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\\+u00([[:xdigit:]]{2})").expect("the pattern is valid"));

/// More than the wrappers that a message may have.
const MAX_ESCAPINGS: usize = 8;

pub(super) fn carries_secret(bytes: &[u8]) -> bool {
    // Without its zero bytes, UTF-16 that came with no byte-order mark reads as plain text.
    let narrowed = || bytes.iter().copied().filter(|byte| *byte != 0).collect::<Vec<_>>();
    is_marked(bytes, MAX_ESCAPINGS) || (bytes.contains(&0) && is_marked(&narrowed(), MAX_ESCAPINGS))
}

fn is_marked(bytes: &[u8], escapings: usize) -> bool {
    let meant = |escape: &Captures<'_>| {
        let digits = str::from_utf8(&escape[1]).ok();
        [digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()).expect("they are two hex digits")]
    };
    MARKS.is_match(bytes)
        || (escapings > 0
            && ESCAPE.is_match(bytes)
            && is_marked(&ESCAPE.replace_all(bytes, meant), escapings - 1))
}
