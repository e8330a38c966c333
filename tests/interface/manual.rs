//! The links between the manual's pages, and the pages that comments name.

use crate::support::hosts::{root, sources};
use std::fs;
use std::path::{Path, PathBuf};

fn pages() -> Vec<PathBuf> {
    let within =
        |folder| root().join("docs").join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    let top = ["README.md", "CHANGELOG.md"].map(|name| root().join(name));
    ["guide", "reference", "internals"].into_iter().flat_map(within).chain(top).collect()
}

fn has_anchor(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let mut headings =
        text.lines().filter_map(|line| line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' '));
    let is_dropped = |c: char| !c.is_alphanumeric() && !" -_".contains(c);
    headings.any(|heading| heading.replace(is_dropped, "").replace(' ', "-") == anchor)
}

#[test]
fn every_link_leads_somewhere() {
    let (mut count, mut broken) = (0, Vec::new());
    for page in pages() {
        for rest in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = rest.split(')').next().unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !link.starts_with("http")
                && !(target.exists() && (anchor.is_empty() || has_anchor(&target, anchor)))
            {
                broken.push(format!("{}: {link}", page.display()));
            }
            count += 1;
        }
    }
    assert!(count > 100 && broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_that_a_comment_names_exists() {
    let text: String =
        ["crates", "src", "make", "scripts", "replace"].map(|folder| sources(&root().join(folder))).concat();
    let named = text.split("docs/").skip(1).filter_map(|rest| rest.split_once(".md")).map(|parts| parts.0);
    let named: Vec<_> = named.filter(|name| !name.contains(char::is_whitespace)).collect();
    let missing: Vec<_> =
        named.iter().filter(|name| !root().join(format!("docs/{name}.md")).exists()).collect();
    assert!(named.len() > 10 && missing.is_empty(), "{missing:?}");
}
