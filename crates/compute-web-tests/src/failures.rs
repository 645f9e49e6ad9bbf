//! Work that fails, and what is said of it.

use std::time::Duration;

use anyhow::{Result, ensure};
use compute::runtime::inspect::{Preview, PreviewQuery};
use compute::wgsl::{Limits, Shader};
use compute::{Buffer, DeviceOptions, Inspector, LaunchArgs, ShaderRef, wgpu};
use serde_json::{Map, Value, json};

use crate::host::{Host, Pack, open_device};

const DATA: &str = "bindings: [{ name: data, element: u32 }]";
const DOUBLE: &str = "@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3u) { data[id.x] *= 2; }";

fn launch(shader: &ShaderRef, data: &Buffer) -> Result<()> {
    shader.launch(LaunchArgs::new().arg("data", data))?;
    Ok(())
}

fn notices(host: &Host) -> Vec<String> {
    let notices = host.runtime.client().take_notices().into_iter();
    Vec::from_iter(notices.map(|it| format!("{:?}: {}: {}", it.kind, it.subject, it.reason)))
}

/// A failure that only the GPU finds, then the status, diagnoses, a preview and a memory report.
pub(crate) async fn status(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::new().await?;
    let inspector = Inspector::new(&host.runtime);
    let shader = host.shader(
        "flood",
        "determinism: float_order
bindings: [{ name: few, element: u32, capacity: 2, append: true }]",
        "@compute @workgroup_size(8) fn main() { few_append(7); }",
    )?;
    let fitting = shader.launch(LaunchArgs::new().over(2))?;
    ensure!(host.read_words(&fitting["few"]).await? == [7, 7]);
    let flooded = shader.launch(LaunchArgs::new().over(5))?;
    let error = host.read_error(&flooded["few"]).await?;
    let records = shader.status().into_iter().map(|it| {
        let error = it.last_error.map(|error| error.to_string());
        json!([*it.target, it.ok, it.dispatches, it.failures, error])
    });
    let records = Vec::from_iter(records);

    let buffer = host.words("kept", &[4, 5, 6])?;
    let mut report = host.runtime.memory_report()?;
    let report = host.until(|_| Ok(report.take()?)).await?;
    let preview = inspector.preview(buffer.key(), PreviewQuery::default())?;
    let preview = host
        .until(|_| Ok(preview.take(Duration::from_millis(1))?))
        .await?;
    let Preview::Buffer(preview) = preview else {
        anyhow::bail!("a buffer was shown as a texture");
    };
    let diagnoses = [buffer.key(), "kept#9", "nothing"].map(|key| {
        let diagnosis = inspector.diagnose(key);
        json!([
            diagnosis.exists,
            diagnosis.reason,
            diagnosis.current.as_deref()
        ])
    });
    Ok(json!({
        "error": error,
        "records": records,
        "diagnoses": diagnoses,
        "preview": preview.words,
        "reported": serde_json::to_string(&report)?.contains(&**buffer.key()),
    }))
}

pub(crate) async fn checked_mode(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::with(DeviceOptions::default(), |builder| builder.checked(true)).await?;
    let shader = host.shader(
        "careless",
        DATA,
        "@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
             if id.x == 1 { data[id.x + 8] = 1; }
             zero_assert(data[id.x] != 5);
         }",
    )?;
    let data = host.words("data", &[4, 4, 5])?;
    launch(&shader, &data)?;
    host.read_error(&data).await?;
    let messages = host.runtime.client().take_messages().list.into_iter();
    let mut messages = Vec::from_iter(messages.map(|it| (it.line, it.invocation, it.text)));
    messages.sort();
    Ok(json!(messages))
}

async fn compile(host: &mut Host, wgsl: &str) -> Result<String> {
    let program = host.runtime.client().create_program("test", "test");
    program.compile(Shader::from_text(DATA, wgsl)?);
    host.outcome(|| program.state()).await
}

pub(crate) async fn missing_features(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::with(DeviceOptions::portable(true), |builder| builder).await?;
    let mut errors = Map::new();
    for (feature, directive, value) in [
        ("f16", "enable f16;", "u32(f16(data[1]))"),
        ("subgroups", "enable subgroups;", "subgroupAdd(data[1])"),
        ("u64", "", "u32(u64(data[1]) * 3)"),
    ] {
        let wgsl =
            format!("{directive}\n@compute @workgroup_size(1) fn main() {{ data[0] = {value}; }}");
        errors.insert(feature.into(), compile(&mut host, &wgsl).await?.into());
    }
    Ok(errors.into())
}

