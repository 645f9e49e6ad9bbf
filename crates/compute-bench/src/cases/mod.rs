//! The measured cases, in groups that share a baseline.

mod abi;
mod algorithms;
mod dispatch;
mod game_kernels;
mod inspector;
mod language_server;
mod late_checks;
mod launch;
mod limits;
mod plain_kernels;
mod play;
mod reload;
mod round_trip;
mod scaling;
mod scene;
mod struct_algorithms;
mod textures;
mod transfers;

use anyhow::Result;

use crate::bench::Bench;
use crate::report::Row;

type Group = fn(&Bench) -> Result<Vec<Row>>;

pub(crate) const GROUPS: &[(&str, Group)] = &[
    ("dispatch", dispatch::measure),
    ("launch", launch::measure),
    ("round trip", round_trip::measure),
    ("transfers", transfers::measure),
    ("textures", textures::measure),
    ("reload", reload::measure),
    ("language server", language_server::measure),
    ("play", play::measure),
    ("scaling", scaling::measure),
    ("limits", limits::measure),
    ("inspector", inspector::measure),
    ("kernel abi", abi::measure),
    ("late checks", late_checks::measure),
    ("algorithms", algorithms::measure),
    ("plain kernels", plain_kernels::measure),
    ("game kernels", game_kernels::measure),
    ("checked kernels", game_kernels::measure_checks),
    ("scene rays", scene::rays::measure),
    ("scene objects", scene::objects::measure),
    ("scene vertices", scene::vertices::measure),
];
