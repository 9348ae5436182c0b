//! Warehouses, and which of them an event means.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Assignment, Country, Demand, Product, RuleError, StorageClass, WaitReason, WarehouseId};
use crate::words::listed;

/// Who chooses bins.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    /// A wanted SKU gets a bin at once.
    Auto,
    /// A wanted SKU waits for a person to choose its bin.
    Manual,
}

/// A building with bins, and its settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Warehouse {
    /// The name that people use for the warehouse.
    #[serde(rename = "warehouse")]
    pub name: WarehouseId,
    pub mode: Mode,
    /// The id by which catalogue events name it.
    pub event_id: WarehouseId,
    /// The countries whose events mean this warehouse by that id. Empty means every country.
    pub countries: BTreeSet<Country>,
    /// The storage class to assume for a SKU that has none.
    pub default_class: Option<StorageClass>,
    /// The storage classes of its bins that are not retired.
    pub classes: BTreeSet<StorageClass>,
}

impl Warehouse {
    /// It starts in manual mode, since its bins may be full of goods that no one has told us about.
    pub fn new(name: WarehouseId) -> Self {
        Self {
            event_id: name.clone(),
            name,
            mode: Mode::Manual,
            countries: BTreeSet::new(),
            default_class: None,
            classes: BTreeSet::new(),
        }
    }

    /// The class to assume for a SKU that has none; nothing, where that would be a guess.
    pub fn assumed_class(&self) -> Option<StorageClass> {
        self.default_class.clone().or_else(|| (self.classes.len() <= 1).then(StorageClass::default))
    }

    /// The class of bin to hand to a SKU, or why it gets none.
    pub fn class_for(&self, class: Option<&StorageClass>) -> Result<StorageClass, WaitReason> {
        if self.mode == Mode::Manual {
            return Err(WaitReason::ManualMode);
        }
        let class = class.cloned().or_else(|| self.assumed_class()).ok_or(WaitReason::UnknownClass)?;
        if self.classes.contains(&class) { Ok(class) } else { Err(WaitReason::NoBinOfClass) }
    }

    /// Whether that country's catalogue has any say here.
    pub fn serves(&self, country: &Country) -> bool {
        self.countries.is_empty() || self.countries.contains(country)
    }
}

/// Changes to a [`Warehouse`]. Each setting that is none stays as it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct WarehouseSettings {
    pub mode: Option<Mode>,
    pub event_id: Option<WarehouseId>,
    pub countries: Option<BTreeSet<Country>>,
    pub default_class: Option<Option<StorageClass>>,
}

impl WarehouseSettings {
    pub(super) fn applied_to(self, warehouse: &Warehouse) -> Warehouse {
        let warehouse = warehouse.clone();
        Warehouse {
            mode: self.mode.unwrap_or(warehouse.mode),
            event_id: self.event_id.unwrap_or(warehouse.event_id),
            countries: self.countries.unwrap_or(warehouse.countries),
            default_class: self.default_class.unwrap_or(warehouse.default_class),
            ..warehouse
        }
    }
}

/// Every warehouse, by name.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Directory(pub BTreeMap<WarehouseId, Warehouse>);

impl Directory {
    /// The warehouse that an event means. One that names the country goes before one that serves all.
    pub fn resolve(&self, country: &Country, id: &WarehouseId) -> Result<&Warehouse, WaitReason> {
        let mut answering = self.0.values().filter(|warehouse| warehouse.event_id == *id).peekable();
        answering.peek().ok_or(WaitReason::UnknownWarehouse)?;
        let serving = answering.filter(|warehouse| warehouse.serves(country));
        serving.min_by_key(|warehouse| warehouse.countries.is_empty()).ok_or(WaitReason::CountryNotServed)
    }

    /// Where a SKU's products ask for a bin. An id that means no warehouse stands under its own name.
    pub fn asked_of(&self, products: &[Product]) -> BTreeMap<WarehouseId, Demand> {
        let mut demands = BTreeMap::new();
        for product in products.iter().filter(|product| product.snapshot.active) {
            for id in &product.snapshot.warehouses {
                match self.resolve(&product.key.country, id) {
                    Ok(warehouse) => drop(demands.insert(warehouse.name.clone(), Demand::Wanted)),
                    Err(reason) => drop(demands.entry(id.clone()).or_insert(Demand::Unserved(reason))),
                }
            }
        }
        demands
    }

    /// What a SKU's products say of one assignment, given what they have [`asked`](Self::asked_of) there.
    /// An id that means no warehouse has no say over goods in a building that merely has its name.
    pub fn demand(&self, assignment: &Assignment, asked: Option<Demand>, products: &[Product]) -> Demand {
        let warehouse = self.0.get(&assignment.warehouse);
        let has_say = |product: &Product| warehouse.is_none_or(|it| it.serves(&product.key.country));
        match asked.filter(|asked| *asked == Demand::Wanted || assignment.bin.is_none()) {
            Some(asked) => asked,
            None if products.iter().any(has_say) => Demand::NotWanted,
            None => Demand::Unheard,
        }
    }

    /// Fails if some event could mean two warehouses.
    pub fn check(&self) -> Result<(), String> {
        let mut taken = BTreeMap::new();
        for Warehouse { name, event_id, countries, .. } in self.0.values() {
            for country in countries.iter().map(Some).chain(countries.is_empty().then_some(None)) {
                if let Some(other) = taken.insert((event_id, country), name) {
                    let country = country.map_or("every country", Country::as_str);
                    return Err(format!(
                        "{other} and {name} would both be the warehouse {event_id} in {country}: give each its own \
                         countries or event id"
                    ));
                }
            }
        }
        Ok(())
    }

    /// The warehouse that a person means.
    pub fn named(&self, name: &WarehouseId) -> Result<&Warehouse, RuleError> {
        let missing = || match self.alike(name) {
            Some(other) => format!("there is no warehouse {name}, but there is {other}"),
            None if self.0.is_empty() => format!("there is no warehouse {name}: import its bins first"),
            None => format!("there is no warehouse {name}; there are {}", listed(self.0.keys().take(20))),
        };
        self.0.get(name).ok_or_else(|| RuleError::NotFound(missing()))
    }

    pub fn one_or_all(self, only: Option<&WarehouseId>) -> Result<Vec<Warehouse>, RuleError> {
        match only {
            Some(name) => Ok(vec![self.named(name)?.clone()]),
            None => Ok(self.0.into_values().collect()),
        }
    }

    /// A warehouse whose name differs from this one only in case.
    pub fn alike(&self, name: &WarehouseId) -> Option<&WarehouseId> {
        let folded = name.as_str().to_lowercase();
        self.0.keys().find(|other| *other != name && other.as_str().to_lowercase() == folded)
    }
}
