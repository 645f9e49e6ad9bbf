//! Loads and stores the structs of a buffer as whole vectors of 16 bytes, or else of 8.
//!
//! A device checks each access against the buffer's end, so it cannot merge those of neighbouring
//! members. Here the buffer becomes an array of vectors of words, and members are put together from
//! their lanes.
//!
//! That is exact if the element holds only 32-bit numbers, and the code computes no index but the
//! element's. A vector is stored whole only if one row of stores gives all of its members, so that
//! no other invocation's store can be undone. Padding keeps the bytes that it had.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;

use naga::{
    AddressSpace, ArraySize, Expression, GlobalVariable, Handle, Module, Scalar, Span, Statement,
    Type, TypeInner, UniqueArena, VectorSize,
};

use crate::ir::{self, Builder, Edit, Place, Value};

/// A larger element is likely to be used a few members at a time.
const MOST_BYTES: u32 = 256;

/// The buffers of structs that the code uses, each with the reason against vectors, if there is one.
pub(super) fn struct_buffers(
    module: &Module,
) -> Vec<(Handle<GlobalVariable>, Option<&'static str>)> {
    let mut types = module.types.clone();
    let mut found = Vec::new();
    for (handle, global) in module.global_variables.iter() {
        let Some(List {
            depth,
            element,
            stride,
        }) = List::of(&types, global.ty).filter(|_| is_storage(global))
        else {
            continue;
        };
        let is_indexed = || {
            let pointers = ir::functions(module).flat_map(|function| {
                let all = function.expressions.iter();
                all.filter_map(|(pointer, _)| Place::of(&function.expressions, pointer))
            });
            let mut own = pointers.filter(|it| it.global == handle);
            own.any(|it| it.steps.iter().skip(depth + 1).any(Option::is_none))
        };
        let obstacle = if stride % 8 != 0 || stride > MOST_BYTES {
            Some("its element's size is no multiple of 8 bytes, or is over 256")
        } else if words(&mut types, element, 0).is_none() {
            Some("its element holds an atomic, or a number that is not of 32 bits")
        } else {
            is_indexed().then_some("the code computes an index inside its element")
        };
        found.push((handle, obstacle));
    }
    found
}

fn is_storage(global: &GlobalVariable) -> bool {
    matches!(global.space, AddressSpace::Storage { .. })
}

/// An array of structs whose length is the buffer's to say.
#[derive(Clone, Copy)]
struct List {
    /// 0 if the array is all of its buffer, and 1 if it is the last member.
    depth: usize,
    element: Handle<Type>,
    stride: u32,
}

impl List {
    fn of(types: &UniqueArena<Type>, buffer: Handle<Type>) -> Option<Self> {
        let (depth, array) = match &types[buffer].inner {
            TypeInner::Struct { members, .. } => (1, members.last()?.ty),
            _ => (0, buffer),
        };
        let TypeInner::Array {
            base: element,
            size: ArraySize::Dynamic,
            stride,
        } = types[array].inner
        else {
            return None;
        };
        matches!(types[element].inner, TypeInner::Struct { .. }).then_some(Self {
            depth,
            element,
            stride,
        })
    }
}

/// The members, elements, columns or lanes of a type, each with its offset in words.
fn parts(types: &mut UniqueArena<Type>, ty: Handle<Type>) -> Vec<(u32, Handle<Type>)> {
    let (count, step, part) = match types[ty].inner {
        TypeInner::Struct { ref members, .. } => {
            return members.iter().map(|it| (it.offset / 4, it.ty)).collect();
        }
        TypeInner::Array {
            base,
            size: ArraySize::Constant(count),
            stride,
        } => (count.get(), stride / 4, base),
        TypeInner::Matrix {
            columns,
            rows: size,
            scalar,
        } => {
            let column = ir::intern(types, TypeInner::Vector { size, scalar });
            (columns.into(), u32::from(size).next_power_of_two(), column)
        }
        TypeInner::Vector { size, scalar } => {
            (size.into(), 1, ir::intern(types, TypeInner::Scalar(scalar)))
        }
        _ => return Vec::new(),
    };
    (0..count).map(|index| (index * step, part)).collect()
}

