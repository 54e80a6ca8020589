//! A buffer of samples for a case's shader, and the check of what the driver made of it.

use super::{Case, Effort, Field, Record, Results, Sample, WORKGROUP, float_value};

pub struct Trial {
    record: Record,
    buffer: Vec<u32>,
    expected: Vec<Results>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{wrong} of {total} results are wrong; {first}")]
pub struct Mismatch {
    wrong: usize,
    total: usize,
    first: String,
}

impl Case {
    /// The input for `self.shader(lanes, _)`, the same on every run.
    pub fn trial(&self, lanes: u8, effort: Effort) -> Trial {
        let record = Record::new(self, lanes);
        let per_group = WORKGROUP * usize::from(record.lanes);
        let (mut buffer, mut expected) = (Vec::new(), Vec::new());
        let mut first_lane = Sample::default();
        // Goes round again to fill the last workgroup.
        let mut filler = std::iter::repeat_with(|| self.samples(effort)).flatten();
        let mut samples = self.samples(effort);
        while let Some(mut sample) = samples
            .next()
            .or_else(|| (expected.len() % per_group != 0).then(|| filler.next()).flatten())
        {
            let lane = (expected.len() % usize::from(record.lanes)) as u8;
            for (i, _) in self.inputs.iter().enumerate().filter(|(_, it)| it.shared && lane != 0) {
                sample[i] = first_lane[i];
            }
            let Some(results) = (self.reference)(lane, sample) else { continue };
            if lane == 0 {
                first_lane = sample;
                buffer.resize(buffer.len() + record.words, 0);
            }
            let start = buffer.len() - record.words;
            for (field, bits) in record.inputs.iter().zip(sample) {
                field.write(&mut buffer[start..], lane, bits);
            }
            // An output that the shader never writes must not pass.
            let is_discarded = self.discards && sample[0] != 0;
            for (field, bits) in record.outputs.iter().zip(results) {
                field.write(&mut buffer[start..], lane, if is_discarded { bits } else { !bits });
            }
            expected.push(results);
        }
        Trial { record, buffer, expected }
    }
}

impl Trial {
    /// What the storage buffer holds before the dispatch.
    pub fn buffer(&self) -> &[u32] {
        &self.buffer
    }

    pub fn workgroups(&self) -> u32 {
        (self.buffer.len() / self.record.words / WORKGROUP) as u32
    }

    /// The width and the height in pixels, for a case that is drawn.
    pub fn canvas(&self) -> [u32; 2] {
        [super::CANVAS_WIDTH, 2 * self.workgroups()]
    }

    /// Compares the buffer after the dispatch with the CPU's results.
    pub fn check(&self, after: &[u32]) -> Result<(), Mismatch> {
        let Record { lanes, inputs, outputs, words } = &self.record;
        let total = self.expected.len();
        if after.len() != self.buffer.len() {
            return Err(Mismatch {
                wrong: total,
                total,
                first: "the buffer's size changed".into(),
            });
        }
        let records = after.chunks_exact(*words).zip(self.buffer.chunks_exact(*words));
        let results = records.flat_map(|record| (0..*lanes).map(move |lane| (record, lane)));
        let mut wrong = results.zip(&self.expected).filter(|&(((after, _), lane), expected)| {
            let mut pairs = outputs.iter().zip(expected);
            pairs.any(|(field, &bits)| !field.agree(field.read(after, lane), bits))
        });
        let Some((((after, before), lane), expected)) = wrong.next() else { return Ok(()) };
        let read = |fields: &[Field], record| -> Vec<u64> {
            fields.iter().map(|field| field.read(record, lane)).collect()
        };
        let first = format!(
            "in hex, {:x?} gave {:x?}, not {:x?}",
            read(inputs, before),
            read(outputs, after),
            &expected[..outputs.len()],
        );
        Err(Mismatch { wrong: 1 + wrong.count(), total, first })
    }
}

impl Field {
    fn write(self, record: &mut [u32], lane: u8, mut bits: u64) {
        for word in &mut record[self.lane(lane)] {
            *word = bits as u32;
            bits >>= 32;
        }
    }

    fn read(self, record: &[u32], lane: u8) -> u64 {
        record[self.lane(lane)].iter().rfold(0, |bits, &word| bits << 32 | u64::from(word))
    }

    fn agree(self, x: u64, y: u64) -> bool {
        x == y || self.ty.is_float() && [x, y].iter().all(|&it| float_value(self.ty, it).is_nan())
    }
}
