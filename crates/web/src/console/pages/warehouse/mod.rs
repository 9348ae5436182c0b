//! The warehouse's pages, and what they share: which warehouse they are about, and their tabs.

mod bin;
mod check;
mod export;
mod history;
mod import;
mod import_form;
mod lookup;
mod map;
mod mismatches;
mod parts;
mod product;
mod put_away;
mod settings;
mod swap;
mod work;

use std::collections::BTreeMap;

use axum::extract::DefaultBodyLimit;
use axum::handler::Handler;
use maud::{Markup, html};
use trueshelf_app::Access::{Operate, Read};
use trueshelf_app::Paging;
use trueshelf_app::warehouse::*;
use trueshelf_core::warehouse::{ChangedAssignments, Job, WarehouseId, WarehouseStatus};
use trueshelf_core::words::counted;

use crate::console::links::link;
use crate::console::parts::{heading, number, select, tabs};
use crate::console::visit::{Done, Section, View, Visit};
use crate::console::{Route, form, get, post};
use crate::problem::Problem;

const CHANGES_TOLD: usize = 3;

pub(in crate::console) fn routes() -> Vec<Route> {
    vec![
        get("/warehouse", Read, map::show),
        get("/warehouse/lookup", Read, lookup::show),
        get("/warehouse/put-away", Read, put_away::show),
        get("/warehouse/waiting", Read, work::waiting),
        get("/warehouse/draining", Read, work::draining),
        get("/warehouse/swap", Read, swap::show),
        get("/warehouse/history", Read, history::show),
        get("/warehouse/check", Read, check::show),
        get("/warehouse/mismatches", Read, mismatches::show),
        get("/warehouse/settings", Read, settings::show),
        get("/warehouse/files", Read, import::show),
        post(
            "/warehouse/files",
            Operate,
            import::upload.layer(DefaultBodyLimit::max(import::MAX_FORM_BYTES)),
        ),
        get("/warehouse/export", Read, export::download),
        form::<PutAway>("/warehouse/put-away", put_away::confirmed),
        form::<MoveSku>("/warehouse/move", changed),
        form::<SwapSkus>("/warehouse/swap", changed),
        form::<AddBin>("/warehouse/add-bin", changed),
        form::<Release>("/warehouse/release", changed),
        form::<UndoRelease>("/warehouse/undo-release", changed),
        form::<SetClass>("/warehouse/class", changed),
        form::<BlockBin>("/warehouse/block", changed),
        form::<UnblockBin>("/warehouse/unblock", changed),
        form::<RetireBin>("/warehouse/retire", changed),
        form::<ReinstateBin>("/warehouse/reinstate", changed),
        form::<SetWarehouse>("/warehouse/set", changed),
        form::<RemoveWarehouse>("/warehouse/remove", |_| Done::well("The warehouse was removed.")),
    ]
}

/// Every warehouse, and the one that was asked for, if any.
struct WarehousePage<'a> {
    visit: &'a Visit,
    warehouses: Vec<WarehouseStatus>,
    /// How many SKUs wait under each id that is no warehouse's.
    unknown: BTreeMap<WarehouseId, u64>,
    jobs: Vec<Job>,
}

impl<'a> WarehousePage<'a> {
    async fn of(visit: &'a Visit) -> Result<Self, Problem> {
        Ok(Self {
            visit,
            warehouses: visit.call(ListWarehouses { paging: Paging::LARGEST }).await?.items,
            unknown: visit.call(ListUnknownWarehouses).await?,
            jobs: visit.call(ListJobs).await?,
        })
    }

    fn is_chosen(&self, name: &WarehouseId) -> bool {
        ["", name.as_str()].contains(&self.visit.param("warehouse"))
    }

    fn chosen(&self) -> impl Iterator<Item = &WarehouseStatus> {
        self.warehouses.iter().filter(|it| self.is_chosen(&it.warehouse.name))
    }

    fn chosen_unknown(&self) -> impl Iterator<Item = (&WarehouseId, &u64)> {
        self.unknown.iter().filter(|(name, _)| self.is_chosen(name))
    }

    fn view(&self, title: &str, body: Markup) -> View {
        let visit = self.visit;
        let count = |count: fn(&WarehouseStatus) -> u64| self.chosen().map(count).sum::<u64>();
        let waiting =
            count(|it| it.assignments.waiting) + self.chosen_unknown().map(|(_, count)| count).sum::<u64>();
        let pages = [
            ("Bins", "/warehouse", 0),
            ("Look up", "/warehouse/lookup", 0),
            ("Put away", "/warehouse/put-away", count(|it| it.to_put_away)),
            ("Waiting", "/warehouse/waiting", waiting),
            ("To empty", "/warehouse/draining", count(|it| it.assignments.draining)),
            ("Check", "/warehouse/check", 0),
            ("Mismatches", "/warehouse/mismatches", 0),
            ("Files", "/warehouse/files", 0),
            ("Settings", "/warehouse/settings", 0),
        ];
        let is_listed = pages.iter().any(|(_, path, _)| visit.path == *path);
        let tab = |(name, path, count): (&str, &str, u64)| {
            let text = html! { (name) @if count > 0 { " " span.count { (number(count)) } } };
            (text, link(path, [("warehouse", visit.param("warehouse"))]), visit.path == path)
        };
        let names: Vec<_> =
            self.warehouses.iter().map(|it| &it.warehouse.name).chain(self.unknown.keys()).collect();
        let choice = html! {
            // A mismatch is about a listing, which every warehouse that ships there serves.
            @if names.len() > 1 && is_listed && visit.path != "/warehouse/mismatches" {
                form.inline {
                    (select(visit, "warehouse", "Every warehouse", names.iter().map(|name| (name.as_str(), name.to_string()))))
                    noscript { button { "Show" } }
                }
            }
        };
        let about = html! { span.wide { "Where each product lives, what waits for a bin, and which bins to empty." } };
        View::new(
            Section::Warehouse,
            title,
            html! {
                (heading("Warehouse", about, choice))
                (tabs("Warehouse", "tabs", pages.map(tab)))
                @for job in &self.jobs {
                    p.notice.busy {
                        "Under way: " (job) ". These pages show it as far as it has come."
                        @if job.exclusive { " Other changes wait until it ends." }
                    }
                }
                (body)
            },
        )
    }
}

fn changed(ChangedAssignments { counts, assignments }: ChangedAssignments) -> Done {
    // Only where each ended up.
    let last = assignments.iter().enumerate().filter(|(index, it)| {
        !assignments
            .iter()
            .take(2 * CHANGES_TOLD)
            .skip(index + 1)
            .any(|later| (&later.sku, &later.warehouse) == (&it.sku, &it.warehouse))
    });
    let told: Vec<_> = last.take(CHANGES_TOLD).collect();
    let more = match counts.total() - told.last().map_or(0, |(index, _)| *index as u64 + 1) {
        0 => String::new(),
        more => format!(" And {} changed.", counted(more, "other")),
    };
    let told = told.iter().map(|(_, it)| format!(" {} is {}.", it.sku, parts::whereabouts(it)));
    Done::well(format!("Done.{}{more}", told.collect::<String>()))
}
