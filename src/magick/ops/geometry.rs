//! The numbers in an argument such as `110,130,90`, as the host reads them.

use crate::error::Result;
use crate::magick::Host;
use crate::magick::abi::Code;
use std::ffi::CStr;

const FIRST: Code = Code::new("RhoValue", 4, 4);
const SECOND: Code = Code::new("SigmaValue", 8, 8);
const THIRD: Code = Code::new("XiValue", 1, 1);
const PERCENT: Code = Code::new("PercentValue", 0x1000, 0x1000);
const SIZE: Code = Code::new("sizeof(GeometryInfo)", 40, 40);

pub(super) struct Geometry {
    pub values: [Option<f64>; 3],
    pub percent: bool,
}

impl Geometry {
    pub fn parse(host: &Host, text: &CStr) -> Result<Self> {
        let mut info = vec![0f64; SIZE.on(host) as usize / size_of::<f64>()];
        // SAFETY: the signature is the host's, and a `GeometryInfo` is that many doubles.
        let flags = unsafe { call!(host, ParseGeometry(text.as_ptr(), info.as_mut_ptr()) -> u32) };
        let has = |flag: Code| flags & flag.on(host) != 0;
        let values = [(FIRST, 0), (SECOND, 1), (THIRD, 2)].map(|(flag, i)| has(flag).then_some(info[i]));
        Ok(Self { values, percent: has(PERCENT) })
    }
}