/// The words that hold the numbers of a value at this offset, if all are plain and of 32 bits.
fn words(types: &mut UniqueArena<Type>, ty: Handle<Type>, at: u32) -> Option<Vec<u32>> {
    if let TypeInner::Scalar(scalar) = types[ty].inner {
        return (scalar.width == 4).then(|| vec![at]);
    }
    let mut all = Vec::new();
    for (offset, part) in parts(types, ty) {
        all.extend(words(types, part, at + offset)?);
    }
    (!all.is_empty()).then_some(all)
}

/// Retypes buffers that [`struct_buffers`] has nothing against.
pub(super) fn use_vectors(module: &mut Module, buffers: &[Handle<GlobalVariable>]) {
    let mut types = std::mem::take(&mut module.types);
    let mut layouts = HashMap::new();
    for &handle in buffers {
        let global = &mut module.global_variables[handle];
        if let Some(layout) = Layout::of(&mut types, global.ty) {
            global.ty = layout.buffer;
            layouts.insert(handle, layout);
        }
    }
    for function in ir::functions_mut(module) {
        let mut edit = Vectors {
            word: ir::intern(&mut types, TypeInner::Scalar(Scalar::U32)),
            types: &mut types,
            layouts: &layouts,
            pointers: HashMap::new(),
            padded: HashMap::new(),
            row: None,
        };
        ir::rebuild(function, &mut edit);
    }
    module.types = types;
}

/// How one buffer's elements are cut into vectors.
struct Layout {
    element: Handle<Type>,
    lanes: u32,
    vector: Handle<Type>,
    /// The buffer's new type.
    buffer: Handle<Type>,
    /// The steps from the buffer to its array.
    steps: Vec<Option<u32>>,
    /// For each word of an element, whether it is padding.
    is_padding: Vec<bool>,
}

impl Layout {
    fn of(types: &mut UniqueArena<Type>, old: Handle<Type>) -> Option<Self> {
        let List {
            element, stride, ..
        } = List::of(types, old)?;
        let size = match stride % 16 {
            0 => VectorSize::Quad,
            _ => VectorSize::Bi,
        };
        let (lanes, scalar) = (u32::from(size), Scalar::U32);
        let vector = ir::intern(types, TypeInner::Vector { size, scalar });
        let mut array_of =
            |base, size, stride| ir::intern(types, TypeInner::Array { base, size, stride });
        let count = ArraySize::Constant(NonZeroU32::new(stride / 4 / lanes)?);
        let vectors = array_of(vector, count, 4 * lanes);
        let array = array_of(vectors, ArraySize::Dynamic, stride);
        let (mut buffer, mut steps) = (types[old].clone(), Vec::new());
        match &mut buffer.inner {
            TypeInner::Struct { members, .. } => {
                steps.push(Some(members.len() as u32 - 1));
                members.last_mut()?.ty = array;
            }
            _ => buffer = types[array].clone(),
        }
        let filled = words(types, element, 0)?;
        Some(Self {
            element,
            lanes,
            vector,
            buffer: types.insert(buffer, Span::UNDEFINED),
            steps,
            is_padding: (0..stride / 4).map(|it| !filled.contains(&it)).collect(),
        })
    }
}

/// Where in an element an old pointer leads.
#[derive(Clone, Copy)]
struct Pointer<'a> {
    layout: &'a Layout,
    /// The new pointer to the element's vectors.
    element: Value,
    word: u32,
    ty: Handle<Type>,
}

struct Vectors<'a> {
    types: &'a mut UniqueArena<Type>,
    word: Handle<Type>,
    layouts: &'a HashMap<Handle<GlobalVariable>, Layout>,
    /// By old handle.
    pointers: HashMap<Value, Pointer<'a>>,
    /// The vectors with padding, by element and number. Each is loaded along with its element's
    /// pointer, ahead of any store, and a driver drops those that nothing uses.
    padded: HashMap<(Value, u32), Value>,
    /// The latest stores, which are all to one element, and the words that they give.
    row: Option<(Pointer<'a>, BTreeMap<u32, Value>)>,
}

