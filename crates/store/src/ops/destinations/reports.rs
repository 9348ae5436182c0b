//! How far each destination has got with its reports. It is in the database so that any node can go on from there.

use std::collections::BTreeSet;

use jiff::civil::Date;
use trueshelf_core::SellerId;

use crate::sql::params;
use crate::{Result, Store};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReportProgress {
    /// The date of the last whole round. There is none until a report is first configured.
    pub date: Option<Date>,
    /// The date of a round that has begun, and the last seller sent. A round goes through them in order.
    pub under_way: Option<(Date, SellerId)>,
}

impl Store {
    pub async fn report_progress(&self, name: String) -> Result<ReportProgress> {
        self.read(move |tx| {
            let row = tx.one(
                "SELECT reported_on, reporting_on, reported_seller FROM destinations WHERE name = ?1",
                params![name],
            )?;
            let under_way = row.get::<Option<Date>>("reporting_on")?.zip(row.get("reported_seller")?);
            Ok(ReportProgress { date: row.get("reported_on")?, under_way })
        })
        .await
    }

    /// Does nothing if another node has moved on from `before` meanwhile.
    pub async fn record_report_progress(
        &self,
        name: String,
        before: ReportProgress,
        after: ReportProgress,
    ) -> Result<()> {
        self.write(move |tx| {
            let (reporting_on, seller) = after.under_way.unzip();
            let seller_before = before.under_way.map(|(_, seller)| seller);
            tx.execute(
                "UPDATE destinations SET reported_on = ?2, reported_seller = ?3, reporting_on = ?6
                 WHERE name = ?1 AND reported_on IS NOT DISTINCT FROM ?4 AND reported_seller IS NOT DISTINCT FROM ?5",
                params![name, after.date, seller.as_ref(), before.date, seller_before.as_ref(), reporting_on],
            )
        })
        .await
    }

    /// The sellers that any live node has configured.
    pub async fn configured_sellers(&self) -> Result<BTreeSet<SellerId>> {
        let sql = "SELECT DISTINCT seller_id FROM node_sellers JOIN nodes ON id = node WHERE expires_at > ?1";
        self.read(move |tx| tx.query(sql, params![tx.now])?.into_iter().map(|row| row.scalar()).collect())
            .await
    }
}
