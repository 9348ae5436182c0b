//! Query strings as Amazon reads them: decoded once, `+` left alone, and lists split after decoding.

use std::collections::BTreeMap;

use jiff::Timestamp;
use percent_encoding::percent_decode_str;

use super::item::DATASETS;
use super::reply::Reply;
use crate::marketplace::Marketplace;

const MOST_MARKETPLACES: usize = 12;

pub(super) fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub(super) fn invalid(name: &str) -> Reply {
    Reply::invalid_input(&format!("Invalid '{name}' provided."))
}

#[derive(Clone)]
pub(super) struct Query(BTreeMap<String, String>);

impl Query {
    pub(super) fn parse(raw: &str) -> Self {
        let pairs = raw.split('&').filter_map(|pair| pair.split_once('='));
        Self(pairs.map(|(name, value)| (decode(name), decode(value))).collect())
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn list(&self, name: &str) -> Vec<&str> {
        self.get(name).unwrap_or_default().split(',').filter(|member| !member.is_empty()).collect()
    }

    /// A list whose members must all be `allowed`.
    pub(super) fn choices(&self, name: &str, allowed: &[&str]) -> Result<Vec<&str>, Reply> {
        let chosen = self.list(name);
        if chosen.iter().all(|member| allowed.contains(member)) { Ok(chosen) } else { Err(invalid(name)) }
    }

    pub(super) fn date(&self, name: &str) -> Result<Option<Timestamp>, Reply> {
        self.get(name).map(|text| text.parse().map_err(|_| invalid(name))).transpose()
    }

    /// Those of a read: at least one, and all of one region.
    pub(super) fn marketplaces(&self) -> Result<Vec<&str>, Reply> {
        let ids = self.list("marketplaceIds");
        let region = |id: &&str| Marketplace::like(id).region;
        match ids.first().map(region) {
            None => Err(Reply::invalid_input("Missing required 'marketplaceIds' parameter.")),
            Some(first) if ids.len() <= MOST_MARKETPLACES && ids.iter().all(|id| region(id) == first) => {
                Ok(ids)
            }
            Some(_) => Err(invalid("marketplaceIds")),
        }
    }

    /// That of a write.
    pub(super) fn marketplace(&self) -> Result<&str, Reply> {
        match self.marketplaces()?[..] {
            [marketplace] => Ok(marketplace),
            _ => Err(Reply::invalid_input("The simulator takes one marketplace in 'marketplaceIds'.")),
        }
    }

    pub(super) fn datasets(&self) -> Result<Vec<&str>, Reply> {
        let datasets = self.choices("includedData", DATASETS)?;
        Ok(if datasets.is_empty() { vec!["summaries"] } else { datasets })
    }
}
