//! The kinds of message that trueshelf reads.

use strum::VariantArray;

/// What a queue, a request or a file holds.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MessageKind {
    /// The messages are Amazon's notifications.
    #[default]
    Listings,
    /// The messages are catalogue events.
    Catalog,
}

/// What a notification announces. This is the only list of them: decoding, `setup`, `doctor` and the store follow it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum NotificationKind {
    /// The listing was created or deleted, or its buyability changed.
    Status,
    /// An issue appeared, changed or cleared.
    Issues,
    /// The seller-fulfilled quantity changed.
    Quantity,
}

pub struct Definition {
    /// Amazon's `NotificationType`. The first is the one to subscribe to, and any other is a spelling of it.
    pub amazon_names: &'static [&'static str],
    /// The payload versions that can be read. The first is the one to subscribe to.
    pub versions: &'static [&'static str],
    /// The `notification_type` of a normalised record, if one can be of this kind.
    pub normalised_name: Option<&'static str>,
    /// It is about all of a region's marketplaces, and so never names one.
    pub is_regional: bool,
}

impl NotificationKind {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub const fn definition(self) -> Definition {
        match self {
            Self::Status => Definition {
                // Amazon's schema for version 1.0 has the second spelling; its example and its docs have the first.
                amazon_names: &["LISTINGS_ITEM_STATUS_CHANGE", "LISTINGS_ITEM_STATUS_CHANGED"],
                versions: &["1.0"],
                normalised_name: Some("listing_status_changed"),
                is_regional: false,
            },
            Self::Issues => Definition {
                amazon_names: &["LISTINGS_ITEM_ISSUES_CHANGE"],
                versions: &["2023-12-13", "1.0"],
                normalised_name: Some("listing_issues_changed"),
                is_regional: false,
            },
            Self::Quantity => Definition {
                amazon_names: &["LISTINGS_ITEM_MFN_QUANTITY_CHANGE"],
                versions: &["1.0"],
                normalised_name: None,
                is_regional: true,
            },
        }
    }

    pub(super) fn find(matches: impl Fn(Definition) -> bool) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| matches(kind.definition()))
    }
}

/// The type and the payload version to subscribe to, for each kind.
pub const SUBSCRIPTIONS: [(&str, &str); NotificationKind::ALL.len()] = {
    let mut subscriptions = [("", ""); _];
    let mut index = 0;
    while index < subscriptions.len() {
        let definition = NotificationKind::ALL[index].definition();
        subscriptions[index] = (definition.amazon_names[0], definition.versions[0]);
        index += 1;
    }
    subscriptions
};
