//! Trying a refresh token at Amazon before it is stored. The hosts are always the configuration's.

use std::sync::Arc;

use secrecy::SecretString;
use trueshelf_amazon::{Account, CallError, Client, SkuQuery, Transport};
use trueshelf_core::words::listed;
use trueshelf_core::{MarketplaceId, Region, SellerId, Storefront};
use trueshelf_store::{Error, Result};

use crate::Engine;

impl Engine {
    /// The retail stores that Amazon lists for a token, in one selling region or in whichever accept it.
    pub async fn stores_offered(
        &self,
        token: &SecretString,
        region: Option<Region>,
        transport: Arc<dyn Transport>,
    ) -> Result<Vec<MarketplaceId>> {
        let client = self.client(transport)?;
        let mut stores = Vec::new();
        let mut failure = None;
        for region in region.map_or(vec![Region::Na, Region::Eu, Region::Fe], |only| vec![only]) {
            // The call names no seller, and this name is only a label in the log.
            let account = with_token(&client, "new seller".parse().expect("it is short"), region, token);
            match account.marketplaces().await {
                // Amazon also lists stores for invoicing, Amazon Pay and other sites' orders.
                Ok(ids) => stores.extend(ids.into_iter().filter(|id| id.region() == Some(region))),
                // A token is for one region, and the others deny it.
                Err(error @ CallError::Rejected(_)) => failure = Some(error),
                Err(error) => return Err(declined("the refresh token can't be used", &error)),
            }
        }
        stores.sort_by_key(|id| (id.region(), id.label().to_owned()));
        match failure.filter(|_| stores.is_empty()) {
            Some(error) => Err(declined("Amazon won't list the seller's stores", &error)),
            None => Ok(stores),
        }
    }

    /// Checks that the token is this seller's, and reads its listings in these stores.
    pub(super) async fn prove(
        &self,
        seller: &SellerId,
        region: Region,
        marketplaces: &[MarketplaceId],
        token: &SecretString,
        transport: Arc<dyn Transport>,
    ) -> Result<()> {
        let account = with_token(&self.client(transport)?, seller.clone(), region, token);
        match account.marketplaces().await {
            Ok(joined) if let Some(absent) = marketplaces.iter().find(|id| !joined.contains(id)) => {
                let retail = joined.iter().filter(|id| id.region() == Some(region)).map(MarketplaceId::label);
                return Err(Error::Declined(format!(
                    "{seller} doesn't sell in {}, so nothing was changed. Its stores in {region} are: {}",
                    absent.label(),
                    listed(retail)
                )));
            }
            // Not every application may make that call, and the reads decide.
            Ok(_) | Err(CallError::Rejected(_)) => {}
            Err(error) => return Err(declined("the refresh token can't be used", &error)),
        }
        for id in marketplaces {
            let storefront = Storefront { seller_id: seller.clone(), marketplace_id: id.clone() };
            let page = account.list_skus(&storefront, SkuQuery::All).next_page().await;
            page.map_err(|error| declined(&format!("the listings of {storefront} can't be read"), &error))?;
        }
        Ok(())
    }

    /// A client of its own, so that a bad token pauses no reader.
    pub(super) fn client(&self, transport: Arc<dyn Transport>) -> Result<Arc<Client>> {
        let application = self.settings().amazon.as_ref().map(|amazon| amazon.application.clone());
        let none =
            || Error::Declined("the configuration has no [amazon] section, for the application".to_owned());
        Ok(Client::new(application.ok_or_else(none)?, transport, Arc::default()))
    }
}

fn with_token(client: &Arc<Client>, seller: SellerId, region: Region, token: &SecretString) -> Arc<Account> {
    let token = token.clone();
    client.account(seller, region, Arc::new(move || Ok(token.clone())), None)
}

pub(super) fn declined(what: &str, error: &CallError) -> Error {
    Error::Declined(format!("{what}: {error}"))
}
