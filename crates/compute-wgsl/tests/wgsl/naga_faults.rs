//! Each fault that `src/workarounds` avoids, shown in naga alone.
//!
//! A test here fails when a new naga no longer has its fault. When all those of a module fail,
//! delete them and the workaround of that name.

use std::panic::catch_unwind;

use compute_wgsl::naga::Module;
use compute_wgsl::naga::back::pipeline_constants::process_overrides;
use compute_wgsl::naga::back::{hlsl, spv};
use compute_wgsl::naga::front::wgsl::parse_str;
use compute_wgsl::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::support::program;

const OP_TYPE_ARRAY: u32 = 28;
const OP_CONSTANT: u32 = 43;
const OP_CONSTANT_COMPOSITE: u32 = 44;
const OP_DECORATE: u32 = 71;
const OP_IMAGE_QUERY_SIZE_LOD: u32 = 103;
const OP_BITWISE_AND: u32 = 199;
const OP_CONTROL_BARRIER: u32 = 224;

fn validate(module: &Module) -> Option<ModuleInfo> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.validate(module).ok()
}

fn parsed(top: &str, body: &str) -> Module {
    parse_str(&program(top, body)).unwrap()
}

/// The operands of each SPIR-V instruction with this opcode.
fn instructions(module: &Module, opcode: u32) -> Vec<Vec<u32>> {
    const HEADER_WORDS: usize = 5;
    let options = spv::Options {
        lang_version: (1, 5),
        ..Default::default()
    };
    let words = spv::write_vec(module, &validate(module).unwrap(), &options, None).unwrap();
    let (mut rest, mut found) = (&words[HEADER_WORDS..], Vec::new());
    while let Some(&first) = rest.first() {
        let instruction = rest.split_off(..first as usize >> 16).unwrap();
        if first & 0xffff == opcode {
            found.push(instruction[1..].to_vec());
        }
    }
    found
}

fn hlsl(module: &Module) -> String {
    let options = hlsl::Options {
        special_constants_binding: Some(Default::default()),
        ..Default::default()
    };
    let (mut text, pipeline) = (String::new(), Default::default());
    let mut writer = hlsl::Writer::new(&mut text, &options, &pipeline);
    (writer.write(module, &validate(module).unwrap(), None)).unwrap();
    text
}

/// Passes its input struct on whole.
pub(crate) const PASSES_ITS_INPUT: &str = "
    struct Grid { @builtin(num_workgroups) count: vec3u }
    fn width(grid: Grid) -> u32 { return grid.count.x; }
    @compute @workgroup_size(1) fn main(grid: Grid) { _ = width(grid); }";

/// Whether the HLSL reads the uniform in which wgpu passes the number of workgroups.
pub(crate) fn reads_workgroup_counts(module: &Module) -> bool {
    hlsl(module).contains("_NagaConstants.first_vertex")
}

/// Stores at a computed lane, and at a computed lane of a computed column.
pub(crate) const STORES_AT_LANES: &str =
    "var i = 1; var v: vec3f; var m: mat3x3f; v[i] = 1.0; m[i][i] = 2.0;";

/// The stores in the HLSL whose place has a computed index.
pub(crate) fn computed_stores(module: &Module) -> usize {
    let is_computed = |line: &&str| {
        let sides = line.split_once(" = ");
        sides.is_some_and(|(place, _)| place.contains("[min("))
    };
    hlsl(module).lines().filter(is_computed).count()
}

pub(crate) fn array_types(module: &Module) -> usize {
    instructions(module, OP_TYPE_ARRAY).len()
}

pub(crate) fn masks(module: &Module) -> usize {
    instructions(module, OP_BITWISE_AND).len()
}

/// Whether the barrier of a module that has one names workgroup memory.
pub(crate) fn orders_workgroup_memory(module: &Module) -> bool {
    const WORKGROUP_MEMORY: u32 = 0x100;
    let semantics = instructions(module, OP_CONTROL_BARRIER)[0][2];
    let constants = instructions(module, OP_CONSTANT);
    let constant = constants.iter().find(|operands| operands[1] == semantics);
    constant.unwrap()[2] & WORKGROUP_MEMORY != 0
}

