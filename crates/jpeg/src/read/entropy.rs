//! Turning the bits of one MCU into its blocks, or passing over them.

use super::Reading;
use super::lookup::{Bits, Leaps, Lookup, STEPS_PER_REFILL};
use super::window::Window;
use crate::frame::{Block, ZIGZAG};
use base::Vectors;
use std::sync::OnceLock;

/// The entries of each kind of table. All tables together should fit in a core's first cache.
const DC_ENTRIES: usize = 1 << 9;
const AC_ENTRIES: usize = 1 << 11;

/// A block has at most 64 codes of 16 bits, each with 15 extra bits.
const MOST_BLOCK_BYTES: usize = 64 * 31 / 8;

/// [`ZIGZAG`], continued. libjpeg puts a coefficient whose run is too long in the last place. The end of a block lands
/// there too, and stores a zero over a zero.
const PLACES: [u8; 256] = {
    let mut places = [63; 256];
    places.split_at_mut(64).0.copy_from_slice(&ZIGZAG);
    places
};

/// The start of an MCU, with all that is needed to decode from there.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// Bits from the start of the data.
    pub bit: usize,
    pub mcu: usize,
    /// Each component's latest DC. The data holds only differences.
    pub dc: [i16; 4],
}

/// The bit at which there is no valid code, or one past the window's end.
pub(super) struct Stuck(pub usize);

/// A block's component, and the places of its tables.
#[derive(Clone, Copy)]
struct Slot {
    component: usize,
    dc: usize,
    ac: usize,
}

pub(super) struct Entropy {
    slots: Vec<Slot>,
    dc: Vec<Lookup<DC_ENTRIES>>,
    ac: Vec<Lookup<AC_ENTRIES>>,
    /// A lone thread never needs these.
    leaps: OnceLock<Vec<Leaps<AC_ENTRIES>>>,
    /// The MCUs between restart markers, or 0 if there are none.
    pub interval: usize,
    /// The MCUs of the whole image.
    pub mcus: usize,
    vectors: Vectors,
}

impl Entropy {
    pub fn new(Reading { frame, tables, restart_interval, .. }: &Reading) -> Self {
        let slot = |component: usize| Slot {
            component,
            dc: frame.components[component].dc_table,
            ac: frame.components[component].ac_table,
        };
        let slots: Vec<_> = frame.mcu_blocks().into_iter().map(slot).collect();
        let used = slots.iter().map(|slot| slot.dc.max(slot.ac) + 1).max().unwrap_or(0);
        Self {
            slots,
            dc: tables.dc[..used].iter().map(|table| Lookup::new(table, true)).collect(),
            ac: tables.ac[..used].iter().map(|table| Lookup::new(table, false)).collect(),
            leaps: OnceLock::new(),
            interval: *restart_interval,
            mcus: frame.mcus_across() * frame.mcu_rows(),
            vectors: Vectors::best(),
        }
    }

    pub fn most_mcu_bytes(&self) -> usize {
        self.slots.len() * MOST_BLOCK_BYTES
    }

    /// Some encoders end the last interval with a marker too, and libjpeg lets that pass.
    pub fn most_restarts(&self) -> usize {
        if self.interval == 0 { 0 } else { self.mcus.div_ceil(self.interval) }
    }

    /// Decodes the MCU at `place` into blocks that are all zeros, and moves on to the next. Returns whether it was sound.
    pub fn decode(&self, window: &Window, place: &mut Place, blocks: &mut [Block]) -> bool {
        let end = self.vectors.run(
            #[inline(always)]
            || {
                let mut bits = Bits::at(&window.bytes, place.bit - 8 * window.start);
                for (slot, block) in self.slots.iter().zip(blocks) {
                    block[0] = self.take_dc(slot, &mut bits, place)?;
                    decode_ac(&self.ac[slot.ac], &mut bits, block)?;
                }
                Some(bits.position())
            },
        );
        end.is_some_and(|end| {
            (place.bit, place.mcu) = (8 * window.start + end, place.mcu + 1);
            place.bit <= 8 * window.end() && self.pass_markers(window, place)
        })
    }

