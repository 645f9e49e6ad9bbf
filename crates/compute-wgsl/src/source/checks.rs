//! The comment `// @checks: race=false`, which says in WGSL what `checks` says in `bindings.yaml`.

use compute_schema::Checks;

use super::shader::Shader;
use crate::syntax::line_comments;
use crate::text::{Diagnostic, quote};

impl Shader {
    /// The checks that the shader gets in checked mode.
    pub(crate) fn checks(&self) -> Result<Checks, Diagnostic> {
        let mut checks = self.schema().checks;
        for file in self
            .body()
            .files()
            .iter()
            .filter(|it| it.text.to_ascii_lowercase().contains("@check"))
        {
            for comment in line_comments(&file.text) {
                let text = file.text[comment.clone()].trim_start_matches('/');
                let setting = text
                    .split("//")
                    .next()
                    .unwrap_or_default()
                    .to_ascii_lowercase();
                let words = setting.split(|it: char| it.is_whitespace() || ":=,;{}".contains(it));
                let words = Vec::from_iter(words.filter(|it| !it.is_empty()));
                let ["@checks" | "@check", ref pairs @ ..] = words[..] else {
                    continue;
                };
                let refuse = |message| {
                    let error = Diagnostic::new(file, file.position(comment.start), message);
                    error.with_note("the form is `// @checks: race=false, nan=false`")
                };
                for pair in pairs.chunks(2) {
                    let Some(check) = checks.named(pair[0]) else {
                        let names = Checks::NAMES.map(quote).join(", ");
                        return Err(refuse(format!(
                            "there is no check {}; the checks are {names}",
                            quote(pair[0])
                        )));
                    };
                    let value = pair.get(1).and_then(|it| it.parse().ok());
                    *check = value.ok_or_else(|| {
                        refuse(format!("{} must be `true` or `false`", quote(pair[0])))
                    })?;
                }
            }
        }
        Ok(checks)
    }
}
