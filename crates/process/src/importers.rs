//! Taking over the calls that one library makes of another, such as a coder's calls of libjpeg.
//!
//! An export of ours would get the calls of every library in the process, and be missed under `RTLD_DEEPBIND`. Changing
//! the one library's own slots affects nobody else.

use crate::forwarding::keeping_errno;
use crate::library::{Library, Symbol};
use crate::objects::Object;
use crate::slots::Slot;
use std::ffi::CStr;
use std::ops::Range;

/// A library that stays loaded while this exists.
pub struct Importer<'a> {
    all: &'a [Object],
    object: &'a Object,
    library: Library,
}

/// Visits each library that has the function `mark` itself, and whose file name has one of these beginnings. Looking into
/// every library would take milliseconds.
pub fn each(mark: &CStr, beginnings: &[&str], mut visit: impl FnMut(&Importer<'_>)) {
    keeping_errno(|| {
        let all = Object::all();
        for object in
            all.iter().filter(|object| object.is_called(beginnings) && object.definition(mark).is_some())
        {
            object.while_open(|library| visit(&Importer { all: &all, object, library }));
        }
    });
}

impl Importer<'_> {
    /// Looks in the library, and then in those that it needs.
    pub fn symbol(&self, name: &CStr) -> Option<Symbol> {
        self.library.symbol(name)
    }

    /// The library in which [`Self::symbol`] finds a name. It stays loaded from now on.
    pub fn provider(&self, name: &CStr) -> Option<Library> {
        let symbol = self.symbol(name)?;
        self.all.iter().find(|object| object.holds(symbol))?.open()
    }

    /// Visits that library.
    pub fn with_provider<T>(&self, name: &CStr, visit: impl FnOnce(&Importer<'_>) -> T) -> Option<T> {
        let symbol = self.symbol(name)?;
        let object = self.all.iter().find(|object| object.holds(symbol))?;
        object.while_open(|library| visit(&Importer { all: self.all, object, library }))
    }

    pub fn addresses(&self) -> Range<usize> {
        self.object.addresses.clone()
    }

    pub fn has(&self, name: &CStr) -> bool {
        self.symbol(name).is_some_and(|symbol| self.object.holds(symbol))
    }

    /// Leads its calls of these functions to the addresses given, in this order. It stops at the first that it cannot. It
    /// changes nothing if a function is not imported, or if the loader has chosen another than [`Self::symbol`] does.
    /// Says whether all of them now lead there.
    pub fn redirect(&self, hooks: &[(&'static CStr, usize)]) -> bool {
        let slots =
            Slot::all_of(self.object, &|name| hooks.iter().map(|hook| hook.0).find(|&hooked| hooked == name));
        let slots_for = |name: &'static CStr| slots.iter().filter(move |slot| slot.name == name);
        let is_as_expected = |slot: &Slot| match self.symbol(slot.name) {
            None => false,
            Some(own) if self.object.addresses.contains(&slot.target()) => {
                Library::GLOBAL.symbol(slot.name).is_none_or(|first| first == own)
            }
            Some(own) => slot.target() == own.addr().get(),
        };
        let may_lead = |&(name, hook): &(&'static CStr, usize)| {
            slots_for(name).next().is_some()
                && slots_for(name).all(|slot| slot.target() == hook || is_as_expected(slot))
        };
        hooks.iter().all(may_lead)
            && hooks
                .iter()
                .all(|&(name, hook)| slots_for(name).all(|slot| slot.target() == hook || slot.fill(hook)))
    }
}
