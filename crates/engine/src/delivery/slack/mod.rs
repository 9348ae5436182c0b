//! Messages for Slack, in which no SKU or title can format, link or mention.

mod digest;
mod report;

use serde_json::{Value, json};
use trueshelf_core::ListingKey;
use trueshelf_core::words::shortened;
use url::Url;

pub(super) use digest::Digest;
pub(super) use report::report_message;

const LINE_CHARS: usize = 250;

#[derive(Clone)]
struct Line {
    /// What it is about, which links to that listing's page.
    subject: Option<(String, ListingKey)>,
    text: String,
}

impl Line {
    fn plain(text: impl AsRef<str>) -> Self {
        Self { subject: None, text: one_line(text.as_ref()) }
    }

    fn about(key: ListingKey, text: &str) -> Self {
        let name = format!("{} ({} {})", key.sku, key.seller_id, key.marketplace_id.label());
        Self { subject: Some((one_line(&name), key)), text: format!(": {}", one_line(text)) }
    }
}

fn one_line(text: &str) -> String {
    shortened(&text.replace(char::is_control, " "), LINE_CHARS)
}

/// A page of the console.
struct Page {
    path: &'static str,
    query: Vec<(&'static str, String)>,
}

impl Page {
    fn at(path: &'static str) -> Self {
        Self { path, query: Vec::new() }
    }

    fn of_listing(ListingKey { seller_id, marketplace_id, sku }: &ListingKey) -> Self {
        let query =
            [("seller", seller_id.as_str()), ("marketplace", marketplace_id.label()), ("sku", sku.as_str())];
        Self { path: "/listings/show", query: query.map(|(name, value)| (name, value.to_owned())).into() }
    }

    fn url(&self, console: &Url) -> String {
        let mut url = console.clone();
        url.set_path(self.path);
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        url.into()
    }
}

pub(super) struct Message {
    /// Each with what goes before it, such as a bullet.
    lines: Vec<(&'static str, Line)>,
    /// Where to see more.
    page: Page,
}

impl Message {
    /// Slack shows `blocks`, whose text is never markup, and puts `text` in notifications. That stays text with
    /// `mrkdwn` off and the three control characters escaped.
    pub(super) fn to_json(&self, console: Option<&Url>) -> Value {
        let plain = |(mark, Line { subject, text }): &(&str, Line)| {
            format!("{mark}{}{text}", subject.as_ref().map_or("", |(name, _)| name))
        };
        let lines = self.lines.iter().map(plain).chain(console.map(|console| self.page.url(console)));
        let text =
            Vec::from_iter(lines).join("\n").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let mut message = json!({"text": text, "mrkdwn": false, "parse": "none", "unfurl_links": false, "unfurl_media": false});
        if let Some(console) = console {
            let section = json!({"type": "rich_text_section", "elements": self.with_links(console)});
            message["blocks"] = json!([{"type": "rich_text", "elements": [section]}]);
        }
        message
    }

    fn with_links(&self, console: &Url) -> Vec<Value> {
        let words = |text: &str| json!({"type": "text", "text": text});
        let link = |text: &str, page: &Page| json!({"type": "link", "text": text, "url": page.url(console)});
        let mut elements = Vec::new();
        for (mark, Line { subject, text }) in &self.lines {
            // Slack refuses an element with no text.
            elements.extend((!mark.is_empty()).then(|| words(mark)));
            elements.extend(subject.as_ref().map(|(name, key)| link(name, &Page::of_listing(key))));
            elements.push(words(&format!("{text}\n")));
        }
        elements.push(link("Open in trueshelf", &self.page));
        elements
    }
}
