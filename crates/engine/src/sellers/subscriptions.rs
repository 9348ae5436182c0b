//! Deleting a seller's subscriptions at Amazon. Other software may share the application, so only those that go to
//! the configured AWS account are ours to delete.

use std::sync::Arc;

use trueshelf_amazon::{CallError, Client, Transport};
use trueshelf_core::SellerId;
use trueshelf_core::audit::{AuditAction, NewAuditEntry};
use trueshelf_core::event::SUBSCRIPTIONS;
use trueshelf_core::words::listed;
use trueshelf_store::{Error, Result};

use super::changes::unknown;
use super::proof::declined;
use crate::{AccountSettings, Engine};

impl Engine {
    /// Gives the type of each subscription that it deleted.
    pub async fn unsubscribe(
        &self,
        seller: &SellerId,
        transport: Arc<dyn Transport>,
        actor: &str,
    ) -> Result<Vec<String>> {
        self.load_roster().await?;
        let settings = self.settings();
        let accounts: Vec<_> = settings.accounts_even_paused().filter(|it| it.seller_id == *seller).collect();
        if accounts.is_empty() {
            return Err(unknown(seller));
        }
        let Some(aws_account) = &settings.scope.aws_account_id else {
            let problem =
                "without `aws_account_id` under [amazon], our subscriptions can't be told from others'";
            return Err(Error::Declined(problem.to_owned()));
        };
        let client = self.client(transport)?;
        let mut deleted = Vec::new();
        let mut result = Ok(());
        for account in accounts {
            result = result.and(delete_ours(&client, account, aws_account, &mut deleted).await);
        }
        if !deleted.is_empty() {
            let entry = NewAuditEntry::of_seller(actor, AuditAction::SellerUnsubscribed, seller);
            self.store.record_audit(entry.with(listed(&deleted))).await?;
        }
        result
            .map_err(|error| declined(&format!("the subscriptions of {seller} can't be deleted"), &error))?;
        Ok(deleted)
    }
}

async fn delete_ours(
    client: &Arc<Client>,
    AccountSettings { seller_id, region, refresh_token, .. }: &AccountSettings,
    aws_account: &str,
    deleted: &mut Vec<String>,
) -> Result<(), CallError> {
    let account = client.account(seller_id.clone(), *region, refresh_token.clone(), None);
    let destinations = client.destinations(*region).await?;
    let mut ours = destinations.list().await?;
    ours.retain(|it| it.event_bridge().is_some_and(|target| target.account_id == aws_account));
    for (kind, version) in SUBSCRIPTIONS {
        let subscription = account.subscription(kind, version).await?;
        if let Some(subscription) = subscription.filter(|it| ours.iter().any(|to| to.id == it.destination)) {
            destinations.delete_subscription(kind, &subscription.id).await?;
            deleted.push(kind.to_owned());
        }
    }
    Ok(())
}
