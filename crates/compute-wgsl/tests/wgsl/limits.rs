//! What is within the limits gets through every back end, and what is past them is
//! refused. A hole in a guard shows as this binary aborting.

use compute_wgsl::{
    COMPILE_STACK_BYTES, Compiled, Diagnostics, Limits, Profile, Shader, StructError,
};

use crate::support::{DATA, Folder, assert_error, compile, only_error, program, translate};

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[track_caller]
fn passes(top: &str, body: &str) {
    translate(&compile(DATA, &program(top, body)).unwrap_or_else(|errors| panic!("{errors}")));
}

#[track_caller]
fn refused(top: &str, body: &str, line: u32, limit: &str) {
    assert_error(
        compile(DATA, &program(top, body)),
        "shader.wgsl",
        line,
        &[limit],
    );
}

fn under(folder: &Folder, change: impl FnOnce(&mut Limits)) -> Result<Compiled, Diagnostics> {
    let mut limits = Limits::default();
    change(&mut limits);
    folder.shader(&limits)?.compile(&Profile::portable())
}

#[test]
fn bytes_are_counted_over_all_files() {
    let text = program("#include \"a\"", "");
    let folder = Folder::new(&text).with("a", "// ten b.\n");
    under(&folder, |limits| limits.max_bytes = text.len() + 10).unwrap();
    assert_error(
        under(&folder, |limits| limits.max_bytes = text.len() + 9),
        "shader.wgsl",
        1,
        &["cannot include", "max_bytes"],
    );
    refused(&" ".repeat(4 << 20), "", 1, "4194304 (`max_bytes`)");
}

#[test]
fn includes_nest_32_deep() {
    let nested = |depth: usize| {
        let last = Folder::new(&program("#include \"1\"", "")).with(&depth.to_string(), "");
        (1..depth)
            .fold(last, |folder, n| {
                folder.with(&n.to_string(), &format!("#include \"{}\"", n + 1))
            })
            .compile()
    };
    nested(32).unwrap();
    assert_error(nested(33), "32", 1, &["32 (`max_include_depth`)"]);
}

#[test]
fn chains_of_every_kind_pass_up_to_the_limit_and_no_further() {
    let longest = Limits::default().max_expression_depth - 4;
    let start = "let v = vec2f(data[0]); let b = v.x > 0.0;";
    for (first, link) in [("v", " + v"), ("v", " / v"), ("v", ".yx"), ("b", " && b")] {
        passes(
            "",
            &format!("{start}\nvar x = {first}{};", link.repeat(longest)),
        );
        refused(
            "",
            &format!("{start}\nvar x = {first}{};", link.repeat(100_000)),
            4,
            "4096 (`max_expression_depth`)",
        );
    }
}

#[test]
fn a_chain_cannot_hide_from_the_guard() {
    for link in [
        "[0]",
        "+array<i32,1>(1)[0]",
        "+max(1,2)",
        " /*;*/ +1",
        " //;\u{2028}+1",
        "-1e-1",
        ">>1",
        "|1<2",
        ".a",
    ] {
        refused(
            "",
            &format!("let x = 1.0{};", link.repeat(100_000)),
            3,
            "max_expression_depth",
        );
    }
    // Each chain is short enough, but each is the first operand of the next.
    let stacked = format!(
        "{}1{}",
        "(".repeat(50),
        format!("{})", "+1".repeat(2000)).repeat(50)
    );
    refused(
        "",
        &format!("let x = {stacked};"),
        3,
        "max_expression_depth",
    );
}

#[test]
fn two_thousand_honest_terms_pass() {
    passes(
        "",
        &format!(
            "let v = vec2f(data[0]); data[0] = 0.0{};",
            " + v.yx.x * -v.y".repeat(2000)
        ),
    );
}

#[test]
fn nesting_passes_up_to_the_limit_and_no_further() {
    for (open, close) in [("(", ")"), ("abs(", ")"), ("- ", "")] {
        let nested = |depth: usize| {
            format!(
                "let x = data[0];\ndata[0] = {}x{};",
                open.repeat(depth),
                close.repeat(depth)
            )
        };
        passes("", &nested(126));
        refused("", &nested(127), 4, "127 (`max_nesting`)");
    }
    for open in ["{", "if data[0] > 0.0 {", "for (var i = 0; i < 2; i++) {"] {
        passes("", &(open.repeat(126) + &"}".repeat(126)));
        refused("", &open.repeat(10_000), 3, "max_nesting");
    }
    refused(
        &format!(
            "alias A = {}f32{};",
            "array<".repeat(10_000),
            ">".repeat(10_000)
        ),
        "",
        1,
        "max_nesting",
    );
}

