//! Mip levels, layers, views, regions and copies, as scripts use them.

use crate::support::cases_hold;

#[test]
fn views_and_regions_reach_just_their_texels() {
    cases_hold(include_str!("scripts/texture_views.luau"));
}

#[test]
fn mip_levels_are_the_averages_of_their_areas() {
    cases_hold(include_str!("scripts/texture_mips.luau"));
}

#[test]
fn each_of_wgsls_textures_and_samplers_binds() {
    cases_hold(include_str!("scripts/texture_kinds.luau"));
}
