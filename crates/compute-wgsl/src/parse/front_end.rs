//! naga's front end, with nothing around it.

use naga::Module;
use naga::front::wgsl::{Frontend, Options, ParseError};
use naga::valid::Capabilities;

pub(super) fn parse_unguarded(
    text: &str,
    capabilities: Capabilities,
) -> Result<Module, ParseError> {
    Frontend::new_with_options(Options {
        capabilities,
        ..Options::new()
    })
    .parse(text)
}
