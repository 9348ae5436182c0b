use strum::{VariantArray, VariantNames};

/// The `type` of an entry in the feed.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray, strum::VariantNames,
)]
pub enum ChangeType {
    /// A listing's first read.
    #[strum(serialize = "listing.discovered")]
    Discovered,
    /// `state` or `discoverable` changed.
    #[strum(serialize = "listing.state_changed")]
    StateChanged,
    /// One issue appeared.
    #[strum(serialize = "listing.issue_opened")]
    IssueOpened,
    /// One issue went away.
    #[strum(serialize = "listing.issue_resolved")]
    IssueResolved,
    /// The consumer price changed.
    #[strum(serialize = "listing.price_changed")]
    PriceChanged,
    /// The live, seller-fulfilled stock changed.
    #[strum(serialize = "listing.quantity_changed")]
    QuantityChanged,
    /// Anything else changed.
    #[strum(serialize = "listing.content_changed")]
    ContentChanged,
    /// A read found something newly wrong with a listing.
    #[strum(serialize = "problem.opened")]
    ProblemOpened,
    /// A read found it gone.
    #[strum(serialize = "problem.closed")]
    ProblemClosed,
    /// A write check got its verdict, or a new one.
    #[strum(serialize = "write.settled")]
    WriteSettled,
    /// A write that took effect was undone by no known write.
    #[strum(serialize = "write.undone")]
    WriteUndone,
    /// A SKU's state or bins in a warehouse changed.
    #[strum(serialize = "assignment.changed")]
    AssignmentChanged,
    /// A message was held for the first time.
    #[strum(serialize = "event.held")]
    EventHeld,
    /// Something needs an operator.
    #[strum(serialize = "alert.raised")]
    AlertRaised,
    /// It no longer does.
    #[strum(serialize = "alert.cleared")]
    AlertCleared,
    /// All that was stored about a seller is gone.
    #[strum(serialize = "seller.purged")]
    SellerPurged,
    /// The database was restored from a backup, and the feed has a new epoch.
    #[strum(serialize = "feed.reset")]
    FeedReset,
}

impl ChangeType {
    /// Whether Amazon has a notification for this kind of change to a known listing.
    pub fn is_announced(self) -> bool {
        matches!(self, Self::StateChanged | Self::IssueOpened | Self::IssueResolved | Self::QuantityChanged)
    }

    /// The types that a filter names: a comma-separated list, in which `listing.*` is a whole family.
    pub fn matching(filter: &str) -> Result<Vec<Self>, String> {
        let mut types = Vec::new();
        for pattern in filter.split(',').map(str::trim) {
            let matches =
                |name: &str| pattern.strip_suffix('*').map_or(name == pattern, |stem| name.starts_with(stem));
            let known = types.len();
            types.extend(<Self as VariantArray>::VARIANTS.iter().filter(|kind| matches((*kind).into())));
            if types.len() == known {
                let names = <Self as VariantNames>::VARIANTS.join(", ");
                return Err(format!("{pattern:?} is no type of change; the types are {names}"));
            }
        }
        Ok(types)
    }
}
