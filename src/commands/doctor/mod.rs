//! `doctor`: checks each link from Amazon to the database, and says how to mend it. It changes nothing.

mod amazon;
mod checks;
mod probes;
mod queues;
mod report;
mod shortcuts;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use trueshelf_app::Caller;
use trueshelf_app::database::{Database, Maintenance};
use trueshelf_core::alert::AlertInputs;
use trueshelf_core::chain;
use trueshelf_core::database::Migrated;
use trueshelf_engine::{AccountSettings, Settings};

use super::seller_choice::SellerChoice;
use crate::config::Config;
use crate::exit::Exit;
use crate::output::{Output, counted};
use crate::service::{clock, settings_with_roster};
use checks::{Checks, Verdict, lines};
pub(super) use queues::is_closed_by_its_key;

/// EventBridge retries for a day, and a queue can then keep a message for fourteen.
const LATEST_REPEAT: Duration = Duration::from_hours(15 * 24);

#[derive(Args)]
pub(super) struct Doctor {
    #[command(flatten)]
    choice: SellerChoice,
    /// Instead, print or write to FILE what has been seen of Amazon's undocumented ways, with no secret or seller's data
    #[arg(long, value_name = "FILE")]
    report: Option<Option<PathBuf>>,
}

impl Doctor {
    pub(super) async fn run(self, path: &Path, output: Output) -> Result<Exit> {
        match self.report {
            Some(file) => report::write(&Config::load(path)?, &self.choice, file, output).await,
            None => check(path, &self.choice, output).await,
        }
    }
}

async fn check(path: &Path, choice: &SellerChoice, output: Output) -> Result<Exit> {
    let mut checks = Checks::default();
    match Config::load(path) {
        Err(error) => checks.fail(
            "Configuration",
            format!("{error:#}"),
            "Correct the file, or write one with `trueshelf init`",
        ),
        Ok(config) => {
            // If the database can't be read, its own check says so.
            let all = settings_with_roster(&config).await.unwrap_or_else(|_| config.settings());
            let settings = choice.narrow(&all)?;
            configuration(&config, &settings, has_stored_tokens(&config).await, &mut checks);
            database(&config, &mut checks).await;
            amazon::check(&config, &settings, &choice.scope(), &mut checks).await?;
            shortcuts::check(&config, &settings, &mut checks).await;
            queues::check(&config, &mut checks).await;
        }
    }
    let count = |verdict| checks.0.iter().filter(|check| check.verdict == verdict).count() as u64;
    let failed = count(Verdict::Failed);
    output.print(&json!({"ok": failed == 0, "checks": checks.0}), || {
        let ending = match (failed, count(Verdict::Warning)) {
            (0, 0) => "Every link holds.".to_owned(),
            (0, warnings) => format!("Nothing failed, but see the {}.", counted(warnings, "warning")),
            _ => format!("{} FAILED.", counted(failed, "check")),
        };
        format!("{}\n{ending}", checks.0.iter().map(lines).collect::<String>())
    })?;
    Ok(if failed == 0 { Exit::Done } else { Exit::PartlyFailed })
}

/// A database that can't say has a check of its own.
async fn has_stored_tokens(config: &Config) -> bool {
    let caller = Caller::local("doctor".to_owned());
    let asking = async {
        anyhow::Ok(Maintenance::new(&caller, config.database()?, clock())?.has_stored_tokens().await?)
    };
    config.tokens_without_secrets().is_empty() && asking.await.unwrap_or(false)
}

fn configuration(config: &Config, settings: &Settings, has_stored_tokens: bool, checks: &mut Checks) {
    let link = "Configuration";
    let now = clock().now();
    checks.ok(link, "the file is valid");
    for error in [
        config.tokens().and_then(|_| config.check_tokens_for(config.listen())).err(),
        config.service_settings().err(),
    ]
    .into_iter()
    .flatten()
    {
        checks.fail(link, format!("{error:#}"), "Set it, or `run` won't start");
    }
    for (gap, fix) in config.gaps(has_stored_tokens) {
        checks.warn(link, gap, fix);
    }
    for alert in (AlertInputs { now, ..AlertInputs::default() }).alerts(&settings.thresholds) {
        let expired =
            alert.seller_id.is_none() && settings.thresholds.secret_expires.is_some_and(|at| at <= now);
        checks.add(
            link,
            if expired { Verdict::Failed } else { Verdict::Warning },
            alert.problem,
            Some(alert.fix),
        );
    }
    if settings.retention.identities < LATEST_REPEAT && !config.queues.is_empty() {
        let problem =
            "`retention.identities` is under 15 days, so a late repeat would be taken for a new event";
        checks.fail(link, problem, "Raise it to 15d, plus however far back you replay archives");
    }
    if let Some(Err(fault)) = settings.secret_keys.current.as_ref().map(|_| settings.secret_keys.check()) {
        checks.warn(link, fault, "Set it, or no seller can be added");
    }
    for AccountSettings { seller_id, region, .. } in &settings.paused {
        let fix = format!("Run `trueshelf sellers resume {seller_id}`, when it is to be read again");
        checks.warn(link, format!("{seller_id} ({region}) is paused, and isn't checked"), fix);
    }
    let Some(amazon) = &settings.amazon else { return };
    if settings.accounts_even_paused().next().is_none() {
        return checks.warn(
            link,
            "[amazon] has no seller, so nothing will be read",
            "Add [[amazon.sellers]], or run `trueshelf sellers add`",
        );
    }
    let has_queue = config.listing_queues().next().is_some();
    match (config.expects_notifications(), amazon.sweeps.enabled) {
        (false, false) => checks.fail(
            link,
            "notifications and sweeps are both off, so nothing keeps the copy fresh",
            "Turn one on",
        ),
        (true, _) if !has_queue => {
            let fix =
                "Run `trueshelf setup`, or set `notifications = false`; unless they are pushed to /v1/events";
            checks.warn(link, "notifications are on, and no queue carries them", fix);
        }
        (true, false) => checks.warn(
            link,
            "sweeps are off, and Amazon announces no edit of a price or title",
            "Turn them on",
        ),
        _ => {}
    }
}

async fn database(config: &Config, checks: &mut Checks) {
    let link = "Database";
    let database = match config.database() {
        Err(error) => return checks.fail(link, format!("{error:#}"), "Correct `database`"),
        Ok(Database::Sqlite(path)) if !path.exists() => {
            return match tempfile::tempfile_in(path.parent().unwrap_or(&path)) {
                Ok(_) => checks.ok(link, format!("{} will be created", path.display())),
                Err(error) => checks.fail(
                    link,
                    format!("{} can't be created: {error}", path.display()),
                    "Make its folder, and let this user write there",
                ),
            };
        }
        Ok(database) => database,
    };
    let caller = Caller::local("doctor".to_owned());
    match async { Maintenance::new(&caller, database, clock())?.check().await }.await {
        Ok(None) => checks.ok(link, "it is up to date, and takes writes"),
        Ok(Some(Migrated { from, to })) => checks.ok(link, format!("it will be migrated from schema {from} to {to}")),
        Err(error) => checks.fail(link, chain(&error), "Check `database`, that its server is up, and this user's rights; `trueshelf verify` looks for damage"),
    }
}
