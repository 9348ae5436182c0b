//! Every route: its path, its request type, and the ways in which it can fail that others can't.

use aide::axum::ApiRouter;
use aide::axum::routing::{ApiMethodRouter, get, get_with, post, post_with};
use trueshelf_app::App;
use trueshelf_app::audit::ListAudit;
use trueshelf_app::changes::ListChanges;
use trueshelf_app::clients::{AddClient, ChangeClient, ListClients, RemoveClient, ShowClientOverview};
use trueshelf_app::database::{DownloadBackup, Verify};
use trueshelf_app::destinations::*;
use trueshelf_app::held::{DiscardHeld, ListHeld, RefreshHeld, RetryHeld};
use trueshelf_app::listing_files::{ExportListings, ImportListings};
use trueshelf_app::listings::ShowListing;
use trueshelf_app::problems::{
    ExportProblems, ExportReport, ListMutes, ListProblems, MuteProblems, ShowReport, ShowReports,
    UnmuteProblems,
};
use trueshelf_app::seller_changes::*;
use trueshelf_app::sellers::{ListSellers, PurgeSeller, ShowSeller};
use trueshelf_app::status::ShowStatus;
use trueshelf_app::stored_tokens::{CreateToken, ListTokens, RevokeToken};
use trueshelf_app::warehouse::*;
use trueshelf_app::work::Recover;
use trueshelf_app::writes::{ListWrites, ShowWrite, SummariseWrites};
use trueshelf_core::sheet::MAX_FILE_BYTES;

use super::answers::{Failure, fails};
use super::handlers::{self, act, download, read, upload};
use super::{events, health, listing_page};
use crate::body::MAX_REQUEST_BYTES;

