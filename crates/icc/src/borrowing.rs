//! Keeping the transform that the host has made, instead of letting it be deleted.
//!
//! The host makes one for each of its threads, one after the other, and each takes several milliseconds. While we borrow,
//! all its threads get the first, which is safe to share. At any other time the hooks only pass their calls on.

use crate::lcms::{Handle, Lcms};
use crate::transform::Transform;
use once_cell::race::OnceBox;
use process::importers::{self, Importer};
use process::loader::Library;
use std::cell::Cell;

/// The library that the hooks call. A second host that brings another gets no hooks.
static LCMS: OnceBox<Lcms> = OnceBox::new();

/// The arguments of `cmsCreateTransformTHR`.
#[derive(Clone, Copy, PartialEq)]
struct Order {
    context: Handle,
    profiles: [Handle; 2],
    formats: [u32; 2],
    intent_and_flags: [u32; 2],
}

#[derive(Clone, Copy)]
enum State {
    Idle,
    Watching,
    Holding(Order, Handle),
}

thread_local!(static STATE: Cell<State> = const { Cell::new(State::Idle) });

fn lcms() -> &'static Lcms {
    LCMS.get().expect("the library is known before there are hooks")
}

unsafe extern "C-unwind" fn create(
    context: Handle,
    source: Handle,
    from: u32,
    target: Handle,
    to: u32,
    intent: u32,
    flags: u32,
) -> Handle {
    let order =
        Order { context, profiles: [source, target], formats: [from, to], intent_and_flags: [intent, flags] };
    if let State::Holding(earlier, transform) = STATE.get()
        && earlier == order
    {
        return transform;
    }
    // SAFETY: the call is passed on.
    let transform =
        unsafe { (lcms().cmsCreateTransformTHR)(context, source, from, target, to, intent, flags) };
    if matches!(STATE.get(), State::Watching) && transform != 0 && context != 0 {
        STATE.set(State::Holding(order, transform));
    }
    transform
}

unsafe extern "C-unwind" fn delete_transform(transform: Handle) {
    if !matches!(STATE.get(), State::Holding(_, held) if held == transform) {
        // SAFETY: the call is passed on.
        unsafe { (lcms().cmsDeleteTransform)(transform) }
    }
}

unsafe extern "C-unwind" fn delete_context(context: Handle) {
    if !matches!(STATE.get(), State::Holding(order, _) if order.context == context) {
        // SAFETY: the call is passed on.
        unsafe { (lcms().cmsDeleteContext)(context) }
    }
}

fn attach_to(importer: &Importer<'_>) -> Option<()> {
    let library = importer.provider(c"cmsCreateTransformTHR")?;
    // SAFETY: the host takes this library for Little CMS.
    let known = LCMS.get_or_try_init(|| unsafe { Lcms::new(library) }.map(Box::new).ok_or(())).ok()?;
    // Those that delete come first, so that they are in place if the last is.
    let hooks = [
        (c"cmsDeleteContext", delete_context as *const () as usize),
        (c"cmsDeleteTransform", delete_transform as *const () as usize),
        (c"cmsCreateTransformTHR", create as *const () as usize),
    ];
    (known.library == library && importer.redirect(&hooks)).then_some(())
}

/// Runs `work`, in which the host in `core` converts an image on this thread. Also returns the transform that it has used,
/// unless that is out of reach or works on other colours than gray, RGB and CMYK in doubles.
pub fn borrow_during<T>(core: Library, work: impl FnOnce() -> T) -> (T, Option<Transform>) {
    struct Restore(State);
    impl Drop for Restore {
        fn drop(&mut self) {
            STATE.set(self.0);
        }
    }
    importers::each(c"ProfileImage", &["libMagickCore"], |importer| {
        if importer.symbol(c"MagickCoreGenesis") == core.symbol(c"MagickCoreGenesis") {
            attach_to(importer);
        }
    });
    let _restore = Restore(STATE.replace(State::Watching));
    let done = work();
    let State::Holding(order, transform) = STATE.get() else { return (done, None) };
    // SAFETY: the host is done with both, and our hooks have kept them from being deleted.
    (done, unsafe { Transform::take(lcms(), order.context, transform, order.formats) })
}
