//! The aliases and constants that `specialize` parameters become.

use compute_schema::{Choice, Element};

use crate::source::Shader;
use crate::text::{MappedText, Origin};

pub(super) fn write(out: &mut MappedText, shader: &Shader) {
    let file = shader.schema_file();
    let mut gap = "\n";
    for (parameter, choice) in shader.choices() {
        if let Choice::Source(_) = choice {
            continue;
        }
        out.push_glue(std::mem::take(&mut gap));
        let (name, origin) = (&parameter.name, Origin::Generated(parameter.position));
        let mut push = |text: String| out.push(&text, file, origin.clone());
        match &choice {
            // It may name the author's own types, which generated text may not.
            Choice::Type(Element::Other(text)) => {
                push(format!("alias {name} = "));
                out.push(text, file, Origin::Quoted(parameter.position));
                out.push_glue(";\n");
            }
            Choice::Type(element) => push(format!("alias {name} = {element};\n")),
            Choice::Name { index, .. } => {
                for (index, constant) in parameter.constant_names().iter().enumerate() {
                    push(format!("const {constant} = {index}u;\n"));
                }
                push(format!("const {name} = {index}u;\n"));
            }
            value => push(format!("const {name} = {value};\n")),
        }
    }
}