mod vectors {
    use super::*;

    /// Whether a constant has two constituents. These programs have no `vec2`.
    fn writes_arguments_as_lanes(top: &str, body: &str) -> bool {
        let constants = instructions(&parsed(top, body), OP_CONSTANT_COMPOSITE);
        constants.iter().any(|operands| operands[2..].len() == 2)
    }

    #[test]
    fn a_zero_vector_still_counts_as_one_lane() {
        parsed("const_assert vec4(vec2f(), 5.0, 6.0).y == 5.0;", "");
        assert!(writes_arguments_as_lanes("", "var v = vec4(vec3f(), 1.0);"));
    }

    #[test]
    fn a_let_of_a_constant_still_counts_as_one_lane() {
        let body = "let c = C; var v = vec4(c, 1.0);";
        assert!(writes_arguments_as_lanes("const C = vec3f(1, 2, 3);", body));
    }

    #[test]
    fn select_still_panics_on_a_nested_constructor() {
        let text = "const V = select(vec3(vec2(1, 2), 3), vec3(0), false);";
        assert!(catch_unwind(|| parse_str(text).is_ok()).is_err());
    }

    #[test]
    fn a_matrix_product_still_fails_on_a_nested_constructor() {
        let text = "const V = mat2x3f(vec3(vec2(1, 2), 3), vec3(vec2(4, 5), 6)) * vec2f(1, 1);
            const_assert all(V == vec3f(5, 7, 9));";
        assert!(!catch_unwind(|| parse_str(text).is_ok()).unwrap_or(false));
    }
}

mod initializers {
    use super::*;

    #[test]
    fn an_index_still_makes_an_abstract_vector_concrete() {
        parsed("const X: f32 = vec2(1, 2)[0];", "");
        assert!(parse_str("var<private> x: f32 = vec2(1, 2)[0];").is_err());
    }
}

mod lets {
    use super::*;

    #[test]
    fn a_let_of_a_local_constant_still_spoils_the_constant() {
        parsed("", "const A = 1u; const C = A + 1;");
        assert!(parse_str(&program("", "const A = 1u; let b = A; const C = A + 1;")).is_err());
    }

    #[test]
    fn the_validator_still_takes_a_let_for_a_constant() {
        assert!(validate(&parsed("", "let zero = 0u; var x = 1u; x /= zero;")).is_none());
    }
}

mod aliases {
    use super::*;

    #[test]
    fn an_alias_of_an_array_still_gets_a_second_spirv_type() {
        let module = parsed(
            "alias Pair = array<u32, 2>;",
            "var a = Pair(); a = array(1u, 2u);",
        );
        assert_eq!(array_types(&module), 2);
    }

    #[test]
    fn an_array_of_an_alias_is_still_a_type_of_its_own() {
        assert!(parse_str("alias V = u32; const A: array<V, 1> = array<u32, 1>(1);").is_err());
    }
}

mod overrides {
    use super::*;

    #[test]
    fn folding_an_element_still_leaves_the_function_invalid() {
        let body = "let v = vec2(ONE, 2u); let pair = array(v, v); let first = pair[0];";
        let module = parsed("override ONE = 1u;", body);
        let info = validate(&module).unwrap();
        let error = process_overrides(&module, &info, None, &Default::default()).unwrap_err();
        assert!(format!("{error:?}").contains("AlreadyInScope"), "{error:?}");
    }

    #[test]
    fn overrides_still_fold_a_let_as_a_constant() {
        let module = parsed(
            "override ONE = 1u;",
            "let top = 0x80000000u; var x = top << ONE;",
        );
        let info = validate(&module).unwrap();
        assert!(process_overrides(&module, &info, None, &Default::default()).is_err());
    }
}

mod pointers {
    use super::*;

