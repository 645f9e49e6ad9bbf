//! The handles that each kind of expression and statement holds.

use std::collections::{HashMap, HashSet};

use naga::{
    AtomicFunction, Expression, Function, GatherMode, Handle, HitObjectFunction, ImageQuery,
    RayPipelineFunction, RayQueryFunction, SampleLevel, Span, Statement,
};

use super::walk::{blocks, result_of, statements};

type Operand = Handle<Expression>;

/// What takes an expression's value.
#[derive(Clone, Copy)]
pub(crate) enum User<'a> {
    Expression(Operand),
    Statement(&'a Statement, Span),
}

/// The users of each expression that has any: expressions first, and once for each time they take it.
pub(crate) type Users<'a> = HashMap<Operand, Vec<User<'a>>>;

pub(crate) fn users(function: &Function) -> Users<'_> {
    let mut users = Users::new();
    for (handle, expression) in function.expressions.iter() {
        let user = User::Expression(handle);
        visit_operands(&mut expression.clone(), |it| {
            users.entry(*it).or_default().push(user)
        });
    }
    for (statement, span) in statements(&function.body) {
        let mut add = |operand| {
            if Some(operand) != result_of(statement) {
                users
                    .entry(operand)
                    .or_default()
                    .push(User::Statement(statement, span));
            }
        };
        match *statement {
            Statement::If { condition, .. } => add(condition),
            Statement::Switch { selector, .. } => add(selector),
            Statement::Loop { break_if, .. } => break_if.into_iter().for_each(add),
            _ if blocks(statement).is_empty() => {
                visit_statement_operands(&mut statement.clone(), |it| add(*it))
            }
            _ => {}
        }
    }
    users
}

/// The expressions of a function that another expression, or a statement, takes.
pub(crate) fn used_values(function: &Function) -> HashSet<Operand> {
    users(function).into_keys().collect()
}

pub(crate) fn visit_operands(expression: &mut Expression, mut visit: impl FnMut(&mut Operand)) {
    use Expression as E;
    let visit = &mut visit;
    match expression {
        E::Literal(_)
        | E::Constant(_)
        | E::Override(_)
        | E::ZeroValue(_)
        | E::FunctionArgument(_)
        | E::GlobalVariable(_)
        | E::LocalVariable(_)
        | E::CallResult(_)
        | E::AtomicResult { .. }
        | E::WorkGroupUniformLoadResult { .. }
        | E::RayQueryProceedResult
        | E::SubgroupBallotResult
        | E::SubgroupOperationResult { .. } => {}
        E::AccessIndex { base: only, .. }
        | E::Splat { value: only, .. }
        | E::Swizzle { vector: only, .. }
        | E::Load { pointer: only }
        | E::Unary { expr: only, .. }
        | E::Derivative { expr: only, .. }
        | E::Relational { argument: only, .. }
        | E::As { expr: only, .. }
        | E::Bitcast { expr: only, .. }
        | E::ArrayLength(only)
        | E::RayQueryVertexPositions { query: only, .. }
        | E::RayQueryGetIntersection { query: only, .. }
        | E::HitObjectQuery {
            hit_object: only, ..
        } => visit(only),
        E::Compose { components, .. } => components.iter_mut().for_each(visit),
        E::Access { base, index } => each([base, index], [], visit),
        E::Binary { left, right, .. } => each([left, right], [], visit),
        E::Select {
            condition,
            accept,
            reject,
        } => each([condition, accept, reject], [], visit),
        E::Math {
            arg,
            arg1,
            arg2,
            arg3,
            ..
        } => each([arg], [arg1, arg2, arg3], visit),
        E::ImageSample {
            image,
            sampler,
            coordinate,
            array_index,
            offset,
            level,
            depth_ref,
            ..
        } => {
            let optional = [array_index, offset, depth_ref];
            each([image, sampler, coordinate], optional, visit);
            match level {
                SampleLevel::Auto | SampleLevel::Zero => {}
                SampleLevel::Exact(level) | SampleLevel::Bias(level) => visit(level),
                SampleLevel::Gradient { x, y } => each([x, y], [], visit),
            }
        }
        E::ImageLoad {
            image,
            coordinate,
            array_index,
            sample,
            level,
        } => each([image, coordinate], [array_index, sample, level], visit),
        E::ImageQuery { image, query } => match query {
            ImageQuery::Size { level } => each([image], [level], visit),
            ImageQuery::NumLevels | ImageQuery::NumLayers | ImageQuery::NumSamples => visit(image),
        },
        E::CooperativeLoad { data, .. } => each([&mut data.pointer, &mut data.stride], [], visit),
        E::CooperativeMultiplyAdd { a, b, c } => each([a, b, c], [], visit),
    }
}

