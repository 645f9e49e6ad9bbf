//! The arguments of a launch.

use std::fmt;
use std::sync::Arc;

use compute_gpu::{Bind, Buffer, Dispatch, Imported, Sampler, Texture, Value, Workgroups};
use compute_schema::text::truncate;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::ArgumentError;
use crate::Table;

/// What a launch is given under one name, or runs over. It is made with `From`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Arg {
    /// A buffer, a view of one, or a table of columns.
    Buffer(Buffer),
    /// Any other resource.
    Resource(Bind),
    /// A mesh.
    Mesh(Arc<dyn Vertices>),
    /// A number.
    Number(f64),
    /// A boolean.
    Bool(bool),
    /// The numbers of a vector, a matrix or a uniform's fields, in order and without padding.
    Numbers(Vec<f64>),
    /// A list that holds more than numbers, for an array or a matrix in a uniform.
    List(Vec<Arg>),
    /// The fields of a uniform's struct, by name. Those that are left out are zero.
    Fields(Vec<(SmolStr, Arg)>),
    /// A script's [vector](Value::Vector).
    Vector([f32; 3]),
    /// A resource's key or name, a scene's channel, a colour, or a `specialize` choice.
    Text(SmolStr),
}

/// A mesh, as a launch needs it.
pub trait Vertices: fmt::Debug + Send + Sync {
    /// The number of vertices.
    ///
    /// # Errors
    ///
    /// The mesh is gone.
    fn count(&self) -> Result<u32, ArgumentError>;

    /// Fills the slots of a `vertices` binding.
    fn supply(&self, call: &mut Dispatch);

    /// Notes that a launch which writes the vertices has been queued.
    fn note_write(&self);
}

/// What to launch a shader with. The arguments can be kept and launched again and again.
#[derive(Clone, Debug, Default)]
pub struct LaunchArgs {
    pub(super) named: SmallVec<[(SmolStr, Arg); 6]>,
    pub(super) params: Vec<(SmolStr, Value)>,
    pub(super) over: Option<Arg>,
    pub(super) workgroups: Option<Box<Workgroups>>,
    pub(super) entry: Option<SmolStr>,
    pub(super) keep: Vec<SmolStr>,
    pub(super) label: Option<Arc<str>>,
}

impl LaunchArgs {
    /// No arguments yet.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a binding, a param, a `specialize` parameter or an `override` its value. Of two values
    /// for one name, the later counts.
    #[inline]
    pub fn arg(&mut self, name: &str, value: impl Into<Arg>) -> &mut Self {
        match self.named.iter_mut().find(|(known, _)| known == name) {
            Some((_, earlier)) => *earlier = value.into(),
            None => self.named.push((name.into(), value.into())),
        }
        self
    }

    /// The value that [`arg`](Self::arg) has given this name.
    pub fn get(&self, name: &str) -> Option<&Arg> {
        let found = self.named.iter().find(|(known, _)| known == name);
        found.map(|(_, value)| value)
    }

    /// Each name that [`arg`](Self::arg) has been given, with its value.
    pub fn args(&self) -> impl Iterator<Item = (&str, &Arg)> {
        self.named.iter().map(|(name, value)| (&**name, value))
    }

    /// The value of a param that sizes an output, if it is given.
    pub(super) fn number_for(&self, name: &str) -> Option<Value> {
        let param = self.params.iter().find(|(known, _)| known == name);
        let named = || {
            self.get(name)?
                .value()
                .filter(|it| it.as_number().is_some())
        };
        param.map(|(_, value)| *value).or_else(named)
    }

    /// Takes back the value that [`arg`](Self::arg) has given this name.
    pub fn remove(&mut self, name: &str) -> &mut Self {
        self.named.retain(|(known, _)| known != name);
        self
    }

    /// Gives a param its value, even if a binding has the same name.
    pub fn param(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        self.params.retain(|(known, _)| known != name);
        self.params.push((name.into(), value.into()));
        self
    }

    /// Says which ids to run: a number, up to three numbers, or a resource for its extent, vertex
    /// count, length or live count. Without this, the arguments must all have one extent.
    #[inline]
    pub fn over(&mut self, extent: impl Into<Arg>) -> &mut Self {
        self.over = Some(extent.into());
        self
    }

    /// Runs whole workgroups, as a dispatch does, instead of [`over`](Self::over).
    pub fn workgroups(&mut self, workgroups: impl Into<Workgroups>) -> &mut Self {
        self.workgroups = Some(Box::new(workgroups.into()));
        self
    }

    /// Chooses the `@compute` function. By default that is `main`, or the only one.
    #[inline]
    pub fn entry(&mut self, name: &str) -> &mut Self {
        self.entry = Some(name.into());
        self
    }

    /// Lets a given append output go on from its count, instead of from zero.
    pub fn keep(&mut self, name: &str) -> &mut Self {
        self.keep.push(name.into());
        self
    }