    #[test]
    fn a_pointer_to_an_element_still_panics_the_spirv_writer() {
        let module = parsed(
            "fn f(p: ptr<function, u32>) {}",
            "var a = array(1u, 2u); f(&a[1]);",
        );
        validate(&module).unwrap();
        assert!(catch_unwind(|| instructions(&module, OP_CONSTANT)).is_err());
    }
}

mod places {
    use super::*;

    #[test]
    fn a_parameter_still_cannot_point_into_workgroup_memory() {
        assert!(validate(&parsed("fn f(p: ptr<workgroup, u32>) {}", "")).is_none());
    }
}

mod constants {
    use super::*;

    #[test]
    fn some_built_ins_still_are_not_evaluated() {
        for value in ["transpose(mat2x2f(1, 2, 3, 4))", "mix(1.0, 2.0, 0.5)"] {
            assert!(parse_str(&format!("const C = {value};")).is_err());
        }
    }
}

mod shifts {
    use super::*;

    #[test]
    fn the_amount_of_a_shift_still_is_not_masked() {
        assert_eq!(masks(&parsed("", "var x = 33u; x <<= x;")), 0);
    }
}

mod inputs {
    use super::*;

    #[test]
    fn a_copied_struct_still_lacks_the_number_of_workgroups() {
        assert!(!reads_workgroup_counts(
            &parse_str(PASSES_ITS_INPUT).unwrap()
        ));
    }

    #[test]
    fn a_lane_in_a_struct_is_still_never_asked_for() {
        let text = "struct Place { @builtin(subgroup_invocation_id) lane: u32 }
            @compute @workgroup_size(1) fn main(place: Place) {}";
        assert!(!hlsl(&parse_str(text).unwrap()).contains("WaveGetLaneIndex"));
    }
}

mod stores {
    use super::*;

    #[test]
    fn a_store_at_a_computed_lane_is_still_written_as_it_is() {
        assert_eq!(computed_stores(&parsed("", STORES_AT_LANES)), 2);
    }
}

mod barriers {
    use super::*;

    #[test]
    fn a_subgroup_barrier_still_orders_no_memory() {
        assert!(!orders_workgroup_memory(&parsed("", "subgroupBarrier();")));
    }
}

/// This fault has no workaround, since only naga knows the type to convert to. When it is mended,
/// the manual's note on it can go, and the generator of programs can stop avoiding it.
#[test]
fn an_inferred_array_still_refuses_to_mix_concrete_and_abstract_arrays() {
    let module = parse_str("const A = array(array<f32, 1>(1), array(2.0));");
    assert!(module.ok().as_ref().and_then(validate).is_none());
}

/// This fault has no workaround. When it is mended, the filter in `xtask/src/validation.rs` can go.
#[test]
fn an_array_outside_any_buffer_still_gets_an_explicit_layout() {
    const ARRAY_STRIDE: u32 = 6;
    let module = parsed("var<workgroup> tile: array<u32, 4>;", "tile[1] = 1u;");
    let decorations = instructions(&module, OP_DECORATE);
    assert!(
        decorations
            .iter()
            .any(|operands| operands[1] == ARRAY_STRIDE)
    );
}

/// When this and the next test fail, checked mode can ask a storage texture for its size.
#[test]
fn a_storage_texture_is_still_asked_for_its_layers_by_mip_level() {
    let top = "@group(0) @binding(9) var pages: texture_storage_2d_array<r32float, write>;";
    let module = parsed(top, "_ = textureNumLayers(pages);");
    assert_eq!(instructions(&module, OP_IMAGE_QUERY_SIZE_LOD).len(), 1);
}

#[test]
fn hlsl_still_measures_float_and_normalized_textures_with_functions_of_one_name() {
    let top = "@group(0) @binding(8) var a: texture_storage_2d<rgba8unorm, write>;
        @group(0) @binding(9) var b: texture_storage_2d<rgba16float, write>;";
    let text = hlsl(&parsed(
        top,
        "_ = textureDimensions(a) + textureDimensions(b);",
    ));
    assert_eq!(text.matches("uint2 NagaRWDimensions2D(").count(), 2);
}
