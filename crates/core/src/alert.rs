//! What needs an operator. An alert is a condition: it is raised when it becomes true, and cleared when
//! it no longer is, however often it is looked at in between.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::destination::DeliveryFailure;
use crate::node::FailingTask;
use crate::self_check::{Disabled, Shortcut};
use crate::sweep::{Sweep, SweepKind};
use crate::wave::{Losses, Wave};
use crate::{Credentials, MarketplaceId, Region, SellerId};

/// This many held messages, or bytes of them, are a flood.
pub const FLOOD_MESSAGES: u64 = 10_000;
const FLOOD_BYTES: u64 = 64 << 20;
/// A sweep that fails once is tried again within seconds.
const SWEEP_FAILURES: u32 = 2;
/// A receiver gets this many attempts at one change, or this long, before anyone is troubled.
const DELIVERY_FAILURES: u32 = 5;
const DELIVERY_PATIENCE: Duration = Duration::from_mins(1);
/// A task tries again within this long, so one failure troubles no one.
const TASK_PATIENCE: Duration = Duration::from_secs(90);
/// A write check's last read has this long after its deadline, unless it fails.
pub const WRITE_PATIENCE: Duration = Duration::from_mins(5);

/// Amazon has a seller renew its authorisation this often, and emails it this long before.
const AUTHORISATION_LASTS: Duration = Duration::from_hours(365 * 24);
const AUTHORISATION_WARNING: Duration = Duration::from_hours(30 * 24);

/// A kind of trouble, the most pressing first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AlertKind {
    /// Amazon refuses a seller's credentials.
    CredentialsRefused,
    /// Amazon has suspended all of a seller's listings in a store.
    ListingsSuspended,
    /// Many listings are suddenly not found.
    NotFoundWave,
    /// Many suddenly can't be bought, and no notification said so.
    UnbuyableWave,
    /// Held messages are taking much room.
    HeldFlood,
    /// A listing has waited too long for a read that succeeds.
    BacklogTooOld,
    /// Write checks are past their deadline, for want of a good read.
    WritesUnchecked,
    /// A seller's notifications have stopped.
    StreamSilent,
    /// No notification of a seller has ever come.
    StreamNeverHeard,
    /// A background task keeps failing, or a reload was refused.
    TaskFailing,
    /// Amazon answers a search, or a read of several stores, differently from a plain get.
    ShortcutDisabled,
    /// A sweep can't finish.
    SweepFailing,
    /// A destination's receiver has said that it is gone for good.
    DestinationStopped,
    /// A destination isn't taking its changes.
    DestinationFailing,
    /// A dead-letter queue has messages.
    DeadLettersWaiting,
    /// The client secret must soon be rotated.
    SecretExpiring,
    /// A seller must soon renew its authorisation.
    AuthorisationExpiring,
    /// Messages are held.
    MessagesHeld,
}

/// A condition that is true now.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Alert {
    /// The kind of alert, such as `messages_held`. A later release on another node may raise kinds that this one lacks.
    pub kind: String,
    /// What the alert is about, where several alerts can be of one kind.
    pub subject: String,
    /// The seller that it is about.
    pub seller_id: Option<SellerId>,
    /// What was wrong when it was raised.
    pub problem: String,
    /// What an operator can do.
    pub fix: String,
}

/// An alert that was raised, and when.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct ActiveAlert {
    #[serde(flatten)]
    pub alert: Alert,
    /// When the alert was raised.
    #[schemars(with = "crate::schema::Time")]
    pub raised_at: Timestamp,
}

/// The limits past which alerts are raised.
#[derive(Debug, Clone, PartialEq)]
pub struct Thresholds {
    /// How long a seller may send no notification; for ever, where none are expected.
    pub silent_after: Option<Duration>,
    /// How long an event may wait for its read.
    pub backlog_older_than: Duration,
    /// When the client secret expires, if the user has said.
    pub secret_expires: Option<Timestamp>,
    /// How long before that to warn.
    pub secret_warning: Duration,
    /// When each seller authorised the application in each region, where that is known.
    pub authorised_at: BTreeMap<(SellerId, Region), Timestamp>,
}

