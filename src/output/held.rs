//! Held messages in plain words.

use jiff::Timestamp;
use trueshelf_app::held::{HeldCase, Retried};
use trueshelf_core::event::HeldMessage;
use trueshelf_core::warehouse::ForcedEvent;
use trueshelf_core::words;

use super::{ago, counted, fields, moment, or_blank, plain, register, shortened, table};

const SIDE_WIDTH: usize = 70;

pub(crate) fn list(messages: &[HeldMessage], now: Timestamp) -> String {
    let row = |held: &HeldMessage| {
        let id = held.id.to_string();
        let reason = held.reason.to_string();
        let count = held.count.to_string();
        let seller = or_blank(held.seller_id.as_ref());
        let sku = or_blank(held.sku.as_ref());
        [id, reason, count, ago(held.last_at, now), seller, sku, shortened(&held.detail, 100)]
    };
    table(
        ["ID", "REASON", "COUNT", "LAST CAME", "SELLER", "SKU", "DETAIL"],
        messages.iter().map(row),
        "No held messages.",
    )
}

pub(crate) fn show(
    HeldCase { message: held, stored_body, if_forced, .. }: &HeldCase,
    now: Timestamp,
) -> String {
    let resolved = held.resolved_at.map(|at| {
        format!(
            "{} by {}, {}",
            or_blank(held.resolution.as_ref()),
            or_blank(held.resolved_by.as_ref()),
            moment(at, now)
        )
    });
    let mut rows = vec![
        ("Held as", format!("{}: {}", held.reason, held.detail)),
        resolved.map_or(("What to do", held.reason.advice().to_owned()), |how| ("Resolved", how)),
        ("Came by", held.origin.clone()),
        ("First came", moment(held.first_at, now)),
    ];
    if held.count > 1 {
        rows.push(("Last came", format!("{}; {} times in all", moment(held.last_at, now), held.count)));
    }
    let mut parts = vec![fields(rows)];
    parts.extend(held.body.as_deref().map(|body| match stored_body {
        Some(stored) => side_by_side(stored, body),
        None => body.lines().map(plain).collect::<Vec<_>>().join("\n"),
    }));
    parts.extend(
        if_forced.as_ref().map(|it| format!("With `held retry {} --force`:\n{}", held.id, forced(it))),
    );
    parts.join("\n\n").trim_end().to_owned()
}

/// Field by field, with a mark on each that differs.
fn side_by_side(stored: &str, held: &str) -> String {
    let row = |[path, stored, held]: [String; 3]| {
        [
            if stored == held { "" } else { "≠" }.to_owned(),
            path,
            shortened(&stored, SIDE_WIDTH),
            shortened(&held, SIDE_WIDTH),
        ]
    };
    table(["", "FIELD", "STORED", "HELD"], words::side_by_side(stored, held).into_iter().map(row), "")
}

fn forced(ForcedEvent { before, after, changed }: &ForcedEvent) -> String {
    let before = before.as_ref().map_or("unknown".to_owned(), |product| product.snapshot.to_string());
    let product = plain(&format!("{}: {before} -> {}", after.key, after.snapshot));
    format!(
        "{product}\n{}",
        register::changed(changed).unwrap_or_else(|| "No assignment changes.".to_owned())
    )
}

pub(crate) fn retried(retried: &Retried) -> String {
    let Retried { accepted, duplicate, ignored, held_anew, still_held, .. } = retried;
    let mut parts: Vec<_> = retried.forced.iter().map(forced).collect();
    parts.push(format!(
        "{}: {accepted} accepted, {duplicate} duplicate, {ignored} ignored, {held_anew} held for another reason, \
         {still_held} still held.",
        counted(retried.resolved + still_held, "message")
    ));
    parts.extend(retried.dry_run.then(|| "That was a dry run: nothing was stored.".to_owned()));
    parts.join("\n\n")
}
