//! What `doctor` has found so far.

use serde::Serialize;

use crate::output::plain;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verdict {
    Ok,
    /// It works, or may be meant.
    Warning,
    Failed,
}

#[derive(Serialize)]
pub(super) struct Check {
    link: String,
    pub(super) verdict: Verdict,
    detail: String,
    fix: Option<String>,
}

#[derive(Default)]
pub(super) struct Checks(pub(super) Vec<Check>);

impl Checks {
    pub(super) fn add(&mut self, link: &str, verdict: Verdict, detail: impl ToString, fix: Option<String>) {
        self.0.push(Check { link: link.to_owned(), verdict, detail: detail.to_string(), fix });
    }

    pub(super) fn ok(&mut self, link: &str, detail: impl ToString) {
        self.add(link, Verdict::Ok, detail, None);
    }

    pub(super) fn warn(&mut self, link: &str, detail: impl ToString, fix: impl ToString) {
        self.add(link, Verdict::Warning, detail, Some(fix.to_string()));
    }

    pub(super) fn fail(&mut self, link: &str, detail: impl ToString, fix: impl ToString) {
        self.add(link, Verdict::Failed, detail, Some(fix.to_string()));
    }
}

pub(super) fn lines(Check { link, verdict, detail, fix }: &Check) -> String {
    let mark = match verdict {
        Verdict::Ok => "ok",
        Verdict::Warning => "warning",
        Verdict::Failed => "FAILED",
    };
    let fix = fix.as_ref().map(|fix| format!("{:9}Fix: {}.\n", "", plain(fix))).unwrap_or_default();
    format!("{mark:9}{}\n{fix}", plain(&format!("{link}: {detail}")))
}
