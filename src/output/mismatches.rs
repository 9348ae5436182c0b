//! `mismatches` in plain words.

use jiff::Timestamp;
use trueshelf_core::warehouse::{Mismatch, MismatchReport};
use trueshelf_core::words::listed;

use super::{ago_or_never, counted, plain, shortened, table};

pub(crate) fn report(report: &MismatchReport, now: Timestamp) -> String {
    let row = |Mismatch { priority, check, listing, detail, verified_at, product_as_of, .. }: &Mismatch| {
        let store = format!("{} {}", listing.seller_id, listing.marketplace_id.label());
        let [read, said] = [verified_at, product_as_of].map(|at| ago_or_never(*at, now));
        [
            priority.to_string(),
            check.to_string(),
            store,
            listing.sku.to_string(),
            read,
            said,
            shortened(detail, 100),
        ]
    };
    let header = ["PRIORITY", "CHECK", "STORE", "SKU", "LISTING READ", "CATALOGUE", "WHAT TO CHECK"];
    // The counts are of every kind, whichever was asked for.
    let none =
        if report.counts.is_empty() { "No mismatches were found." } else { "There are none of those." };
    let mut text = table(header, report.items.iter().map(row), none);

    let counts = [
        (report.counts.values().sum(), "to check"),
        (report.agreeing, "in agreement"),
        (report.too_recent, "changed too lately to judge (see --grace)"),
        (report.unknown, "not known well enough"),
        (report.fulfilled_by_amazon, "fulfilled by Amazon"),
    ];
    text += &format!("\n\n{} compared", counted(counts.iter().map(|(count, _)| count).sum(), "listing"));
    let parts =
        listed(counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")));
    text += &if parts.is_empty() { ".".to_owned() } else { format!(": {parts}.") };

    if let Some(first) = report.not_compared.first() {
        let stores = listed(
            report.not_compared.iter().map(|it| format!("{} {}", it.seller_id, it.marketplace_id.label())),
        );
        text += &format!(
            "\n\nNOT compared: {}. Say in trueshelf.toml which catalogue and warehouses serve each marketplace:\n\n\
             [[mismatches.marketplaces]]\nmarketplace = {:?}\ncountry = \"…\"\nwarehouses = [\"…\"]",
            plain(&shortened(&stores, 200)),
            first.marketplace_id.label()
        );
    }
    text
}
