//! The kinds of call.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// A request for an access token, a seller's or a grantless one.
    Token,
    /// `getListingsItem`.
    Get,
    /// `searchListingsItems`.
    Search,
    /// `putListingsItem`.
    Put,
    /// `patchListingsItem`.
    Patch,
    /// `deleteListingsItem`.
    Delete,
    CreateReport,
    GetReport,
    GetReports,
    GetReportDocument,
    /// The download of a report from the address that `getReportDocument` gave.
    Download,
    GetDestinations,
    GetDestination,
    CreateDestination,
    GetSubscription,
    CreateSubscription,
    /// `deleteSubscriptionById`.
    DeleteSubscription,
    GetMarketplaceParticipations,
    GetInventorySummaries,
    /// Any other call, such as `createFeed`. It gets 501.
    NotSimulated,
}

impl Operation {
    pub(super) fn is_listing_read(self) -> bool {
        matches!(self, Self::Get | Self::Search)
    }

    /// Whether its path ends in a SKU.
    pub(super) fn is_about_one_sku(self) -> bool {
        matches!(self, Self::Get | Self::Put | Self::Patch | Self::Delete)
    }

    /// Amazon's rate for a write over all of an application's sellers.
    pub(super) fn published_application_rate(self) -> Option<f64> {
        match self {
            Self::Put | Self::Delete => Some(100.0),
            Self::Patch => Some(500.0),
            _ => None,
        }
    }

    pub(super) fn is_grantless(self) -> bool {
        matches!(
            self,
            Self::GetDestinations | Self::GetDestination | Self::CreateDestination | Self::DeleteSubscription
        )
    }

    /// Amazon's rate and burst. Those of listing reads are options instead.
    pub(super) fn published_quota(self) -> Option<(f64, u32)> {
        match self {
            Self::Put | Self::Patch | Self::Delete => Some((5.0, 5)),
            Self::CreateReport | Self::GetReportDocument => Some((0.0167, 15)),
            Self::GetReport => Some((2.0, 15)),
            Self::GetReports => Some((0.0222, 10)),
            Self::GetDestinations
            | Self::GetDestination
            | Self::CreateDestination
            | Self::GetSubscription
            | Self::CreateSubscription
            | Self::DeleteSubscription => Some((1.0, 5)),
            Self::GetMarketplaceParticipations => Some((0.016, 15)),
            Self::GetInventorySummaries => Some((2.0, 2)),
            Self::Token | Self::Get | Self::Search | Self::Download | Self::NotSimulated => None,
        }
    }
}