impl Edit for Vectors<'_> {
    fn expression(&mut self, builder: &mut Builder<'_>, old: Value) -> Value {
        match builder.old()[old] {
            Expression::Load { pointer } if let Some(&from) = self.pointers.get(&pointer) => {
                self.load(builder, from, &mut HashMap::new())
            }
            Expression::AccessIndex { base, index }
                if let Some(&whole) = self.pointers.get(&base) =>
            {
                let (offset, ty) = parts(self.types, whole.ty)[index as usize];
                let word = whole.word + offset;
                self.pointers.insert(old, Pointer { word, ty, ..whole });
                whole.element
            }
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. }
                if let Some(array) = Place::of(builder.old(), base)
                    && let Some(layout) = self.layouts.get(&array.global)
                    && layout.steps == array.steps =>
            {
                let element = builder.copy(old);
                for (number, words) in (0..).zip(layout.is_padding.chunks(layout.lanes as usize)) {
                    if words.contains(&true) {
                        let vector = builder.part(element, number);
                        self.padded.insert((element, number), builder.load(vector));
                    }
                }
                let pointer = Pointer {
                    layout,
                    element,
                    word: 0,
                    ty: layout.element,
                };
                self.pointers.insert(old, pointer);
                element
            }
            _ => builder.copy(old),
        }
    }

    fn statement(&mut self, builder: &mut Builder<'_>, mut statement: Statement) {
        if let Statement::Store { pointer, value } = statement
            && let Some(&to) = self.pointers.get(&pointer)
        {
            if self
                .row
                .as_ref()
                .is_some_and(|it| it.0.element != to.element)
            {
                self.end_of_row(builder);
            }
            let mut given = self.row.take().map(|it| it.1).unwrap_or_default();
            let value = builder.new_handle(value);
            self.take_apart(builder, to, value, &mut given);
            self.row = Some((to, given));
        } else {
            self.end_of_row(builder);
            builder.translate(&mut statement);
            builder.push(statement);
        }
    }

    fn end_of_row(&mut self, builder: &mut Builder<'_>) {
        let Some((
            Pointer {
                layout, element, ..
            },
            given,
        )) = self.row.take()
        else {
            return;
        };
        let given = Vec::from_iter(given);
        for words in given.chunk_by(|this, next| this.0 / layout.lanes == next.0 / layout.lanes) {
            let number = words[0].0 / layout.lanes;
            let (first, vector) = (number * layout.lanes, builder.part(element, number));
            let find = |lane: u32| words.iter().find(|it| it.0 == first + lane).map(|it| it.1);
            let is_known =
                |lane| find(lane).is_some() || layout.is_padding[(first + lane) as usize];
            if (0..layout.lanes).all(is_known) {
                let lanes = (0..layout.lanes).map(|lane| {
                    find(lane)
                        .unwrap_or_else(|| builder.part(self.padded[&(element, number)], lane))
                });
                let lanes = Vec::from_iter(lanes);
                let whole = builder.compose(layout.vector, lanes);
                builder.store(vector, whole);
            } else {
                for &(word, value) in words {
                    let lane = builder.part(vector, word - first);
                    builder.store(lane, value);
                }
            }
        }
    }
}

impl Vectors<'_> {
    /// Puts a value together. `loaded` has the vectors that its other parts have needed.
    fn load(
        &mut self,
        builder: &mut Builder<'_>,
        from: Pointer<'_>,
        loaded: &mut HashMap<u32, Value>,
    ) -> Value {
        if matches!(self.types[from.ty].inner, TypeInner::Scalar(_)) {
            let number = from.word / from.layout.lanes;
            let vector = *loaded.entry(number).or_insert_with(|| {
                let vector = builder.part(from.element, number);
                builder.load(vector)
            });
            let expr = builder.part(vector, from.word % from.layout.lanes);
            return builder.add(Expression::Bitcast { expr, ty: from.ty });
        }
        let values = parts(self.types, from.ty).into_iter().map(|(offset, ty)| {
            let word = from.word + offset;
            self.load(builder, Pointer { word, ty, ..from }, loaded)
        });
        let values = Vec::from_iter(values);
        builder.compose(from.ty, values)
    }

    /// Adds the words of a value to `given`.
    fn take_apart(
        &mut self,
        builder: &mut Builder<'_>,
        to: Pointer<'_>,
        value: Value,
        given: &mut BTreeMap<u32, Value>,
    ) {
        if matches!(self.types[to.ty].inner, TypeInner::Scalar(_)) {
            let (expr, ty) = (value, self.word);
            given.insert(to.word, builder.add(Expression::Bitcast { expr, ty }));
        }
        for (index, (offset, ty)) in (0..).zip(parts(self.types, to.ty)) {
            let (word, part) = (to.word + offset, builder.part(value, index));
            self.take_apart(builder, Pointer { word, ty, ..to }, part, given);
        }
    }
}