/// Results count as operands. What the statement's blocks hold, or what it emits, does not.
pub(super) fn visit_statement_operands(
    statement: &mut Statement,
    mut visit: impl FnMut(&mut Operand),
) {
    use Statement as S;
    let visit = &mut visit;
    match statement {
        S::Emit(_)
        | S::Block(_)
        | S::Break
        | S::Continue
        | S::Kill
        | S::ControlBarrier(_)
        | S::MemoryBarrier(_) => {}
        S::If { condition, .. } => visit(condition),
        S::Switch { selector, .. } => visit(selector),
        S::Loop { break_if, .. } => each([], [break_if], visit),
        S::Return { value } => each([], [value], visit),
        S::Store { pointer, value } => each([pointer, value], [], visit),
        S::ImageStore {
            image,
            coordinate,
            array_index,
            value,
        }
        | S::ImageAtomic {
            image,
            coordinate,
            array_index,
            value,
            ..
        } => each([image, coordinate, value], [array_index], visit),
        S::Atomic {
            pointer,
            fun,
            value,
            result,
        } => {
            if let AtomicFunction::Exchange { compare } = fun {
                each([], [compare], visit);
            }
            each([pointer, value], [result], visit);
        }
        S::WorkGroupUniformLoad { pointer, result } => each([pointer, result], [], visit),
        S::Call {
            arguments, result, ..
        } => arguments.iter_mut().chain(result).for_each(visit),
        S::DebugPrintf { arguments, .. } => arguments.iter_mut().for_each(visit),
        S::SubgroupBallot { result, predicate } => each([result], [predicate], visit),
        S::SubgroupCollectiveOperation {
            argument, result, ..
        }
        | S::SubgroupBallotFindBit {
            argument, result, ..
        } => each([argument, result], [], visit),
        S::SubgroupGather {
            mode,
            argument,
            result,
        } => {
            match mode {
                GatherMode::BroadcastFirst | GatherMode::QuadSwap(_) => {}
                GatherMode::Broadcast(lane)
                | GatherMode::Shuffle(lane)
                | GatherMode::ShuffleDown(lane)
                | GatherMode::ShuffleUp(lane)
                | GatherMode::ShuffleXor(lane)
                | GatherMode::QuadBroadcast(lane) => visit(lane),
            }
            each([argument, result], [], visit);
        }
        S::CooperativeStore { target, data } => {
            each([target, &mut data.pointer, &mut data.stride], [], visit);
        }
        S::RayQuery { query, fun } => match fun {
            RayQueryFunction::Initialize {
                acceleration_structure,
                descriptor,
            } => each([query, acceleration_structure, descriptor], [], visit),
            RayQueryFunction::Proceed { result: other }
            | RayQueryFunction::GenerateIntersection { hit_t: other } => {
                each([query, other], [], visit);
            }
            RayQueryFunction::ConfirmIntersection
            | RayQueryFunction::Terminate
            | RayQueryFunction::Begin => visit(query),
        },
        S::RayPipelineFunction(function) => match function {
            RayPipelineFunction::TraceRay {
                acceleration_structure,
                descriptor,
                payload,
            } => each([acceleration_structure, descriptor, payload], [], visit),
            RayPipelineFunction::ReorderThread { hint, bits } => each([hint, bits], [], visit),
        },
        S::HitObject { hit_object, fun } => {
            visit(hit_object);
            match fun {
                HitObjectFunction::TraceRay {
                    acceleration_structure,
                    descriptor,
                    payload,
                } => each([acceleration_structure, descriptor, payload], [], visit),
                HitObjectFunction::RecordMiss { descriptor: only }
                | HitObjectFunction::RecordFromQuery { query: only }
                | HitObjectFunction::ExecuteShader { payload: only } => visit(only),
                HitObjectFunction::Reorder { hint: Some(hint) } => {
                    each([&mut hint.hint, &mut hint.bits], [], visit);
                }
                HitObjectFunction::Reorder { hint: None } | HitObjectFunction::RecordEmpty => {}
            }
        }
    }
}

fn each<const REQUIRED: usize, const OPTIONAL: usize>(
    required: [&mut Operand; REQUIRED],
    optional: [&mut Option<Operand>; OPTIONAL],
    visit: &mut impl FnMut(&mut Operand),
) {
    let present = optional.into_iter().flatten();
    required.into_iter().chain(present).for_each(visit);
}
