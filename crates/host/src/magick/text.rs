//! Having the host read and print text, so that numbers and names mean what they mean to it.

use super::abi::Code;
use super::host::Host;
use std::ffi::CStr;

const GIVEN: [Code; 5] = [
    Code::new("RhoValue", 4, 4),
    Code::new("SigmaValue", 8, 8),
    Code::new("XiValue", 1, 1),
    Code::new("PsiValue", 2, 2),
    Code::new("ChiValue", 0x10, 0x10),
];
const PERCENT: Code = Code::new("PercentValue", 0x1000, 0x1000);
/// A `GeometryInfo` is read as five doubles.
const _: Code = Code::new("sizeof(GeometryInfo)", 40, 40);

type Area = ((usize, usize), (isize, isize));

/// The numbers in an argument such as `110,130,90` or `2x1%`.
pub struct Geometry {
    /// Those that the text gives.
    pub values: [Option<f64>; 5],
    /// The first as the host's code sees it, given or not. `x50%` makes it 50.
    pub first: f64,
    pub percent: bool,
}

impl Host {
    pub fn parse_geometry(&self, text: &CStr) -> Geometry {
        let mut numbers = [0.0; 5];
        // SAFETY: the text is a C string, and the numbers are as large as a `GeometryInfo`.
        let flags = unsafe { (self.functions.ParseGeometry)(text.as_ptr(), &mut numbers) };
        let has = |flag: Code| flags & flag.on(self) != 0;
        let values = std::array::from_fn(|i| has(GIVEN[i]).then_some(numbers[i]));
        Geometry { values, first: numbers[0], percent: has(PERCENT) }
    }

    /// A size and a corner, with the parts that a text such as `40x30+5+5` gives in place of their own.
    pub fn parse_area(&self, text: &CStr, ((width, height), (x, y)): Area) -> Option<Area> {
        let mut area = [width as isize, height as isize, x, y];
        // SAFETY: the text is a C string, and the numbers are laid out as a `RectangleInfo`.
        let flags = unsafe { (self.functions.ParseAbsoluteGeometry)(text.as_ptr(), &mut area) };
        (flags != 0).then_some(((area[0] as usize, area[1] as usize), (area[2], area[3])))
    }

    pub fn is_geometry(&self, text: &CStr) -> bool {
        // SAFETY: the text is a C string.
        unsafe { (self.functions.IsGeometry)(text.as_ptr()) != 0 }
    }

    /// The enum value that has this name in one of the host's lists of options, if any has.
    pub fn parse_option(&self, list: Code, name: &CStr) -> Option<u32> {
        // SAFETY: the name is a C string, and the function takes any list.
        unsafe { (self.functions.ParseCommandOption)(list.on(self), 0, name.as_ptr()) }.try_into().ok()
    }

    /// The name of an enum value in one of the host's lists of options.
    pub fn option_name(&self, list: Code, value: u32) -> String {
        // SAFETY: the function takes any list and any value, and returns a static C string.
        let name = unsafe {
            (self.functions.CommandOptionToMnemonic)(list.on(self), value as isize)
                .as_ref()
                .map(|name| CStr::from_ptr(name))
        };
        name.unwrap_or_default().to_string_lossy().into()
    }

    /// The number at the start of `text`, and the rest of the text.
    pub fn number<'a>(&self, text: &'a CStr) -> (f64, &'a [u8]) {
        let mut rest = text.as_ptr();
        // SAFETY: the function leaves `rest` within the string.
        unsafe {
            ((self.functions.InterpretLocaleValue)(text.as_ptr(), &mut rest), CStr::from_ptr(rest).to_bytes())
        }
    }

    /// The whole number at the start of `text`, as the host's `StringToLong` reads it.
    pub fn whole_number(&self, text: &CStr) -> i64 {
        // SAFETY: the text is a C string.
        unsafe { libc::strtol(text.as_ptr(), std::ptr::null_mut(), 10) }
    }

    /// Prints a number with so many significant digits, as `%g` does in the host whatever the locale.
    pub fn format_number(&self, value: f64, digits: i32) -> String {
        let mut text = [0u8; 4096];
        let (start, length) = (text.as_mut_ptr().cast(), text.len());
        // SAFETY: the pattern takes these two arguments, and the function keeps within the length.
        unsafe { (self.functions.FormatLocaleString)(start, length, c"%.*g".as_ptr(), digits, value) };
        CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into()
    }
}
