//! Going through the steps: once to look, and once more to act.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, bail};
use trueshelf_amazon::{Account, CallError, Client, Destination, EventBridge, Subscription};
use trueshelf_core::Region;
use trueshelf_core::event::SUBSCRIPTIONS;
use trueshelf_engine::Settings;
use trueshelf_engine::queue::{QueueSettings, Sqs};

use super::stack::Stack;
use super::step::{Step, StepState};
use crate::commands::doctor::is_closed_by_its_key;
use crate::config::Config;

pub(super) struct Wiring<'c> {
    pub(super) config: &'c Config,
    /// With every seller, since which destination a region has depends on the others.
    pub(super) all: &'c Settings,
    /// With only the sellers to subscribe.
    pub(super) chosen: &'c Settings,
    pub(super) client: Arc<Client>,
    pub(super) stack: Stack,
    pub(super) aws_region: Option<String>,
    pub(super) assume_ready: bool,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) steps: Vec<Step>,
    /// What the user must do next.
    pub(super) next: Vec<String>,
}

impl Wiring<'_> {
    pub(super) async fn go_through(&self, act: bool) -> Result<Outcome> {
        let settings = self.chosen;
        let mut outcome = Outcome::default();
        let regions: BTreeSet<_> = settings.accounts().iter().map(|account| account.region).collect();
        let all_regions = self.all.accounts_even_paused().map(|account| account.region).collect();
        let mut destinations = Vec::new();
        for region in &regions {
            destinations.push((*region, self.destination(*region, &all_regions, act, &mut outcome).await?));
        }
        outcome.steps.push(self.stack.write(act)?);

        let aws_region = |region: Region, destination: &Option<Destination>| {
            let target = destination.as_ref().and_then(Destination::event_bridge);
            target.map_or(self.wanted(region).region, |target| target.region.clone())
        };
        let older = destinations.iter().filter(|(_, (_, standing))| *standing == StepState::Exists);
        let with_source: BTreeSet<_> = older.map(|(region, (it, _))| aws_region(*region, it)).collect();
        for (region, (destination, _)) in destinations {
            let aws_region = aws_region(region, &destination);
            let ready = self.queue(&aws_region, with_source.contains(&aws_region), &mut outcome).await;
            for seller in settings.accounts().iter().filter(|seller| seller.region == region) {
                let account =
                    self.client.account(seller.seller_id.clone(), region, seller.refresh_token.clone(), None);
                let wanted = SUBSCRIPTIONS
                    .into_iter()
                    .filter(|(kind, version)| !settings.scope.ignores(kind, Some(version)));
                for subscription in wanted {
                    let what =
                        format!("{} ({region}): {} {}", account.seller_id, subscription.0, subscription.1);
                    // One seller's trouble holds up no other.
                    let result =
                        self.subscription(&account, subscription, destination.as_ref(), ready, act).await;
                    let (standing, detail) =
                        result.unwrap_or_else(|error| (StepState::Failed, error.to_string()));
                    outcome.steps.push(Step::new(what, standing, detail));
                }
            }
        }
        Ok(outcome)
    }

    fn wanted(&self, region: Region) -> EventBridge {
        let region = self.aws_region.clone().unwrap_or_else(|| region.aws_region().to_owned());
        EventBridge { account_id: self.stack.aws_account.clone(), region }
    }

    /// None if it is still to be made.
    async fn destination(
        &self,
        region: Region,
        all: &BTreeSet<Region>,
        act: bool,
        outcome: &mut Outcome,
    ) -> Result<(Option<Destination>, StepState)> {
        let destinations = self.client.destinations(region).await?;
        let wanted = self.wanted(region);
        // Amazon allows one for each AWS account, so one in another AWS region is adopted too.
        let ours = |listed: Vec<Destination>, last_resort: bool| {
            let is_another_regions = |target: &EventBridge| {
                *target != wanted && all.iter().any(|other| self.wanted(*other) == *target)
            };
            let in_account = listed.into_iter().filter(|it| {
                it.event_bridge().is_some_and(|to| {
                    to.account_id == wanted.account_id && (last_resort || !is_another_regions(to))
                })
            });
            in_account.min_by_key(|it| it.event_bridge() != Some(&wanted))
        };
        // Amazon refuses a second destination of one name, whatever its account.
        let name = format!("trueshelf-{}-{}", wanted.account_id, wanted.region);
        let listed = destinations.list().await?;
        let (destination, standing) = match ours(listed.clone(), false) {
            Some(found) => (Some(found), StepState::Exists),
            None if let Some(shared) = ours(listed, true)
                && self.is_subscribed_to(region, &shared).await =>
            {
                (Some(shared), StepState::Exists)
            }
            None if !act => (None, StepState::Create),
            None => match destinations.create(&name, &wanted).await? {
                Some(made) => (Some(made), StepState::Created),
                None if let found @ Some(_) = ours(destinations.list().await?, true) => {
                    (found, StepState::Exists)
                }
                None => bail!(
                    "Amazon says that {region} has such a destination, and lists none in the AWS account {}",
                    wanted.account_id
                ),
            },
        };
        let configured = &self.all.scope.application_id;
        let application = destination.as_ref().and_then(Destination::application);
        if let Some(own) = application.filter(|own| Some(*own) != configured.as_deref()) {
            bail!(
                "Amazon calls the application {own}: correct `application_id`, or no event will be trusted"
            );
        }
        let target = destination.as_ref().and_then(Destination::event_bridge).unwrap_or(&wanted);
        let id = destination.as_ref().map(|it| format!("{}, ", it.id)).unwrap_or_default();
        let detail = format!("{id}EventBridge in {}, account {}", target.region, target.account_id);
        outcome.steps.push(Step::new(format!("Destination for {region}"), standing, detail));
        Ok((destination, standing))
    }

    /// Whether an earlier run has settled on another selling region's destination for this one.
    async fn is_subscribed_to(&self, region: Region, destination: &Destination) -> bool {
        for seller in self.all.accounts().iter().filter(|seller| seller.region == region) {
            let account =
                self.client.account(seller.seller_id.clone(), region, seller.refresh_token.clone(), None);
            for (kind, version) in SUBSCRIPTIONS {
                if let Ok(Some(found)) = account.subscription(kind, version).await {
                    return found.destination == destination.id;
                }
            }
        }
        false
    }

    /// Whether events would now get through. The queue's policy names the rule, which needs the bus, so it comes last.
    /// A bus needs its source, so no queue is ready for one that was only just made.
    async fn queue(&self, aws_region: &str, had_source: bool, outcome: &mut Outcome) -> bool {
        let what = format!("Queue in {aws_region}");
        if let Some(seen) = outcome.steps.iter().find(|step| step.what == what) {
            return seen.standing == StepState::Exists;
        }
        let queues: Vec<_> =
            self.config.listing_queues().filter(|queue| queue.may_be_in(aws_region)).collect();
        let mut verdict = if self.assume_ready {
            Ok("not checked".to_owned())
        } else if had_source || queues.is_empty() {
            Err("none is configured".to_owned())
        } else {
            Err("the destination is new, so it has no bus or rule yet".to_owned())
        };
        for address in queues.iter().copied().filter(|_| had_source) {
            if verdict.is_err() {
                verdict = match QueueSettings::of(&*Sqs::from_environment().queue(address.clone())).await {
                    Ok(settings) if is_closed_by_its_key(&settings) => {
                        Err(format!("EventBridge can't use the key of {}, alias/aws/sqs", address.name))
                    }
                    Ok(settings) if settings.lets_events_in() => Ok(address.name.clone()),
                    Ok(_) => {
                        Err(format!("the policy of {} doesn't let EventBridge send to it", address.name))
                    }
                    Err(error) => Err(format!("{}: {error}", address.name)),
                };
            }
        }
        outcome
            .next
            .extend(verdict.is_err().then(|| self.stack.instructions(aws_region, !queues.is_empty())));
        let ready = verdict.is_ok();
        let (Ok(detail) | Err(detail)) = verdict;
        outcome.steps.push(Step::new(
            what,
            if ready { StepState::Exists } else { StepState::Waiting },
            detail,
        ));
        ready
    }

    async fn subscription(
        &self,
        account: &Arc<Account>,
        (kind, version): (&str, &str),
        destination: Option<&Destination>,
        ready: bool,
        act: bool,
    ) -> Result<(StepState, String), CallError> {
        let (Subscription { id, destination: to }, standing) =
            match (account.subscription(kind, version).await?, destination) {
                (Some(found), _) => (found, StepState::Exists),
                (None, _) if !ready => {
                    return Ok((
                        StepState::Waiting,
                        "for the queue, or its first events would be lost".to_owned(),
                    ));
                }
                (None, Some(destination)) if act => {
                    (account.subscribe(kind, version, &destination.id).await?, StepState::Created)
                }
                (None, _) => return Ok((StepState::Create, String::new())),
            };
        Ok(match destination.is_some_and(|destination| destination.id == to) {
            true => (standing, id),
            false => (
                StepState::Failed,
                format!(
                    "subscription {id} goes to another destination, {to}; if nothing else needs it, delete it \
                     with Amazon's deleteSubscriptionById"
                ),
            ),
        })
    }
}
