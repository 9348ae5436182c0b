use super::{Observation, Snapshot, State};

/// How much there is of a listing, the least first. The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::FromRepr)]
#[repr(u8)]
pub enum Presence {
    /// Amazon doesn't have it, or it was never read.
    Gone = 0,
    /// It has no summary.
    Incomplete = 1,
    /// It has no status.
    Hidden = 2,
    /// It can only be found.
    Discoverable = 3,
    /// It can be bought.
    Buyable = 4,
}

impl Presence {
    /// As the last accepted read found it.
    pub fn in_snapshot(snapshot: &Snapshot) -> Self {
        Self::new(snapshot.state, snapshot.facts.discoverable)
    }

    pub(super) fn of(observation: &Observation) -> Self {
        match observation {
            Observation::Found(document) => {
                Self::new(document.state(), document.item.has_status("DISCOVERABLE"))
            }
            Observation::NotFound => Self::Gone,
        }
    }

    fn new(state: State, discoverable: Option<bool>) -> Self {
        match state {
            State::Unknown | State::NotFound => Self::Gone,
            State::Incomplete => Self::Incomplete,
            State::NotBuyable if discoverable == Some(true) => Self::Discoverable,
            State::NotBuyable => Self::Hidden,
            State::Buyable => Self::Buyable,
        }
    }
}
