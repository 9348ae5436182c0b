//! The names of warehouses, countries, storage classes and bins.

text_id!(
    /// A warehouse's name, or the id by which events know it.
    WarehouseId, "warehouse", 256
);
text_id!(
    /// The country of a catalogue, in capitals.
    Country, "country", 64, |text: &str| text.trim().to_uppercase()
);
text_id!(
    /// How goods must be stored, such as `frozen`, in lower case.
    StorageClass, "class", 64, |text: &str| text.trim().to_lowercase()
);
text_id!(
    /// A bin's label, as it is spelled. Labels that differ only in case name one bin.
    BinCode, "bin", 200, |text: &str| text.trim().to_owned()
);

impl Default for StorageClass {
    fn default() -> Self {
        Self("standard".to_owned())
    }
}

impl StorageClass {
    /// People write `unknown` to say that there is none.
    pub(super) fn is_known(&self) -> bool {
        self.0 != "unknown"
    }
}

impl BinCode {
    /// What is equal for all spellings of one label.
    pub fn folded(&self) -> String {
        self.0.to_lowercase()
    }
}
