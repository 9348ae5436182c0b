//! What each account's self-checks have shown so far.

use trueshelf_app::Caller;
use trueshelf_app::database::Maintenance;
use trueshelf_core::self_check::{SelfChecks, ShortcutState};
use trueshelf_engine::{AccountSettings, Settings};

use super::checks::Checks;
use crate::config::Config;
use crate::service::clock;

const WHEN_DISABLED: &str = "Nothing is needed, and it is tested anew after a week. Please send us what `trueshelf \
                             doctor --report` prints";

pub(super) async fn check(config: &Config, settings: &Settings, checks: &mut Checks) {
    let Some(amazon) = &settings.amazon else { return };
    let caller = Caller::local("doctor".to_owned());
    let asking =
        async { anyhow::Ok(Maintenance::new(&caller, config.database()?, clock())?.accounts().await?) };
    // A database that can't say has a check of its own.
    let Ok(stored) = asking.await else { return };
    for account @ AccountSettings { seller_id, region, .. } in &amazon.accounts {
        let link = format!("Seller {seller_id} ({region})");
        let found = stored.get(seller_id).into_iter().flatten().find(|it| it.region == *region);
        let statuses = found.map_or_else(|| SelfChecks::default().statuses(), |it| it.shortcuts.clone());
        for status in statuses.iter().filter(|it| amazon.reads.checks(it.shortcut, account)) {
            match status.state {
                ShortcutState::Disabled => checks.warn(&link, status, WHEN_DISABLED),
                ShortcutState::Untested | ShortcutState::Confirmed => checks.ok(&link, status),
            }
        }
    }
}
