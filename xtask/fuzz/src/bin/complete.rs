//! Complete WGSL, with its own `@group` lines, from which the bindings are read.

#![no_main]

use compute_fuzz::{Folder, limits};
use compute_wgsl::{Shader, is_compute_domain};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let folder = Folder::read(input);
    let main = folder.file("shader.wgsl");
    assert!(is_compute_domain(&format!(
        "// @domain: compute\n{}",
        main.text
    )));
    assert!(!is_compute_domain(&format!("fn\n{}", main.text)));
    assert!(!is_compute_domain(&main.text) || main.text.contains("@domain"));

    let outcome = Shader::from_complete(main, None, &folder, &limits()).and_then(|shader| {
        let generated = folder.check_shader(&shader)?;
        let declared = shader.schema().bindings.iter().map(|it| &it.name);
        assert!(declared.eq(generated.slots().iter().map(|slot| &slot.name)));
        Ok(())
    });
    if let Err(errors) = outcome {
        folder.check_errors(&errors);
    }
});
