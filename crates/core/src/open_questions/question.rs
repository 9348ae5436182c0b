use serde::Serialize;
use strum::VariantArray;

/// Something about Amazon that only a live account can settle. Reports are compared by these names, so none may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Question {
    RepeatPublishTime,
    NotificationForm,
    SkuInSomeStores,
    SearchAgainstGet,
    LastUpdatedDate,
    SkuEncoding,
    ReportEncoding,
    DestinationsByRegion,
    LivePrice,
    OtherAudience,
    WriteDelay,
    SeveralStores,
    Authorisation,
    FbaInventory,
}

impl Question {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn words(self) -> &'static str {
        match self {
            Self::RepeatPublishTime => "When a notification comes twice, can its PublishTime differ?",
            Self::NotificationForm => {
                "How often does a notification name no marketplace, and does its type ever end in _CHANGED?"
            }
            Self::SkuInSomeStores => "What does a get of several stores answer when only some have the SKU?",
            Self::SearchAgainstGet => {
                "Does a search lag behind a get, and does it find a SKU with no summary?"
            }
            Self::LastUpdatedDate => "Which changes to a listing move its lastUpdatedDate?",
            Self::SkuEncoding => "Can a SKU be read that has a /, a % or a + in it, or that is only dots?",
            Self::ReportEncoding => {
                "Is the all-listings report UTF-8 in every store, and which charset is declared for one with a \
                 byte-order mark?"
            }
            Self::DestinationsByRegion => {
                "Can one application have EventBridge destinations in several selling regions?"
            }
            Self::LivePrice => {
                "What do the live offer and the attributes show during a sale, under Automate Pricing, and after an \
                 edit in Seller Central?"
            }
            Self::OtherAudience => "Does replacing the offer to one audience leave the offer to another?",
            Self::WriteDelay => {
                "How long does each dataset take to show a write, and does a rejected value stay in the attributes?"
            }
            Self::SeveralStores => {
                "Does one read of several stores tell each store's issues, attributes and channels apart?"
            }
            Self::Authorisation => {
                "Does authorising by website always pass through the login URI, and does a renewal end the old token?"
            }
            Self::FbaInventory => {
                "What does getInventorySummaries answer for an unknown SKU, and what is in a real FBA notification?"
            }
        }
    }

    /// The part of it that trueshelf can't observe.
    pub fn limit(self) -> Option<&'static str> {
        Some(match self {
            Self::RepeatPublishTime => {
                "A repeat that differs only in PublishTime is dropped as a duplicate, and leaves no record. Only \
                 repeats that differ in something else are counted."
            }
            Self::SkuEncoding => {
                "No URL can name a SKU that is only dots, so trueshelf only searches for one."
            }
            Self::ReportEncoding => {
                "A report is ordered only for a store with over 1,000 listings, and counts once it is read to its end."
            }
            Self::LivePrice => "trueshelf can't tell an edit in Seller Central from any other.",
            Self::OtherAudience => "A write check doesn't keep whether its patch was a replace or a merge.",
            Self::WriteDelay => {
                "A time runs to the first read that showed the write, so the true one is shorter."
            }
            Self::SeveralStores => "trueshelf can't see how much quota such a call uses.",
            Self::Authorisation => {
                "trueshelf can't observe this. It takes no part in authorising, and never tries a replaced token."
            }
            Self::FbaInventory => {
                "trueshelf doesn't subscribe to that notification, and sees one only if it is sent in and held."
            }
            Self::NotificationForm
            | Self::SkuInSomeStores
            | Self::SearchAgainstGet
            | Self::LastUpdatedDate
            | Self::DestinationsByRegion => return None,
        })
    }
}
