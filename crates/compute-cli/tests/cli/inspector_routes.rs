//! What `compute run --inspect` serves.

use serde_json::{Value, json};

use crate::inspected::Inspected;
use crate::support::{BODY, Project};

const SCRIPT: &str = r#"
local fill = asset.resolve("fill", "computeShader")
local data = fill:createBuffer("data", { size = 16 })
local done = fill:createBuffer("done", { size = 4, readback = true })
fill:dispatch({ buffers = { data }, workgroups = 1 })
fill:dispatch({ buffers = { done }, workgroups = 1 })
asset.resolve("broken", "computeShader"):dispatch({ buffers = { done }, workgroups = 1 })
done:read():wait()
for _, path in { "", "/resources", "/totals" } do
    print("document " .. vfs.read("/zero/runtime/compute" .. path))
end
print("ready")
"#;

fn start() -> (Project, Inspected) {
    let project = Project::new();
    project.shader("fill.computeShader", BODY);
    project.shader("broken.computeShader", &BODY.replace("data", "dat"));
    project.write("main.luau", SCRIPT);
    let run = Inspected::start(&project, &["main.luau", "--watch"]);
    (project, run)
}

fn escaped(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

fn column(rows: &Value, name: &str) -> Value {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| row[name].clone()).collect()
}

#[test]
fn the_three_documents_are_those_that_a_script_reads() {
    let (_project, mut run) = start();
    for path in ["", "/resources", "/totals"] {
        let read = run.printed("document ");
        let answer = run.get(&format!("/zero/runtime/compute{path}"));
        assert_eq!(answer.body, read);
        assert!(answer.head.contains("Content-Type: application/json\r\n"));
    }
}

#[test]
fn each_route_answers_for_the_running_script() {
    let (project, mut run) = start();
    run.printed("ready");
    assert!(run.get("/").body.starts_with("<!doctype html>"));

    let overview = run.json("/api/overview");
    assert_eq!(overview["checked"], false);
    let shaders = &overview["shaders"];
    let identities = json!(["@builtin::shaders.compute_double", "broken", "fill"]);
    assert_eq!(column(shaders, "identity"), identities);
    assert_eq!(
        column(shaders, "state"),
        json!(["absent", "failed", "ready"])
    );
    assert_eq!(column(shaders, "failingTargets"), json!([0, 1, 0]));
    assert_eq!(column(shaders, "bytes"), json!([0, 0, 20]));

    let fill = run.json("/api/shader?identity=fill");
    let guid = fill["guid"].as_str().unwrap();
    let key = format!("{guid}::data#1");
    assert_eq!(fill["dispatches"], 2);
    assert_eq!(fill["targets"][0]["target"], *key);
    let usage = json!({ "used": true, "read": false, "written": true });
    assert_eq!(fill["bindings"][0]["usage"], usage);

    let files = &run.json("/api/sources?identity=broken")["files"];
    assert_eq!(
        column(files, "role"),
        json!(["shader", "bindings", "generated"])
    );
    assert_eq!(column(&files[0]["marks"], "line"), json!([2]));
    let path = std::path::Path::new(files[0]["path"].as_str().unwrap());
    let written = project.path("broken.computeShader/shader.wgsl");
    assert!(path.is_absolute());
    assert_eq!(
        path.canonicalize().unwrap(),
        written.canonicalize().unwrap()
    );

    let page = run.json("/api/resources?sort=bytes&filter=FILL&limit=1&descending=true");
    assert_eq!(
        (&page["matching"], &page["matchingBytes"]),
        (&json!(2), &json!(20))
    );
    assert_eq!(column(&page["rows"], "key"), json!([key]));
    assert_eq!(column(&page["rows"], "ownerIdentity"), json!(["fill"]));
    let owner = json!({ "guid": guid, "identity": "fill", "count": 2, "bytes": 20 });
    assert_eq!(run.json("/api/owners"), json!([owner]));

    let old = escaped(&format!("{guid}::data#7"));
    let diagnosis = run.json(&format!("/api/diagnose?key={old}"));
    assert_eq!(diagnosis["reason"], "replaced");
    assert_eq!(diagnosis["current"], *key);

    let preview = run.json(&format!("/api/preview?key={}&count=2", escaped(&key)));
    assert_eq!(preview["kind"], "buffer");
    assert_eq!(
        preview["columns"],
        json!([{ "name": "value", "scalar": "f32" }])
    );
    assert_eq!(preview["words"], json!([[1f32.to_bits()], [0]]));
}