    /// Checks that the data ends where it must at the end of an interval or of the image, and starts the next interval.
    fn pass_markers(&self, window: &Window, place: &mut Place) -> bool {
        let offset = place.bit.div_ceil(8);
        if place.mcu == self.mcus {
            let spare_marker =
                window.restarts_seen().checked_sub(1).filter(|last| last + 1 == self.most_restarts());
            return window.is_complete
                && offset == window.end()
                && spare_marker.is_none_or(|last| window.restart(last) == Some(offset));
        }
        if self.interval == 0 || !place.mcu.is_multiple_of(self.interval) {
            return true;
        }
        (place.bit, place.dc) = (8 * offset, [0; 4]);
        window.restart(place.mcu / self.interval - 1) == Some(offset)
    }

    /// Passes over MCUs from `place` on, until one begins at a place that `is_far_enough`. It knows nothing of markers.
    pub fn skip(
        &self,
        window: &Window,
        mut place: Place,
        is_far_enough: impl Fn(&Place) -> bool,
    ) -> Result<Place, Stuck> {
        let leaps = self.leaps.get_or_init(|| self.ac.iter().map(Leaps::new).collect());
        self.vectors.run(
            #[inline(always)]
            || {
                let mut bits = Bits::at(&window.bytes, place.bit - 8 * window.start);
                while !is_far_enough(&place) {
                    for slot in &self.slots {
                        if self.take_dc(slot, &mut bits, &mut place).is_none()
                            || skip_ac(&self.ac[slot.ac], &leaps[slot.ac], &mut bits).is_none()
                        {
                            return Err(Stuck(8 * window.start + bits.position()));
                        }
                    }
                    (place.bit, place.mcu) = (8 * window.start + bits.position(), place.mcu + 1);
                    if place.bit > 8 * window.end() {
                        return Err(Stuck(place.bit));
                    }
                }
                Ok(place)
            },
        )
    }

    #[inline(always)]
    fn take_dc(&self, slot: &Slot, bits: &mut Bits<'_>, place: &mut Place) -> Option<i16> {
        bits.refill();
        let dc = &mut place.dc[slot.component % 4];
        *dc = dc.wrapping_add(self.dc[slot.dc].take(bits)?.1);
        Some(*dc)
    }
}

/// Calls `step` until it says that the block has ended, or fails. The calls are written out, as a loop would not be.
#[inline(always)]
fn until_the_end(bits: &mut Bits<'_>, mut step: impl FnMut(&mut Bits<'_>) -> Option<bool>) -> Option<()> {
    const { assert!(STEPS_PER_REFILL == 3) };
    loop {
        bits.refill();
        if step(bits)? || step(bits)? || step(bits)? {
            return Some(());
        }
    }
}

#[inline(always)]
fn decode_ac(lookup: &Lookup<AC_ENTRIES>, bits: &mut Bits<'_>, block: &mut Block) -> Option<()> {
    let mut latest = 0;
    until_the_end(
        bits,
        #[inline(always)]
        |bits| {
            let (step, value) = lookup.take(bits)?;
            latest += step.advance();
            block[usize::from(PLACES[latest % 256]) % 64] = value;
            Some(latest >= 63)
        },
    )
}

#[inline(always)]
fn skip_ac(lookup: &Lookup<AC_ENTRIES>, leaps: &Leaps<AC_ENTRIES>, bits: &mut Bits<'_>) -> Option<()> {
    let mut latest = 0;
    until_the_end(
        bits,
        #[inline(always)]
        |bits| {
            let leap = leaps.get(bits);
            if latest + usize::from(leap.before_last) < 63 {
                bits.consume(leap.length.into());
                latest += usize::from(leap.advance);
            } else {
                latest += lookup.take(bits)?.0.advance();
            }
            Some(latest >= 63)
        },
    )
}
