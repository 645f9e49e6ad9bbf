//! The line `// @checks: race=false`, which does for complete WGSL what `checks` does in `bindings.yaml`.

use compute_schema::{Checks, Position};

use super::shader::Shader;
use crate::text::{Diagnostic, quote};

impl Shader {
    /// The checks that the shader gets in checked mode.
    pub(crate) fn checks(&self) -> Result<Checks, Diagnostic> {
        let (mut checks, file) = (self.schema().checks, self.body().code().main());
        for (text, line) in file.text.lines().zip(1..) {
            let setting = text
                .trim_start()
                .strip_prefix("//")
                .and_then(|it| it.split_once(':'));
            let Some((_, list)) = setting.filter(|it| it.0.trim().eq_ignore_ascii_case("@checks"))
            else {
                continue;
            };
            let spaced = list.replace('=', " = ").replace(',', " ");
            for words in Vec::from_iter(spaced.split_whitespace()).chunks(3) {
                let column = text
                    .find(words[0])
                    .map_or(0, |at| text[..at].chars().count()) as u32
                    + 1;
                let refuse = |message| Diagnostic::new(file, Position { line, column }, message);
                let Some(check) = checks.named(&words[0].to_ascii_lowercase()) else {
                    let names = Checks::NAMES.map(quote).join(", ");
                    return Err(refuse(format!(
                        "there is no check {}; the checks are {names}",
                        quote(words[0])
                    )));
                };
                let value = match words {
                    [_, "=", value] => value.to_ascii_lowercase().parse().ok(),
                    _ => None,
                };
                *check = value
                    .ok_or_else(|| refuse(format!("write `{0}=false` or `{0}=true`", words[0])))?;
            }
        }
        Ok(checks)
    }
}
