//! What an edit changed, word by word.

use std::time::Duration;

use maud::{Markup, html};
use similar::{ChangeTag, TextDiff};
use trueshelf_core::change::Edit;
use trueshelf_core::words::attribute_text;

use super::parts::label;

/// Two long texts with little in common are slow to compare, and after this get a coarser answer.
const COMPARE_FOR: Duration = Duration::from_millis(100);
/// How many words and spaces are shown on either side of a change.
const CONTEXT: usize = 24;

pub(super) fn edits(edits: &[Edit]) -> Markup {
    html! {
        dl.edits {
            @for Edit { attribute, before, after } in edits {
                // An edit of only a value's language would otherwise show no difference.
                @let with_selectors = attribute_text(before, false) == attribute_text(after, false);
                dt { (label(attribute)) }
                dd { (word_by_word(&attribute_text(before, with_selectors), &attribute_text(after, with_selectors))) }
            }
        }
    }
}

fn word_by_word(before: &str, after: &str) -> Markup {
    let differences = TextDiff::configure().timeout(COMPARE_FOR).diff_words(before, after);
    let words: Vec<_> = differences.iter_all_changes().collect();
    let runs: Vec<_> = words.chunk_by(|one, next| one.tag() == next.tag()).collect();
    html! {
        @for (place, run) in runs.iter().enumerate() {
            @let words: Vec<_> = run.iter().map(|word| word.value()).collect();
            @match run[0].tag() {
                ChangeTag::Delete => del { (words.concat()) },
                ChangeTag::Insert => ins { (words.concat()) },
                ChangeTag::Equal => (abridged(&words, place > 0, place + 1 < runs.len())),
            }
        }
    }
}

/// Words that stayed the same, less those that are far from any change.
fn abridged(words: &[&str], follows_change: bool, precedes_change: bool) -> String {
    if words.len() <= 3 * CONTEXT {
        return words.concat();
    }
    let start = if follows_change { &words[..CONTEXT] } else { &[] };
    let end = if precedes_change { &words[words.len() - CONTEXT..] } else { &[] };
    format!("{} … {}", start.concat(), end.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_that_changed_are_marked_and_markup_stays_text() {
        let shown = word_by_word("Holds 350 ml\nSafe", "Holds <b> ml\nSafe").0;
        assert_eq!(shown, "Holds <del>350</del><ins>&lt;b&gt;</ins> ml\nSafe");
    }

    #[test]
    fn a_long_text_is_cut_to_what_is_near_the_change() {
        let long = |middle| format!("{}{middle}{}", "a ".repeat(100), " z".repeat(100));
        let expected = format!(" … {}<del>old</del><ins>new</ins>{} … ", "a ".repeat(12), " z".repeat(12));
        assert_eq!(word_by_word(&long("old"), &long("new")).0, expected);
    }
}
