//! The program and its libraries as the loader lists them. ELF calls each an *object*.

use crate::library::{Library, Symbol};
use libc::{RTLD_LAZY, RTLD_NOLOAD, c_int, c_void, dl_phdr_info};
use std::ffi::{CStr, CString};
use std::ops::Range;

/// The tags of the dynamic section's entries for a needed library, and for the table that holds its name.
const NEEDED: usize = 1;
const STRINGS: usize = 5;

/// Every library of ImageMagick's family exports this function, whatever its file is called.
const FAMILY_MARK: &CStr = c"GetMagickVersion";

pub(crate) struct Object {
    /// This is empty for the program itself.
    path: CString,
    pub addresses: Range<usize>,
    /// The names of the libraries that it was linked with.
    needs: Vec<CString>,
}

type Visitor<'a> = &'a mut dyn FnMut(&CStr, &dl_phdr_info);

/// Visits the program and each loaded library, with its path. None is unloaded meanwhile.
pub(crate) fn each_object(mut visit: Visitor<'_>) {
    unsafe extern "C" fn call(info: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and `visit` is the one below.
        unsafe {
            let path = if (*info).dlpi_name.is_null() { c"" } else { CStr::from_ptr((*info).dlpi_name) };
            (*visit.cast::<Visitor<'_>>())(path, &*info);
        }
        0
    }
    // SAFETY: the callback matches the data that it is given.
    unsafe { libc::dl_iterate_phdr(Some(call), (&raw mut visit).cast()) };
}

/// The parts of an object that are in memory, each with the header that describes it.
pub(crate) fn segments(info: &dl_phdr_info) -> impl Iterator<Item = (&libc::Elf64_Phdr, usize)> + Clone {
    // SAFETY: the record has so many headers.
    let headers = unsafe { std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
    headers.iter().map(|header| (header, info.dlpi_addr.wrapping_add(header.p_vaddr) as usize))
}

/// How many libraries have ever been loaded, and how many unloaded.
pub(crate) fn loads_and_unloads() -> (u64, u64) {
    unsafe extern "C" fn first(info: *mut dl_phdr_info, _: usize, counts: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and `counts` is the one below.
        unsafe { counts.cast::<(u64, u64)>().write(((*info).dlpi_adds, (*info).dlpi_subs)) };
        1
    }
    let mut counts = (0u64, 0u64);
    // SAFETY: the callback matches the data that it is given.
    unsafe { libc::dl_iterate_phdr(Some(first), (&raw mut counts).cast()) };
    counts
}

/// A number that grows whenever a library is loaded or unloaded.
pub fn generation() -> u64 {
    let (loads, unloads) = loads_and_unloads();
    loads + unloads
}

/// The section in which an object tells the loader where its tables are.
pub(crate) struct Dynamic<'a> {
    /// Tags and their values.
    entries: &'a [[usize; 2]],
    addresses: &'a Range<usize>,
    base: usize,
}

impl<'a> Dynamic<'a> {
    pub fn of(info: &'a dl_phdr_info, addresses: &'a Range<usize>) -> Option<Self> {
        let start =
            segments(info).find(|segment| segment.0.p_type == libc::PT_DYNAMIC)?.1 as *const [usize; 2];
        // SAFETY: the list ends with a tag of 0.
        let entries = unsafe {
            std::slice::from_raw_parts(start, (0..).take_while(|&i| (*start.add(i))[0] != 0).count())
        };
        Some(Self { entries, addresses, base: info.dlpi_addr as usize })
    }

    fn values(&self, tag: usize) -> impl Iterator<Item = usize> {
        self.entries.iter().filter(move |entry| entry[0] == tag).map(|entry| entry[1])
    }

    pub fn value(&self, tag: usize) -> Option<usize> {
        self.values(tag).next()
    }

    /// The loader has turned each offset into an address, unless the section is read-only.
    pub fn address(&self, tag: usize) -> Option<usize> {
        let at = self.value(tag).filter(|&at| at != 0)?;
        Some(if self.addresses.contains(&at) { at } else { at + self.base })
    }

    /// `offset` comes from one of the object's tables.
    pub fn text(&self, offset: usize) -> Option<&'a CStr> {
        // SAFETY: such an offset is that of a C string in its table of strings.
        Some(unsafe { CStr::from_ptr((self.address(STRINGS)? + offset) as _) })
    }
}

fn needs(info: &dl_phdr_info, addresses: &Range<usize>) -> Vec<CString> {
    let names = |section: Dynamic<'_>| {
        section.values(NEEDED).filter_map(|at| Some(section.text(at)?.to_owned())).collect()
    };
    Dynamic::of(info, addresses).map(names).unwrap_or_default()
}

pub(crate) fn file_name(path: &CStr) -> &[u8] {
    path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default()
}

/// Whether a path's file name has one of these beginnings.
pub(crate) fn is_called(path: &CStr, beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| file_name(path).starts_with(beginning.as_bytes()))
}

impl Object {
    /// Every object in the order of loading, which starts with the program. That includes what Python or PHP has
    /// opened privately.
    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        each_object(&mut |path, info| {
            let loaded = segments(info).filter(|segment| segment.0.p_type == libc::PT_LOAD);
            let spans = loaded.map(|(header, start)| start..start + header.p_memsz as usize);
            let addresses = spans.reduce(|first, last| first.start..last.end).unwrap_or_default();
            all.push(Self { path: path.to_owned(), needs: needs(info, &addresses), addresses });
        });
        all
    }

    /// Whether it was linked with `other`.
    pub fn needs(&self, other: &Self) -> bool {
        self.needs.iter().any(|name| file_name(name) == file_name(&other.path))
    }

    /// Whether its file name has one of these beginnings.
    pub fn is_called(&self, beginnings: &[&str]) -> bool {
        is_called(&self.path, beginnings)
    }

    pub fn holds(&self, symbol: Symbol) -> bool {
        self.addresses.contains(&symbol.addr().get())
    }

    /// A handle, which keeps the object loaded.
    pub fn open(&self) -> Option<Library> {
        // SAFETY: with RTLD_NOLOAD nothing is loaded, so no initialiser runs. The host must not take the message of a
        // failure for its own.
        unsafe {
            let handle = libc::dlopen(self.path.as_ptr(), RTLD_LAZY | RTLD_NOLOAD);
            libc::dlerror();
            (!handle.is_null()).then_some(Library(handle as usize))
        }
    }

    /// Keeps the object loaded during `work`. Its owner can still unload it afterwards.
    pub fn while_open<T>(&self, work: impl FnOnce(Library) -> T) -> Option<T> {
        let library = self.open()?;
        let result = work(library);
        // SAFETY: this gives back the reference that was just taken.
        unsafe { libc::dlclose(library.0 as *mut c_void) };
        Some(result)
    }

    /// Looks in the object, and then in the libraries that it needs.
    pub fn lookup(&self, name: &CStr) -> Option<Symbol> {
        self.while_open(|library| library.symbol(name))?
    }

    /// Whether it is of ImageMagick's family, or was linked with a library that is.
    pub fn reaches_magick(&self) -> bool {
        self.lookup(FAMILY_MARK).is_some()
    }

    /// The object's own function of this name.
    pub fn definition(&self, name: &CStr) -> Option<Symbol> {
        self.lookup(name).filter(|&symbol| self.holds(symbol))
    }

    /// The object's handle, if it holds the core of some ImageMagick or of GraphicsMagick. It then stays loaded.
    pub fn as_magick(&self) -> Option<Library> {
        self.definition(FAMILY_MARK).and_then(|_| self.open())
    }
}
