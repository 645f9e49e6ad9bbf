//! Answers a census. It copies little, and leaves the sums to whoever asked.

use super::execute::Executor;
use crate::Object;
use crate::census::{Answer, CensusRequest, Found, ParamsUniform, Subject};
use crate::client::{Contents, Readback};
use crate::command::Place;

impl Executor {
    pub(super) fn take_census(&mut self, census: CensusRequest) {
        let mut answer = Answer {
            frame: self.ledger.frame,
            asked: census.subjects.len(),
            found: (census.subjects.iter())
                .filter_map(|subject| self.find(subject))
                .collect(),
            ..Answer::default()
        };
        if !census.is_part {
            answer.params = self.params_uniforms();
            answer.allocator = (census.asks_allocator)
                .then(|| self.device.generate_allocator_report())
                .flatten();
        }
        // Nobody may be waiting any more.
        let _ = census.reply.send(answer);
    }

    fn find(&mut self, subject: &Subject) -> Option<Found> {
        let entry = self.resources.get(subject.id);
        let allocation_bytes = match entry.object().ok()? {
            Object::Buffer(buffer) => buffer.size(),
            _ => entry.spec.bytes,
        };
        let count = subject.counter.and_then(|buffer| {
            let counter = self.resources.end(Place { buffer, offset: 0 }).ok()?;
            // It is not a script's read, so it counts against no limit.
            let (count, reply) = Readback::new(Contents::Words, 4, Default::default());
            self.recording.read(counter, 4, &reply);
            Some(count)
        });
        let mut activity = entry.activity;
        activity.made = subject.id.number();
        Some(Found {
            spec: entry.spec.clone(),
            label: entry.label.clone(),
            created_frame: entry.created_frame,
            allocation_bytes,
            activity,
            is_held: subject.is_held,
            count,
        })
    }

    fn params_uniforms(&self) -> Vec<ParamsUniform> {
        let uniforms = self.programs.iter().filter_map(|program| {
            let resident = program.resident.as_ref()?;
            Some(ParamsUniform {
                key: program.params_key.clone(),
                label: program.identity.clone(),
                bytes: resident.built.params_uniform.as_ref()?.size(),
                created_frame: resident.created_frame,
                last_bound_frame: resident.last_run_frame,
            })
        });
        uniforms.collect()
    }
}