/// The deepest shaders that the limits allow leave the stack whole, and deeper ones are refused.
pub(crate) async fn deep_shaders(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::new().await?;
    // Natively the defaults are far deeper, and compute-wgsl's own tests reach them.
    let limits = Limits::default();
    let nesting = limits.max_nesting.min(32) - 4;
    let terms = limits.max_expression_depth.min(128) - 4;
    let branches = limits.max_else_if_chain.min(32);
    let structs = limits.max_type_depth.min(16) - 1;
    let chain = limits.max_dependency_depth.min(64) - 4;

    let each = |count, line: fn(usize) -> String| String::from_iter((0..count).map(line));
    let deepest = |nesting: usize, terms: usize, branches: usize, calls: usize, structs: usize| {
        format!(
            "alias S0 = u32; {} fn f0() {{ let x = data[0]; var s = S{structs}(); {}
             if x == 0 {{}} {} else {{ data[0] = x{}; }} {} }}
             {} @compute @workgroup_size(1) fn main() {{ f{calls}(); }}",
            each(structs, |n| format!("struct S{} {{ a: S{n} }}", n + 1)),
            "if x > 1 {".repeat(nesting),
            "else if x == 1 {}".repeat(branches),
            " + x".repeat(terms),
            "}".repeat(nesting),
            each(calls, |n| format!("fn f{}() {{ f{n}(); }}", n + 1)),
        )
    };
    let main = |top: String, body: String| {
        format!("{top} @compute @workgroup_size(1) fn main() {{ let a0 = data[0]; {body} }}")
    };
    let calls_in_calls = format!("{}a0{}", "abs(".repeat(nesting), ")".repeat(nesting));
    let constants = each(chain, |n| format!("const c{} = c{n} + 1;", n + 1));
    let lets = each(3000, |n| format!("let a{} = a{n} * 3 + a0;", n + 1));
    // All depths at once are past what a browser's own compiler takes, since naga writes a pair of
    // brackets for each operator.
    let wgsl = deepest(nesting, terms, branches, chain - structs, structs);
    let outcome = compile(&mut host, &wgsl).await?;
    ensure!(
        outcome == "ready" || outcome.contains("maximum parser recursive depth"),
        "{outcome}"
    );
    for wgsl in [
        deepest(1, 100, 1, 1, 1),
        deepest(nesting, 1, branches, chain - structs, structs),
        main(String::new(), format!("data[0] = {calls_in_calls};")),
        main(constants + "const c0 = 1u;", format!("data[0] = c{chain};")),
        main(String::new(), lets + "data[a3000] = a3000;"),
    ] {
        let outcome = compile(&mut host, &wgsl).await?;
        ensure!(outcome == "ready", "{outcome}");
    }

    // Only through naga, since a driver takes long over so many branches.
    let (open, close) = ("if data[0] > 1 {".repeat(nesting), "}".repeat(nesting));
    let nested = (0..chain).map(|n| {
        format!(
            "fn f{}(p: ptr<function, u32>) {{ {open} f{n}(p); {close} }}",
            n + 1
        )
    });
    let top = String::from_iter(nested) + "fn f0(p: ptr<function, u32>) { data[*p] = 1; }";
    let wgsl = main(top, format!("var v = a0; f{chain}(&v);"));
    Shader::from_text(DATA, &wgsl)?.compile(&compute::gpu::profile_of(&host.device))?;

    let mut refused = Vec::new();
    for (limit, wgsl) in [
        ("max_nesting", deepest(5000, 1, 1, 1, 1)),
        ("max_expression_depth", deepest(1, 5000, 1, 1, 1)),
        ("max_else_if_chain", deepest(1, 1, 5000, 1, 1)),
        ("max_dependency_depth", deepest(1, 1, 1, 5000, 1)),
        (
            "max_type_depth",
            deepest(1, 1, 1, 1, limits.max_type_depth + 1),
        ),
    ] {
        let outcome = compile(&mut host, &wgsl).await?;
        ensure!(outcome.contains(limit), "past {limit}: {outcome}");
        refused.push(limit);
    }
    Ok(json!(refused))
}

/// A frame that the device refuses gives no data, and marks what it should have written.
pub(crate) async fn refused_frame(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::new().await?;
    let client = host.runtime.client().clone();
    let double = host.shader("double", DATA, DOUBLE)?;
    let data = host.words("data", &[1, 2])?;
    launch(&double, &data)?;
    ensure!(host.read_words(&data).await? == [2, 4]);

    launch(&double, &data)?;
    let unusable = host.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: wgpu::BufferUsages::UNIFORM,
        mapped_at_creation: false,
    });
    client.encode([], move |encoder, _| {
        encoder.clear_buffer(&unusable, 0, None)
    })?;
    host.read_error(&data).await?;
    let later = host.read_error(&data).await?;
    ensure!(later.contains("depends on work that failed"), "{later}");

    data.write_u32(&[5, 6], 0)?;
    launch(&double, &data)?;
    let kinds = client
        .take_notices()
        .into_iter()
        .map(|it| format!("{:?}", it.kind));
    Ok(json!({
        "notices": Vec::from_iter(kinds),
        "refused": client.refused_frames(),
        "afterwards": host.read_words(&data).await?,
    }))
}

pub(crate) async fn lost_device(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::new().await?;
    let client = host.runtime.client().clone();
    let double = host.shader("double", DATA, DOUBLE)?;
    let data = host.words("data", &[1, 2])?;
    launch(&double, &data)?;
    ensure!(host.read_words(&data).await? == [2, 4]);

    host.device.destroy();
    let loss = host.until(|_| Ok(client.device_loss())).await?;
    let told = notices(&host);
    let state = host.outcome(|| double.state()).await?;
    let read = host.read_error(&data).await?;

    (host.device, host.queue) = open_device(DeviceOptions::default()).await?;
    host.renderer.attach(&host.device, &host.queue);
    let data = host.words("data", &[3, 4])?;
    launch(&double, &data)?;
    Ok(json!({
        "loss": *loss,
        "notices": told,
        "state": state,
        "read": read,
        "afterwards": host.read_words(&data).await?,
    }))
}