impl Thresholds {
    /// When the first of a seller's authorisations must be renewed.
    pub fn renewal_of(&self, seller: &SellerId) -> Option<Timestamp> {
        let dates = self.authorised_at.range((seller.clone(), Region::Na)..=(seller.clone(), Region::Fe));
        dates.map(|(_, at)| at).min()?.checked_add(AUTHORISATION_LASTS).ok()
    }
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            silent_after: Some(Duration::from_hours(24)),
            backlog_older_than: Duration::from_mins(15),
            secret_expires: None,
            secret_warning: Duration::from_hours(30 * 24),
            authorised_at: BTreeMap::new(),
        }
    }
}

/// What alerts are judged by.
#[derive(Debug, Clone, Default)]
pub struct AlertInputs {
    /// The database's time.
    pub now: Timestamp,
    /// Each seller that a live node has configured.
    pub sellers: BTreeMap<SellerId, SellerAlertInputs>,
    /// Held messages, counted no further than a flood.
    pub held: u64,
    /// The total size of those messages.
    pub held_bytes: u64,
    /// The messages in each dead-letter queue; none where that isn't known.
    pub dead_letters: BTreeMap<String, Option<u64>>,
    /// The destinations that are configured and stuck.
    pub failing_destinations: BTreeMap<String, DeliveryFailure>,
    /// The services' background tasks whose last pass failed.
    pub failing_tasks: Vec<FailingTask>,
    /// The alerts that are active already.
    pub raised: Vec<Alert>,
}

/// What one seller's alerts are judged by.
#[derive(Debug, Clone, Default)]
pub struct SellerAlertInputs {
    /// Since when a service has expected its notifications.
    pub watched_since: Option<Timestamp>,
    /// When its last notification came.
    pub last_event_at: Option<Timestamp>,
    /// Since when the longest waiting event, refresh or failing listing has gone without its read.
    pub oldest_due_at: Option<Timestamp>,
    /// Whether a write check is pending past its deadline, and its read has failed or is long in coming.
    pub has_unchecked_writes: bool,
    /// What Amazon makes of its credentials in each region.
    pub credentials: BTreeMap<Region, Credentials>,
    /// The stores in which Amazon says that its listings are suspended.
    pub suspended: BTreeSet<MarketplaceId>,
    /// The shortcuts that have proved wrong.
    pub disabled_shortcuts: Vec<(Region, Shortcut, Disabled)>,
    /// What its listings have lost lately.
    pub losses: Losses,
    pub sweeps: Vec<(MarketplaceId, SweepKind, Sweep)>,
}

