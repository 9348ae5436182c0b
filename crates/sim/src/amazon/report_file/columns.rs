//! The columns of the all-listings report: their names in each layout, and their values.

use super::plan::ReportLayout;
use crate::amazon::record::Record;
use crate::ids::digest;
use crate::marketplace::Marketplace;

const DOCUMENTED: &str = "item-name item-description listing-id seller-sku price quantity open-date image-url \
    item-is-marketplace product-id-type zshop-shipping-fee item-note item-condition zshop-category1 \
    zshop-browse-path zshop-storefront-feature asin1 asin2 asin3 will-ship-internationally expedited-shipping \
    zshop-boldface product-id bid-for-featured-placement add-delete pending-quantity fulfillment-channel \
    merchant-shipping-group status";

/// The columns whose translations are known. The others keep their English names.
const TRANSLATED: [&str; 6] =
    ["seller-sku", "item-name", "status", "fulfillment-channel", "item-description", "listing-id"];

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub(super) header: &'static str,
    /// Its documented name.
    field: &'static str,
}

pub(super) fn of(layout: ReportLayout) -> Vec<Column> {
    let translations: &[&str] = match layout {
        ReportLayout::English | ReportLayout::WithoutSku => &[],
        ReportLayout::German => &["Händler-SKU", "Artikelbezeichnung", "Status", "Versender"],
        ReportLayout::French => &["sku-vendeur", "nom-produit", "état", "canal-traitement"],
        ReportLayout::Italian => &["SKU venditore", "Nome dell'articolo", "stato", "Canale di gestione"],
        ReportLayout::Spanish => {
            &["SKU del vendedor", "Título del producto", "estado", "Canal de gestión logística"]
        }
        ReportLayout::Japanese => &["出品者SKU", "商品名", "ステータス", "フルフィルメント・チャンネル"],
        ReportLayout::Chinese => &["卖家 SKU", "商品名称", "状态", "配送渠道", "商品描述", "商品编码"],
        ReportLayout::Turkish => &["seller-sku (satıcı sku)", "item-name (ürün adı)"],
        ReportLayout::Deprecated => {
            let blank = Column { header: "Deprecated column", field: "" };
            let sku = Column { header: "seller-sku", field: "seller-sku" };
            return vec![
                blank,
                sku,
                blank,
                Column { header: "fulfilment-channel", field: "fulfillment-channel" },
            ];
        }
    };
    let translate = |field| TRANSLATED.iter().zip(translations).find(|&(&known, _)| known == field);
    DOCUMENTED
        .split(' ')
        .filter(|&field| layout != ReportLayout::WithoutSku || field != "seller-sku")
        .map(|field| Column { header: translate(field).map_or(field, |(_, header)| header), field })
        .collect()
}

impl Column {
    /// Nothing is quoted or escaped, so a tab or a line break in a title damages its row, as it does at Amazon.
    pub(super) fn value(self, record: &Record, store: &Marketplace) -> String {
        let listing = &record.listing;
        match self.field {
            "item-name" if listing.has_summary => listing.title.clone(),
            "listing-id" => format!("{:011X}", digest(&record.sku) >> 84),
            "seller-sku" => record.sku.clone(),
            "price" => listing.price.clone().unwrap_or_default(),
            "quantity" => listing.own_quantity().map(|it| it.to_string()).unwrap_or_default(),
            "open-date" => record.created.strftime("%F %T GMT").to_string(),
            "item-is-marketplace" => "y".into(),
            "product-id-type" => "1".into(),
            "item-condition" => "11".into(),
            "asin1" | "product-id" if listing.has_summary => listing.asin.clone(),
            "fulfillment-channel" => if listing.fba { store.fba_channel } else { "DEFAULT" }.into(),
            "merchant-shipping-group" => "Migrated Template".into(),
            "status" if !listing.has_summary => "Incomplete".into(),
            "status" => if listing.buyable { "Active" } else { "Inactive" }.into(),
            _ => String::new(),
        }
    }
}
