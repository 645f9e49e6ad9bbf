//! The live count of an output whose `count` is arithmetic on live counts, such as `2 * n`.

use compute_gpu::{
    Bind, Buffer, BufferDesc, CallError, CopyRange, Dispatch, ElementType, LiveLen, Output, Program,
};
use compute_schema::{SizeExpr, SizeInput, SizeInputs};
use compute_wgsl::Shader;

use super::{Planner, counter_desc, pass_count};
use crate::AbiError;
use crate::interface::{Interface, Role};

/// Works out one formula on the GPU. Each input is the less of a count and a param.
#[derive(Debug)]
pub(crate) struct CountProgram {
    program: Program,
    /// The count of an input that has none.
    all_live: Buffer,
}

impl CountProgram {
    fn new(interface: &Interface, formula: &SizeExpr) -> Result<Self, AbiError> {
        let each =
            |text: fn(usize) -> String| String::from_iter((0..formula.inputs().count()).map(text));
        let counts = each(|at| format!(", {{ name: live{at}, kind: uniform, element: u32 }}"));
        let params = each(|at| format!(", {{ name: most{at}, type: int }}"));
        let inputs = each(|at| format!("min(i32(min(live{at}, 0x7fffffffu)), params.most{at}), "));
        let shader = Shader::from_text(
            &format!(
                "bindings: [{{ name: count, element: u32 }}{counts}]\n\
                 params: [{{ name: room, type: uint }}{params}]"
            ),
            &format!(
                "{}@compute @workgroup_size(1)\n\
                 fn main() {{ count[0] = min(u32(max(size({inputs}), 0)), params.room); }}",
                formula.to_wgsl()
            ),
        )?;
        let word = BufferDesc::new(ElementType::u32(), 1).constant(u32::MAX);
        let all_live = interface.owner.create_buffer("__live", word.unnamed())?;
        let client = interface.owner.client();
        let family = client.create_library_program("@builtin::count", "@builtin::count");
        let program = family.create_variant("count");
        program.compile(shader);
        Ok(Self { program, all_live })
    }
}

/// A size's inputs, with what the calls so far tell of the live counts.
struct Live<'a, 'p>(&'a Planner<'p>);

impl SizeInputs for Live<'_, '_> {
    fn n(&self) -> u64 {
        self.0.n
    }

    fn len_of(&self, binding: usize) -> u64 {
        match self.0.bound[binding].as_deref().map(Buffer::live_len) {
            Some(LiveLen::Known(len)) => len,
            _ => self.0.len_of(binding),
        }
    }

    fn param(&self, param: usize) -> i64 {
        self.0.param(param)
    }
}

impl Planner<'_> {
    /// The count of an input, if only the GPU knows it.
    fn counter_of(&self, input: SizeInput) -> Option<Buffer> {
        let source = match input {
            SizeInput::N => self.over.as_deref()?,
            SizeInput::Len(binding) => self.bound[binding].as_deref()?,
            SizeInput::Param(_) => return None,
        };
        let is_counted = matches!(source.live_len(), LiveLen::Counted { .. });
        source.live_count().filter(|_| is_counted)
    }

    /// Refuses a formula that the GPU may have to work out, and cannot.
    pub(super) fn check_formula(&self, index: usize, formula: &SizeExpr) -> Result<(), AbiError> {
        let interface = self.interface;
        let may_be_live = |input| match input {
            SizeInput::Len(binding) if interface.roles[binding] != Role::Input => true,
            _ => self.counter_of(input).is_some(),
        };
        if formula.inputs().any(may_be_live) && !formula.fits_i32(self) {
            let name = interface.names[index].to_string();
            return Err(AbiError::CountTooLarge { name });
        }
        Ok(())
    }

    /// Gives `output` the count that `formula` comes to. `make` gives a counter.
    pub(super) fn count_by_formula(
        &self,
        index: usize,
        formula: &SizeExpr,
        output: &Buffer,
        make: impl FnOnce() -> Result<Buffer, CallError>,
    ) -> Result<(), AbiError> {
        let (interface, live, room) = (self.interface, Live(self), self.lens[index]);
        if formula
            .inputs()
            .all(|input| self.counter_of(input).is_none())
        {
            let count = formula.evaluate(&live).unwrap_or(0);
            return Ok(output.fix_count(count.min(room), make)?);
        }
        // Outputs of one formula share their count, so that a later launch can tell that they agree.
        let mut earlier = self.outputs.iter().take_while(|&&other| other != index);
        let twin = earlier.find(|&&other| interface.formula_of(other) == Some(formula));
        if let Some(twin) = twin.and_then(|&twin| self.bound[twin].as_deref()) {
            return Ok(pass_count(twin, output, make)?);
        }

        let slot = &interface.count_programs[index];
        let CountProgram { program, all_live } = match slot.get() {
            Some(known) => known,
            None => {
                let made = CountProgram::new(interface, formula)?;
                slot.get_or_init(|| made)
            }
        };
        let counts = Vec::from_iter(formula.inputs().map(|input| self.counter_of(input)));
        let counter = output.start_count(make)?;
        // An output may be counted from its own count, which one dispatch cannot both read and write.
        let is_shared = counts.iter().flatten().any(|count| *count == counter);
        let apart = is_shared.then(|| interface.create_output("__count", counter_desc()));
        let apart = apart.transpose()?;
        let result = Bind::from(apart.as_ref().unwrap_or(&counter)).output(Output::Replace);
        let room = u32::try_from(room).unwrap_or(u32::MAX);
        let mut call = Dispatch::new(1).bind(result).param("room", room);
        for (at, (input, count)) in formula.inputs().zip(&counts).enumerate() {
            call.push_bind(count.as_ref().unwrap_or(all_live));
            call.push_param(&format!("most{at}"), input.value(&live) as f64);
        }
        program.dispatch(&call)?;
        match apart {
            Some(word) => Ok(counter.copy_from(&word, CopyRange::default())?),
            None => Ok(()),
        }
    }
}