impl AlertInputs {
    /// The alerts that should stand now.
    pub fn alerts(&self, thresholds: &Thresholds) -> Vec<Alert> {
        let mut alerts: Vec<_> =
            self.sellers.iter().flat_map(|(id, seller)| self.of_seller(id, seller, thresholds)).collect();
        alerts.extend(self.renewals(thresholds));
        let mut raise = |kind, subject: &str, problem: String, fix: &str| {
            alerts.push(alert(kind, subject, None, problem, fix))
        };
        if let Some(expires) =
            thresholds.secret_expires.filter(|at| *at <= self.now + thresholds.secret_warning)
        {
            let problem = format!("The LWA client secret expires on {}", expires.strftime("%Y-%m-%d"));
            let fix = "Rotate it in Amazon's developer console, then update `client_secret` and `client_secret_expires`";
            raise(AlertKind::SecretExpiring, "", problem, fix);
        }
        if self.held > 0 {
            let fix = "See them with `trueshelf held list`, then retry or discard them";
            raise(AlertKind::MessagesHeld, "", "Messages are held".to_owned(), fix);
        }
        if self.held >= FLOOD_MESSAGES || self.held_bytes >= FLOOD_BYTES {
            let problem = format!("At least {} held messages take {} MiB", self.held, self.held_bytes >> 20);
            raise(
                AlertKind::HeldFlood,
                "",
                problem,
                "Stop whatever sends them, then `trueshelf held discard --reason REASON`",
            );
        }
        let failing = self.failing_tasks.iter().filter(|it| it.since + TASK_PATIENCE <= self.now);
        // Several nodes can have a task of one name.
        for (task, error) in BTreeMap::from_iter(failing.map(|it| (&it.task, &it.error))) {
            let fix = "`trueshelf status` names the node, and its log may say more";
            raise(AlertKind::TaskFailing, task, format!("A node is failing at {task}: {error}"), fix);
        }
        for (name, failure) in &self.failing_destinations {
            if failure.stopped_at.is_some() {
                let problem = format!("The destination {name} is stopped: {}", failure.error);
                let fix = "Give it a new `url` and run `trueshelf destinations resume`, or take it out of the configuration";
                raise(AlertKind::DestinationStopped, name, problem, fix);
            } else if failure.failures >= DELIVERY_FAILURES || failure.since + DELIVERY_PATIENCE <= self.now {
                let problem = format!("The destination {name} is not taking changes: {}", failure.error);
                let fix = "They wait for it. Mend the receiver, or pass one that it refuses with `trueshelf destinations skip`";
                raise(AlertKind::DestinationFailing, name, problem, fix);
            }
        }
        for (queue, waiting) in self.dead_letters.iter().filter_map(|(queue, count)| Some((queue, (*count)?)))
        {
            if waiting > 0 {
                raise(
                    AlertKind::DeadLettersWaiting,
                    queue,
                    format!("{queue} has messages: {waiting}"),
                    "Run `trueshelf recover`",
                );
            }
        }
        let unknown = self.dead_letters.iter().filter(|(_, count)| count.is_none());
        alerts.extend(
            unknown.filter_map(|(queue, _)| self.already_raised(AlertKind::DeadLettersWaiting, queue)),
        );
        alerts
    }

    fn renewals(&self, thresholds: &Thresholds) -> impl Iterator<Item = Alert> {
        thresholds.authorised_at.iter().filter_map(|((id, region), at)| {
            let due = at.checked_add(AUTHORISATION_LASTS).ok().filter(|due| *due <= self.now + AUTHORISATION_WARNING)?;
            let problem = format!("{id} ({region}) must renew its authorisation by {}", due.strftime("%Y-%m-%d"));
            let fix = "Have the seller authorise the application again. Then run `trueshelf sellers replace-token`, or \
                       update `refresh_token` and `authorised_on` in the configuration";
            Some(alert(AlertKind::AuthorisationExpiring, &format!("{id} {region}"), Some(id), problem, fix))
        })
    }

    /// Where we can't tell, an alert stays as it is.
    fn already_raised(&self, kind: AlertKind, subject: &str) -> Option<Alert> {
        self.raised.iter().find(|alert| alert.kind == <&str>::from(kind) && alert.subject == subject).cloned()
    }

