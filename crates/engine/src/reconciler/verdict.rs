//! Compares one sample with a plain get, and reads again before it blames a difference on the shortcut.
//!
//! A listing can change between two reads. So a shortcut is blamed only if it differs twice more while gets before,
//! between and after all find exactly the same.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Account, CallError, Operation, Permit, Priority, Shown};
use trueshelf_core::ListingKey;
use trueshelf_core::listing::{Document, Observation};
use trueshelf_core::self_check::{Route, Shortcut, Sighting, differing_parts};
use trueshelf_core::words::listed;

use super::answer::{Answer, Heard, Lookup};
use super::shortcuts::Shortcuts;

/// The answer's listings are in flight meanwhile, and so no other read of them can start.
const PATIENCE: Duration = Duration::from_secs(30);
/// Two gets in a row tell a listing that changes with every read from one that stands still.
const GETS_AFTER_EACH_DIFFERENCE: [usize; 2] = [2, 1];

#[derive(PartialEq)]
pub(super) enum Verdict {
    Agreed,
    /// The listing kept changing, or nothing could vouch for its get.
    Unclear,
    /// The shortcut is now switched off.
    Wrong,
}

pub(super) struct Referee {
    pub(super) account: Arc<Account>,
    pub(super) shortcuts: Arc<Shortcuts>,
    /// A lane that is stopping makes no new call, since the quota may be another node's by now.
    pub(super) stop: CancellationToken,
}

impl Referee {
    pub(super) async fn judge(&self, answer: &mut Answer, key: &ListingKey) -> Result<Verdict, CallError> {
        let route = answer.lookup.route;
        let Some((sample, kinds)) = answer.sample(key) else { return Ok(Verdict::Unclear) };
        let plain = self.get(answer, key).await?;
        if differing_parts(&sample, &plain).is_empty() {
            self.shortcuts.update(|checks| checks.agree(route, &kinds));
            return Ok(Verdict::Agreed);
        }
        let verdict = self.look_again(answer, key, &plain).await?;
        if verdict != Verdict::Wrong {
            self.shortcuts.update(|checks| checks.see(Sighting::DifferedOnce, 1));
        }
        Ok(verdict)
    }

    async fn look_again(
        &self,
        answer: &mut Answer,
        key: &ListingKey,
        plain: &Observation,
    ) -> Result<Verdict, CallError> {
        let route = answer.lookup.route;
        let mut parts = Vec::new();
        let mut culprit = None;
        for gets in GETS_AFTER_EACH_DIFFERENCE {
            answer.checks += 1;
            let again = self.ask(&answer.lookup).await;
            answer.replace(again.as_ref().ok().cloned());
            again?;
            let Some((sample, kinds)) = answer.sample(key) else { return Ok(Verdict::Unclear) };
            parts = differing_parts(&sample, plain);
            if parts.is_empty() {
                self.shortcuts.update(|checks| checks.agree(route, &kinds));
                answer.hear(key, Heard::Got(Observation::Found(sample)));
                return Ok(Verdict::Agreed);
            }
            if culprit.is_none() {
                culprit = Some(self.culprit(answer, key, plain).await?);
            }
            for _ in 0..gets {
                if self.get(answer, key).await? != *plain {
                    return Ok(Verdict::Unclear);
                }
            }
        }
        let Some(culprit) = culprit else { return Ok(Verdict::Unclear) };
        if !has_status(plain) && !self.gets_can_show_status(answer, key).await? {
            return Ok(Verdict::Unclear);
        }
        let evidence = format!(
            "three times in a row it differed from a plain get in the {} of {:?} in {}, which didn't change meanwhile",
            listed(parts),
            key.sku.as_str(),
            key.marketplace_id.label(),
        );
        self.shortcuts.disable(culprit, evidence, true).await;
        Ok(Verdict::Wrong)
    }

    /// A shared search takes both shortcuts, and a search of the one store tells which is at fault.
    async fn culprit(
        &self,
        answer: &mut Answer,
        key: &ListingKey,
        plain: &Observation,
    ) -> Result<Shortcut, CallError> {
        let is_searchs = match answer.lookup.route {
            Route::Search => true,
            Route::SharedGet => false,
            Route::SharedSearch => {
                answer.checks += 1;
                answer.hear(key, Heard::Nothing);
                let alone = Lookup {
                    route: Route::Search,
                    stores: vec![key.marketplace_id.clone()],
                    skus: vec![key.sku.clone()],
                };
                let found = self.ask(&alone).await?.remove(key).flatten();
                found.is_some_and(|found| !differing_parts(&found, plain).is_empty())
            }
        };
        Ok(if is_searchs { Shortcut::Search } else { Shortcut::SeveralStores })
    }

    /// Amazon has had incidents in which every get said 404, or had no status. Blaming the shortcut then would have
    /// the whole account read by those gets. So another listing must show that gets work, if there is one.
    async fn gets_can_show_status(&self, answer: &mut Answer, key: &ListingKey) -> Result<bool, CallError> {
        let control = answer.shown().find(|(_, document, _)| Document::has_any_status(document));
        let Some(control) = control.map(|(key, ..)| key.clone()) else { return Ok(false) };
        if has_status(&self.get(answer, &control).await?) {
            return Ok(true);
        }
        answer.hear(key, Heard::Nothing);
        answer.hear(&control, Heard::Nothing);
        Err(CallError::Unavailable(
            "Amazon's gets show nothing of listings that it has just shown".to_owned(),
        ))
    }

    /// A plain get, whose finding replaces the shortcut's.
    pub(super) async fn get(&self, answer: &mut Answer, key: &ListingKey) -> Result<Observation, CallError> {
        answer.checks += 1;
        let found = self.call(Operation::Get, |permit| permit.get(key)).await;
        answer.hear(key, found.clone().map_or(Heard::Nothing, Heard::Got));
        found
    }

    pub(super) async fn ask(&self, lookup: &Lookup) -> Result<Shown, CallError> {
        self.call(lookup.operation(), |permit| lookup.ask(permit)).await.map(Option::unwrap_or_default)
    }

    pub(super) async fn call<T, F>(
        &self,
        operation: Operation,
        call: impl Fn(Permit) -> F,
    ) -> Result<T, CallError>
    where
        F: Future<Output = Result<T, CallError>>,
    {
        let calling = async {
            loop {
                let permit =
                    self.stop.run_until_cancelled(self.account.permit(operation, Priority::Normal)).await;
                match call(permit.ok_or(CallError::Again)?).await {
                    Err(CallError::Again) => {}
                    result => return result,
                }
            }
        };
        timeout(PATIENCE, calling).await.unwrap_or(Err(CallError::Again))
    }
}

fn has_status(found: &Observation) -> bool {
    matches!(found, Observation::Found(document) if document.has_any_status())
}