    /// Names the launch in timings, in place of its shader.
    pub fn label(&mut self, label: &str) -> &mut Self {
        self.label = Some(label.into());
        self
    }

    /// About how many bytes the arguments take in memory.
    pub fn bytes(&self) -> usize {
        let names = self.params.iter().map(|(name, _)| name).chain(&self.keep);
        size_of_val(&self.named[..])
            + size_of_val(&self.params[..])
            + self
                .named
                .iter()
                .map(|(name, arg)| name.len() + arg.bytes())
                .sum::<usize>()
            + names.map(SmolStr::len).sum::<usize>()
    }
}

impl Arg {
    /// The fields of a uniform's struct, by name.
    pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Arg)>) -> Self {
        Self::Fields(Vec::from_iter(
            fields.into_iter().map(|(name, value)| (name.into(), value)),
        ))
    }

    /// About how many bytes the argument holds apart from itself.
    fn bytes(&self) -> usize {
        match self {
            Self::Numbers(numbers) => size_of_val(&numbers[..]),
            Self::Text(text) => text.len(),
            Self::List(items) => items.iter().map(|it| size_of_val(it) + it.bytes()).sum(),
            Self::Fields(fields) => fields.iter().map(|it| size_of_val(it) + it.1.bytes()).sum(),
            _ => 0,
        }
    }

    /// The argument as a param's value, if it can be one.
    #[inline]
    pub(super) fn value(&self) -> Option<Value> {
        Some(match self {
            Self::Number(number) => Value::Number(*number),
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Numbers(numbers) => numbers.as_slice().into(),
            Self::Vector(lanes) => Value::Vector(*lanes),
            Self::Text(text) => text.as_str().into(),
            _ => return None,
        })
    }

    /// The error for a name that `takes` something else.
    #[cold]
    pub(super) fn misfit(&self, name: &str, takes: impl Into<String>) -> ArgumentError {
        let given = match self {
            Self::Buffer(buffer) => format!("the buffer '{}'", buffer.label()),
            Self::Resource(bind) if bind.extent().is_some() => "a texture".into(),
            Self::Resource(_) => "a resource".into(),
            Self::Mesh(_) => "a mesh".into(),
            Self::List(_) => "a list that holds more than numbers".into(),
            Self::Fields(_) => "a table of fields".into(),
            Self::Text(text) => format!("the text {:?}", truncate(text, 80)),
            other => other.value().map(|it| it.to_string()).unwrap_or_default(),
        };
        ArgumentError::Misfit {
            name: name.into(),
            takes: takes.into(),
            given,
        }
    }
}

impl From<Value> for Arg {
    #[inline]
    fn from(value: Value) -> Self {
        match value {
            Value::Number(number) => Self::Number(number),
            Value::Bool(flag) => Self::Bool(flag),
            Value::Vector(lanes) => Self::Vector(lanes),
            Value::List(list) => Self::Numbers(list.numbers().unwrap_or(&[f64::NAN]).into()),
            Value::Srgb(bytes) => Self::Text(format!("#{:08x}", u32::from_be_bytes(bytes)).into()),
            _ => Self::Text(SmolStr::default()),
        }
    }
}

macro_rules! conversions {
    ($([$($generics:tt)*] $from:ty => $convert:expr;)*) => {$(
        impl<$($generics)*> From<$from> for Arg {
            #[inline]
            fn from(value: $from) -> Self {
                let convert: fn($from) -> Self = $convert;
                convert(value)
            }
        }
    )*};
}

conversions! {
    [] &Buffer => |buffer| Self::Buffer(buffer.clone());
    [] Buffer => Self::Buffer;
    [] &Table => |table| table.buffer().into();
    [] Bind => |bind| bind.buffer().map_or(Self::Resource(bind), Self::Buffer);
    [] &Texture => |texture| Self::Resource(texture.into());
    [] &Imported => |imported| Self::Resource(imported.into());
    [] &Sampler => |sampler| Self::Resource(sampler.into());
    [] bool => Self::Bool;
    [] &str => |text| Self::Text(text.into());
}

macro_rules! number_conversions {
    ($($number:ty),*) => {$(conversions! {
        [] $number => |number| Self::Number(number as f64);
        [] &[$number] => |numbers| Self::Numbers(numbers.iter().map(|&it| it as f64).collect());
        [const N: usize] [$number; N] => |numbers| numbers.as_slice().into();
        [const C: usize, const R: usize] [[$number; R]; C] => |columns| columns.as_flattened().into();
    })*};
}

number_conversions!(f32, f64, i32, u32, u64, usize);

#[cfg(feature = "glam")]
macro_rules! glam_conversions {
    ($($type:ident),*) => {
        conversions! { $([] glam::$type => |value| Value::from(value).into();)* }
    };
}

#[cfg(feature = "glam")]
glam_conversions!(
    Vec2, Vec3, Vec3A, Vec4, Quat, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Mat2, Mat3, Mat3A,
    Mat4
);