    fn of_seller(&self, id: &SellerId, seller: &SellerAlertInputs, thresholds: &Thresholds) -> Vec<Alert> {
        let mut alerts = Vec::new();
        let mut unknown = Vec::new();
        let mut raise = |kind, subject: &str, problem: String, fix: &str| {
            alerts.push(alert(kind, subject, Some(id), problem, fix))
        };
        let is_older = |at: &Timestamp, age: Duration| *at + age <= self.now;
        let words =
            |age: Duration| format!("{:#}", SignedDuration::try_from(age).unwrap_or(SignedDuration::MAX));

        for (region, credentials) in &seller.credentials {
            let subject = format!("{id} {region}");
            match credentials {
                Credentials::Refused(it) => raise(
                    AlertKind::CredentialsRefused,
                    &subject,
                    format!("{id} ({region}): {}", it.problem),
                    &it.fix,
                ),
                Credentials::Untried => {
                    unknown.extend(self.already_raised(AlertKind::CredentialsRefused, &subject))
                }
                Credentials::Ok => {}
            }
        }
        for store in seller.suspended.iter().map(MarketplaceId::label) {
            let problem = format!("Amazon has suspended every listing of {id} in {store}");
            let fix = "In Seller Central, check the listings status, holiday settings and account health of that store";
            raise(AlertKind::ListingsSuspended, &format!("{id} {store}"), problem, fix);
        }
        for (region, shortcut, Disabled { evidence, .. }) in &seller.disabled_shortcuts {
            let problem = format!("For {id} ({region}), {} is switched off: {evidence}", shortcut.words());
            let fix = "Nothing is needed: what it read is read again, reads go on more slowly, and it is tested anew \
                       after a week. Please send us what `trueshelf doctor --report` prints";
            raise(AlertKind::ShortcutDisabled, &format!("{id} {region} {shortcut}"), problem, fix);
        }
        let waves = [
            (Wave::NotFound, AlertKind::NotFoundWave, "are suddenly not found"),
            (Wave::Unbuyable, AlertKind::UnbuyableWave, "suddenly can't be bought, with no notification"),
        ];
        for (wave, kind, what) in waves {
            // A suspension has its own alert, which says more.
            if let Some(size) = seller.losses.wave(wave, &seller.suspended) {
                let problem = format!("{size} of the {} listings of {id} {what}", seller.losses.listings);
                let fix = "Check the account in Seller Central. If the fault is Amazon's, they come back unaided: \
                           each is read again until it does, for up to a day";
                raise(kind, id.as_str(), problem, fix);
            }
        }
        if seller.oldest_due_at.is_some_and(|at| is_older(&at, thresholds.backlog_older_than)) {
            let problem = format!(
                "A listing of {id} has waited over {} to be read",
                words(thresholds.backlog_older_than)
            );
            raise(
                AlertKind::BacklogTooOld,
                id.as_str(),
                problem,
                "`trueshelf status` gives the time to catch up, and says what is paused or failing",
            );
        }
        if seller.has_unchecked_writes {
            let problem =
                format!("Writes of {id} are past their deadline with no verdict, for want of a good read");
            let fix = "They stay pending until Amazon can be read. `trueshelf status` says what is paused or failing";
            raise(AlertKind::WritesUnchecked, id.as_str(), problem, fix);
        }
        let quiet_since = seller.last_event_at.max(seller.watched_since);
        if let Some(age) =
            thresholds.silent_after.filter(|age| quiet_since.is_some_and(|at| is_older(&at, *age)))
        {
            let (kind, problem) = match seller.last_event_at {
                Some(_) => {
                    (AlertKind::StreamSilent, format!("No notification of {id} has come for {}", words(age)))
                }
                None => (AlertKind::StreamNeverHeard, format!("No notification of {id} has ever come")),
            };
            raise(
                kind,
                id.as_str(),
                problem,
                "Run `trueshelf doctor`; or, to live on sweeps alone, set `notifications = false`",
            );
        }
        for (marketplace, kind, sweep) in
            seller.sweeps.iter().filter(|(.., sweep)| sweep.failures >= SWEEP_FAILURES)
        {
            let store = marketplace.label();
            let error = sweep.error.as_deref().unwrap_or_default();
            let problem = format!("The {kind} sweep of {id} in {store} can't finish: {error}");
            raise(
                AlertKind::SweepFailing,
                &format!("{id} {store} {kind}"),
                problem,
                "Run `trueshelf doctor`. The next sweep that finishes clears this",
            );
        }
        alerts.extend(unknown);
        alerts
    }
}

fn alert(kind: AlertKind, subject: &str, seller_id: Option<&SellerId>, problem: String, fix: &str) -> Alert {
    Alert {
        kind: kind.to_string(),
        subject: subject.to_owned(),
        seller_id: seller_id.cloned(),
        problem,
        fix: fix.to_owned(),
    }
}
