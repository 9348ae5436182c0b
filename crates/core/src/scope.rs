//! The part of an installation that a caller may see and touch.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::SellerId;
use crate::warehouse::WarehouseId;

/// Everything, or only some sellers and warehouses. It has no default, so that no one gets everything by omission.
#[derive(Debug, Clone, PartialEq)]
pub struct Scope(Option<Arc<Members>>);

#[derive(Debug, PartialEq)]
struct Members {
    sellers: BTreeSet<SellerId>,
    warehouses: BTreeSet<WarehouseId>,
}

impl Scope {
    pub const EVERYTHING: Self = Self(None);

    /// Exactly these. With two empty lists, that is nothing at all.
    pub fn only(
        sellers: impl IntoIterator<Item = SellerId>,
        warehouses: impl IntoIterator<Item = WarehouseId>,
    ) -> Self {
        let members =
            Members { sellers: BTreeSet::from_iter(sellers), warehouses: BTreeSet::from_iter(warehouses) };
        Self(Some(Arc::new(members)))
    }

    pub fn is_everything(&self) -> bool {
        self.0.is_none()
    }

    /// Its sellers, unless it is everything.
    pub fn sellers(&self) -> Option<&BTreeSet<SellerId>> {
        self.0.as_ref().map(|members| &members.sellers)
    }

    /// Its warehouses, unless it is everything.
    pub fn warehouses(&self) -> Option<&BTreeSet<WarehouseId>> {
        self.0.as_ref().map(|members| &members.warehouses)
    }

    pub fn has_seller(&self, seller: &SellerId) -> bool {
        self.sellers().is_none_or(|sellers| sellers.contains(seller))
    }

    pub fn has_warehouse(&self, warehouse: &WarehouseId) -> bool {
        self.warehouses().is_none_or(|warehouses| warehouses.contains(warehouse))
    }

    /// What is in both. It is never wider than either.
    pub fn narrowed_to(&self, other: &Self) -> Self {
        let Some(members) = &self.0 else { return other.clone() };
        Self::only(
            members.sellers.iter().filter(|seller| other.has_seller(seller)).cloned(),
            members.warehouses.iter().filter(|warehouse| other.has_warehouse(warehouse)).cloned(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_sellers(ids: &[&str]) -> Scope {
        Scope::only(ids.iter().map(|id| id.parse().unwrap()), [])
    }

    #[test]
    fn an_empty_list_is_nothing_and_never_everything() {
        assert!(!of_sellers(&[]).has_seller(&"A1".parse().unwrap()));
        assert!(!of_sellers(&["A1"]).has_warehouse(&"MAD1".parse().unwrap()));
        assert!(!of_sellers(&[]).is_everything());
    }

    #[test]
    fn narrowing_never_widens() {
        let own = of_sellers(&["A1", "A2"]);
        assert_eq!(own.narrowed_to(&Scope::EVERYTHING), own);
        assert_eq!(Scope::EVERYTHING.narrowed_to(&own), own);
        assert_eq!(own.narrowed_to(&of_sellers(&["A2", "A3"])), of_sellers(&["A2"]));
        assert_eq!(own.narrowed_to(&of_sellers(&["A3"])), of_sellers(&[]));
    }
}
