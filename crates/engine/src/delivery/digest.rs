//! A burst of changes as one Slack message.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use trueshelf_core::change::Change;
use trueshelf_core::words::shortened;

const LINES_SHOWN: usize = 10;
const LINE_CHARS: usize = 250;

/// Its size is the same for a million changes as for twenty.
#[derive(Default)]
pub(super) struct Digest {
    counts: BTreeMap<String, u64>,
    /// Kept apart, so that no flood of other changes hides one.
    alerts: Vec<String>,
    others: Vec<String>,
}

impl<'a> FromIterator<&'a Change> for Digest {
    fn from_iter<I: IntoIterator<Item = &'a Change>>(changes: I) -> Self {
        let mut digest = Self::default();
        changes.into_iter().for_each(|change| digest.add(change));
        digest
    }
}

impl Digest {
    pub(super) fn add(&mut self, change: &Change) {
        *self.counts.entry(change.kind.clone()).or_default() += 1;
        let lines = if change.kind.starts_with("alert.") { &mut self.alerts } else { &mut self.others };
        if lines.len() < LINES_SHOWN {
            lines.push(shortened(&change.summary().to_string().replace(char::is_control, " "), LINE_CHARS));
        }
    }

    pub(super) fn total(&self) -> u64 {
        self.counts.values().sum()
    }

    /// With `mrkdwn` off and the three control characters escaped, a SKU can't format, link or mention.
    pub(super) fn message(&self) -> Value {
        let text = self.text().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        json!({"text": text, "mrkdwn": false, "parse": "none", "unfurl_links": false, "unfurl_media": false})
    }

    fn text(&self) -> String {
        let shown: Vec<_> = self.alerts.iter().chain(&self.others).collect();
        if let [only] = shown[..] {
            return only.clone();
        }
        let counts: Vec<_> = self
            .counts
            .iter()
            .map(|(kind, count)| format!("{count} {}", kind.replace(['.', '_'], " ")))
            .collect();
        let mut lines = vec![format!("{} changes: {}", self.total(), counts.join(", "))];
        lines.extend(shown.iter().map(|line| format!("• {line}")));
        let hidden = self.total() - shown.len() as u64;
        lines.extend((hidden > 0).then(|| format!("…and {hidden} more")));
        lines.join("\n")
    }
}
