//! Follows each page of the manual as a reader would. `docs/contributing.md` has the conventions.

mod links;
mod output;
mod page;
mod reader;

use page::Page;
use reader::Reader;

#[test]
fn every_example_runs_and_prints_what_its_page_shows() {
    let pages = Page::all();
    assert!(pages.iter().any(|page| page.path == "docs/first-shader.md"));
    let failures = Vec::from_iter(pages.iter().filter_map(|page| Reader::follow(page).err()));
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn a_page_that_is_wrong_or_untested_fails() {
    let new = "```sh\ncompute new a\n```\n";
    for (text, reason) in [
        ("```luau\nprint(1) --> 2\n```", "`2` was not printed"),
        ("```luau\nerror('no')\n```", "exit code"),
        ("```luau fragment\nlocal = 1\n```", "exit code"),
        ("```luau idle.luau\nprint(1)\n```", "nothing runs idle.luau"),
        ("```wgsl\nfn main() {}\n```", "neither run nor"),
        ("- item\n\n  ~~~\n  text\n  ~~~", "neither run nor"),
        ("```rust\nfn main() {}\n```", "doc tests"),
        ("```luau\nprint(1)", "never closed"),
        ("```sh\ncompute frobnicate\n```", "exit code"),
        ("```sh\nls\n```", "cannot run"),
        ("```wgsl a.wgsl replaces\n```", "there is no a.wgsl"),
        ("```console fails\n$ compute new a\n…\n```", "exit code"),
        ("```console\n$ compute new a\n```", "does not show"),
        (
            "```yaml a.computeShader/bindings.yaml\nbindings: []\n```",
            "nothing runs a.computeShader",
        ),
        (
            &format!("{new}```wgsl a.computeShader/shader.wgsl\n// other\n```"),
            "differs",
        ),
        (
            &format!("{new}```diff a.computeShader/shader.wgsl\n-absent\n+x\n```"),
            "0 times",
        ),
    ] {
        let page = Page {
            path: "wrong.md".into(),
            text: text.into(),
        };
        let error = Reader::follow(&page).unwrap_err();
        assert!(error.starts_with("wrong.md"), "{error}");
        assert!(error.contains(reason), "{text}: {error}");
    }
}
