//! Which readers new settings concern. The others carry on, with their tokens, calls and pauses.

use std::sync::Arc;

use secrecy::ExposeSecret;
use sha2::{Digest, Sha256};
use trueshelf_amazon::{Application, SecretSource};
use trueshelf_core::SellerId;

use crate::{AccountSettings, AmazonSettings, Engine};

/// Whether all that the sellers share is the same.
pub(super) fn is_same_application(old: &AmazonSettings, new: &AmazonSettings) -> bool {
    let Application { client_id, client_secret, endpoint, token_endpoint, quota_share } = &old.application;
    let AmazonSettings { application, reads, confirm_after, sweeps, accounts: _ } = new;
    (client_id, endpoint, token_endpoint, quota_share)
        == (
            &application.client_id,
            &application.endpoint,
            &application.token_endpoint,
            &application.quota_share,
        )
        && is_same_secret(client_secret, &application.client_secret)
        && (&old.reads, &old.confirm_after, &old.sweeps) == (reads, confirm_after, sweeps)
}

pub(super) fn is_same_seller(old: &AmazonSettings, new: &AmazonSettings, seller: &SellerId) -> bool {
    let is_same = |(old, new): (&AccountSettings, &AccountSettings)| {
        (old.region, &old.marketplaces) == (new.region, &new.marketplaces)
            && is_same_secret(&old.refresh_token, &new.refresh_token)
    };
    old.accounts_of(seller).count() == new.accounts_of(seller).count()
        && old.accounts_of(seller).zip(new.accounts_of(seller)).all(is_same)
}

/// Stands for the present values of a seller's secrets, which can change in their files while the settings don't.
pub(super) fn fingerprint(amazon: &AmazonSettings, seller: &SellerId) -> [u8; 32] {
    let tokens = amazon.accounts_of(seller).map(|account| &account.refresh_token);
    let values = tokens.chain([&amazon.application.client_secret]).filter_map(|source| source().ok());
    values.fold(Sha256::new(), |hash, value| hash.chain_update(value.expose_secret())).finalize().into()
}

fn is_same_secret(old: &SecretSource, new: &SecretSource) -> bool {
    old().as_ref().map(ExposeSecret::expose_secret) == new().as_ref().map(ExposeSecret::expose_secret)
}

/// A reader outlasts the settings that it started with, whose file may then be deleted. So it asks those in force
/// for its secret, and uses `at_start` only once they have none, as it stops.
pub(super) fn following(
    engine: &Engine,
    at_start: &SecretSource,
    find: impl Fn(&AmazonSettings) -> Option<&SecretSource> + Send + Sync + 'static,
) -> SecretSource {
    let engine = engine.clone();
    let at_start = at_start.clone();
    Arc::new(move || engine.settings().amazon.as_ref().and_then(&find).unwrap_or(&at_start)())
}
