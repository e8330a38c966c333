//! Turns the launches that a plan records for a band into calls of the compiled-in kernels.

use super::buffer::Buffer;
use base::error::{Reason, Result};
use base::lock;
use builtin::{Arguments, Program};
use plans::argument::{Memory, Value};
use plans::band::{Command, Recording, Table};
use process::{rlimits, threads};
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;

/// A buffer that is larger than this must first be known to fit under the process's cap on memory.
const UNCHECKED_BYTES: usize = 16 << 20;

/// A plan's program, and the buffers that all of its bands share.
pub(super) struct Kernels<'a> {
    /// This is `None` for a plan that only copies.
    program: Option<Program>,
    counters: &'a [AtomicU32],
    /// Copies of the plan's tables, by the address and length of its values. Kernels read them as aligned vectors.
    tables: Mutex<Vec<((usize, usize), Buffer)>>,
}

impl<'a> Kernels<'a> {
    pub fn new(program: Option<Program>, counters: &'a [AtomicU32]) -> Self {
        Self { program, counters, tables: Mutex::default() }
    }

    /// The address of the table's copy. Only the first band that asks for it makes it.
    fn table(&self, table: Table<'_>) -> Result<*mut u8> {
        let values: &[u8] = match table {
            Table::Bytes(bytes) => bytes,
            Table::Reals(reals) => bytemuck::cast_slice(reals),
        };
        let (key, mut tables) = ((values.as_ptr() as usize, values.len()), lock(&self.tables));
        if let Some((_, copy)) = tables.iter().find(|table| table.0 == key) {
            return Ok(copy.start());
        }
        let mut copy = Buffer::default();
        copy.of(values.len())?.copy_from_slice(values);
        let start = copy.start();
        tables.push((key, copy));
        Ok(start)
    }

    /// Runs a band's commands, one after another.
    ///
    /// # Safety
    /// A valid plan has made the recording, for surfaces that lie in `sources` and `target`.
    pub unsafe fn run(
        &self,
        recording: Recording<'_>,
        sources: &[&[u8]],
        target: &mut [u8],
        buffers: &mut Vec<Buffer>,
    ) -> Result<()> {
        let tables = recording.tables.iter().map(|&table| self.table(table)).collect::<Result<Vec<_>>>()?;
        if buffers.is_empty() && recording.band_scratch_bytes > UNCHECKED_BYTES {
            rlimits::check_run(recording.band_scratch_bytes)?;
        }
        buffers.resize_with(buffers.len().max(recording.scratch.len()), Buffer::default);
        let sized = buffers.iter_mut().zip(&recording.scratch);
        let scratch =
            sized.map(|(buffer, &bytes)| Ok(buffer.of(bytes)?.as_mut_ptr())).collect::<Result<Vec<_>>>()?;
        let output = target.as_mut_ptr();
        let address = |memory: Memory| match memory {
            Memory::Input(i) => sources[i].as_ptr().cast_mut(),
            Memory::Output => output,
            Memory::Counters => self.counters.as_ptr().cast_mut().cast(),
            Memory::Scratch(i) => scratch[i],
            Memory::Table(i) => tables[i],
        };
        for command in recording.commands {
            match command {
                // SAFETY: a plan copies within its buffers, and from one to another.
                Command::Copy { from, to, bytes } => unsafe {
                    address(from.0).add(from.1).copy_to_nonoverlapping(address(to.0).add(to.1), bytes)
                },
                Command::Launch { kernel, items: [workers, 1], group: [1, 1], arguments } => {
                    let mut given = Arguments::default();
                    for value in &arguments {
                        match value {
                            Value::Memory(memory) => given.push_pointer(address(*memory)),
                            Value::Bytes(bytes) => given.push_value(bytes),
                            Value::Local(_) => unreachable!("the CPU schedule has no local memory"),
                        }
                    }
                    let program = self.program.expect("a plan that launches a kernel has a program");
                    // SAFETY: as the caller promises, and each buffer has the size that the recording asks for.
                    threads::share_out(0..workers, workers, |i| unsafe {
                        program.run(kernel, &given, (i, workers))
                    });
                }
                Command::Launch { .. } => return Err(Reason::CpuScheduleOnlyWorkers.into()),
            }
        }
        Ok(())
    }
}
