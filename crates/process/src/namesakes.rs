//! Taking our hooks out of the way of a plug-in that has functions of the same names.
//!
//! A hook knows its caller by the return address, which a tail call hides. That matters once two plug-ins have the
//! function. So before another library is loaded, the earlier ones' calls are bound straight to their targets, as the
//! loader would have bound them. A call that still hides its caller then comes from the library that was loaded last.

use crate::forwarding::{Interposed, keeping_errno};
use crate::library::Library;
use crate::objects::{self, Dynamic, Object, each_object, segments};
use libc::{Elf64_Sym, dl_phdr_info};
use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// The dynamic section's tags for the table of symbols, and for each table of relocations and its bytes.
const SYMBOLS: usize = 6;
const RELOCATIONS: [(usize, usize); 2] = [(23, 2), (7, 8)];

/// The types of relocation that fill a slot with a function's address: GLOB_DAT and JUMP_SLOT.
const FILLS_A_SLOT: [usize; 2] = if cfg!(target_arch = "aarch64") { [1025, 1026] } else { [6, 7] };

/// Our own copy of a name, if we export it.
pub type Exported = fn(&CStr) -> Option<&'static CStr>;

/// A word through which an object calls a function.
struct Slot {
    name: &'static CStr,
    address: usize,
    is_read_only: bool,
}

/// Binds the libraries that have been loaded since the last call. The first call binds none, because the libraries
/// that came with the program share one scope.
pub fn bind_newcomers(exported: Exported) {
    static LOADED: AtomicU64 = AtomicU64::new(0);
    let now = objects::loads_and_unloads().0;
    let before = LOADED.fetch_max(now, Relaxed);
    if before != 0 && before < now {
        let newest = || Object::all().into_iter().rev().take((now - before) as usize);
        keeping_errno(|| newest().for_each(|object| bind(&object, exported)));
    }
}

fn bind(object: &Object, exported: Exported) {
    let slots = || {
        let mut found = Vec::new();
        each_object(&mut |_, info| {
            if segments(info)
                .any(|(header, at)| header.p_type == libc::PT_LOAD && at == object.addresses.start)
            {
                found = slots_of(info, object, exported);
            }
        });
        found
    };
    if slots().is_empty() || object.reaches_magick() {
        return;
    }
    // The handle waits for a load that is still under way, and keeps the slots in place.
    object.while_open(|library| {
        for slot in slots().into_iter().filter(|slot| is_ours_alone(slot.name)) {
            // What the object itself has or needs stays loaded for as long as it does.
            if let [only] = Interposed::new(slot.name).search(slot.address)[..]
                && library.symbol(slot.name).is_some_and(|own| own.addr().get() == only.address)
            {
                slot.fill(only.address);
            }
        }
    });
}

/// Whether we have the global scope's only function of this name. Any other would have had the plug-in's calls.
fn is_ours_alone(name: &CStr) -> bool {
    let ours =
        Object::all().into_iter().find(|object| object.addresses.contains(&(bind as *const () as usize)));
    let first = Library::GLOBAL.symbol(name);
    ours.zip(first).is_some_and(|(ours, first)| ours.holds(first)) && Library::NEXT.symbol(name).is_none()
}

fn slots_of(info: &dl_phdr_info, object: &Object, exported: Exported) -> Vec<Slot> {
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
        let name = exported(dynamic.text(symbol.st_name as usize)?)?;
        Some(Slot { name, address, is_read_only: protected.contains(&address) })
    };
    tables.flatten().filter(|it| FILLS_A_SLOT.contains(&(it[1] & 0xffff_ffff))).filter_map(slot).collect()
}

impl Slot {
    /// Makes the slot lead to `function`. The caller must be keeping the slot's object open.
    fn fill(&self, function: usize) {
        let page = rustix::param::page_size();
        let protect = |how| {
            // SAFETY: the page holds nothing but the object's relocated data, and gets its protection back.
            !self.is_read_only || unsafe { libc::mprotect((self.address / page * page) as _, page, how) } == 0
        };
        if protect(libc::PROT_READ | libc::PROT_WRITE) {
            // SAFETY: the slot is an aligned word, which can be written now. A call finds the same function before and after.
            unsafe { AtomicUsize::from_ptr(self.address as *mut usize) }.store(function, Relaxed);
            protect(libc::PROT_READ);
        }
    }
}
