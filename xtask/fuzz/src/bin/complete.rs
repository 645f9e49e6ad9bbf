//! Complete WGSL, with its own `@group` lines, from which the bindings are read.

#![no_main]

use compute_fuzz::{Folder, limits};
use compute_wgsl::{Shader, domain_of};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let folder = Folder::read(input);
    let main = folder.file("shader.wgsl");
    let marked = format!("// @domain: compute\n{}", main.text);
    assert_eq!(domain_of(&marked), Some("compute"));
    assert!(domain_of(&main.text).is_none_or(|domain| !domain.is_empty()));

    let outcome = Shader::from_complete(main, None, &folder, &limits()).and_then(|shader| {
        let generated = folder.check_shader(&shader)?;
        let mut declared = shader.schema().bindings.iter().map(|it| &it.name);
        let mut bound = generated.slots().iter().map(|slot| &slot.name);
        // One entry point among several binds only what it reaches.
        match shader.entry_points().len() {
            1 => assert!(declared.eq(bound)),
            _ => assert!(bound.all(|name| declared.any(|it| it == name))),
        }
        Ok(())
    });
    if let Err(errors) = outcome {
        folder.check_errors(&errors);
    }
});