type Routes = Vec<(&'static str, ApiMethodRouter<App>)>;

const UNKNOWN: Failure = (404, "Nothing is known of it");
const NOT_CONFIGURED: Failure = (404, "No configured seller and marketplace matches");
const NO_WAREHOUSE: Failure = (404, "There is no such warehouse");
const NO_DESTINATION: Failure = (404, "There is no such destination");
const NO_CLIENT: Failure = (404, "There is no such client");
const NAME_TAKEN: Failure = (409, "The name is taken");
const CURSOR_GONE: Failure = (410, "The cursor is from before a restore, or behind what is kept");
const BAD_FILE: Failure = (422, "The file is bad, and nothing was imported");

pub(super) fn routes() -> ApiRouter<App> {
    let sections = [
        ("Events", events::routes()),
        ("Listings", listings()),
        ("Problems", problems()),
        ("Writes", writes()),
        ("Changes", vec![("/v1/changes", get_with(read::<ListChanges>, fails(&[CURSOR_GONE])))]),
        ("Held messages", held()),
        ("Warehouse", warehouse()),
        ("Warehouse actions", warehouse_actions()),
        ("Warehouse files", warehouse_files()),
        ("Sellers", sellers()),
        ("Clients", clients()),
        ("Access", access()),
        ("Destinations", destinations()),
        ("Work", work()),
        ("Database", database()),
        ("Health", vec![("/v1/status", get(read::<ShowStatus>))]),
        ("Health", health::routes()),
    ];
    let mut router = ApiRouter::new();
    for (tag, routes) in sections {
        for (path, handler) in routes {
            router = router.api_route_with(path, handler, |item| item.tag(tag));
        }
    }
    router
}

fn listings() -> Routes {
    const NEVER_READ: Failure = (422, "The seller or marketplace isn't configured, or the delay is too long");
    vec![
        ("/v1/listings", get(listing_page::list)),
        ("/v1/listings/show", get_with(read::<ShowListing>, fails(&[UNKNOWN]))),
        ("/v1/listings/refresh", post_with(handlers::refresh, fails(&[NEVER_READ]))),
        ("/v1/listings/export", get(download::<ExportListings>)),
        (
            "/v1/listings/import",
            post_with(upload::<ImportListings, MAX_REQUEST_BYTES>, fails(&[NOT_CONFIGURED, BAD_FILE])),
        ),
    ]
}

fn problems() -> Routes {
    const TOO_MANY: &[Failure] = &[(409, "There are too many problems for one answer")];
    const MUTING: &[Failure] = &[
        (404, "There is no such problem or listing"),
        (409, "The problem has closed, none is open, or a wider mute stands"),
    ];
    vec![
        ("/v1/problems", get(read::<ListProblems>)),
        ("/v1/problems/export", get_with(download::<ExportProblems>, fails(TOO_MANY))),
        ("/v1/problems/mute", post_with(act::<MuteProblems>, fails(MUTING))),
        ("/v1/problems/unmute", post_with(act::<UnmuteProblems>, fails(MUTING))),
        ("/v1/problems/mutes", get(read::<ListMutes>)),
        ("/v1/problems/report", get_with(read::<ShowReport>, fails(TOO_MANY))),
        (
            "/v1/problems/reports",
            get_with(read::<ShowReports>, fails(&[(409, "There are too many sellers or problems")])),
        ),
        ("/v1/problems/report/export", get_with(download::<ExportReport>, fails(TOO_MANY))),
    ]
}

fn writes() -> Routes {
    const BAD_WRITE: Failure = (422, "A write is bad or has another's id, and no check was stored");
    vec![
        ("/v1/writes", get(read::<ListWrites>).post_with(handlers::check_writes, fails(&[BAD_WRITE]))),
        ("/v1/writes/show", get_with(read::<ShowWrite>, fails(&[(404, "No write has this id")]))),
        (
            "/v1/writes/summary",
            get_with(read::<SummariseWrites>, fails(&[(404, "No write is of this batch")])),
        ),
    ]
}

fn held() -> Routes {
    const FAILURES: &[Failure] = &[
        (404, "No held message has this id"),
        (409, "It is resolved already, or can't be settled this way"),
    ];
    vec![
        ("/v1/held", get(read::<ListHeld>)),
        (
            "/v1/held/{id}",
            get_with(handlers::show_held, |it| {
                fails(&FAILURES[..1])(it)
                    .summary("Show one held message, with its body and what it clashes with.")
            }),
        ),
        ("/v1/held/retry", post_with(act::<RetryHeld>, fails(FAILURES))),
        ("/v1/held/refresh", post_with(act::<RefreshHeld>, fails(FAILURES))),
        ("/v1/held/discard", post_with(act::<DiscardHeld>, fails(FAILURES))),
    ]
}

fn warehouse() -> Routes {
    vec![
        ("/v1/warehouses", get(read::<ListWarehouses>)),
        ("/v1/warehouses/check", get_with(read::<CheckWarehouses>, fails(&[NO_WAREHOUSE]))),
        ("/v1/bins", get(read::<ListBins>)),
        ("/v1/bins/history", get_with(read::<ListBinHistory>, fails(&[(404, "There is no such bin")]))),
        ("/v1/put-away", get(read::<ListPutAway>)),
        ("/v1/products", get(read::<ListProducts>)),
        ("/v1/assignments", get(read::<ListAssignments>)),
        ("/v1/assignments/history", get(read::<ListHistory>)),
        ("/v1/lookup", get(read::<LookUp>)),
        ("/v1/mismatches", get_with(read::<ListMismatches>, fails(&[NO_WAREHOUSE]))),
    ]
}

fn warehouse_actions() -> Routes {
    const FAILURES: &[Failure] = &[
        (404, "There is no such warehouse, bin or assignment"),
        (409, "The rules forbid it, or the record is no longer at the version that was given"),
    ];
    vec![
        ("/v1/assignments/move", post_with(act::<MoveSku>, fails(FAILURES))),
        ("/v1/assignments/add-bin", post_with(act::<AddBin>, fails(FAILURES))),
        ("/v1/assignments/swap", post_with(act::<SwapSkus>, fails(FAILURES))),
        ("/v1/assignments/release", post_with(act::<Release>, fails(FAILURES))),
        ("/v1/assignments/undo-release", post_with(act::<UndoRelease>, fails(FAILURES))),
        ("/v1/put-away/confirm", post_with(act::<PutAway>, fails(FAILURES))),
        ("/v1/classes/set", post_with(act::<SetClass>, fails(FAILURES))),
        ("/v1/bins/block", post_with(act::<BlockBin>, fails(FAILURES))),
        ("/v1/bins/unblock", post_with(act::<UnblockBin>, fails(FAILURES))),
        ("/v1/bins/retire", post_with(act::<RetireBin>, fails(FAILURES))),
        ("/v1/bins/reinstate", post_with(act::<ReinstateBin>, fails(FAILURES))),
        ("/v1/warehouses/set", post_with(act::<SetWarehouse>, fails(FAILURES))),
        ("/v1/warehouses/remove", post_with(act::<RemoveWarehouse>, fails(FAILURES))),
    ]
}

fn warehouse_files() -> Routes {
    const IMPORT: &[Failure] =
        &[NO_WAREHOUSE, (409, "The rules forbid it, or its edits are not those previewed"), BAD_FILE];
    const EXPORT: &[Failure] = &[NO_WAREHOUSE, (409, "There is too much for this format")];
    vec![
        ("/v1/bins/import", post_with(upload::<ImportBins, MAX_FILE_BYTES>, fails(IMPORT))),
        ("/v1/assignments/import", post_with(upload::<ImportAssignments, MAX_FILE_BYTES>, fails(IMPORT))),
        ("/v1/assignments/release-file", post_with(upload::<ImportReleases, MAX_FILE_BYTES>, fails(IMPORT))),
        ("/v1/products/import", post_with(upload::<ImportProducts, MAX_FILE_BYTES>, fails(IMPORT))),
        ("/v1/classes/import", post_with(upload::<ImportClasses, MAX_FILE_BYTES>, fails(IMPORT))),
        ("/v1/aliases/import", post_with(upload::<ImportAliases, MAX_FILE_BYTES>, fails(IMPORT))),
        ("/v1/bins/export", get_with(download::<ExportBins>, fails(EXPORT))),
        ("/v1/assignments/export", get_with(download::<ExportAssignments>, fails(EXPORT))),
        ("/v1/products/export", get_with(download::<ExportProducts>, fails(EXPORT))),
        ("/v1/classes/export", get_with(download::<ExportClasses>, fails(EXPORT))),
        ("/v1/aliases/export", get_with(download::<ExportAliases>, fails(EXPORT))),
    ]
}

fn sellers() -> Routes {
    const REFUSED: Failure =
        (409, "Amazon, the configuration or `secret_key` doesn't allow it, and `detail` says why");
    vec![
        ("/v1/sellers", get(read::<ListSellers>).post_with(act::<AddSeller>, fails(&[REFUSED]))),
        ("/v1/sellers/stores", post_with(act::<OfferStores>, fails(&[REFUSED]))),
        ("/v1/sellers/token", post_with(act::<ReplaceToken>, fails(&[UNKNOWN, REFUSED]))),
        ("/v1/sellers/pause", post_with(act::<PauseSeller>, fails(&[UNKNOWN]))),
        ("/v1/sellers/resume", post_with(act::<ResumeSeller>, fails(&[UNKNOWN]))),
        ("/v1/sellers/unsubscribe", post_with(act::<UnsubscribeSeller>, fails(&[UNKNOWN, REFUSED]))),
        ("/v1/sellers/remove", post_with(act::<RemoveSeller>, fails(&[UNKNOWN, REFUSED]))),
        ("/v1/sellers/rotate-key", post_with(act::<RotateKey>, fails(&[REFUSED]))),
        ("/v1/sellers/show", get_with(read::<ShowSeller>, fails(&[UNKNOWN]))),
        (
            "/v1/sellers/purge",
            post_with(
                act::<PurgeSeller>,
                fails(&[UNKNOWN, (409, "It has yet to be removed, or a live node still lists it")]),
            ),
        ),
    ]
}

fn clients() -> Routes {
    vec![
        ("/v1/clients", get(read::<ListClients>)),
        ("/v1/clients/overview", get(read::<ShowClientOverview>)),
        ("/v1/clients/add", post_with(act::<AddClient>, fails(&[NAME_TAKEN]))),
        (
            "/v1/clients/change",
            post_with(act::<ChangeClient>, fails(&[NO_CLIENT, (409, "It lacks what is to be removed")])),
        ),
        ("/v1/clients/remove", post_with(act::<RemoveClient>, fails(&[NO_CLIENT]))),
    ]
}

fn access() -> Routes {
    const REVOKING: &[Failure] = &[(404, "There is no such token"), (409, "It is in the configuration file")];
    vec![
        ("/v1/tokens", get(read::<ListTokens>)),
        ("/v1/tokens/create", post_with(act::<CreateToken>, fails(&[NO_CLIENT, NAME_TAKEN]))),
        ("/v1/tokens/revoke", post_with(act::<RevokeToken>, fails(REVOKING))),
        ("/v1/audit", get(read::<ListAudit>)),
    ]
}

fn destinations() -> Routes {
    const NOT_STUCK: Failure = (409, "It refuses no change, or another one");
    const NOT_SKIPPED: Failure = (409, "That change is not among its skipped ones");
    vec![
        ("/v1/destinations", get(read::<ListDestinations>)),
        (
            "/v1/destinations/test",
            post_with(act::<TestDestination>, fails(&[NO_DESTINATION, (409, "It has no report to send")])),
        ),
        (
            "/v1/destinations/replay",
            post_with(act::<ReplayDestination>, fails(&[NO_DESTINATION, CURSOR_GONE])),
        ),
        ("/v1/destinations/skip", post_with(act::<SkipChange>, fails(&[NO_DESTINATION, NOT_STUCK]))),
        ("/v1/destinations/skipped", get_with(read::<ListSkipped>, fails(&[NO_DESTINATION]))),
        ("/v1/destinations/resend", post_with(act::<ResendChange>, fails(&[NO_DESTINATION, NOT_SKIPPED]))),
        ("/v1/destinations/resume", post_with(act::<ResumeDestination>, fails(&[NO_DESTINATION]))),
    ]
}

fn work() -> Routes {
    vec![
        ("/v1/reconcile", post(handlers::reconcile)),
        ("/v1/sweep", post_with(handlers::sweep, fails(&[NOT_CONFIGURED]))),
        ("/v1/recover", post_with(act::<Recover>, fails(&[(409, "No dead-letter queue is configured")]))),
    ]
}

fn database() -> Routes {
    vec![
        ("/v1/verify", post(act::<Verify>)),
        (
            "/v1/backup",
            post_with(handlers::make::<DownloadBackup>, fails(&[(409, "The database is PostgreSQL")])),
        ),
    ]
}
