//! The links between the manual's pages, and from them into the repository.

use std::path::Path;

use super::page::Page;
use crate::support::in_repository;

/// Where each inline link of the page leads, as it is written.
fn targets(page: &Page) -> Vec<&str> {
    let prose = page.parts().unwrap().prose.into_iter();
    let outside_code = prose.flat_map(|line| line.split('`').step_by(2));
    (outside_code.flat_map(|text| text.split("](").skip(1)))
        .filter_map(|rest| Some(rest.split_once(')')?.0))
        .collect()
}

/// The names that GitHub gives the page's headings.
fn anchors(page: &Page) -> Vec<String> {
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches('#').trim().to_lowercase();
        let is_kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
        title.replace(' ', "-").chars().filter(is_kept).collect()
    };
    let prose = page.parts().unwrap().prose.into_iter();
    (prose.filter(|line| line.starts_with('#')).map(anchor)).collect()
}

fn leads_somewhere(page: &Page, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = match file {
        "" => page.path.clone(),
        _ => (Path::new(&page.path).with_file_name(file).display()).to_string(),
    };
    in_repository(&path).exists()
        && (anchor.is_empty() || anchors(&Page::read(path)).iter().any(|it| it == anchor))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for target in targets(&page) {
            if !target.starts_with("https://") && !leads_somewhere(&page, target) {
                broken.push(format!("{}: {target}", page.path));
            }
        }
    }
    assert_eq!(broken, [""; 0]);

    let readme = Page::read("README.md".into());
    assert!(!leads_somewhere(&readme, "docs/absent.md"));
    assert!(!leads_somewhere(&readme, "docs/luau.md#absent"));
}

#[test]
fn the_readme_lists_every_page() {
    let readme = Page::read("README.md".into());
    let listed = targets(&readme);
    for page in Page::all().iter().filter(|page| page.path != readme.path) {
        assert!(listed.contains(&page.path.as_str()), "{}", page.path);
    }
}
