//! What evaluating an expression touches, and what is known of its value.

use naga::{Expression, Handle, TypeInner};

use super::binding::BindingUsage;
use super::calls::{Part, Touch, Walk};
use super::value::{Value, component};

impl Walk<'_, '_> {
    /// What is known of an expression that is in scope.
    pub(super) fn value(&self, handle: Handle<Expression>) -> Value {
        let module = self.calls.module;
        match self.function.expressions[handle] {
            Expression::Literal(literal) => Value::of_literal(literal),
            Expression::ZeroValue(ty) => Value::zero(&module.types[ty].inner),
            Expression::Constant(constant) => {
                Value::of_global(module, module.constants[constant].init)
            }
            Expression::FunctionArgument(index) => {
                let given = self.arguments.get(index as usize);
                given.copied().unwrap_or(Value::Unknown)
            }
            _ => self.values[handle.index()],
        }
    }

    /// The value of an expression that is taken whole: stored, passed, returned or built into
    /// another. Apart from taking a member, nothing else can be done with a struct.
    pub(super) fn consume(&mut self, handle: Handle<Expression>) -> Value {
        match self.value(handle) {
            Value::Loaded(pointer) => {
                self.touch(pointer, BindingUsage::READ);
                Value::Unknown
            }
            value => value,
        }
    }

    /// Records an access through a pointer, or to a texture or sampler.
    pub(super) fn touch(&mut self, mut handle: Handle<Expression>, how: BindingUsage) {
        let mut part = Part::Whole;
        loop {
            match self.function.expressions[handle] {
                Expression::Access { base, .. } => {
                    handle = base;
                    part = Part::Whole;
                }
                Expression::AccessIndex { base, index } => {
                    handle = base;
                    part = Part::Member(index);
                }
                Expression::GlobalVariable(global) => {
                    let ty = self.calls.module.global_variables[global].ty;
                    self.summary.types.push(ty);
                    return self.summary.touches.push(Touch { global, part, how });
                }
                Expression::FunctionArgument(index) => {
                    return self.summary.arguments[index as usize].add(how);
                }
                Expression::LocalVariable(local) => {
                    let ty = self.function.local_variables[local].ty;
                    return self.summary.types.push(ty);
                }
                _ => return self.is_opaque = true,
            }
        }
    }

    /// Evaluates one expression of an `Emit`.
    pub(super) fn emit(&mut self, handle: Handle<Expression>) {
        self.note_type(handle);
        self.values[handle.index()] = match self.function.expressions[handle] {
            Expression::Load { pointer } => self.load(pointer),
            Expression::AccessIndex { base, index } => self.member(base, Some(index)),
            Expression::Access { base, index } => self.member(base, self.value(index).index()),
            Expression::Unary { op, expr } => self.value(expr).unary(op),
            Expression::Binary { op, left, right } => {
                self.value(left).binary(op, self.value(right))
            }
            Expression::As { expr, target } => self.value(expr).convert(target),
            Expression::Select {
                condition,
                accept,
                reject,
            } => self
                .value(condition)
                .select(self.consume(accept), self.consume(reject)),
            ref other => {
                self.touch_operands(other);
                Value::Unknown
            }
        };
    }

    fn touch_operands(&mut self, expression: &Expression) {
        match *expression {
            Expression::Compose { ref components, .. } => {
                for &component in components {
                    self.consume(component);
                }
            }
            Expression::ImageSample { image, sampler, .. } => {
                self.touch(image, BindingUsage::READ);
                self.touch(sampler, BindingUsage::READ);
            }
            Expression::ImageLoad { image, .. } => self.touch(image, BindingUsage::READ),
            Expression::ImageQuery { image, .. } => self.touch(image, BindingUsage::MEASURED),
            Expression::ArrayLength(array) => self.touch(array, BindingUsage::MEASURED),
            Expression::Splat { .. }
            | Expression::Swizzle { .. }
            | Expression::Relational { .. }
            | Expression::Math { .. }
            | Expression::Bitcast { .. }
            | Expression::RayQueryGetIntersection { .. }
            | Expression::RayQueryVertexPositions { .. } => {}
            _ => self.is_opaque = true,
        }
    }

    fn load(&mut self, pointer: Handle<Expression>) -> Value {
        let module = self.calls.module;
        if let Expression::GlobalVariable(global) = self.function.expressions[pointer]
            && let ty = &module.types[module.global_variables[global].ty]
            && let TypeInner::Struct { .. } = ty.inner
        {
            self.read_part(pointer, Part::Undecided);
            return Value::Loaded(pointer);
        }
        self.touch(pointer, BindingUsage::READ);
        match self.function.expressions[pointer] {
            // naga allows `&(a && b)`, and whatever else uses that pointer may store through it.
            Expression::LocalVariable(local) if self.info[pointer].ref_count == 1 => {
                self.locals[local.index()]
            }
            _ => Value::Unknown,
        }
    }

    fn read_part(&mut self, variable: Handle<Expression>, part: Part) {
        if let Expression::GlobalVariable(global) = self.function.expressions[variable] {
            self.summary.touches.push(Touch {
                global,
                part,
                how: BindingUsage::READ,
            });
        }
    }

    fn member(&mut self, base: Handle<Expression>, index: Option<u32>) -> Value {
        let module = self.calls.module;
        self.note_type(base);
        let Some(index) = index else {
            self.consume(base);
            return Value::Unknown;
        };
        let part = match self.value(base) {
            Value::Loaded(variable) => {
                self.read_part(variable, Part::Member(index));
                None
            }
            Value::Composite(whole) => component(module, &module.global_expressions[whole], index)
                .map(|part| Value::of_global(module, part)),
            _ => component(module, &self.function.expressions[base], index)
                .map(|part| self.consume(part)),
        };
        part.unwrap_or(Value::Unknown)
    }

    fn note_type(&mut self, handle: Handle<Expression>) {
        if let Some(ty) = self.info[handle].ty.handle()
            && let TypeInner::Struct { .. } | TypeInner::Array { .. } =
                self.calls.module.types[ty].inner
        {
            self.summary.types.push(ty);
        }
    }
}