#[test]
fn names_and_sources_full_of_markup_and_control_codes_come_back_as_they_are() {
    const NAME: &str = "<b>\"a\" & 'b'</b>\u{1b}[2J\r\nX-Added: 1\r\n\r\n%41+é#?";
    let project = Project::new();
    let body = format!("// <b>\u{1b}[2J</b>\n{}", BODY.replace("1.0", "</b>"));
    project.shader("a&b=c+d é.computeShader", &body);
    let bytes = String::from_iter(NAME.bytes().map(|byte| format!("\\x{byte:02x}")));
    project.write(
        "main.luau",
        format!(
            r#"local shader = asset.resolve("a&b=c+d é", "computeShader")
            local data = shader:createBuffer("{bytes}", {{ size = 4, readback = true }})
            shader:dispatch({{ buffers = {{ data }}, workgroups = 1 }})
            data:read():wait()
            print("ready")"#
        ),
    );
    let mut run = Inspected::start(&project, &["main.luau", "--watch"]);
    run.printed("ready");

    let row = &run.json(&format!("/api/resources?filter={}", escaped(NAME)))["rows"][0];
    assert_eq!(row["owner"]["name"], NAME);
    let key = row["key"].as_str().unwrap();
    assert_eq!(
        run.json(&format!("/api/preview?key={}", escaped(key)))["key"],
        key
    );
    let identity = escaped(row["ownerIdentity"].as_str().unwrap());
    let shader = run.json(&format!("/api/shader?identity={identity}"));
    assert_eq!(shader["targets"][0]["target"], key);
    let sources = run.json(&format!("/api/sources?identity={identity}"));
    assert_eq!(sources["files"][0]["text"], body);

    let refusal = run.get(&format!("/api/shader?identity={}", escaped(NAME)));
    assert!(refusal.head.contains("Content-Type: application/json\r\n"));
    assert!(!refusal.head.contains("X-Added") && !refusal.body.contains(char::is_control));
    let error = json!({ "error": format!("no shader has the identity '{NAME}'") });
    assert_eq!(serde_json::from_str::<Value>(&refusal.body).unwrap(), error);
}

#[test]
fn a_checked_run_shows_its_messages_and_still_prints_them() {
    let project = Project::new();
    let body = BODY.replace("data[0] = 1.0;", "zero_print(\"<{}>\", 7u); data[0] = 1.0;");
    project.shader("fill.computeShader", &body);
    project.shader("broken.computeShader", BODY);
    let wait = "while vfs.contentVersion('stop') == 0 do task.wait(0.01) end";
    project.write("main.luau", format!("{SCRIPT}{wait}"));
    let mut run = Inspected::start(&project, &["main.luau", "--checked"]);
    run.printed("ready");
    assert_eq!(run.json("/api/overview")["checked"], true);
    let print = json!({
        "shader": "fill", "kind": "print", "file": "fill.computeShader/shader.wgsl",
        "line": 2, "invocation": [0, 0, 0], "text": "<7>",
    });
    let messages = &run.json("/api/shader?identity=fill")["messages"];
    assert_eq!(*messages, json!([print, print]));
    project.write("stop", "");
    let (_, told) = run.end();
    assert_eq!(told.matches("<7>").count(), 2, "{told}");
}

#[test]
fn a_crowd_that_asks_for_the_memory_report_is_answered_in_full() {
    let project = Project::new();
    project.write(
        "main.luau",
        r#"local held = {}
        for i = 1, 150 do
            held[i] = substrate.createBuffer({ name = "tile" .. i, type = "u32", len = 1 })
        end
        for _ = 1, 4 do task.wait() end
        print("ready")
        while #held > 0 do task.wait(1) end"#,
    );
    let mut run = Inspected::start(&project, &["main.luau"]);
    run.printed("ready");
    let before = run.json("/api/memory");
    assert_eq!(before["reclaimable"].as_array().unwrap().len(), 100);
    assert_eq!(before["reclaimableCount"], 150);
    assert_eq!(
        column(&before["reclaimableGroups"], "name"),
        json!(["tile*"])
    );

    // More than it has places for.
    let crowd = Vec::from_iter((0..100).map(|_| run.open(&run.request("/api/memory"))));
    for client in crowd {
        let answer = std::io::read_to_string(client).unwrap();
        let (_, body) = answer.split_once("\r\n\r\n").expect("an answer");
        let report: Value = serde_json::from_str(body).unwrap();
        assert_eq!(report["nominalBytes"], 600, "{report}");
        assert!(report["frame"].as_u64() > before["frame"].as_u64());
    }
}
