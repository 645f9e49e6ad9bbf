//! Direct3D's two compilers, called as wgpu calls them.

use std::{fmt, slice};

use windows::Win32::Graphics::Direct3D::{Dxc, Fxc, ID3DInclude};
use windows::core::{HSTRING, PCSTR, PCWSTR};

/// A text, and what its first line says of it.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    text: &'a str,
    stage: &'a str,
    shader_model: &'a str,
    entry_point: &'a str,
}

impl<'a> Source<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let mut words = text.lines().next()?.strip_prefix("// ")?.split(' ');
        Some(Self {
            text,
            stage: words.next()?,
            shader_model: words.next()?,
            entry_point: words.next()?,
        })
    }

    /// The compilers that have the text's shader model.
    pub(crate) fn compilers(&self) -> &'static [Compiler] {
        match self.shader_model {
            "5_1" => &[Compiler::Fxc, Compiler::Dxc],
            _ => &[Compiler::Dxc],
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Compiler {
    Fxc,
    Dxc,
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fxc => "FXC",
            Self::Dxc => "DXC",
        })
    }
}

impl Compiler {
    /// The error is what the compiler said.
    pub(crate) fn compile(self, source: Source<'_>) -> Result<(), String> {
        match self {
            Self::Fxc => fxc(source),
            Self::Dxc => match dxc(source) {
                Ok(errors) if errors.is_empty() => Ok(()),
                Ok(errors) => Err(errors),
                Err(error) => Err(error.to_string()),
            },
        }
    }
}

fn fxc(source: Source<'_>) -> Result<(), String> {
    let entry_point = format!("{}\0", source.entry_point);
    let target = format!("{}_5_1\0", source.stage);
    let (mut code, mut messages) = (None, None);
    // SAFETY: the text has the given length, both names end in a zero, and all outlive the call.
    let outcome = unsafe {
        Fxc::D3DCompile(
            source.text.as_ptr().cast(),
            source.text.len(),
            windows::core::s!("hlsl"),
            None,
            None::<&ID3DInclude>,
            PCSTR(entry_point.as_ptr()),
            PCSTR(target.as_ptr()),
            Fxc::D3DCOMPILE_ENABLE_STRICTNESS,
            0,
            &mut code,
            Some(&mut messages),
        )
    };
    outcome.map_err(|error| {
        let Some(blob) = messages else {
            return error.to_string();
        };
        // SAFETY: a blob owns as many bytes as it says, for as long as it lives.
        let bytes =
            unsafe { slice::from_raw_parts(blob.GetBufferPointer().cast(), blob.GetBufferSize()) };
        let messages = String::from_utf8_lossy(bytes);
        let errors = messages.lines().filter(|line| !line.contains(": warning "));
        Vec::from_iter(errors).join("\n").replace('\0', "")
    })
}

/// Gives DXC's errors. As for wgpu, a text with none has compiled.
fn dxc(source: Source<'_>) -> windows::core::Result<String> {
    let (entry_point, target) = (source.entry_point, format!("{}_6_0", source.stage));
    let arguments = format!("-E {entry_point} -T {target} -HV 2018 -no-warnings -Ges");
    let arguments = Vec::from_iter(arguments.split(' ').map(HSTRING::from));
    let arguments = Vec::from_iter(arguments.iter().map(|it| PCWSTR(it.as_ptr())));
    let buffer = Dxc::DxcBuffer {
        Ptr: source.text.as_ptr().cast(),
        Size: source.text.len(),
        Encoding: Dxc::DXC_CP_UTF8.0,
    };
    // SAFETY: the class has this interface. The text and the arguments outlive the compile, and the
    // blob of errors outlives its slice.
    unsafe {
        let compiler: Dxc::IDxcCompiler3 = Dxc::DxcCreateInstance(&Dxc::CLSID_DxcCompiler)?;
        let result: Dxc::IDxcResult = compiler.Compile(&buffer, Some(&arguments), None)?;
        if result.GetStatus()?.is_ok() {
            return Ok(String::new());
        }
        let blob = result.GetErrorBuffer()?;
        let bytes = slice::from_raw_parts(blob.GetBufferPointer().cast(), blob.GetBufferSize());
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
