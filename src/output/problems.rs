//! Problems and mutes in plain words.

use std::collections::BTreeSet;

use jiff::Timestamp;
use trueshelf_app::problems::{ProblemPage, ProblemsConcerned};
use trueshelf_core::problem::{Mute, Problem, SkuMute};

use super::{ago, counted, fields, moment, or_blank, shortened, span, table};

const DETAIL_WIDTH: usize = 80;

pub(crate) fn list(page: &ProblemPage, now: Timestamp) -> String {
    if page.items.is_empty() {
        return "No problem matches.".to_owned();
    }
    let open = page.items.iter().filter(|problem| problem.needs_attention);
    let kinds: BTreeSet<_> = open.map(|problem| problem.kind).collect();
    let total =
        format!("{}{}.", if page.total_is_exact { "" } else { "Over " }, counted(page.total, "problem"));
    let advice = fields(kinds.into_iter().map(|kind| (kind.into(), kind.advice().to_owned())));
    [rows(&page.items, now), total, advice].join("\n\n").trim_end().to_owned()
}

fn rows(problems: &[Problem], now: Timestamp) -> String {
    let row = |problem: &Problem| {
        let status = match problem.closed_at {
            Some(at) => format!("closed after {}", span(at.duration_since(problem.opened_at).unsigned_abs())),
            None if problem.muted => "muted".to_owned(),
            None => "open".to_owned(),
        };
        [
            problem.id.to_string(),
            problem.key.seller_id.to_string(),
            problem.key.marketplace_id.label().to_owned(),
            problem.key.sku.to_string(),
            problem.kind.to_string(),
            opened(problem, now),
            status,
            shortened(&problem.detail, DETAIL_WIDTH),
        ]
    };
    table(
        ["ID", "SELLER", "STORE", "SKU", "KIND", "OPENED", "STATUS", "DETAIL"],
        problems.iter().map(row),
        "",
    )
}

fn opened(problem: &Problem, now: Timestamp) -> String {
    format!("{}{}", ago(problem.opened_at, now), if problem.preexisting { " or before" } else { "" })
}

/// `verb` says what was done to them.
pub(crate) fn concerned(verb: &str, done: &ProblemsConcerned, now: Timestamp) -> String {
    let count = counted(done.problems.len() as u64, "open problem");
    let later = if done.includes_later { ", and the SKU's later ones of that kind" } else { "" };
    let until = done.problems.iter().find_map(|problem| problem.mute.as_ref()?.until);
    let until = or_blank(until.map(|at| format!(", until {}", moment(at, now))));
    format!("{verb} {count}{later}{until}.\n\n{}", rows(&done.problems, now)).trim_end().to_owned()
}

pub(crate) fn mutes(mutes: &[SkuMute], now: Timestamp) -> String {
    let row = |SkuMute { target, mute }: &SkuMute| {
        [
            target.seller_id.to_string(),
            target.marketplace_id.as_ref().map_or("all", |id| id.label()).to_owned(),
            target.sku.to_string(),
            target.kind.to_string(),
            mute.until.map_or("unmuted".to_owned(), |at| moment(at, now)),
            mute.by.clone(),
            or_blank(mute.note.as_ref()),
        ]
    };
    let none = "No kind is muted for any SKU. `problems list --open --muted` lists single problems that are.";
    table(["SELLER", "STORE", "SKU", "KIND", "UNTIL", "BY", "NOTE"], mutes.iter().map(row), none)
}

/// One listing's open problems, each with what to do about it.
pub(crate) fn of_listing(problems: &[Problem], now: Timestamp) -> String {
    let mut lines = Vec::new();
    for problem in problems {
        lines.push((
            "Problem",
            format!("{} {}, found {}: {}", problem.id, problem.kind, opened(problem, now), problem.detail),
        ));
        lines.push(match &problem.mute {
            Some(mute) => ("  muted", muted(mute, now)),
            None => ("  next", problem.advice.clone()),
        });
    }
    lines.extend(
        problems.first().and_then(|it| it.seller_central_url.clone()).map(|url| ("Seller Central", url)),
    );
    fields(lines)
}

fn muted(Mute { until, note, by, .. }: &Mute, now: Timestamp) -> String {
    let until = or_blank(until.map(|at| format!(" until {}", moment(at, now))));
    format!("by {by}{until}{}", or_blank(note.as_ref().map(|note| format!(": {note}"))))
}
