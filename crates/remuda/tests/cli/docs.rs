//! What can be checked in the docs without running their commands. `tests/sandbox/manual.rs` runs those.

use std::collections::BTreeSet;
use std::path::PathBuf;

use remuda_engine::Settings;

use crate::run::{files_under, refusal_of, remuda_lines, repository};

fn pages() -> Vec<(PathBuf, String)> {
    let at_top = ["README.md", "CHANGELOG.md"].map(|name| repository().join(name));
    let below = ["docs", "examples", "conformance", "benchmarks", "charts"].into_iter().flat_map(files_under);
    let paths = below.chain(at_top).filter(|path| path.extension() == Some("md".as_ref()));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// Each line, and whether it is in a code block.
fn lines(page: &str) -> impl Iterator<Item = (&str, bool)> {
    page.lines().scan(false, |is_code, line| {
        *is_code ^= line.trim_start().starts_with("```");
        Some((line, *is_code))
    })
}

/// As GitHub makes them.
fn anchors(page: &str) -> BTreeSet<String> {
    let headings = lines(page).filter(|(line, is_code)| !is_code && line.starts_with('#'));
    let is_kept = |character: &char| character.is_alphanumeric() || " -_".contains(*character);
    let words = |heading: &str| heading.chars().filter(is_kept).collect::<String>();
    headings.map(|(heading, _)| words(heading).trim().to_lowercase().replace(' ', "-")).collect()
}

fn links(page: &str) -> impl Iterator<Item = &str> {
    let prose = lines(page).filter(|(_, is_code)| !is_code).flat_map(|(line, _)| line.split('`').step_by(2));
    prose.flat_map(|text| text.split("](").skip(1)).filter_map(|rest| rest.split_once(')')).map(|(link, _)| link)
}

#[test]
fn relative_links_and_anchors_resolve() {
    let (mut seen, mut broken) = (0, Vec::new());
    for (path, page) in pages() {
        for link in links(&page).filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            let has_anchor = || anchors(&std::fs::read_to_string(&target).unwrap()).contains(anchor);
            if !target.exists() || !anchor.is_empty() && !has_anchor() {
                broken.push(format!("{}: {link}", path.file_name().unwrap().display()));
            }
            seen += 1;
        }
    }
    assert!(seen > 50 && broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    for page in files_under("docs").iter().filter(|path| path.extension() == Some("md".as_ref())) {
        let name = format!("docs/{}", page.file_name().unwrap().display());
        assert!(links(&readme).any(|link| link == name), "the README does not list {name}");
    }
}

#[test]
fn every_command_in_a_code_block_parses() {
    assert!(refusal_of("remuda sweep --each rack").is_some() && refusal_of("remuda sweep --no-such -- x").is_some());
    let (mut seen, mut refused) = (0, Vec::new());
    for (_, page) in pages() {
        let code: Vec<&str> = lines(&page).filter(|(_, is_code)| *is_code).map(|(line, _)| line).collect();
        let code = code.join("\n").replace("\\\n", "");
        for line in remuda_lines(&code) {
            refused.extend(refusal_of(line).map(|why| format!("{line}\n{why}")));
            seen += 1;
        }
    }
    assert!(seen > 30 && refused.is_empty(), "{}", refused.join("\n"));
}

/// The row of `docs/settings.md` for a setting's doc comment.
fn row(name: &str, about: &str) -> String {
    let (meaning, default) = about.trim().rsplit_once(" Default: ").unwrap_or_else(|| panic!("{name} has no Default:"));
    let default = default.trim_end_matches('.');
    let quote = if default.contains([' ', '`']) || ["none", "never"].contains(&default) { "" } else { "`" };
    format!("| `{name}` | {quote}{default}{quote} | {meaning} |\n")
}

/// A table keeps its first setting, and takes those that are declared after it, up to the first of another table.
fn with_tables_of_settings(page: &str) -> String {
    const HEAD: &str = "| setting | default | meaning |\n| --- | --- | --- |\n";
    let (opening, tables) = page.split_once(HEAD).unwrap();
    let firsts: Vec<&str> = tables.split(HEAD).map(|table| table.split('`').nth(1).unwrap()).collect();
    let mut written = opening.to_owned();
    for (table, first) in tables.split(HEAD).zip(&firsts) {
        written += HEAD;
        let onward = Settings::all().skip_while(|setting| setting.name != *first);
        let own = onward.take_while(|setting| setting.name == *first || !firsts.contains(&setting.name));
        written.extend(own.map(|setting| row(setting.name, setting.about)));
        written.extend(table.split_inclusive('\n').skip_while(|line| line.starts_with('|')));
    }
    written
}

#[test]
fn the_tables_of_settings_are_those_of_the_declarations() {
    let path = repository().join("docs/settings.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let fresh = with_tables_of_settings(&page);
    for name in Settings::all().map(|setting| setting.name) {
        assert!(fresh.contains(&format!("\n| `{name}` |")), "start a table of docs/settings.md with a row for {name}");
    }
    if std::env::var_os("REMUDA_WRITE_DOCS").is_some() {
        std::fs::write(path, fresh).unwrap();
    } else {
        let mend = "REMUDA_WRITE_DOCS=1 cargo test --workspace --test cli tables_of_settings";
        assert!(page == fresh, "docs/settings.md is stale. Run: {mend}");
    }
}

#[test]
fn every_page_with_console_blocks_is_run_by_some_test() {
    let sources = files_under("crates/remuda/tests").into_iter().filter(|path| path.extension() == Some("rs".as_ref()));
    let sources = sources.filter(|path| !path.ends_with("cli/docs.rs"));
    let sources: String = sources.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    for (path, _) in pages().iter().filter(|(_, page)| page.contains("```console")) {
        let name = path.strip_prefix(repository()).unwrap().display();
        assert!(sources.contains(&format!("{name}\"")), "nothing runs {name}: add it to tests/sandbox/manual.rs");
    }
}
