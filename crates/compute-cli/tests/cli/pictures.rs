//! `expect.picture` and `compute test --update`.

use std::fs;
use std::path::Path;

use compute::schema::TextureFormat;

use crate::support::{Outcome, Project, world};
use crate::worlds_picture::Picture;

const START: &str = r#"
    local expect = require("@builtin::modules.expect")
    local function row(format, numbers, width)
        local texture = substrate.createTexture({ width = width or #numbers, height = 1, format = format })
        texture:write(numbers)
        return texture
    end
"#;

/// Runs `script` as `game/tests/a.test.luau`.
fn test(project: &Project, script: &str, flags: &[&str]) -> Outcome {
    project.write("game/tests/a.test.luau", format!("{START}{script}"));
    project.compute(&[&["test", "game"], flags].concat())
}

/// The files beside the test.
fn pictures(project: &Project) -> Vec<String> {
    let entries = fs::read_dir(project.path("game/tests")).unwrap();
    let names = entries.map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut names = Vec::from_iter(names.filter(|it| it != "a.test.luau"));
    names.sort();
    names
}

#[test]
fn a_miss_leaves_two_pictures_until_it_is_accepted_or_mended() {
    let project = Project::new();
    let first = "expect.picture(row('r8', { 0, 0.2, 0.4, 1 }), 'a.png')";
    let second = "expect.picture(row('r8', { 0, 0.4, 1, 1 }), 'a.png')";
    let load = |name| Picture::load(project.path(&format!("game/tests/{name}.png"))).pixels;
    (test(&project, first, &[]).exits(1))
        .prints("a.test.luau:8: expect.picture: game/tests/a.png: there is no such file")
        .prints("see game/tests/a.actual.png and game/tests/a.diff.png; `compute test --update`");
    assert_eq!(pictures(&project), ["a.actual.png", "a.diff.png"]);
    let actual = fs::read(project.path("game/tests/a.actual.png")).unwrap();

    (test(&project, first, &["--update"]).exits(0)).prints("updated game/tests/a.png\n");
    assert_eq!(pictures(&project), ["a.png"]);
    test(&project, second, &[])
        .exits(1)
        .prints("2 of 4 texels differ, at worst by 0.6 at (2, 0): expected 0.4 in red, got 1");
    let is_marked = Vec::from_iter(load("a.diff").iter().map(|it| it[0] > 0.0));
    assert_eq!(is_marked, [false, true, true, false]);

    let mended = test(&project, first, &["--update"]).exits(0);
    assert!(!mended.stdout.contains("updated"), "{mended:#?}");
    assert_eq!(pictures(&project), ["a.png"]);
    assert_eq!(fs::read(project.path("game/tests/a.png")).unwrap(), actual);
}

#[test]
fn only_what_is_within_the_tolerance_passes() {
    let project = Project::new();
    let expected = "
        expect.picture(row('r8', { 0, 100 / 255, 1, 1 }), 'a.png')
        expect.picture(row('r32f', { 0, 1000, math.huge, 1 }), 'a.exr')";
    test(&project, expected, &["--update"]).exits(0);
    project.write("game/tests/damaged.png", "not a picture");
    let script = "
        local function misses(texture, path, tolerance, part)
            expect.raises(function() expect.picture(texture, path, tolerance) end, part)
        end
        local off = row('r8', { 0, 103 / 255, 1, 1 })
        expect.picture(off, 'a.png', 3 / 255)
        misses(off, 'a.png', 2.9 / 255, '1 of 4 texels')
        misses(off, 'a.png', nil, '1 of 4 texels')
        expect.picture(off, 'a.png', { outliers = 0.25 })
        misses(off, 'a.png', { outliers = 0.24 }, '1 of 4 texels')
        expect.picture(row('r32f', { 0.009, 1009, math.huge, 1 }), 'a.exr', 0.01)
        misses(row('r32f', { 0, 1011, math.huge, 1 }), 'a.exr', 0.01, 'by 11 at (1, 0)')

        local any = { tolerance = 1e30, outliers = 0.9 }
        misses(row('r32f', { 0 / 0, 1000, math.huge, 1 }), 'a.exr', any, 'got NaN')
        misses(row('r32f', { 0, 1000, 1e38, 1 }), 'a.exr', any, 'expected inf')
        misses(row('r32f', { 0 / 0, 100 / 255, 1, 1 }), 'a.png', any, 'cannot hold a NaN')
        misses(row('r8', { 0, 0, 0 }), 'a.png', any, 'expected 4x1 texels, got 3x1')
        for _, path in { 'a.png', 'a.exr' } do
            misses(row('rgba8', table.create(16, 1), 4), path, any, 'expected 1, got 4')
        end
        misses(off, 'damaged.png', any, 'is not a PNG')

        misses(off, 'a.png', 0 / 0, 'the tolerance must be')
        misses(off, 'a.png', { outliers = 1 }, '`outliers` must be')
        misses(off, 'a.jpg', nil, 'must end in .png or .exr')
        misses({}, 'a.png', nil, 'must be a texture')";
    test(&project, script, &[]).exits(0);
}

#[test]
fn an_accepted_picture_of_any_format_passes_exactly() {
    let project = Project::new();
    let is_writable = |it: &&TextureFormat| !it.tag().starts_with("depth");
    let formats = Vec::from_iter(
        TextureFormat::ALL
            .iter()
            .filter(is_writable)
            .map(|it| it.tag()),
    );
    project.write(
        "formats.luau",
        format!("return {{ '{}' }}", formats.join("', '")),
    );
    project.write("a.test.luau", include_str!("scripts/pictures.luau"));
    let accepted = project.compute(&["test", ".", "--update"]).exits(0);
    assert_eq!(
        accepted.stdout.matches("updated ").count(),
        3 * formats.len() + 1
    );
    project.compute(&["test", "."]).exits(0);
    let view = Picture::load(project.path("view.png")).pixels;
    assert_eq!(view, [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]]);
}

#[test]
fn an_update_accepts_no_nan_no_failed_work_and_no_second_picture() {
    let project = Project::new();
    for path in ["nan.png", "nan.exr"] {
        let script = format!("expect.picture(row('r32f', {{ 0 / 0 }}), '{path}')");
        (test(&project, &script, &["--update"]).exits(1)).prints("a NaN is never accepted");
        assert!(!pictures(&project).contains(&path.to_owned()));
    }

    project.write("game/kit.luau", include_str!("scripts/kit.luau"));
    let failed = "
        local yaml = 'bindings:\\n  - { name: out, kind: storage2d, format: r32f }'
        local body = 'zero_assert(i == 9u); textureStore(out, id.xy, vec4f(1.0));'
        local shader = require('../kit').shader('wrong', yaml, body)
        local texture = row('r32f', { 0 })
        shader:launch({ out = texture })
        pcall(function() texture:read():wait():result() end)
        expect.picture(texture, 'failed.png')";
    (test(&project, failed, &["--update"]).exits(1)).prints("nothing was saved");
    assert!(!pictures(&project).iter().any(|it| it.starts_with("failed")));

    let twice = "for value = 0, 1 do expect.picture(row('r8', { value }), 'twice.png') end";
    (test(&project, twice, &["--update"]).exits(1)).prints("another picture of this test");
}

#[test]
fn a_tuned_run_is_held_to_what_the_first_run_accepted() {
    let project = Project::new();
    let script = "
        local isSecond = pcall(function() assert(vfs.read('ran')) end)
        vfs.write('ran', 'yes')
        expect.picture(row('rgba8', table.create(4, if isSecond then 0 else 1), 1), 'a.png')";
    (test(&project, script, &["--tuned", "--update"]).exits(1))
        .prints("updated game/tests/a.png")
        .prints("with tuned programs: ");
    assert_eq!(
        Picture::load(project.path("game/tests/a.png")).pixels,
        [[1.0; 4]]
    );
}

#[test]
fn a_path_stays_in_the_tests_home() {
    let project = Project::new();
    let accept = |path: &str| {
        let script = format!("expect.picture(row('r8', {{ 1 }}), {path:?})");
        test(&project, &script, &["--update"])
    };
    accept("../art/a.png").exits(0);
    assert!(project.path("game/art/a.png").is_file());
    let absolute = project.path("out.png");
    for path in ["../../out.png", absolute.to_str().unwrap()] {
        accept(path).exits(1).prints("leads outside");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(project.path(""), project.path("game/tests/link")).unwrap();
        accept("link/out.png").exits(1).prints("leads outside");
    }
    assert!(!absolute.exists());
}

#[test]
fn the_worlds_draw_their_expected_pictures() {
    let project = Project::new();
    project.copy(Path::new(&world("")), "");
    let outcome = project.compute(&["test", "."]);
    outcome.exits(0).prints("7 passed");
}
