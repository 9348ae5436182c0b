//! Write checks in plain words.

use std::time::Duration;

use jiff::Timestamp;
use trueshelf_app::writes::{Settled, Settling, Summarised, WritesTaken};
use trueshelf_core::write::{BatchName, Evidence, FieldCheck, TimeToLive, WriteCheck, WriteSummary};

use super::{ago, counted, fields, moment, or_blank, plain, shell_word, shortened, span, table};

pub(crate) fn taken(taken: &WritesTaken, batch: &BatchName) -> String {
    let known = (taken.duplicate > 0).then(|| format!(" Already known: {}.", taken.duplicate));
    let follow = (taken.accepted > 0).then(|| {
        let batch = plain(&shell_word(batch.as_str()));
        format!("\nThose that name no batch of their own are in `trueshelf writes summary --batch {batch}`.")
    });
    format!(
        "{} will be checked, by the service or by `trueshelf reconcile`.{}{}",
        counted(taken.accepted, "write"),
        or_blank(known),
        or_blank(follow)
    )
}

pub(crate) fn settling(Settling { summary, obstacle, .. }: &Settling) -> String {
    plain(&format!("{}{}", totals(summary), or_blank(obstacle.as_ref().map(|it| format!(" {it}.")))))
}

pub(crate) fn settled(Settled { summary, not_live, obstacle }: &Settled) -> String {
    let row = |check: &WriteCheck| {
        let store = check.key.marketplace_id.label().to_owned();
        [store, check.key.sku.to_string(), check.wanted(), check.verdict.to_string(), check.detail.clone()]
    };
    let mut parts = vec![table(["STORE", "SKU", "WANTED", "VERDICT", "WHY"], not_live.iter().map(row), "")];
    parts.push(totals(summary));
    if summary.pending() > 0 {
        let why =
            obstacle.as_ref().map_or("`trueshelf status` says why".to_owned(), |it| plain(&it.to_string()));
        parts.push(format!(
            "No read has worked since the deadline, so those that are pending stay so. {why}."
        ));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn totals(summary: &WriteSummary) -> String {
    match summary.total {
        0 => "No writes.".to_owned(),
        total => format!("{}: {}.", counted(total, "write"), summary.words()),
    }
}

pub(crate) fn summary(Summarised { since, summary }: &Summarised, now: Timestamp) -> String {
    let seconds = |seconds| span(Duration::from_secs(seconds));
    let row = |it: &TimeToLive| {
        let [median, p90, longest] = [it.median_seconds, it.p90_seconds, it.longest_seconds].map(seconds);
        [it.seller_id.to_string(), it.kind.to_string(), it.count.to_string(), median, p90, longest]
    };
    let header = ["SELLER", "KIND", "SEEN TO GO LIVE", "HALF WITHIN", "9 IN 10 WITHIN", "LONGEST"];
    let parts = [
        or_blank(since.map(|since| format!("Since {}:", moment(since, now)))),
        totals(summary),
        or_blank((summary.undone > 0).then(|| format!("Undone by no known write: {}.", summary.undone))),
        table(header, summary.time_to_live.iter().map(row), ""),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn list(checks: &[WriteCheck], now: Timestamp) -> String {
    let row = |check: &WriteCheck| {
        [
            check.id.to_string(),
            check.key.seller_id.to_string(),
            check.key.marketplace_id.label().to_owned(),
            check.key.sku.to_string(),
            shortened(&check.wanted(), 40),
            ago(check.accepted_at, now),
            check.verdict.to_string(),
            shortened(&check.detail, 80),
        ]
    };
    let header = ["ID", "SELLER", "STORE", "SKU", "WANTED", "ACCEPTED", "VERDICT", "WHY"];
    table(header, checks.iter().map(row), "No writes.")
}

pub(crate) fn show(check: &WriteCheck, now: Timestamp) -> String {
    let at = |at: Option<Timestamp>| at.map(|at| moment(at, now));
    let rows = [
        ("Verdict", Some(check.verdict.to_string())),
        ("Why", Some(check.detail.clone())),
        ("Accepted", at(Some(check.accepted_at))),
        ("Deadline", at(Some(check.deadline_at))),
        ("First seen", at(check.live_at)),
        ("Undone", at(check.undone_at)),
        ("Settled", at(check.settled_at)),
        ("Batch", check.batch.as_ref().map(ToString::to_string)),
        ("Submission", check.submission_id.clone()),
        ("Asked by", Some(check.actor.clone())),
    ];
    let evidence = |FieldCheck { wanted, verdict, before, last, .. }: &FieldCheck| {
        let both = |it: &Option<Evidence>| {
            it.as_ref()
                .map_or(["?".to_owned(), "?".to_owned()], |it| [&it.submitted, &it.live].map(Evidence::words))
        };
        let [submitted_before, live_before] = both(before);
        let [submitted, live] = both(last);
        [
            wanted.field(),
            or_blank(wanted.value()),
            submitted_before,
            live_before,
            submitted,
            live,
            verdict.to_string(),
        ]
    };
    let header = ["FIELD", "WANTED", "SUBMITTED BEFORE", "LIVE BEFORE", "SUBMITTED", "LIVE", "VERDICT"];
    let parts = [
        plain(&format!("Write {} to {}", check.id, check.key)),
        fields(rows.into_iter().filter_map(|(label, value)| Some((label, value?)))),
        table(header, check.fields.iter().map(evidence), ""),
    ];
    parts.join("\n\n").trim_end().to_owned()
}
