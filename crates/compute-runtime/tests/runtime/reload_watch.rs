//! Edits on disk, heard through the system's file watcher.

use std::fs;
use std::sync::Arc;
use std::time::SystemTime;

use compute_runtime::AssetType;
use compute_runtime::assets::{FileStore, PACK_MANIFEST};

use crate::assets_support::{Disk, assert_contains};
use crate::live_support::{BINDINGS, Live, Running, body, constant, including, names};

const WGSL: &str = "root/a.computeShader/shader.wgsl";

fn shader(disk: &Disk, folder: &str, body: &str) {
    disk.write(format!("{folder}.computeShader/bindings.yaml"), BINDINGS);
    disk.write(format!("{folder}.computeShader/shader.wgsl"), body);
}

fn watched(disk: &Disk) -> Live {
    Live::on(Arc::new(
        FileStore::open([disk.path("root")])
            .unwrap()
            .watch()
            .unwrap(),
    ))
}

fn rename(disk: &Disk, from: &str, to: &str) {
    fs::rename(disk.path(from), disk.path(to)).unwrap();
}

#[track_caller]
fn reaches(live: &mut Live, running: &Running, value: f64) {
    live.until(|live| live.value(running) == value && running.state() == "ready");
}

#[test]
fn every_way_of_saving_is_taken_up() {
    let disk = Disk::new();
    shader(&disk, "root/a", &body(1));
    let mut live = watched(&disk);
    let a = live.start("a");

    disk.write(WGSL, body(2));
    reaches(&mut live, &a, 2.0);

    disk.write(format!("{WGSL}.tmp"), body(3));
    rename(&disk, &format!("{WGSL}.tmp"), WGSL);
    reaches(&mut live, &a, 3.0);

    rename(&disk, WGSL, &format!("{WGSL}~"));
    live.until(|_| a.reason().contains("shader.wgsl is missing"));
    disk.write(WGSL, "");
    live.until(|_| a.state() == "failed" && !a.reason().contains("is missing"));
    disk.write(WGSL, body(4));
    reaches(&mut live, &a, 4.0);

    disk.write(
        "root/a.computeShader/bindings.yaml",
        BINDINGS.replace('1', "2"),
    );
    reaches(&mut live, &a, 8.0);
    assert_eq!(a.shader.status()[0].failures, 0);
}

#[test]
fn noise_and_the_runtimes_own_writes_compile_nothing_more() {
    let disk = Disk::new();
    for name in ["root/a", "root/unused", "root/last"] {
        shader(&disk, name, &body(1));
    }
    let mut live = watched(&disk);
    let (a, last) = (live.start("a"), live.start("last"));
    a.shader.set_source(&body(2)).unwrap();
    assert_eq!((live.value(&a), live.compiles()), (2.0, 3));

    for folder in ["root/a.computeShader", "root/unused.computeShader"] {
        let file = fs::File::options()
            .append(true)
            .open(disk.path(format!("{folder}/shader.wgsl")));
        let now = fs::FileTimes::new()
            .set_accessed(SystemTime::now())
            .set_modified(SystemTime::now());
        file.unwrap().set_times(now).unwrap();
        disk.read(&format!("{folder}/shader.wgsl"));
        for litter in [".shader.wgsl.swp", "shader.wgsl~", "4913", "._picture.png"] {
            disk.write(format!("{folder}/{litter}"), "litter");
        }
    }
    // Events come in order, so this one comes after all of those.
    disk.write("next", body(5));
    rename(&disk, "next", "root/last.computeShader/shader.wgsl");
    reaches(&mut live, &last, 5.0);
    assert_eq!(live.compiles(), 4);
    assert!(live.runtime.list(AssetType::Texture).is_empty());
}

#[test]
fn trees_appear_move_and_vanish() {
    let disk = Disk::new();
    disk.write("root/k.wgsl", constant(1));
    shader(&disk, "outside/deep/a", &including("k.wgsl"));
    let mut live = watched(&disk);

    rename(&disk, "outside", "root/tree");
    live.until(|live| live.runtime.program_state("a").as_str() == "ready");
    let a = live.start("a");
    rename(&disk, "root/tree", "root/moved");
    disk.write("root/moved/deep/a.computeShader/k.wgsl", constant(2));
    reaches(&mut live, &a, 2.0);
    disk.write("root/moved/deep/a.computeShader/k.wgsl", constant(3));
    reaches(&mut live, &a, 3.0);

    rename(&disk, "root/moved", "outside");
    live.until(|_| a.state() == "failed");
    assert_contains(&a.reason(), "no longer here");
    assert_eq!(live.value(&a), 3.0);

    shader(&disk, "root/x/y/z/a", &body(4));
    reaches(&mut live, &a, 4.0);
}

#[test]
fn a_root_that_is_deleted_and_made_again_is_still_watched() {
    let disk = Disk::new();
    shader(&disk, "root/a", &body(1));
    let mut live = watched(&disk);
    let a = live.start("a");
    fs::remove_dir_all(disk.path("root")).unwrap();
    live.until(|_| a.state() == "failed");
    shader(&disk, "root/a", &body(2));
    reaches(&mut live, &a, 2.0);

    shader(&disk, "next/a", &body(3));
    rename(&disk, "root", "previous");
    rename(&disk, "next", "root");
    reaches(&mut live, &a, 3.0);
    disk.write(WGSL, body(4));
    reaches(&mut live, &a, 4.0);
}

#[test]
fn what_the_search_skips_is_skipped_when_it_appears() {
    let disk = Disk::new();
    shader(&disk, "root/a", &body(1));
    let mut live = watched(&disk);
    let a = live.start("a");
    disk.write(format!("root/pack/{PACK_MANIFEST}"), "{}");
    for folder in ["root/.git/b", "root/target/c", "root/pack/d"] {
        shader(&disk, folder, &body(1));
    }
    disk.write(WGSL, body(2));
    reaches(&mut live, &a, 2.0);
    assert_eq!(names(live.runtime.list(AssetType::ComputeShader)), ["a"]);
}

#[test]
fn constant_writes_do_not_starve_a_reload() {
    let disk = Disk::new();
    shader(&disk, "root/a", &body(1));
    let mut live = watched(&disk);
    let a = live.start("a");
    disk.write(WGSL, body(2));
    live.until(|live| {
        disk.write("root/log.txt", "busy");
        live.value(&a) == 2.0
    });
}

#[cfg(unix)]
#[test]
fn edits_behind_links_are_taken_up() {
    let disk = Disk::new();
    disk.write("root/real/bindings.yaml", BINDINGS);
    disk.write("root/real/shader.wgsl", body(1));
    disk.write("root/v1/k.wgsl", constant(2));
    disk.write("root/v2/k.wgsl", constant(3));
    disk.link("root/a.computeShader", "root/real");
    disk.link("root/lib", "root/v1");
    let mut live = watched(&disk);
    let a = live.start("a");

    disk.write("root/real/shader.wgsl", including("lib/k.wgsl"));
    reaches(&mut live, &a, 2.0);
    disk.link("next", "root/v2");
    rename(&disk, "next", "root/lib");
    reaches(&mut live, &a, 3.0);
}
