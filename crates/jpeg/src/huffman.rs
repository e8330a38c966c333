//! A Huffman table, as a file has it.

#[derive(Clone, Debug, Default)]
pub struct Table {
    /// How many codes have 1 bit, 2 bits, and so on.
    pub counts: [u8; 16],
    /// In the order of their codes.
    pub symbols: Vec<u8>,
}

/// The tables of one scan, by their numbers. A block's first coefficient is its *DC*, and the others are its *AC*.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    pub dc: [Table; 4],
    pub ac: [Table; 4],
}

/// An AC symbol holds a run of zeros in its high four bits, and in its low four the *size* of the coefficient after
/// them. That is the number of *extra bits* which follow the code, and give the value. These two have no coefficient.
pub(crate) const END_OF_BLOCK: u8 = 0x00;
pub(crate) const SIXTEEN_ZEROS: u8 = 0xf0;

#[derive(Clone, Copy)]
pub(crate) struct Code {
    pub symbol: u8,
    pub bits: u32,
    pub length: u32,
}

impl Table {
    /// Each code is the one before plus 1, with zeros appended to reach its length. A table with too many codes loses
    /// those that do not fit. libjpeg has refused such a table before we see it.
    pub(crate) fn codes(&self) -> impl Iterator<Item = Code> {
        let lengths =
            (1..).zip(self.counts).flat_map(|(length, count)| std::iter::repeat_n(length, count.into()));
        let mut next = 0u32;
        let code = move |(length, &symbol): (u32, &u8)| {
            let bits = next >> (16 - length);
            next += 1 << (16 - length);
            Code { symbol, bits, length }
        };
        lengths.zip(&self.symbols).map(code).take_while(|code| code.bits >> code.length == 0)
    }
}
