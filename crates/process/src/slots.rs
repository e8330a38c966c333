//! The words through which a library calls the functions of others, which the loader fills in.

use crate::PerProcess;
use crate::objects::{Dynamic, Object, each_object, segments};
use libc::{Elf64_Sym, dl_phdr_info};
use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The dynamic section's tags for the table of symbols, and for each table of relocations and its bytes.
const SYMBOLS: usize = 6;
const RELOCATIONS: [(usize, usize); 2] = [(23, 2), (7, 8)];

/// The types of relocation that fill a slot with a function's address: GLOB_DAT and JUMP_SLOT.
const FILLS_A_SLOT: [usize; 2] = if cfg!(target_arch = "aarch64") { [1025, 1026] } else { [6, 7] };

/// Gives our own copy of a name, if its slots are wanted.
type Wanted<'a> = &'a dyn Fn(&CStr) -> Option<&'static CStr>;

/// A word through which an object calls a function.
pub(crate) struct Slot {
    pub name: &'static CStr,
    pub address: usize,
    is_read_only: bool,
}

fn slots_of(info: &dl_phdr_info, object: &Object, wanted: Wanted<'_>) -> Vec<Slot> {
    let Some(dynamic) = Dynamic::of(info, &object.addresses) else { return Vec::new() };
    let page = rustix::param::page_size();
    let protected = segments(info).find(|segment| segment.0.p_type == libc::PT_GNU_RELRO);
    let protected = protected.map_or(0..0, |(header, at)| at..(at + header.p_memsz as usize) / page * page);
    let tables = RELOCATIONS.into_iter().filter_map(|(table, bytes)| {
        // SAFETY: a relocation is an offset, a type with a symbol's number, and an addend.
        Some(unsafe {
            std::slice::from_raw_parts(
                dynamic.address(table)? as *const [usize; 3],
                dynamic.value(bytes)? / 24,
            )
        })
    });
    let symbols = dynamic.address(SYMBOLS);
    let slot = |&[offset, about, _]: &[usize; 3]| {
        // SAFETY: the number is a place in the object's table of symbols.
        let symbol = unsafe { (symbols? as *const Elf64_Sym).add(about >> 32).read() };
        let address = info.dlpi_addr as usize + offset;
        let name = wanted(dynamic.text(symbol.st_name as usize)?)?;
        Some(Slot { name, address, is_read_only: protected.contains(&address) })
    };
    tables.flatten().filter(|it| FILLS_A_SLOT.contains(&(it[1] & 0xffff_ffff))).filter_map(slot).collect()
}

impl Slot {
    pub fn all_of(object: &Object, wanted: Wanted<'_>) -> Vec<Self> {
        let mut found = Vec::new();
        each_object(&mut |_, info| {
            if segments(info)
                .any(|(header, at)| header.p_type == libc::PT_LOAD && at == object.addresses.start)
            {
                found = slots_of(info, object, wanted);
            }
        });
        found
    }

    /// Where the slot leads. Before a lazy one's first call, that is a stub in its own object. The caller must be keeping
    /// that object open.
    pub fn target(&self) -> usize {
        // SAFETY: the slot is an aligned word, which can be read.
        unsafe { (self.address as *const usize).read_volatile() }
    }

    /// Makes the slot lead to `function`, and says whether that worked. The caller must be keeping the slot's object open.
    pub fn fill(&self, function: usize) -> bool {
        // Another thread must not protect the page again while this one writes to it.
        static FILLING: PerProcess<()> = PerProcess::new();
        let _alone = FILLING.lock();
        let page = rustix::param::page_size();
        let protect = |how| {
            // SAFETY: the page holds nothing but the object's relocated data, and gets its protection back.
            !self.is_read_only || unsafe { libc::mprotect((self.address / page * page) as _, page, how) } == 0
        };
        let is_writable = protect(libc::PROT_READ | libc::PROT_WRITE);
        if is_writable {
            // SAFETY: the slot is an aligned word, which can be written now.
            unsafe { AtomicUsize::from_ptr(self.address as *mut usize) }.store(function, Relaxed);
            protect(libc::PROT_READ);
        }
        is_writable
    }
}