#[test]
fn the_longest_expression_fits_at_the_end_of_the_longest_else_if_chain() {
    let chain =
        |length: usize| format!("if x == 0.0 {{}}{}", " else if x == 1.0 {}".repeat(length));
    passes(
        "",
        &format!(
            "let x = data[0]; {} else {{ data[0] = x{}; }}",
            chain(512),
            " + x".repeat(4090)
        ),
    );
    refused("", &chain(513), 3, "512 (`max_else_if_chain`)");
    refused(
        "",
        &format!("{0} else {{ {0} }}", chain(300)),
        3,
        "max_else_if_chain",
    );
    passes("", &format!("let x = data[0]; {0} {0}", chain(300)));
}

#[test]
fn chains_of_declarations_pass_up_to_the_limit_and_no_further() {
    let kinds = [
        ("fn dN() { dM(); }", "fn dN() {}", "d0();"),
        ("const dN = dM + 1.0;", "const dN = 1.0;", "data[0] = d0;"),
        (
            "override dN = dM + 1.0;",
            "override dN = 1.0;",
            "data[0] = d0;",
        ),
        ("alias dN = dM;", "alias dN = f32;", "data[0] = d0();"),
    ];
    for (link, end, body) in kinds {
        let numbered = |text: &str, n: usize| {
            text.replace('N', &n.to_string())
                .replace('M', &(n + 1).to_string())
        };
        let chain = |links: usize| each(links, |n| numbered(link, n)) + &numbered(end, links);
        passes(&chain(1022), body);
        refused(&chain(10_000), body, 1, "1024 (`max_dependency_depth`)");
    }
    refused(
        &each(100_000, |n| format!("const c{n} = c{};", (n + 1) % 100_000)),
        "",
        1,
        "cyclic",
    );
}

#[test]
fn a_long_chain_of_lets_is_no_deep_expression() {
    let chain = each(2000, |n| {
        format!("let a{} = array(a{n}, a{n})[k].yx;", n + 1)
    });
    passes(
        "",
        &format!("let k = u32(data[0]); let a0 = vec2f(data[1]); {chain} data[0] = a2000.x;"),
    );
}

#[test]
fn types_nest_64_deep() {
    let structs = |depth: usize| {
        each(depth, |n| format!("struct S{} {{ a: S{n} }}", n + 1)) + "alias S0 = f32;"
    };
    passes(&structs(64), "var v = S64();");
    refused(&structs(65), "", 1, "64 (`max_type_depth`)");
    refused(
        &(each(65, |n| format!("alias A{} = array<A{n}, 1>;", n + 1)) + "alias A0 = f32;"),
        "",
        1,
        "max_type_depth",
    );
    for keyword in ["let", "var", "const"] {
        let chain = each(10_000, |n| format!("{keyword} a{} = array(a{n});", n + 1));
        refused("", &format!("let a0 = 1; {chain}"), 3, "max_type_depth");
    }
}

#[test]
fn rebuilding_a_struct_from_its_parts_does_not_deepen_it() {
    let steps = each(200, |n| {
        format!("let s{} = S(s{n}.a, array(s{n}.a, s{n}.b[0]));", n + 1)
    });
    passes(
        "struct S { a: f32, b: array<f32, 2> }",
        &format!("var s0: S; {steps}"),
    );
}

#[test]
fn declarations_and_names_are_bounded() {
    refused(
        &each(9000, |n| format!("var<private> v{n}: f32; fn g{n}() {{}}")),
        "",
        1,
        "16384 (`max_declarations`)",
    );
    refused(
        "",
        &each(100_000, |n| format!("var p{} = &p{n};", n + 1)),
        3,
        "max_declarations",
    );
    passes("", &format!("let {} = 1;", "a".repeat(1024)));
    refused(
        "",
        &format!("let {} = 1;", "a".repeat(1025)),
        3,
        "1024 bytes (`max_name_bytes`)",
    );
}

#[test]
fn doubling_constants_and_structs_is_refused() {
    let constants =
        each(28, |n| format!("const c{} = array(c{n}, c{n});", n + 1)) + "const c0 = 1.0;";
    refused(
        &constants,
        "var v = c28;",
        1,
        "4194304 (`max_constant_values`)",
    );
    refused(
        "",
        &format!("const c0 = 1.0; {constants}"),
        3,
        "max_constant_values",
    );
    let structs =
        each(28, |n| format!("struct S{} {{ a: S{n}, b: S{n} }}", n + 1)) + "alias S0 = f32;";
    refused(&structs, "", 1, "max_constant_values");
    let layout = Shader::from_text(DATA, &structs)
        .unwrap()
        .struct_layout("S1");
    assert!(matches!(layout, Err(StructError::Parse(_))), "{layout:?}");
}

#[test]
fn a_table_of_20000_entries_passes_until_it_is_copied_too_often() {
    let row = format!("array({}),", "1.5,".repeat(2000));
    let table = format!("const T = array({});", row.repeat(10));
    let sums = "data[1] += x;".repeat(300);
    passes(
        &table,
        &format!("let i = u32(data[0]); let x = T[i / 2000][i % 2000]; {sums}"),
    );
    refused(
        &table,
        &"data[0] = T[0][0];".repeat(300),
        3,
        "max_constant_values",
    );
}

