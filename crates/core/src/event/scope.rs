//! Whom to trust, and which marketplaces an event concerns.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::held::Rejection;
use super::{HeldReason, NotificationKind};
use crate::quoted;
use crate::{MarketplaceId, SellerId};

/// How the name of Amazon's event source starts. The AWS account and the application follow.
pub const PARTNER_SOURCE: &str = "aws.partner/sellingpartnerapi.amazon.com/";

/// The senders and listings that the user has configured. The default trusts no one.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// The SP-API application whose notifications these are.
    pub application_id: Option<String>,
    /// If set, the only AWS account that an envelope's source may name.
    pub aws_account_id: Option<String>,
    /// Types to drop, each as `TYPE` or `TYPE@VERSION`.
    pub ignore_types: Vec<String>,
    /// Each seller's entries, one for each selling region.
    pub sellers: BTreeMap<SellerId, Vec<SellerScope>>,
    /// Takes a normalised record of any seller, for callers that have checked it themselves.
    pub trust_adapter: bool,
}

/// One seller in one selling region.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SellerScope {
    /// The stores to follow.
    pub marketplaces: Vec<MarketplaceId>,
    /// The only subscriptions to trust; any, if empty.
    pub subscriptions: Vec<String>,
    /// What to do with an event that names no store.
    pub missing_marketplace: MissingMarketplace,
    /// What to do with an event for another store.
    pub other_marketplaces: OtherMarketplaces,
}

/// What to do with a status or issues event that names no marketplace.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MissingMarketplace {
    #[default]
    Hold,
    /// Read the SKU in each of the seller's marketplaces.
    All,
    /// Read the SKU in this one.
    One(MarketplaceId),
}

/// What to do with an event for a marketplace that isn't configured.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OtherMarketplaces {
    #[default]
    Hold,
    Ignore,
}

#[derive(Clone, Copy)]
pub(super) enum Sender<'a> {
    Amazon { subscription: &'a str },
    Adapter,
}

impl SellerScope {
    fn trusts(&self, sender: Sender<'_>) -> bool {
        match sender {
            Sender::Amazon { subscription } => {
                self.subscriptions.is_empty() || self.subscriptions.iter().any(|id| id == subscription)
            }
            Sender::Adapter => true,
        }
    }
}

impl Scope {
    /// This scope, in which an event that names no marketplace is about `marketplace`, for sellers in it.
    pub fn assuming(mut self, marketplace: &MarketplaceId) -> Self {
        let sellers = self.sellers.values_mut();
        let in_it =
            sellers.filter(|entries| entries.iter().any(|entry| entry.marketplaces.contains(marketplace)));
        for entry in in_it.flatten() {
            entry.missing_marketplace = MissingMarketplace::One(marketplace.clone());
        }
        self
    }

    pub(super) fn check_source(&self, source: &str) -> Result<(), Rejection> {
        let named = source.strip_prefix(PARTNER_SOURCE).and_then(|rest| rest.split_once('/'));
        let problem = match named {
            None => "is not Amazon's Selling Partner API",
            Some((_, application)) if Some(application) != self.application_id.as_deref() => {
                "is not that of the configured `application_id`"
            }
            Some((account, _)) if self.aws_account_id.as_ref().is_some_and(|pinned| pinned != account) => {
                "is not in the configured `aws_account_id`"
            }
            Some(_) => return Ok(()),
        };
        Err(Rejection::untrusted(format!("the envelope's source {} {problem}", quoted(source))))
    }

    pub(super) fn check_application<'a>(&self, named: Option<&'a str>) -> Result<&'a str, Rejection> {
        let id = named.ok_or_else(|| Rejection::untrusted("the notification names no application"))?;
        if Some(id) == self.application_id.as_deref() {
            return Ok(id);
        }
        Err(Rejection::untrusted(format!(
            "application {} is not the configured `application_id`",
            quoted(id)
        )))
    }

    /// Whether the user chose to drop this type.
    pub fn ignores(&self, name: &str, version: Option<&str>) -> bool {
        self.ignore_types.iter().any(|entry| match entry.split_once('@') {
            Some((listed, listed_version)) => listed == name && Some(listed_version) == version,
            None => entry == name,
        })
    }

    /// The marketplaces in which the event makes its SKU due; none if it is to be ignored.
    pub(super) fn marketplaces(
        &self,
        seller: &SellerId,
        sender: Sender<'_>,
        named: Option<&MarketplaceId>,
        kind: NotificationKind,
    ) -> Result<Vec<MarketplaceId>, Rejection> {
        if self.trust_adapter && matches!(sender, Sender::Adapter) {
            return Ok(named.cloned().into_iter().collect());
        }
        let who = || format!("seller {}", quoted(seller.as_str()));
        let entries = self
            .sellers
            .get(seller)
            .ok_or_else(|| Rejection::untrusted(format!("{} is not configured", who())))?;
        let home = named.and_then(|id| entries.iter().find(|entry| entry.marketplaces.contains(id)));
        let candidates = home.map_or(entries.as_slice(), std::slice::from_ref);
        let trusted: Vec<_> = candidates.iter().filter(|entry| entry.trusts(sender)).collect();
        if let (true, Sender::Amazon { subscription }) = (trusted.is_empty(), sender) {
            let detail =
                format!("subscription {} is not in the `subscriptions` of {}", quoted(subscription), who());
            return Err(Rejection::untrusted(detail));
        }

        match named {
            Some(id) if home.is_some() => Ok(vec![id.clone()]),
            Some(_) if trusted.iter().all(|entry| entry.other_marketplaces == OtherMarketplaces::Ignore) => {
                Ok(Vec::new())
            }
            Some(id) => {
                let detail = format!("marketplace {} is not configured for {}", quoted(id.label()), who());
                Err(Rejection::new(HeldReason::OutOfScope, detail))
            }
            None => supplied_marketplaces(&trusted, kind),
        }
    }
}

fn supplied_marketplaces(
    entries: &[&SellerScope],
    kind: NotificationKind,
) -> Result<Vec<MarketplaceId>, Rejection> {
    let mut ids = BTreeSet::new();
    for entry in entries {
        match (kind.definition().is_regional, &entry.missing_marketplace) {
            (true, _) | (_, MissingMarketplace::All) => ids.extend(&entry.marketplaces),
            (_, MissingMarketplace::One(id)) => ids.extend([id]),
            (_, MissingMarketplace::Hold) => {
                return Err(Rejection::new(HeldReason::MissingMarketplace, "the event names no marketplace"));
            }
        }
    }
    Ok(ids.into_iter().cloned().collect())
}
