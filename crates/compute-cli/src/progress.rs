//! Shows a script's `progress` on stderr.

use std::io::{self, IsTerminal};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal;

const STEPS: u64 = 1000;
const TEMPLATE: &str = "{msg} [{wide_bar}] {percent}% ({eta} left)";

/// A bar on a terminal. A log gets a line for each tenth instead.
#[derive(Default)]
pub(crate) struct Progress {
    bar: Option<ProgressBar>,
    last_line: Option<String>,
}

impl Progress {
    pub(crate) fn show(&mut self, share: f64, label: &str) {
        let label = terminal::printable(label).replace(['\n', '\t'], " ");
        if !io::stderr().is_terminal() {
            let line = format!("{label} {}%", (share * 10.0) as u8 * 10);
            if self.last_line.as_ref() != Some(&line) {
                terminal::tell(self.last_line.insert(line).trim_start());
            }
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(TEMPLATE)
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            ProgressBar::new(STEPS)
                .with_style(style.progress_chars("=> "))
                .with_finish(ProgressFinish::AndClear)
        });
        bar.set_message(label);
        bar.set_position((share * STEPS as f64) as u64);
        if share >= 1.0 {
            self.bar = None;
        }
    }
}
