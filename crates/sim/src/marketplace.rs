//! What differs from one Amazon store to the next.

/// The marketplace id of amazon.com.
pub const US: &str = "ATVPDKIKX0DER";
/// The marketplace id of amazon.ca.
pub const CA: &str = "A2EUQ1WTGCTBG2";

#[derive(Debug)]
pub(crate) struct Marketplace {
    pub(crate) id: &'static str,
    code: &'static str,
    pub(crate) currency: &'static str,
    pub(crate) fba_channel: &'static str,
}

const fn store(
    id: &'static str,
    code: &'static str,
    currency: &'static str,
    fba_channel: &'static str,
) -> Marketplace {
    Marketplace { id, code, currency, fba_channel }
}

static MARKETPLACES: [Marketplace; 23] = [
    store(US, "US", "USD", "AMAZON_NA"),
    store(CA, "CA", "CAD", "AMAZON_NA"),
    store("A1AM78C64UM0Y8", "MX", "MXN", "AMAZON_NA"),
    store("A2Q3Y263D00KWC", "BR", "BRL", "AMAZON_NA"),
    store("A1F83G8C2ARO7P", "UK", "GBP", "AMAZON_EU"),
    store("A28R8C7NBKEWEA", "IE", "EUR", "AMAZON_EU"),
    store("A1PA6795UKMFR9", "DE", "EUR", "AMAZON_EU"),
    store("A13V1IB3VIYZZH", "FR", "EUR", "AMAZON_EU"),
    store("APJ6JRA9NG5V4", "IT", "EUR", "AMAZON_EU"),
    store("A1RKKUPIHCS9HS", "ES", "EUR", "AMAZON_EU"),
    store("A1805IZSGTT6HS", "NL", "EUR", "AMAZON_EU"),
    store("AMEN7PMS3EDWL", "BE", "EUR", "AMAZON_EU"),
    store("A2NODRKZP88ZB9", "SE", "SEK", "AMAZON_EU"),
    store("A1C3SOZRARQ6R3", "PL", "PLN", "AMAZON_EU"),
    store("A33AVAJ2PDY3EV", "TR", "TRY", "AMAZON_EU"),
    store("ARBP9OOSHTCHU", "EG", "EGP", "AMAZON_EU"),
    store("A17E79C6D8DWNP", "SA", "SAR", "AMAZON_EU"),
    store("A2VIGQ35RCS4UG", "AE", "AED", "AMAZON_EU"),
    store("A21TJRUUN4KGV", "IN", "INR", "AMAZON_EU"),
    store("AE08WJ6YKNBMC", "ZA", "ZAR", "AMAZON_EU"),
    store("A1VC38T7YXB528", "JP", "JPY", "AMAZON_JP"),
    store("A39IBJ37TRP1C6", "AU", "AUD", "AMAZON_JP"),
    store("A19VAU5U5O7RUS", "SG", "SGD", "AMAZON_JP"),
];

impl Marketplace {
    /// The store with this id. An unknown one behaves like the US.
    pub(crate) fn like(id: &str) -> &'static Self {
        MARKETPLACES.iter().find(|store| store.id == id).unwrap_or(&MARKETPLACES[0])
    }

    pub(crate) fn with_code(code: &str) -> Option<&'static Self> {
        MARKETPLACES.iter().find(|store| store.code.eq_ignore_ascii_case(code))
    }
}
