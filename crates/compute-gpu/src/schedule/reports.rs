//! Answers the request for a memory report, copying little and leaving the sums to whoever asked.

use super::engine::Engine;
use crate::device::Object;
use crate::observe::{ParamsUniform, ReportPart, ReportRequest, ReportRow, ReportSubject};
use crate::programs::Programs;
use crate::staging::{Contents, Readback};

impl Engine {
    pub(super) fn answer_report(&mut self, request: ReportRequest, programs: &Programs) {
        let subjects = request.subjects.iter();
        let mut answer = ReportPart {
            frame: self.outcomes.frame,
            asked: subjects.len(),
            found: subjects.filter_map(|subject| self.row(subject)).collect(),
            ..ReportPart::default()
        };
        if !request.is_part {
            answer.params = params_uniforms(programs);
            if request.asks_allocator {
                answer.allocator = self.gpu.device.generate_allocator_report();
            }
        }
        // Nobody may be waiting any more.
        let _ = request.reply.send(answer);
    }

    fn row(&mut self, subject: &ReportSubject) -> Option<ReportRow> {
        let entry = self.resources.get(subject.id);
        let allocation_bytes = match entry.object().ok()? {
            Object::Buffer(buffer) => buffer.size(),
            _ => entry.desc.bytes,
        };
        let count = subject.counter.and_then(|buffer| {
            let counter = self.resources.start(buffer).ok()?;
            // The report's own read counts against no limit.
            let (count, reply) = Readback::new(Contents::Words, 4, Default::default());
            self.encoder.read(counter, 4, &reply);
            Some(count)
        });
        let mut activity = entry.activity;
        activity.made = subject.id.number();
        Some(ReportRow {
            desc: entry.desc.clone(),
            label: entry.label.clone(),
            created_frame: entry.created_frame,
            allocation_bytes,
            activity,
            is_pinned: subject.is_pinned,
            count,
        })
    }
}

fn params_uniforms(programs: &Programs) -> Vec<ParamsUniform> {
    let uniforms = programs.iter().filter_map(|program| {
        let resident = program.state.resident()?;
        Some(ParamsUniform {
            key: program.desc.params_key(),
            label: program.desc.identity.clone(),
            bytes: resident.built.params_uniform.as_ref()?.size(),
            created_frame: resident.created_frame,
            last_bound_frame: resident.last_run_frame,
        })
    });
    uniforms.collect()
}
