//! A transform of Little CMS that has become ours.

use crate::lcms::{Handle, Lcms};
use crate::stages::Stage;
use crate::{Batch, RUN};
use base::Vectors;

/// Little CMS's words for pixels of doubles in gray, RGB and CMYK, each with its channels and its largest value.
const FORMATS: [(u32, usize, f64); 3] = [(0x43_0008, 1, 1.0), (0x44_0018, 3, 1.0), (0x46_0020, 4, 100.0)];

struct Owned {
    lcms: &'static Lcms,
    context: Handle,
    transform: Handle,
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: both are ours.
        unsafe {
            (self.lcms.cmsDeleteTransform)(self.transform);
            (self.lcms.cmsDeleteContext)(self.context);
        }
    }
}

pub struct Transform {
    /// Our own form of its pipeline. The curves in it belong to `owned`.
    stages: Option<Vec<Stage>>,
    owned: Owned,
    /// The channels and the largest value of the source's colours, and of the target's.
    ends: [(usize, f64); 2],
}

impl Transform {
    /// # Safety
    /// The transform was made in this context and for these formats, and nobody else will use or delete either.
    pub(crate) unsafe fn take(
        lcms: &'static Lcms,
        context: Handle,
        transform: Handle,
        formats: [u32; 2],
    ) -> Option<Self> {
        let owned = Owned { lcms, context, transform };
        // SAFETY: the context is ours. Its handler of errors would report to a call that has ended.
        unsafe { (lcms.cmsSetLogErrorHandlerTHR)(context, 0) };
        let [source, target] =
            formats.map(|format| FORMATS.iter().find(|it| it.0 == format).map(|it| (it.1, it.2)));
        let ends = [source?, target?];
        // SAFETY: the stages are dropped before the transform.
        let stages =
            (ends.map(|end| end.0) == [3, 3]).then(|| unsafe { lcms.stages_of(transform) }).flatten();
        Some(Self { stages, owned, ends }).filter(|it| ends[1].0 < 4 || it.makes_words())
    }

    /// Whether its results are 16-bit values. Releases of the host scale inks in different orders, which give the same
    /// sample for each of those, but not for every float.
    fn makes_words(&self) -> bool {
        let mut batch =
            [37, 59, 83, 101].map(|step| std::array::from_fn(|i| (i * step % RUN) as f32 / RUN as f32));
        self.convert(&mut batch, RUN);
        batch.as_flattened().iter().all(|&ink| (ink * 65535.0).round() / 65535.0 == ink)
    }

    /// The channels of the source's colours, and of the target's.
    pub fn channels(&self) -> [usize; 2] {
        self.ends.map(|end| end.0)
    }

    /// Leaves all arithmetic to Little CMS from now on.
    pub fn forgo_own_stages(&mut self) {
        self.stages = None;
    }

    /// Whether a colour of 16-bit samples takes only lookups and matrices.
    pub fn is_quick(&self) -> bool {
        self.stages.as_ref().is_some_and(|stages| stages.iter().skip(1).all(Stage::is_quick))
    }

    /// Converts the first `count` colours in place.
    pub fn convert(&self, batch: &mut Batch, count: usize) {
        match &self.stages {
            Some(stages) => Vectors::best().run(
                #[inline(always)]
                || {
                    for stage in stages {
                        stage.run(batch, count);
                    }
                },
            ),
            None => self.convert_by_lcms(batch, count),
        }
    }

    fn convert_by_lcms(&self, batch: &mut Batch, count: usize) {
        let ([(from, source_unit), (to, target_unit)], count) = (self.ends, count.min(RUN));
        let (mut given, mut made) = ([0.0; 4 * RUN], [0.0; 4 * RUN]);
        for (i, colour) in given.chunks_exact_mut(from).take(count).enumerate() {
            colour
                .iter_mut()
                .zip(&*batch)
                .for_each(|(sample, row)| *sample = f64::from(row[i]) * source_unit);
        }
        let Owned { lcms, transform, .. } = self.owned;
        // SAFETY: both arrays hold that many colours of the transform's formats, and any thread may use it.
        unsafe { (lcms.cmsDoTransform)(transform, given.as_ptr(), made.as_mut_ptr(), count as u32) };
        // Little CMS works in floats, so nothing is lost here.
        for (i, colour) in made.chunks_exact(to).take(count).enumerate() {
            colour.iter().zip(&mut *batch).for_each(|(sample, row)| row[i] = (sample / target_unit) as f32);
        }
    }
}
