//! Backing up and restoring a SQLite file.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;
use trueshelf_core::database::Restored;
use trueshelf_store::*;

use crate::lived_in::{LivedIn, unsound};
use crate::support::*;

/// A backup of a lived-in database, alone in a folder.
async fn backed_up(home: &LivedIn) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("backup.db");
    assert_eq!(Store::backup(path_of(&home.shelf), &file).await.unwrap(), fs::metadata(&file).unwrap().len());
    (folder, file)
}

fn path_of(shelf: &Shelf) -> &Path {
    let Database::Sqlite(path) = &shelf.database else { panic!("expected a SQLite file") };
    path
}

async fn restore(backup: &Path, target: &Path, second: i64) -> Result<(Restored, Option<PathBuf>)> {
    Store::restore(backup, target, "ops".into(), Arc::new(move || at(second)), &mut fastrand::Rng::new())
        .await
}

async fn shelf_at(path: &Path) -> Shelf {
    Shelf::on(Database::Sqlite(path.into()), Box::new(())).await
}

fn files(folder: &TempDir) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[tokio::test]
async fn a_backup_made_while_writing_has_whole_commits_and_all_that_came_before_it() {
    let home = LivedIn::new().await;
    let writing = async {
        loop {
            home.shelf.touch(&["X", "Y"]).await;
        }
    };
    home.shelf.touch(&["X", "Y"]).await;
    let (folder, file) = tokio::select! { made = backed_up(&home) => made, never = writing => never };
    assert_eq!(files(&folder), 1);

    let copy = shelf_at(&file).await;
    assert_eq!(copy.get("X").await.generation, copy.get("Y").await.generation);
    assert_eq!(unsound(&copy).await, [""; 0]);
}

#[tokio::test]
async fn guarantee_10_a_restore_waits_for_the_service_keeps_what_it_replaces_and_voids_later_cursors() {
    let home = LivedIn::new().await;
    let ((folder, file), target) = (backed_up(&home).await, path_of(&home.shelf));
    home.shelf.send([junk("after the backup")]).await;
    let cursor = home.shelf.feed_head().await.unwrap();
    assert!(matches!(restore(&file, target, 9).await, Err(Error::Declined(_))));

    // As a crash leaves it, with its latest commits still in the log.
    let crashed = folder.path().join("shelf.db");
    for suffix in ["", "-wal"] {
        fs::copy(format!("{}{suffix}", target.display()), format!("{}{suffix}", crashed.display())).unwrap();
    }
    let (_, aside) = restore(&file, &crashed, 10).await.unwrap();
    let (restored, replaced) = (shelf_at(&crashed).await, shelf_at(&aside.unwrap()).await);
    assert_eq!((restored.held().await.len(), replaced.held().await.len()), (2, 3));
    restored.send([junk("one"), junk("two")]).await;
    assert!(matches!(
        restored.changes(ChangeFilter::default(), after(cursor, 1)).await,
        Err(Error::CursorGone)
    ));
}

#[tokio::test]
async fn a_restore_replaces_a_missing_or_damaged_database_though_a_node_is_live_in_the_backup() {
    let (folder, file) = backed_up(&LivedIn::new().await).await;
    let whole = fs::read(&file).unwrap();
    for (name, content) in
        [("missing", None), ("junk", Some(&b"no database"[..])), ("cut", Some(&whole[..9000]))]
    {
        let target = folder.path().join(name);
        content.into_iter().for_each(|bytes| fs::write(&target, bytes).unwrap());
        let (restored, aside) = restore(&file, &target, 0).await.unwrap();
        assert_eq!((restored.listings, aside.map(|path| fs::read(path).unwrap()).as_deref()), (4, content));
        assert_eq!(shelf_at(&target).await.status().await.backlog.dirty, 2);
    }
    assert!(fs::read(&file).unwrap() == whole);
}

#[tokio::test]
async fn a_damaged_backup_is_refused_and_nothing_is_changed_or_left_behind() {
    let home = LivedIn::new().await;
    let whole = fs::read(backed_up(&home).await.1).unwrap();
    home.sql("DELETE FROM snapshots");
    let (folder, file) = backed_up(&home).await;
    let target = folder.path().join("shelf.db");
    fs::write(&target, "as it was").unwrap();

    let mut overwritten = whole.clone();
    overwritten[whole.len() / 2..].fill(0xff);
    let cases =
        [fs::read(&file).unwrap(), whole[..whole.len() / 2].into(), overwritten, b"junk".into(), vec![]];
    for (number, bytes) in cases.iter().enumerate() {
        fs::write(&file, bytes).unwrap();
        let refusal = restore(&file, &target, 0).await;
        assert!(matches!(refusal, Err(Error::Declined(_))), "{number}: {refusal:?}");
        assert_eq!(
            (fs::read_to_string(&target).unwrap().as_str(), files(&folder)),
            ("as it was", 2),
            "{number}"
        );
    }
}

#[tokio::test]
async fn no_copy_overwrites_what_it_copies() {
    let home = LivedIn::new().await;
    let database = path_of(&home.shelf);
    for suffix in ["", "-wal"] {
        let target = PathBuf::from(format!("{}{suffix}", database.display()));
        assert!(matches!(Store::backup(database, &target).await, Err(Error::Declined(_))));
    }
}

fn mode(path: impl AsRef<Path>) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[tokio::test]
async fn the_database_its_log_and_its_copies_are_private_and_a_restore_keeps_what_was_allowed() {
    let home = LivedIn::new().await;
    let database = path_of(&home.shelf).display();
    let (folder, file) = backed_up(&home).await;
    let target = folder.path().join("shelf.db");
    restore(&file, &target, 0).await.unwrap();
    let logs = ["", "-wal", "-shm"].map(|suffix| mode(format!("{database}{suffix}")));
    assert_eq!((logs, mode(&file), mode(&target)), ([0o600; 3], 0o600, 0o600));

    fs::set_permissions(&target, fs::Permissions::from_mode(0o660)).unwrap();
    restore(&file, &target, 1).await.unwrap();
    assert_eq!(mode(&target), 0o660);
}

#[tokio::test]
async fn a_backup_removes_what_a_killed_one_left_and_not_what_a_live_one_is_making() {
    let home = LivedIn::new().await;
    let (folder, file) = backed_up(&home).await;
    let [killed, live] = ["killed", "live"].map(|name| {
        let partial = folder.path().join(format!(".trueshelf-partial-{name}"));
        fs::create_dir(&partial).unwrap();
        fs::write(partial.join("copy.db"), "half").unwrap();
        partial
    });
    let lock = fs::File::open(&live).unwrap();
    lock.lock().unwrap();
    Store::backup(path_of(&home.shelf), &file).await.unwrap();
    assert_eq!((killed.exists(), live.exists(), files(&folder)), (false, true, 2));
}

#[tokio::test]
async fn verify_finds_a_damaged_file() {
    let (_folder, file) = backed_up(&LivedIn::new().await).await;
    let (connection, mut bytes) = (rusqlite::Connection::open(&file).unwrap(), fs::read(&file).unwrap());
    let page = "SELECT rootpage FROM sqlite_schema WHERE name = 'listings_by_sku'";
    let page: u32 = connection.query_row(page, [], |row| row.get(0)).unwrap();
    drop(connection);
    bytes[(page as usize - 1) * 4096..][..4096].fill(0xff);
    fs::write(&file, bytes).unwrap();
    assert_eq!(unsound(&*shelf_at(&file).await).await, ["the file is whole"]);
}
