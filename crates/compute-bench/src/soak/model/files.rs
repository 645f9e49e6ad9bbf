//! The versions that a mixer's two files go through.

use fastrand::Rng;

/// What a mixer's files say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Files {
    /// The number of the edit, which a comment holds, so no text comes twice.
    pub(super) revision: u64,
    pub(super) body: Body,
    pub(super) bindings: Bindings,
}

/// The state of `shader.wgsl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Body {
    half_factor: u32,
    pub(super) fault: Option<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// Found as the file is read.
    MissingInclude,
    /// Found only by the compile.
    UnknownName,
}

/// The state of `bindings.yaml`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Bindings {
    pub(super) default_salt: i32,
    /// Whether a spare param moves `salt` within the uniform.
    has_spare_param: bool,
    /// Whether `src` is writable, which makes another list of bindings.
    pub(super) can_write_source: bool,
    pub(super) is_broken: bool,
}

impl Fault {
    pub(super) fn random(rng: &mut Rng) -> Option<Self> {
        [Self::MissingInclude, Self::UnknownName]
            .get(rng.usize(..7))
            .copied()
    }

    pub(super) fn wgsl(fault: Option<Self>, revision: u64) -> String {
        match fault {
            Some(Self::MissingInclude) => format!("#include \"missing_{revision}.wgsl\"\n"),
            Some(Self::UnknownName) => format!("const BROKEN = unknown_{revision};\n"),
            None => format!("// Revision {revision}.\n"),
        }
    }
}

impl Files {
    /// Changes one file, and gives its name and text. A broken file is soon edited again.
    pub(super) fn edit(&mut self, rng: &mut Rng) -> (&'static str, String) {
        self.revision += 1;
        if self.body.fault.is_none() && (self.bindings.is_broken || rng.bool()) {
            self.bindings = Bindings {
                default_salt: rng.i32(..),
                has_spare_param: rng.bool(),
                can_write_source: rng.bool(),
                is_broken: rng.u32(..5) == 0,
            };
            ("bindings.yaml", self.yaml())
        } else {
            self.body = Body {
                half_factor: rng.u32(..4),
                fault: Fault::random(rng),
            };
            ("shader.wgsl", self.wgsl())
        }
    }

    pub(super) fn factor(&self) -> u32 {
        2 * self.body.half_factor + 3
    }

    /// Whether the files get as far as a compile.
    pub(super) fn load(&self) -> bool {
        !self.bindings.is_broken && self.body.fault != Some(Fault::MissingInclude)
    }

    pub(super) fn compile(&self) -> bool {
        !self.bindings.is_broken && self.body.fault.is_none()
    }

    pub(super) fn wgsl(&self) -> String {
        let (main, factor) = (include_str!("../shaders/mix.wgsl"), self.factor());
        let last_line = Fault::wgsl(self.body.fault, self.revision);
        format!("{main}const FACTOR = {factor}u;\n{last_line}")
    }

    pub(super) fn yaml(&self) -> String {
        let Self {
            revision, bindings, ..
        } = self;
        let salt = bindings.default_salt;
        let spare = if bindings.has_spare_param {
            "{ name: spare }, "
        } else {
            ""
        };
        let access = match (bindings.is_broken, bindings.can_write_source) {
            (true, _) => "maybe",
            (_, true) => "read_write",
            (_, false) => "read",
        };
        format!(
            "# Revision {revision}.\n\
             bindings:\n\
             - {{ name: src, element: u32, access: {access} }}\n\
             - {{ name: dst, element: u32, count: n }}\n\
             params: [{spare}{{ name: salt, type: int, default: {salt} }}]\n\
             specialize: [{{ name: STEP, options: [0, 1] }}]\n"
        )
    }
}
