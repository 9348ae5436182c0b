//! The front ends reach data only through `app`, which is where a caller is checked.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn web_depends_on_neither_the_store_nor_the_engine() {
    let manifest: toml::Table = include_str!("../../crates/web/Cargo.toml").parse().unwrap();
    let ours =
        manifest["dependencies"].as_table().unwrap().keys().filter(|name| name.starts_with("trueshelf"));
    assert_eq!(ours.collect::<Vec<_>>(), ["trueshelf-app", "trueshelf-core"]);
}

/// The commands share a crate with the wiring, so the compiler can't keep them to this.
#[test]
fn no_command_names_the_store_or_the_engine() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = [sources(&root.join("src/commands")), sources(&root.join("src/output"))].concat();
    assert!(files.len() > 30);
    for file in files {
        let text = fs::read_to_string(&file).unwrap();
        let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        assert_eq!(
            words.find(|word| ["trueshelf_store", "Engine"].contains(word)),
            None,
            "{}",
            file.display()
        );
    }
}
