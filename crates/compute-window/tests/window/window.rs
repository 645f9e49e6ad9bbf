//! What is on the screen, and how the example ends.

use std::process::{Command, ExitStatus};

use compute_testing::screen::Screen;
use tempfile::NamedTempFile;

use crate::oracle::Scene;

const FIRST_SIZE: [u16; 2] = [960, 600];

fn run(args: &[&str]) -> Screen {
    Screen::run(Command::new(env!("CARGO_BIN_EXE_compute-window")).args(args))
}

fn run_script(source: &str) -> (Screen, NamedTempFile) {
    let file = NamedTempFile::with_suffix(".luau").unwrap();
    std::fs::write(&file, source).unwrap();
    (run(&[file.path().to_str().unwrap()]), file)
}

#[track_caller]
fn assert_clean((status, log): (ExitStatus, String)) {
    assert!(status.success(), "{status}: {log}");
    assert!(!log.contains("compute_"), "the runtime warned: {log}");
}

#[test]
fn the_screen_shows_exactly_the_surviving_beads_at_every_size() {
    let (screen, scene) = (run(&["--at", "9"]), Scene::at(9.0));
    let check = |size| {
        let tally = screen.shows(size, |picture| {
            let tally = scene.check(picture)?;
            assert!(Scene::at(9.5).check(picture).is_err(), "any picture passes");
            Ok(tally)
        });
        assert!(tally.drawn > 500 && tally.unlit > 500, "{tally:?}");
        tally
    };
    check(FIRST_SIZE);
    screen.resize([640, 800]);
    let narrow = check([640, 800]);
    assert!(narrow.cut_by_the_edge > 5, "{narrow:?}");
    screen.resize([1, 1]);
    screen.shows([1, 1], |_| Ok(()));
    screen.resize([1201, 613]);
    check([1201, 613]);
    assert_clean(screen.close());
}

#[test]
fn a_script_counts_the_same_beads_through_the_engines_scheduler() {
    let (screen, _file) = run_script(include_str!("count.luau"));
    assert_clean(screen.end());
}

#[test]
fn closing_ends_a_script_that_never_yields() {
    // The frame on the screen shows that the script has come as far as its loop.
    let (screen, _file) =
        run_script("(...).glow:write(table.create(65536, 1)); (...).wait()\nwhile true do end");
    let is_white = |pixel| pixel == [255; 3];
    screen.shows(FIRST_SIZE, |picture| {
        is_white(picture.at(9.0, 9.0))
            .then_some(())
            .ok_or("it is not white".into())
    });
    assert_clean(screen.close());
}

#[test]
fn bad_content_ends_it_with_the_reason() {
    let draw =
        |keys| format!("local engine = ...\nwhile true do engine.draw({keys}); engine.wait() end");
    for (source, reason) in [
        ("(...).wait()\nerror('no more')".into(), ".luau:2: no more"),
        (draw("'absent', 'beads'"), "there is no buffer \"absent\""),
        (draw("'beads', 'beads'"), "\"beads\" needs vertex usage"),
    ] {
        let (screen, _file) = run_script(&source);
        let (status, log) = screen.end();
        assert_eq!(status.code(), Some(1), "{log}");
        assert!(log.contains(reason), "{log}");
    }
}
