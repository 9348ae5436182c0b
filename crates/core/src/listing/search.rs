//! What a search by text compares. Case is folded here and not by a database, whose rules depend on its locale.

use crate::Sku;

/// Ten times the longest that Amazon allows. It bounds what one listing can cost the index.
const TITLE_CHARS: usize = 2000;

/// Gives texts that differ only in case the same form: `ÉCRU` and `écru`, or `STRASSE` and `Straße`. Each character
/// is folded alone, so a part of a text folds to a part of the folded text.
pub fn fold_case(text: &str) -> String {
    let plain = text.chars().map(|character| match character {
        // Its lower case is an `i` and a combining dot, which no one types.
        'İ' => 'i',
        '\0' => char::REPLACEMENT_CHARACTER,
        other => other,
    });
    plain.flat_map(char::to_lowercase).flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// All of a listing that a search looks in.
///
/// Each field ends in capitals, which no folded text has, so nothing matches across two fields. There are two, so
/// that even a field's last character starts a run of three, which is what an index holds.
pub fn search_text(sku: &Sku, asin: Option<&str>, title: Option<&str>) -> String {
    let title =
        title.map(|title| title.char_indices().nth(TITLE_CHARS).map_or(title, |(end, _)| &title[..end]));
    [Some(sku.as_str()), asin, title].into_iter().flatten().map(|field| fold_case(field) + "ZZ").collect()
}