#[test]
fn one_constructor_takes_as_many_elements_as_wgsl_guarantees() {
    passes(
        &format!("const T = array({});", "1.5,".repeat(2047)),
        "data[0] = T[u32(data[0])];",
    );
    let error = only_error(compile(
        DATA,
        &program(&format!("const T = array({});", "1.5,".repeat(2048)), ""),
    ));
    assert!(
        error.message.contains("2047") && error.notes[0].contains("shorter arrays"),
        "{error}"
    );
}

#[test]
fn variables_and_values_are_bounded_before_anything_allocates_them() {
    let limit = "max_invocation_bytes";
    for count in ["65537", "500000000", "1000000000"] {
        refused("", &format!("var a: array<f32, {count}>;"), 3, limit);
        refused(
            &format!("var<private> a: array<f32, {count}>;"),
            "",
            1,
            limit,
        );
        refused(&format!("const Z = array<f32, {count}>();"), "", 1, limit);
    }
    let top = |count: u32| {
        format!("const N = vec2({count}); struct S {{ a: f32 }} alias A = array<S, max(N.x, 1)>;")
    };
    let zero_values = "let small = S();\nlet large = A();";
    refused(&top(65_537), zero_values, 4, limit);
    refused(&top(500_000_000), zero_values, 4, limit);
    refused(&top(1_000_000_000), zero_values, 1, "type is too large");
    refused(
        "alias A = array<f32, 500000000>;",
        "let same = A() == A();",
        3,
        limit,
    );
    passes("", "var a: array<f32, 65536>; data[0] = a[u32(data[0])];");
    passes("", "data[0] = array<f32, array<i32, 2>()[0] + 60000>()[7];");
    let whole = "bindings: [{ name: all, element: 'array<f32, 10000000>', array: false }]";
    compile(whole, &program("", "all[9] = 1.0;")).unwrap();
    assert_error(
        compile(whole, &program("", "let copy = all;")),
        "shader.wgsl",
        3,
        &["40000000", limit],
    );
}

#[test]
fn variables_add_up_over_calls() {
    let top = "var<private> p: array<f32, 16384>; fn g() { var a: array<f32, 16384>; }";
    passes(top, "g(); g(); g();");
    refused(
        top,
        "g(); g(); g();\ng();",
        4,
        "327680 bytes, past the limit of 262144",
    );
}

#[test]
fn doubling_calls_is_refused() {
    let calls = |depth: usize| {
        each(depth, |n| format!("fn g{}() {{ g{n}(); g{n}(); }}", n + 1))
            + "fn g0() { data[0] = 1.0; }"
    };
    passes(&calls(10), "g10();");
    refused(
        &calls(40),
        "g40();",
        1,
        "2097152 (`max_inlined_operations`)",
    );
}

#[test]
fn a_host_can_move_a_limit_and_the_stack_follows() {
    let folder = Folder::new(&program("", &format!("const X = 1{};", "+1".repeat(5000))));
    assert_error(folder.compile(), "shader.wgsl", 3, &["4096"]);
    under(&folder, |limits| {
        assert_eq!(limits.stack_bytes(), COMPILE_STACK_BYTES);
        limits.max_expression_depth = 8192;
        assert_eq!(limits.stack_bytes(), 2 * COMPILE_STACK_BYTES);
    })
    .unwrap();
}

#[test]
fn the_calling_thread_needs_little_stack() {
    let wgsl = program(
        &format!(
            "const N = 1{}; struct S {{ a: array<u32, N> }}",
            "+1".repeat(3999)
        ),
        "",
    );
    let work = move || {
        let shader = Shader::from_text(DATA, &wgsl).unwrap();
        shader.compile(&Profile::portable()).unwrap();
        shader.struct_layout("S").unwrap().size
    };
    assert_eq!(
        std::thread::Builder::new()
            .stack_size(128 << 10)
            .spawn(work)
            .unwrap()
            .join()
            .unwrap(),
        16_000
    );
}

#[test]
fn length_counts_squared_in_one_function_and_among_constants() {
    let sum = "1.5 + ".repeat(100) + "1.0";
    let check = |top: String| {
        let folder = Folder::new(&program(&top, ""));
        under(&folder, |limits| limits.max_scope_work = 5_000_000)
    };
    check(each(50, |n| format!("fn g{n}() {{ let a = {sum}; }}"))).unwrap();
    for top in [
        format!(
            "fn g() {{ {} }}",
            each(50, |n| format!("let a{n} = {sum};"))
        ),
        each(50, |n| format!("const a{n} = {sum};")),
    ] {
        assert_error(check(top), "shader.wgsl", 1, &["max_scope_work"]);
    }
}
