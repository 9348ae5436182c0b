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

    /// These checks of some `sellers`, with each fault that several share said once.
    pub(super) fn with_faults_merged(self, sellers: usize) -> impl Iterator<Item = Check> {
        let mut merged: Vec<(Check, Vec<String>)> = Vec::new();
        for check in self.0 {
            let seller = check.link.trim_start_matches("Seller ").to_owned();
            let same = merged
                .iter_mut()
                .find(|(first, _)| check.verdict != Verdict::Ok && first.says() == check.says());
            match same {
                Some((_, sharing)) if sharing.contains(&seller) => {}
                Some((_, sharing)) => sharing.push(seller),
                None => merged.push((check, vec![seller])),
            }
        }
        merged.into_iter().map(move |(check, sharing)| match sharing.len() {
            1 => check,
            all if all == sellers => Check { link: format!("All {all} sellers"), ..check },
            _ => Check { link: format!("Sellers {}", sharing.join(", ")), ..check },
        })
    }
}

impl Check {
    /// Less the id of the request, which is never the same twice.
    fn says(&self) -> (Verdict, Option<&str>, Option<&str>) {
        (self.verdict, self.detail.split(" (request ").next(), self.fix.as_deref())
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
