//! `doctor --report`: what this installation has seen of the things that Amazon doesn't document, for its user to send us.
//!
//! Every piece of text in it is the program's own. Whatever goes wrong on the way is told on standard error instead.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use tokio::time::timeout;
use trueshelf_app::Caller;
use trueshelf_app::database::{Database, Maintenance};
use trueshelf_core::open_questions::{Counts, Question, Stored};
use trueshelf_core::words::listed;
use trueshelf_engine::Settings;

use super::probes;
use crate::commands::input;
use crate::commands::seller_choice::SellerChoice;
use crate::config::Config;
use crate::exit::Exit;
use crate::output::{Output, note, plain};
use crate::service::{clock, settings_with_roster};

const ASK_WITHIN: Duration = Duration::from_mins(1);

#[derive(Serialize)]
struct Report {
    version: &'static str,
    date: jiff::civil::Date,
    /// Whether the database could be sampled.
    database: &'static str,
    /// Whether Amazon could be asked.
    amazon: &'static str,
    sampled: BTreeMap<&'static str, u64>,
    questions: Vec<Answer>,
}

#[derive(Serialize)]
struct Answer {
    id: Question,
    question: &'static str,
    seen: Counts,
    limit: Option<&'static str>,
}

/// With no `file`, it goes to standard output.
pub(super) async fn write(
    config: &Config,
    choice: &SellerChoice,
    file: Option<PathBuf>,
    output: Output,
) -> Result<Exit> {
    let file = input::file_to_write(file, config)?;
    let settings = choice.narrow(&settings_with_roster(config).await?)?;
    let (database, mut stored) = sample(config, choice, &settings).await?;
    let amazon = ask(config, choice, &settings, &mut stored).await?;
    let answer =
        |&id: &Question| Answer { id, question: id.words(), seen: stored.findings.of(id), limit: id.limit() };
    let report = Report {
        version: env!("CARGO_PKG_VERSION"),
        date: jiff::tz::Offset::UTC.to_datetime(clock().now()).date(),
        database,
        amazon,
        questions: Question::ALL.iter().map(answer).collect(),
        sampled: stored.sampled,
    };
    let Some(file) = file else { return output.print(&report, || report.words()).map(|()| Exit::Done) };
    let is_json = output.json || file.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
    let text = if is_json { serde_json::to_string_pretty(&report)? } else { report.words() };
    std::fs::write(&file, text + "\n").with_context(|| format!("can't write {}", file.display()))?;
    note(&format!("Wrote {}. It holds only counts and fixed words, and nothing was sent.", file.display()));
    Ok(Exit::Done)
}

async fn sample(
    config: &Config,
    choice: &SellerChoice,
    settings: &Settings,
) -> Result<(&'static str, Stored)> {
    let database = config.database()?;
    let kind = match database {
        Database::Sqlite(_) => "SQLite",
        Database::Postgres(_) => "PostgreSQL",
    };
    let storefronts = settings.accounts_even_paused().flat_map(|account| account.storefronts()).collect();
    let maintenance = Maintenance::new(&Caller::local("doctor".to_owned()), database, clock())?;
    Ok(match maintenance.open_questions(choice.scope(), storefronts).await? {
        Some(stored) => (kind, stored),
        None => ("not sampled: it is yet to be created or migrated", Stored::default()),
    })
}

/// Adds what Amazon answers now, and says how that went.
async fn ask(
    config: &Config,
    choice: &SellerChoice,
    settings: &Settings,
    stored: &mut Stored,
) -> Result<&'static str> {
    let Some(amazon) = settings.amazon.as_ref().filter(|amazon| !amazon.accounts.is_empty()) else {
        return Ok("not asked: there is no seller to read");
    };
    if let Some(missing) = config.missing_credentials(&choice.scope()).next() {
        note(&plain(&format!("Amazon wasn't asked: {missing:#}")));
        return Ok("not asked: the credentials aren't set");
    }
    let is_whole = timeout(ASK_WITHIN, probes::run(amazon, stored)).await.ok().transpose()?.is_some();
    // An endpoint of the user's own may be the simulator, whose answers settle nothing.
    Ok(match (is_whole, amazon.application.endpoint.is_some()) {
        (true, false) => "asked",
        (true, true) => "asked, at a configured endpoint",
        (false, false) => "asked until the time was up",
        (false, true) => "asked until the time was up, at a configured endpoint",
    })
}

impl Report {
    fn words(&self) -> String {
        let Self { version, date, database, amazon, sampled, questions } = self;
        let sampled = match listed(sampled.iter().map(|(records, count)| format!("{records} {count}"))) {
            none if none.is_empty() => "nothing".to_owned(),
            some => some,
        };
        let answers: String = questions.iter().map(Answer::words).collect();
        format!(
            "What trueshelf {version} has seen of Amazon, as of {date}\n\n\
             Database: {database}\nAmazon: {amazon}\nSampled: {sampled}{answers}"
        )
    }
}

impl Answer {
    fn words(&self) -> String {
        let mut lines = vec![format!("\n\n[{}] {}", self.id, self.question)];
        for (case, outcomes) in &self.seen {
            lines.push(format!("  {case}"));
            lines.extend(outcomes.iter().map(|(outcome, count)| format!("  {count:>8}  {outcome}")));
        }
        lines.extend(self.seen.is_empty().then(|| "  Nothing has been seen.".to_owned()));
        lines.extend(self.limit.map(|limit| format!("  {limit}")));
        lines.join("\n")
    }
}
